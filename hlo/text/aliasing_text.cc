#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/append.h"
#include "hlo/ir/shape.h"
#include "hlo/text/record_text.h"
#include "hlo/text/scanner.h"

namespace hlopipe::text_internal {
namespace {

constexpr std::string_view kAliasKinds[] = {"may-alias", "must-alias"};

// `{0}:`
ShapeIndex ReadOutput(Scanner& scanner) {
  ShapeIndex index = scanner.Ints('{', '}', 0);
  scanner.Expect(':');
  return index;
}

// `(1, {0}`, which is left open.
void ReadInput(Scanner& scanner, int64_t& number, ShapeIndex& index) {
  scanner.Expect('(');
  number = scanner.Int(0);
  scanner.Expect(',');
  index = scanner.Ints('{', '}', 0);
}

void AppendInput(int64_t number, Dims index, std::string& out) {
  absl::StrAppend(&out, "(", number, ", ");
  AppendInts(index, out);
}

}  // namespace

void ReadText(Scanner& scanner, OperandAliasing& aliasing) {
  scanner.List('{', '}', [&] {
    OperandAlias& entry = aliasing.entries.emplace_back();
    entry.output_index = ReadOutput(scanner);
    ReadInput(scanner, entry.operand, entry.operand_index);
    scanner.Expect(')');
  });
}

void ReadText(Scanner& scanner, std::vector<InputOutputAlias>& aliases) {
  scanner.List('{', '}', [&] {
    InputOutputAlias& entry = aliases.emplace_back();
    entry.output_index = ReadOutput(scanner);
    ReadInput(scanner, entry.parameter, entry.parameter_index);
    entry.must_alias = scanner.Eat(',') && scanner.Enum(kAliasKinds) == 1;
    scanner.Expect(')');
  });
}

void ReadText(Scanner& scanner, std::vector<BufferDonor>& donors) {
  scanner.List('{', '}', [&] {
    BufferDonor& entry = donors.emplace_back();
    ReadInput(scanner, entry.parameter, entry.parameter_index);
    scanner.Expect(')');
  });
}

void AppendText(const OperandAliasing& aliasing, std::string& out) {
  if (aliasing.entries.empty()) return;
  out += '{';
  AppendList(aliasing.entries, ", ", out, [&](const auto& entry) {
    AppendInts(entry.output_index, out);
    out += ": ";
    AppendInput(entry.operand, entry.operand_index, out);
    out += ')';
  });
  out += '}';
}

void AppendText(const std::vector<InputOutputAlias>& aliases,
                std::string& out) {
  if (aliases.empty()) return;
  out += "{ ";
  AppendList(aliases, ", ", out, [&](const auto& entry) {
    AppendInts(entry.output_index, out);
    out += ": ";
    AppendInput(entry.parameter, entry.parameter_index, out);
    absl::StrAppend(&out, ", ", kAliasKinds[entry.must_alias ? 1 : 0], ")");
  });
  out += " }";
}

void AppendText(const std::vector<BufferDonor>& donors, std::string& out) {
  if (donors.empty()) return;
  out += "{ ";
  AppendList(donors, ", ", out, [&](const auto& entry) {
    AppendInput(entry.parameter, entry.parameter_index, out);
    out += ')';
  });
  out += " }";
}

}  // namespace hlopipe::text_internal
