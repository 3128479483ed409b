// Reads MLIR bytecode, of which StableHLO's portable artifacts are one kind.
//
//   HLOPIPE_ASSIGN_OR_RETURN(std::unique_ptr<Tree> tree, ReadBytecode(bytes));
//
// The versioned ops of an artifact (VHLO) become those of today's StableHLO, so
// the tree is the one that the program's text gives. An artifact of a later
// version than we know is read if all that it uses is known.

#ifndef HLOPIPE_HLO_MLIR_BYTECODE_READER_H_
#define HLOPIPE_HLO_MLIR_BYTECODE_READER_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir {

// Whether `bytes` begin as bytecode does.
bool IsBytecode(std::string_view bytes);

// `bytes` must outlive the tree, though not its literals. Time and memory are
// linear in their size. An error names the op and its location if it arose in
// one, and the section and offset.
absl::StatusOr<std::unique_ptr<Tree>> ReadBytecode(std::string_view bytes);

}  // namespace hlopipe::mir

#endif  // HLOPIPE_HLO_MLIR_BYTECODE_READER_H_
