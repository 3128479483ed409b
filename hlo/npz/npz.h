// Reads and writes NumPy's .npz archives.
//
//     HLOPIPE_ASSIGN_OR_RETURN(std::vector<NpzArray> arrays, ReadNpz(bytes));
//     HLOPIPE_ASSIGN_OR_RETURN(Literal x, arrays[0].As(ElementType::kBF16));
//
//     const auto append = [&](std::string_view bytes) { out += bytes; };
//     HLOPIPE_RETURN_IF_ERROR(WriteNpz({{"arr_0", x}}, append));
//
// It reads what `np.savez` and `np.savez_compressed` write, of any size, in
// either byte order and either memory order. Types that NumPy lacks (bf16, f8,
// and those narrower than a byte) are raw items, `|V2` or `|V1`, with a narrow
// value in the low bits: the file does not say which type they have.
//
// Results never point into the archive. Threads may call these at once.

#ifndef HLOPIPE_HLO_NPZ_NPZ_H_
#define HLOPIPE_HLO_NPZ_NPZ_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/literal.h"

namespace hlopipe {

struct NpzArray {
  // `value`, if it has `type` or is raw and of its width; else an error.
  absl::StatusOr<Literal> As(ElementType type) const;

  std::string name;  // Without ".npy".
  Literal value;
  // The items have no type, and `value` holds them as u8 or u16.
  bool is_raw = false;
};

struct NpzLimits {
  // The most that all arrays together may take once unpacked.
  uint64_t max_bytes = uint64_t{16} << 30;
};

// Returns the arrays in the order of the archive. An error names the array at
// fault. Memory is taken for data that is there, never for the sizes that
// headers claim.
absl::StatusOr<std::vector<NpzArray>> ReadNpz(std::string_view archive,
                                              const NpzLimits& limits = {});

// Hands `sink` an uncompressed archive in pieces. The same arrays always give
// the same bytes. Values must be arrays. A name that zip does not allow (with a
// leading slash, a zero byte or 64 KB) is an error.
absl::Status WriteNpz(absl::Span<const NpzArray> arrays,
                      absl::FunctionRef<void(std::string_view)> sink);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_NPZ_NPZ_H_
