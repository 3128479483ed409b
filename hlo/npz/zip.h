// Reads and writes zip archives through miniz, with statuses for its errors.
// Archives and their members may be larger than 4 GB.

#ifndef HLOPIPE_HLO_NPZ_ZIP_H_
#define HLOPIPE_HLO_NPZ_ZIP_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace hlopipe::npz_internal {

// A member of an archive that is being read.
struct ZipMember {
  std::string_view name;
  uint64_t size;  // Once unpacked, as the archive claims.
  // Gives the contents, if they have that size and the right checksum.
  absl::FunctionRef<absl::StatusOr<std::string_view>()> unpack;
};

// Calls `visit` with each member in order, until one fails. A member and its
// contents are valid only during that call.
absl::Status ReadZip(std::string_view archive,
                     absl::FunctionRef<absl::Status(const ZipMember&)> visit);

// A member to write. Its contents come in two parts, so that the large one need
// not be copied behind the small one.
struct NewZipMember {
  std::string name;
  std::string header;
  std::string_view body;
};

// Hands `sink` an uncompressed archive in pieces. `member(i)` is called for
// each i below `count`, and its body must stay valid until the next call. No
// time is recorded, so the same members always give the same bytes.
absl::Status WriteZip(size_t count,
                      absl::FunctionRef<NewZipMember(size_t)> member,
                      absl::FunctionRef<void(std::string_view)> sink);

}  // namespace hlopipe::npz_internal

#endif  // HLOPIPE_HLO_NPZ_ZIP_H_
