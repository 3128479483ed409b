// Any text is refused as the file of a lookup table, or else gives a number for
// each line that was asked for.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string_view>

#include "compiler/tf2xla/kernels/table_file.h"
#include "hlo/ir/element_type.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using enum hlopipe::ElementType;
  using hlopipe::kernels::TableFileFormat;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  for (const TableFileFormat format :
       {TableFileFormat(),
        TableFileFormat{',', 2, std::numeric_limits<int64_t>::max()}}) {
    for (const hlopipe::ElementType type : {kS32, kS64, kF32, kPred}) {
      for (int column = -2; column < 3; ++column) {
        const auto numbers =
            hlopipe::kernels::ReadTableColumn(text, format, column, type);
        if (numbers.ok() && format.lines >= 0 &&
            numbers->element_count() != format.lines)
          std::abort();
      }
    }
  }
  return 0;
}
