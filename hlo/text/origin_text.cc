#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/ir/append.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/origin.h"
#include "hlo/text/record_text.h"
#include "hlo/text/scanner.h"

namespace hlopipe::text_internal {
namespace {

std::optional<OriginalArray> ReadArray(Scanner& scanner) {
  scanner.Expect('{');
  if (scanner.Eat('}')) return std::nullopt;
  OriginalArray array = {.instruction = scanner.String()};
  if (scanner.Peek() == '{') array.index = scanner.Ints('{', '}', 0);
  scanner.Expect('}');
  return array;
}

void AppendArray(const OriginalArray& array, std::string& out) {
  out += '{';
  AppendQuoted(array.instruction, out);
  if (!array.index.empty()) {
    out += ' ';
    AppendInts(array.index, out);
  }
  out += '}';
}

void ReadNode(Scanner& scanner, int depth, OriginalValue::Node& node) {
  node.is_tuple = scanner.Peek() == '(';
  if (!node.is_tuple) {
    node.array = ReadArray(scanner);
  } else if (depth == kMaxTupleDepth) {
    scanner.Refuse(scanner.Mark(), "an origin is nested at most ",
                   kMaxTupleDepth, " deep");
  } else {
    scanner.List('(', ')', [&] {
      ReadNode(scanner, depth + 1, node.elements.emplace_back());
    });
  }
}

void AppendNode(const OriginalValue::Node& node, std::string& out) {
  if (node.is_tuple) {
    out += '(';
    AppendList(node.elements, ", ", out,
               [&](const auto& element) { AppendNode(element, out); });
    out += ')';
  } else if (node.array) {
    AppendArray(*node.array, out);
  } else {
    out += "{}";
  }
}

// Indexed by LogMode.
constexpr std::string_view kLogModes[] = {"", "default", "fusion_debugger"};

DebugAttributes::Log ReadLog(Scanner& scanner) {
  DebugAttributes::Log log;
  scanner.List('{', '}', [&] {
    const int64_t key =
        scanner.Enum({"log_mode", "callback_id", "partitioned", "op_id"});
    scanner.Expect('=');
    if (key == 0)
      log.mode = static_cast<DebugAttributes::LogMode>(scanner.Enum(kLogModes));
    if (key == 1) log.callback_id = scanner.Int();
    if (key == 2) log.partitioned = scanner.Bool();
    if (key == 3) log.op_id = scanner.Int();
  });
  return log;
}

void AppendLog(const DebugAttributes::Log& log, std::string& out) {
  std::vector<std::string> fields;
  if (log.mode != DebugAttributes::LogMode::kNone) {
    fields.push_back(
        absl::StrCat("log_mode=", kLogModes[static_cast<size_t>(log.mode)]));
  }
  if (log.callback_id != 0)
    fields.push_back(absl::StrCat("callback_id=", log.callback_id));
  if (log.partitioned) fields.emplace_back("partitioned=true");
  if (log.op_id != 0) fields.push_back(absl::StrCat("op_id=", log.op_id));
  // XLA does not read empty braces here.
  if (fields.empty()) fields.emplace_back("callback_id=0");
  absl::StrAppend(&out, "{", absl::StrJoin(fields, ","), "}");
}

}  // namespace

void ReadText(Scanner& scanner, OriginalValue& value) {
  scanner.Expect('{');
  value.is_synthetic_call = scanner.Eat("[synthetic_call]");
  if (!value.is_synthetic_call) ReadNode(scanner, 0, value.root.emplace());
  scanner.Expect('}');
}

void AppendText(const OriginalValue& value, std::string& out) {
  out += '{';
  if (value.is_synthetic_call) {
    out += "[synthetic_call]";
  } else if (value.root) {
    AppendNode(*value.root, out);
  }
  out += '}';
}

void ReadText(Scanner& scanner, std::vector<DebugAttributes>& table) {
  scanner.List('{', '}', [&] {
    DebugAttributes& entry = table.emplace_back();
    entry.array = ReadArray(scanner).value_or(OriginalArray());
    scanner.Expect(':');
    const auto read_log = [&] { entry.logs.push_back(ReadLog(scanner)); };
    if (scanner.Peek() == '(') {
      scanner.List('(', ')', read_log);
    } else {
      read_log();
    }
  });
}

void AppendText(const std::vector<DebugAttributes>& table, std::string& out) {
  if (table.empty()) return;
  out += '{';
  AppendList(table, ", ", out, [&](const auto& entry) {
    AppendArray(entry.array, out);
    out += ":(";
    AppendList(entry.logs, ",", out,
               [&](const auto& log) { AppendLog(log, out); });
    out += ')';
  });
  out += '}';
}

void ReadText(Scanner& scanner, std::vector<OriginRecovery>& table) {
  scanner.Expect('{');
  while (!scanner.Eat('}') && scanner.ok()) {
    OriginRecovery& entry = table.emplace_back();
    entry.lost = ReadArray(scanner).value_or(OriginalArray());
    scanner.Expect(':');
    entry.kept = ReadArray(scanner).value_or(OriginalArray());
    if (scanner.Eat(',')) entry.source = scanner.String();
  }
}

void AppendText(const std::vector<OriginRecovery>& table, ModulePrinter print,
                std::string& out) {
  if (table.empty()) return;
  out += '{';
  AppendList(table, " ", out, [&](const auto& entry) {
    AppendArray(entry.lost, out);
    out += " : ";
    AppendArray(entry.kept, out);
    const bool has_module = entry.module.ok() && *entry.module != nullptr;
    if (entry.source.empty() && !has_module) return;
    out += ", ";
    AppendQuoted(entry.source.empty() ? print(**entry.module) : entry.source,
                 out);
  });
  out += '}';
}

}  // namespace hlopipe::text_internal
