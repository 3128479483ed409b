// Reads MLIR text: the generic syntax of any op, and the usual one of those in
// syntax_table.cc.
//
//     HLOPIPE_ASSIGN_OR_RETURN(auto tree, mir::ParseText(text, "model.mlir"));
//
// It checks that values are defined before their use and have the types that it
// states, but not what ops mean. The functions are thread-safe.

#ifndef HLOPIPE_HLO_MLIR_TEXT_PARSER_H_
#define HLOPIPE_HLO_MLIR_TEXT_PARSER_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir {

// `text` must outlive the tree. Ops that stand in no module are put in one. An
// error has the form `file:line:column: error: ...`, with the line and a caret.
absl::StatusOr<std::unique_ptr<Tree>> ParseText(std::string_view text,
                                                std::string_view file_name);

// These add one attribute or type to `tree`, which `text` must outlive.
// Bytecode holds such text where a dialect has no encoding of its own.
absl::StatusOr<const Attribute*> ParseAttributeText(std::string_view text,
                                                    Tree& tree);
absl::StatusOr<const Type*> ParseTypeText(std::string_view text, Tree& tree);

// Tells MLIR from HLO text and text protos by its first op.
bool LooksLikeMlirText(std::string_view text);

}  // namespace hlopipe::mir

#endif  // HLOPIPE_HLO_MLIR_TEXT_PARSER_H_
