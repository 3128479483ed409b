// The .npy format: a header that is a Python dictionary, and then the items.

#ifndef HLOPIPE_HLO_NPZ_NPY_H_
#define HLOPIPE_HLO_NPZ_NPY_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "hlo/npz/npz.h"

namespace hlopipe::npz_internal {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

bool IsRawInNumpy(ElementType type);
// NumPy's kind and size, such as "f4" or "V2".
std::string TypeCode(ElementType type);

// Reads one array. Its name is left empty, since the file does not hold it.
absl::StatusOr<NpzArray> ReadNpy(std::string_view file);
Literal FromRawItems(const Literal& items, ElementType type);

// An .npy file is NpyHeader(array), followed by the bytes of
// ToItems(array.value).
std::string NpyHeader(const NpzArray& array);
Literal ToItems(const Literal& value);

}  // namespace hlopipe::npz_internal

#endif  // HLOPIPE_HLO_NPZ_NPY_H_
