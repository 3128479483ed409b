#include "hlo/text/module_header.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "hlo/ir/module.h"
#include "hlo/ir/module_config.h"
#include "hlo/ir/shape.h"
#include "hlo/text/aliasing.h"
#include "hlo/text/append.h"
#include "hlo/text/attribute_text.h"
#include "hlo/text/codec.h"
#include "hlo/text/field_parts.h"
#include "hlo/text/origin.h"
#include "hlo/text/scanner.h"
#include "hlo/text/shape_reader.h"

namespace hlopipe::text_internal {
namespace {

// --- The `HloModule` line.

// These give the empty text for the default.
std::string ReadFlag(Scanner& scanner) { return scanner.Bool() ? "true" : ""; }
std::string ReadCount(Scanner& scanner) {
  const int64_t count = scanner.Int(1);
  return count == 1 ? "" : absl::StrCat(count);
}

struct SettingSyntax {
  std::string_view key;
  std::string (*read)(Scanner&);
  bool means_spmd = false;
};

constexpr SettingSyntax kSettings[] = {
    {"alias_passthrough_params", ReadFlag},
    {"allow_spmd_sharding_propagation_to_output", ReadCanonical<BoolList>},
    {"allow_spmd_sharding_propagation_to_parameters", ReadCanonical<BoolList>},
    {"buffer_donor", ReadCanonical<BufferDonors>},
    {"debug_attributes", ReadCanonical<DebugAttributeTable>},
    {"input_output_alias", ReadCanonical<InputOutputAliasing>},
    {"num_partitions", ReadCount, true},
    {"origin_recovery_table", ReadCanonical<OriginRecoveryTable>},
    {"replica_count", ReadCount},
    {"use_auto_spmd_partitioning", ReadFlag, true},
};

void ReadSetting(Scanner& scanner, std::string_view key, bool allow_unknown,
                 ModuleConfig& config) {
  const auto* syntax = absl::c_find_if(
      kSettings, [&](const SettingSyntax& known) { return known.key == key; });
  std::string value;
  if (syntax != std::end(kSettings)) {
    value = syntax->read(scanner);
    config.is_spmd |= syntax->means_spmd && !value.empty();
  } else if (allow_unknown) {
    std::string scratch;
    value = scanner.RawValue(scratch);
  } else {
    scanner.Refuse(key.data(), "a module has no attribute '", key,
                   "'; --allow-unknown keeps it");
  }
  if (!value.empty())
    config.settings.push_back({std::string(key), std::move(value)});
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
                      std::string& out) {
  const ModuleConfig& config = module.config();
  out += "HloModule ";
  AppendModuleName(module.name(), out);
  if (config.is_scheduled) out += ", is_scheduled=true";
  if (config.entry_layout && with_layouts)
    AppendEntryLayout(*config.entry_layout, out);
  for (const ModuleConfig::Setting& setting : config.settings)
    absl::StrAppend(&out, ", ", setting.key, "=", setting.value);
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
