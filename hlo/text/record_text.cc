#include "hlo/text/record_text.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/ir/append.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/shape.h"
#include "hlo/text/append.h"
#include "hlo/text/scanner.h"

namespace hlopipe::text_internal {
namespace {

// `{key=value key=value}`, with or without commas. `read_value` gets the index
// of each key.
void ReadRecord(Scanner& scanner, absl::Span<const std::string_view> keys,
                absl::FunctionRef<void(int64_t)> read_value) {
  scanner.Expect('{');
  while (!scanner.Eat('}') && scanner.ok()) {
    const int64_t key = scanner.Enum(keys);
    scanner.Expect('=');
    read_value(key);
    scanner.Eat(',');
  }
}

ResultAccuracy::Tolerance ReadTolerance(Scanner& scanner) {
  ResultAccuracy::Tolerance tolerance;
  ReadRecord(scanner, {"atol", "rtol", "ulps"}, [&](int64_t key) {
    if (key == 0) tolerance.atol = {scanner.Double()};
    if (key == 1) tolerance.rtol = {scanner.Double()};
    if (key == 2) tolerance.ulps = scanner.Int();
  });
  return tolerance;
}

SparsityConfig::Operand ReadSparsity(Scanner& scanner) {
  SparsityConfig::Operand operand;
  ReadRecord(scanner, {"sparsity", "dimension", "stride"}, [&](int64_t key) {
    if (key == 0) {
      operand.num_non_zero = scanner.Int(0);
      scanner.Expect('x');
      operand.block_size = scanner.Int(0);
    }
    if (key == 1) operand.dimension = scanner.Int(0);
    if (key == 2) operand.stride = scanner.Int(0);
  });
  return operand;
}

std::string SparsityText(const SparsityConfig::Operand& operand) {
  return absl::StrCat("{sparsity=", operand.num_non_zero, "x",
                      operand.block_size, " dimension=", operand.dimension,
                      " stride=", operand.stride, "}");
}

}  // namespace

void ReadText(Scanner& scanner, std::vector<bool>& values) {
  const auto read_one = [&] { values.push_back(scanner.Bool()); };
  // Older XLA has a single value without braces.
  if (scanner.Peek() != '{') return read_one();
  scanner.List('{', '}', read_one);
}

void AppendText(const std::vector<bool>& values, std::string& out) {
  if (values.empty()) return;
  out += '{';
  AppendList(values, ",", out,
             [&](bool value) { out += value ? "true" : "false"; });
  out += '}';
}

void ReadText(Scanner& scanner, BoolList& list) {
  ReadText(scanner, list.values);
}

void AppendText(const BoolList& list, std::string& out) {
  AppendText(list.values, out);
}

void ReadText(Scanner& scanner, IntLists& lists) {
  scanner.List('{', '}',
               [&] { lists.lists.push_back(scanner.Ints('{', '}')); });
}

void AppendText(const IntLists& lists, std::string& out) {
  if (lists.lists.empty()) return;
  out += '{';
  AppendList(lists.lists, ",", out, [&](Dims list) { AppendInts(list, out); });
  out += '}';
}

void ReadText(Scanner& scanner, ResultAccuracy& accuracy) {
  ReadRecord(scanner, {"mode", "tolerance"}, [&](int64_t key) {
    if (key == 0) accuracy.highest = scanner.Enum({"default", "highest"}) == 1;
    if (key == 1) accuracy.tolerance = ReadTolerance(scanner);
  });
  if (accuracy.tolerance) accuracy.highest = false;
}

void AppendText(const ResultAccuracy& accuracy, std::string& out) {
  if (accuracy.tolerance) {
    out += "{tolerance={atol=";
    AppendDouble(accuracy.tolerance->atol.value, out);
    out += ",rtol=";
    AppendDouble(accuracy.tolerance->rtol.value, out);
    absl::StrAppend(&out, ",ulps=", accuracy.tolerance->ulps, "}}");
  } else if (accuracy.highest) {
    out += "{mode=highest}";
  }
}

void ReadText(Scanner& scanner, StatisticsViz& viz) {
  scanner.List('{', '}', [&] {
    const std::string_view key = scanner.Key();
    if (key == "visualizing_index") {
      viz.visualizing_index = scanner.Int();
    } else {
      viz.statistics.push_back({std::string(key), {scanner.Double()}});
    }
  });
  if (viz.statistics.empty()) viz = {};
}

void AppendText(const StatisticsViz& viz, std::string& out) {
  if (viz.statistics.empty()) return;
  absl::StrAppend(&out, "{visualizing_index=", viz.visualizing_index);
  for (const StatisticsViz::Statistic& statistic : viz.statistics) {
    absl::StrAppend(&out, ",", statistic.name, "=");
    AppendDouble(statistic.value.value, out);
  }
  out += '}';
}

void ReadText(Scanner& scanner, SparsityConfig& config) {
  ReadRecord(scanner, {"lhs", "rhs"}, [&](int64_t key) {
    (key == 0 ? config.lhs : config.rhs) = ReadSparsity(scanner);
  });
}

void AppendText(const SparsityConfig& config, std::string& out) {
  if (!config.lhs && !config.rhs) return;
  out += '{';
  if (config.lhs) absl::StrAppend(&out, "lhs=", SparsityText(*config.lhs));
  if (config.lhs && config.rhs) out += ' ';
  if (config.rhs) absl::StrAppend(&out, "rhs=", SparsityText(*config.rhs));
  out += '}';
}

}  // namespace hlopipe::text_internal
