#include "hlo/text/module_header.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "hlo/ir/append.h"
#include "hlo/ir/module.h"
#include "hlo/ir/module_config.h"
#include "hlo/ir/origin.h"
#include "hlo/ir/shape.h"
#include "hlo/text/append.h"
#include "hlo/text/attribute_text.h"
#include "hlo/text/record_text.h"
#include "hlo/text/scanner.h"
#include "hlo/text/shape_reader.h"

namespace hlopipe::text_internal {
namespace {

// --- The `HloModule` line.

// How the values of settings are read and written. A default has no text.
void ReadValue(Scanner& scanner, bool& flag) { flag = scanner.Bool(); }
void ReadValue(Scanner& scanner, int64_t& count) { count = scanner.Int(1); }
void ReadValue(Scanner& scanner, auto& list) { ReadText(scanner, list); }

void AppendValue(bool flag, ModulePrinter, std::string& out) {
  if (flag) out += "true";
}
void AppendValue(int64_t count, ModulePrinter, std::string& out) {
  if (count != 1) AppendInt(count, out);
}
void AppendValue(const std::vector<OriginRecovery>& table, ModulePrinter print,
                 std::string& out) {
  AppendText(table, print, out);
}
void AppendValue(const auto& list, ModulePrinter, std::string& out) {
  AppendText(list, out);
}

struct SettingSyntax {
  std::string_view key;
  void (*read)(Scanner&, ModuleConfig&);
  void (*append)(const ModuleConfig&, ModulePrinter, std::string&);
};

template <auto member>
constexpr SettingSyntax Setting(std::string_view key) {
  return {key,
          [](Scanner& scanner, ModuleConfig& config) {
            ReadValue(scanner, config.*member);
          },
          [](const ModuleConfig& config, ModulePrinter print,
             std::string& out) { AppendValue(config.*member, print, out); }};
}

// In the order of printing, for those that did not come from text.
constexpr SettingSyntax kSettings[] = {
    Setting<&ModuleConfig::aliases>("input_output_alias"),
    Setting<&ModuleConfig::donors>("buffer_donor"),
    Setting<&ModuleConfig::alias_passthrough_params>(
        "alias_passthrough_params"),
    Setting<&ModuleConfig::allow_sharding_propagation_to_parameters>(
        "allow_spmd_sharding_propagation_to_parameters"),
    Setting<&ModuleConfig::allow_sharding_propagation_to_output>(
        "allow_spmd_sharding_propagation_to_output"),
    Setting<&ModuleConfig::replica_count>("replica_count"),
    Setting<&ModuleConfig::num_partitions>("num_partitions"),
    Setting<&ModuleConfig::use_auto_spmd_partitioning>(
        "use_auto_spmd_partitioning"),
    Setting<&ModuleConfig::origin_recoveries>("origin_recovery_table"),
    Setting<&ModuleConfig::debug_attributes>("debug_attributes"),
};

const SettingSyntax* FindSetting(std::string_view key) {
  const auto* found = absl::c_find_if(
      kSettings, [&](const SettingSyntax& known) { return known.key == key; });
  return found != std::end(kSettings) ? found : nullptr;
}

void ReadSetting(Scanner& scanner, std::string_view key, bool allow_unknown,
                 ModuleConfig& config) {
  config.text_settings.push_back({std::string(key)});
  if (const SettingSyntax* syntax = FindSetting(key)) {
    syntax->read(scanner, config);
  } else if (allow_unknown) {
    std::string scratch;
    config.text_settings.back().unknown_value = scanner.RawValue(scratch);
  } else {
    scanner.Refuse(key.data(), "a module has no attribute '", key,
                   "'; --allow-unknown keeps it");
  }
}

void AppendSettings(const ModuleConfig& config, ModulePrinter print,
                    std::string& out) {
  const auto append = [&](std::string_view key, std::string value) {
    if (const SettingSyntax* syntax = FindSetting(key))
      syntax->append(config, print, value);
    if (!value.empty()) absl::StrAppend(&out, ", ", key, "=", value);
  };
  for (const auto& [key, unknown_value] : config.text_settings)
    append(key, unknown_value);
  for (const SettingSyntax& syntax : kSettings) {
    const auto is_it = [&](const ModuleConfig::TextSetting& given) {
      return given.key == syntax.key;
    };
    if (absl::c_none_of(config.text_settings, is_it)) append(syntax.key, "");
  }
}

ProgramShape ReadEntryLayout(Scanner& scanner, ShapeReader& shapes) {
  ProgramShape layout;
  scanner.Expect('{');
  scanner.List('(', ')', [&] { layout.parameters.push_back(shapes.Read()); });
  scanner.Expect("->");
  layout.result = shapes.Read();
  scanner.Expect('}');
  return layout;
}

void ReadModuleLine(Scanner& scanner, ShapeReader& shapes, bool allow_unknown,
                    Module& module) {
  module.SetName(scanner.Name("the name of the module"));
  scanner.EatAdjacent(':');  // Older XLA ends the name so.
  ModuleConfig& config = module.mutable_config();
  absl::flat_hash_set<std::string_view> seen;
  while (scanner.Eat(',')) {
    const std::string_view key = scanner.Key();
    if (!seen.insert(key).second) {
      scanner.Refuse(key.data(), "the module has '", key, "' twice");
    } else if (key == "is_scheduled") {
      config.is_scheduled = scanner.Bool();
    } else if (key == "entry_computation_layout") {
      config.entry_layout = ReadEntryLayout(scanner, shapes);
    } else if (key == "frontend_attributes") {
      config.attributes = ReadAttributeSet(scanner, module.context());
    } else {
      ReadSetting(scanner, key, allow_unknown, config);
    }
  }
}

// A module may be named after anything, such as a file.
void AppendModuleName(std::string_view name, std::string& out) {
  if (IsReservedWord(name)) out += '%';
  if (name.empty() || !IsWordStart(name[0])) out += '_';
  for (char c : name) out += IsWordPart(c) ? c : '_';
}

void AppendEntryLayout(const ProgramShape& layout, std::string& out) {
  out += ", entry_computation_layout={(";
  AppendList(layout.parameters, ", ", out,
             [&](Shape shape) { shape.AppendWithLayout(out); });
  out += ")->";
  layout.result.AppendWithLayout(out);
  out += '}';
}

// --- The tables.

using Location = StackFrameIndex::Location;
using Frame = StackFrameIndex::Frame;

// Calls `read_row` for each row of the table, if it is next.
template <typename Row, typename ReadRow>
void ReadTable(Scanner& scanner, std::string_view title, std::vector<Row>& rows,
               ReadRow read_row) {
  if (scanner.PeekWord() != title) return;
  const char after = scanner.PeekAfter(scanner.PeekWord());
  if (after == '{' || after == '(' || after == '=') return;  // Only a name.
  scanner.EatWord(title);
  while (IsDigit(scanner.Peek())) {
    const char* const start = scanner.Mark();
    if (scanner.Int() != std::ssize(rows) + 1)
      scanner.Refuse(start, "expected row ", rows.size() + 1, " of ", title);
    rows.push_back(read_row());
  }
}

// `key=3`, which refers to a table of `rows` rows.
int32_t ReadId(Scanner& scanner, std::string_view key, size_t rows) {
  scanner.ExpectKey(key);
  const char* const start = scanner.Mark();
  const int32_t id = scanner.Int32();
  if (id < 0 || id > rows)
    scanner.Refuse(start, key, " refers to a row that is not above it");
  return id;
}

Location ReadLocation(Scanner& scanner, const StackFrameIndex& index) {
  Location location;
  scanner.Expect('{');
  location.file_name_id =
      ReadId(scanner, "file_name_id", index.file_names.size());
  location.function_name_id =
      ReadId(scanner, "function_name_id", index.function_names.size());
  int32_t* const numbers[] = {&location.line, &location.end_line,
                              &location.column, &location.end_column};
  while (!scanner.Eat('}') && scanner.ok()) {
    const int64_t key =
        scanner.Enum({"line", "end_line", "column", "end_column"});
    scanner.Expect('=');
    *numbers[key] = scanner.Int32();
  }
  return location;
}

// The text has the parent's id plus one.
Frame ReadFrame(Scanner& scanner, const StackFrameIndex& index) {
  Frame frame;
  scanner.Expect('{');
  frame.location_id =
      ReadId(scanner, "file_location_id", index.locations.size());
  frame.parent_frame_id =
      std::max(ReadId(scanner, "parent_frame_id", index.frames.size() + 1), 1) -
      1;
  scanner.Expect('}');
  return frame;
}

template <typename Row, typename AppendRow>
void AppendTable(std::string_view title, const std::vector<Row>& rows,
                 std::string& out, AppendRow append_row) {
  absl::StrAppend(&out, "\n", title, "\n");
  for (size_t i = 0; i < rows.size(); ++i) {
    absl::StrAppend(&out, i + 1, " ");
    append_row(rows[i]);
    out += '\n';
  }
}

}  // namespace

void ReadModuleHeader(Scanner& scanner, ShapeReader& shapes, bool allow_unknown,
                      Module& module) {
  if (scanner.EatWord("HloModule"))
    ReadModuleLine(scanner, shapes, allow_unknown, module);
  StackFrameIndex& index = module.mutable_config().stack_frames;
  const auto read_name = [&] { return scanner.String(); };
  ReadTable(scanner, "FileNames", index.file_names, read_name);
  ReadTable(scanner, "FunctionNames", index.function_names, read_name);
  ReadTable(scanner, "FileLocations", index.locations,
            [&] { return ReadLocation(scanner, index); });
  ReadTable(scanner, "StackFrames", index.frames,
            [&] { return ReadFrame(scanner, index); });
}

void AppendModuleLine(const Module& module, bool with_layouts,
                      ModulePrinter print, std::string& out) {
  const ModuleConfig& config = module.config();
  out += "HloModule ";
  AppendModuleName(module.name(), out);
  if (config.is_scheduled) out += ", is_scheduled=true";
  if (config.entry_layout && with_layouts)
    AppendEntryLayout(*config.entry_layout, out);
  AppendSettings(config, print, out);
  if (!config.attributes.empty()) {
    out += ", frontend_attributes=";
    AppendAttributeSet(config.attributes, out);
  }
  out += '\n';
}

void AppendStackFrames(const StackFrameIndex& index, std::string& out) {
  if (index.frames.empty()) return;
  const auto append_name = [&](std::string_view name) {
    AppendQuoted(name, out);
  };
  AppendTable("FileNames", index.file_names, out, append_name);
  AppendTable("FunctionNames", index.function_names, out, append_name);
  AppendTable("FileLocations", index.locations, out, [&](const Location& at) {
    absl::StrAppend(&out, "{file_name_id=", at.file_name_id,
                    " function_name_id=", at.function_name_id,
                    " line=", at.line, " end_line=", at.end_line,
                    " column=", at.column, " end_column=", at.end_column, "}");
  });
  AppendTable("StackFrames", index.frames, out, [&](const Frame& frame) {
    absl::StrAppend(&out, "{file_location_id=", frame.location_id,
                    " parent_frame_id=", int64_t{frame.parent_frame_id} + 1,
                    "}");
  });
}

}  // namespace hlopipe::text_internal
