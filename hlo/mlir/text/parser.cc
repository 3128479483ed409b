#include "hlo/mlir/text/parser.h"

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/mlir/text/attribute_reader.h"
#include "hlo/mlir/text/builtin.h"
#include "hlo/mlir/text/format.h"
#include "hlo/mlir/text/op_reader.h"
#include "hlo/mlir/text/scanner.h"
#include "hlo/mlir/tree.h"
#include "hlo/text/source_map.h"

namespace hlopipe::mir {
namespace {

using text_internal::AttributeReader;
using text_internal::Scanner;

// Steps over the line of an alias or of a text proto's comment. An alias goes
// on while a bracket is open.
void SkipDefinition(Scanner& scanner) {
  const auto skip_line = [&] {
    const std::string_view line =
        scanner.rest().substr(0, scanner.rest().find_first_of("\n\r"));
    scanner.MoveTo(line.data() + line.size());
  };
  scanner.MoveTo(scanner.position() + 1);
  const auto at_line_end = [&] {
    return scanner.Adjacent('\n') || scanner.Adjacent('\r');
  };
  if (scanner.Adjacent(' ') || at_line_end() || scanner.TryWord().empty() ||
      !scanner.Try('=')) {
    skip_line();
    return;
  }
  while (!scanner.rest().empty() && !at_line_end()) {
    const char c = scanner.rest()[0];
    if (c == '"') {
      scanner.RawString();
    } else if (c == '(' || c == '[' || c == '{' || c == '<') {
      scanner.Bracketed();
    } else if (c == '/') {
      skip_line();
    } else {
      scanner.MoveTo(scanner.position() + 1);
    }
  }
}

template <typename T>
absl::StatusOr<const T*> ParseOne(std::string_view text, Tree& tree,
                                  const T* (AttributeReader::*read)()) {
  Scanner scanner(text);
  AttributeReader reader(scanner, tree);
  const T* result = (reader.*read)();
  if (!scanner.AtEnd()) scanner.Expected("the end of the text");
  if (scanner.ok()) return result;
  return absl::InvalidArgumentError(scanner.error());
}

}  // namespace

absl::StatusOr<std::unique_ptr<Tree>> ParseText(std::string_view text,
                                                std::string_view file_name) {
  if (text.empty()) text = "";  // An error's place is a pointer, and not null.
  auto tree = std::make_unique<Tree>();
  Scanner scanner(text);
  text_internal::OpReader(scanner, *tree).ReadFile();
  if (scanner.ok()) return tree;
  return ErrorAtOffset(absl::InvalidArgumentError(scanner.error()), file_name,
                       text, scanner.error_offset());
}

absl::StatusOr<const Attribute*> ParseAttributeText(std::string_view text,
                                                    Tree& tree) {
  return ParseOne(text, tree, &AttributeReader::ReadAttribute);
}

absl::StatusOr<const Type*> ParseTypeText(std::string_view text, Tree& tree) {
  return ParseOne(text, tree, &AttributeReader::ReadType);
}

bool LooksLikeMlirText(std::string_view text) {
  Scanner scanner(text);
  while (scanner.Peek() == '#' || scanner.Peek() == '!')
    SkipDefinition(scanner);
  if (scanner.Try("{-#")) return true;
  if (scanner.Try('%')) {
    scanner.Suffix();
    if (scanner.Try(':')) scanner.Digits();
    if (!scanner.Try('=')) return false;
  }
  if (scanner.Peek() == '"') {
    return scanner.RawString().find('.') != std::string_view::npos &&
           scanner.Try('(');
  }
  const std::string_view word = scanner.TryWord();
  if (word == "module") {
    return scanner.Try('@') || scanner.Try("attributes") ||
           // An HLO computation may be called so too.
           (scanner.Try('{') && !scanner.Try("ROOT") &&
            (scanner.TryWord().empty() || !scanner.Try('=')));
  }
  return word.starts_with("vhlo.") ||
         (text_internal::DialectOf(word) != word &&
          text_internal::FindOpFormat(word) != nullptr);
}

}  // namespace hlopipe::mir
