// Reads the text files from which TensorFlow initializes lookup tables. Each
// line gives a key and a value.

#ifndef HLOPIPE_COMPILER_TF2XLA_KERNELS_TABLE_FILE_H_
#define HLOPIPE_COMPILER_TF2XLA_KERNELS_TABLE_FILE_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"

namespace hlopipe::kernels {

struct TableFileFormat {
  char delimiter = '\t';
  // How many lines to read; -1 for all.
  int64_t lines = -1;
  // What is added to line numbers and, as in TensorFlow, to any int32.
  int64_t offset = 0;
};

// A vector with the field number `column` of each line. Column -1 is the line's
// number, and -2 all of the line.
absl::StatusOr<Literal> ReadTableColumn(std::string_view text,
                                        const TableFileFormat& format,
                                        int64_t column, ElementType type);

}  // namespace hlopipe::kernels

#endif  // HLOPIPE_COMPILER_TF2XLA_KERNELS_TABLE_FILE_H_
