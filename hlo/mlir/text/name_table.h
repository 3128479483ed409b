// Gives names numbers. Printers call most values `%123` and most aliases
// `#loc123`, so such names are not hashed.

#ifndef HLOPIPE_HLO_MLIR_TEXT_NAME_TABLE_H_
#define HLOPIPE_HLO_MLIR_TEXT_NAME_TABLE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/mlir/text/scanner.h"

namespace hlopipe::mir::text_internal {

class NameTable {
 public:
  // The size of the text bounds that of the table.
  NameTable(std::string_view prefix, size_t text_size)
      : prefix_(prefix), limit_(text_size / sizeof(uint32_t)) {}

  // 0 for a new name. The reference lasts until the next call.
  uint32_t& operator[](std::string_view name) {
    const size_t number = NumberIn(name);
    if (number >= limit_) return hashed_[name];
    if (number >= numbered_.size())
      numbered_.resize(std::min(2 * number + kLeastSize, limit_));
    return numbered_[number];
  }

 private:
  static constexpr size_t kLeastSize = 64;
  static constexpr size_t kMostDigits = 9;

  // `limit_` unless the name is the prefix and a number.
  size_t NumberIn(std::string_view name) const {
    if (!name.starts_with(prefix_)) return limit_;
    name.remove_prefix(prefix_.size());
    if (name.empty() || name.size() > kMostDigits ||
        (name[0] == '0' && name.size() > 1)) {
      return limit_;
    }
    size_t number = 0;
    for (const char c : name) {
      if (!IsDigit(c)) return limit_;
      number = number * 10 + (c - '0');
    }
    return number;
  }

  std::string_view prefix_;
  size_t limit_;
  std::vector<uint32_t> numbered_;
  absl::flat_hash_map<std::string_view, uint32_t> hashed_;
};

}  // namespace hlopipe::mir::text_internal

#endif  // HLOPIPE_HLO_MLIR_TEXT_NAME_TABLE_H_
