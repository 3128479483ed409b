#include "hlo/npz/npz.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/npz/npy.h"
#include "hlo/npz/zip.h"

namespace hlopipe {
namespace {

using npz_internal::ZipMember;

absl::StatusOr<NpzArray> ReadMember(const ZipMember& member) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::string_view contents, member.unpack());
  return npz_internal::ReadNpy(contents);
}

}  // namespace

absl::StatusOr<Literal> NpzArray::As(ElementType type) const {
  if (!is_raw && value.type() == type) return value;
  const bool wants_raw = npz_internal::IsRawInNumpy(type);
  if (is_raw && wants_raw && ByteWidth(type) == ByteWidth(value.type()))
    return npz_internal::FromRawItems(value, type);
  return InvalidArgument(
      name, " holds ",
      is_raw ? absl::StrCat("raw ", ByteWidth(value.type()), "-byte items")
             : Name(value.type()),
      ", not ", type, "; save it with ",
      wants_raw
          ? "the type of that name in ml_dtypes"
          : absl::StrCat(".astype('", npz_internal::TypeCode(type), "')"));
}

absl::StatusOr<std::vector<NpzArray>> ReadNpz(std::string_view archive,
                                              const NpzLimits& limits) {
  if (absl::StartsWith(archive, npz_internal::kNpyMagic))
    return InvalidArgument(
        "this is a single .npy array, not an .npz archive; save it with "
        "np.savez");
  std::vector<NpzArray> arrays;
  absl::flat_hash_set<std::string> names;
  uint64_t room = limits.max_bytes;
  const auto add_array = [&](const ZipMember& member) {
    const std::string_view name = absl::StripSuffix(member.name, ".npy");
    if (!names.emplace(name).second)
      return InvalidArgument("two arrays are called ", absl::CHexEscape(name));
    if (member.size > room)
      return ResourceExhausted("the arrays take more than the limit of ",
                               limits.max_bytes, " bytes");
    room -= member.size;
    absl::StatusOr<NpzArray> array = ReadMember(member);
    if (!array.ok()) return WithContext(array.status(), absl::CHexEscape(name));
    array->name = name;
    arrays.push_back(*std::move(array));
    return absl::OkStatus();
  };
  HLOPIPE_RETURN_IF_ERROR(npz_internal::ReadZip(archive, add_array));
  return arrays;
}

absl::Status WriteNpz(absl::Span<const NpzArray> arrays,
                      absl::FunctionRef<void(std::string_view)> sink) {
  std::optional<Literal> items;  // Of the member that is being written.
  const auto member = [&](size_t i) {
    return npz_internal::NewZipMember{
        absl::StrCat(arrays[i].name, ".npy"),
        npz_internal::NpyHeader(arrays[i]),
        items.emplace(npz_internal::ToItems(arrays[i].value)).bytes()};
  };
  return npz_internal::WriteZip(arrays.size(), member, sink);
}

}  // namespace hlopipe
