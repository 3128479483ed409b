#include "hlo/npz/zip.h"

#define MINIZ_NO_ZLIB_COMPATIBLE_NAMES
#include <miniz/miniz.h>
#include <zlib.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "hlo/base/errors.h"
#include "hlo/base/out_of_memory.h"
#include "hlo/base/status_macros.h"

// Computing checksums is most of the work on an uncompressed archive, and zlib
// does it several times as fast as miniz. The dynamic linker prefers this
// definition to miniz's; where it does not, the results are the same.
extern "C" [[gnu::weak]] mz_ulong mz_crc32(mz_ulong crc,
                                           const unsigned char* ptr,
                                           size_t buf_len) {
  return crc32_z(crc, ptr, buf_len);
}

namespace hlopipe::npz_internal {
namespace {

constexpr std::string_view kZipMagic = "PK\3\4";
constexpr int kStored = 0;  // The method of a member that is not compressed.
constexpr uint64_t kMaxDeflateRatio = 1032;

absl::Status Damaged() {
  return InvalidArgument("the archive is damaged or cut short");
}

absl::Status ReadError(mz_zip_archive& zip) {
  switch (mz_zip_peek_last_error(&zip)) {
    case MZ_ZIP_ALLOC_FAILED:
      return OutOfMemory();
    case MZ_ZIP_UNSUPPORTED_ENCRYPTION:
      return Unimplemented("the archive is encrypted");
    default:
      return Damaged();
  }
}

std::string NameOf(mz_zip_archive& zip, mz_uint index) {
  // The size counts a zero at the end.
  std::string name(mz_zip_reader_get_filename(&zip, index, nullptr, 0), '\0');
  mz_zip_reader_get_filename(&zip, index, name.data(), name.size());
  name.pop_back();
  return name;
}

// Receives the contents of a member from miniz.
struct Unpacked {
  // A stored member comes in one piece, which points into the archive.
  static size_t Refer(void* self, mz_uint64, const void* piece, size_t size) {
    static_cast<Unpacked*>(self)->contents = {static_cast<const char*>(piece),
                                              size};
    return size;
  }
  // The buffer grows with what comes out, not to the size that is claimed.
  static size_t Copy(void* self, mz_uint64, const void* piece, size_t size) {
    Unpacked& unpacked = *static_cast<Unpacked*>(self);
    unpacked.contents =
        unpacked.buffer.append(static_cast<const char*>(piece), size);
    return size;
  }

  std::string buffer;
  std::string_view contents;
};

absl::StatusOr<std::string_view> Unpack(mz_zip_archive& zip,
                                        const mz_zip_archive_file_stat& entry,
                                        Unpacked& unpacked) {
  if (entry.m_method != kStored && entry.m_method != MZ_DEFLATED)
    return Unimplemented("the archive is compressed by method ", entry.m_method,
                         ", not by deflate as np.savez_compressed does");
  if (entry.m_uncomp_size / kMaxDeflateRatio > entry.m_comp_size)
    return Damaged();
  const bool succeeded = mz_zip_reader_extract_to_callback(
      &zip, entry.m_file_index,
      entry.m_method == kStored ? Unpacked::Refer : Unpacked::Copy, &unpacked,
      /*flags=*/0);
  if (unpacked.contents.size() != entry.m_uncomp_size) return ReadError(zip);
  // miniz has one error for this and for data that cannot be inflated.
  if (!succeeded)
    return InvalidArgument("its checksum is wrong: the archive is damaged");
  return unpacked.contents;
}

size_t CopyFromMember(void* source, mz_uint64 offset, void* out, size_t room) {
  const NewZipMember& member = *static_cast<const NewZipMember*>(source);
  char* const bytes = static_cast<char*>(out);
  return offset < member.header.size()
             ? member.header.copy(bytes, room, offset)
             : member.body.copy(bytes, room, offset - member.header.size());
}

absl::Status WriteError(mz_zip_error error) {
  if (error == MZ_ZIP_ALLOC_FAILED) return OutOfMemory();
  return InvalidArgument("cannot write the archive: ",
                         mz_zip_get_error_string(error));
}

absl::Status Add(mz_zip_archive& zip, NewZipMember member) {
  // miniz would end the name there.
  const bool has_zero = absl::StrContains(member.name, '\0');
  if (!has_zero &&
      mz_zip_writer_add_read_buf_callback(
          &zip, member.name.c_str(), CopyFromMember, &member,
          member.header.size() + member.body.size(), /*pFile_time=*/nullptr,
          /*pComment=*/nullptr, 0, MZ_NO_COMPRESSION,
          /*user_extra_data_local=*/nullptr, 0,
          /*user_extra_data_central=*/nullptr, 0))
    return absl::OkStatus();
  return WithContext(WriteError(has_zero ? MZ_ZIP_INVALID_FILENAME
                                         : mz_zip_peek_last_error(&zip)),
                     absl::CHexEscape(member.name));
}

}  // namespace

absl::Status ReadZip(std::string_view archive,
                     absl::FunctionRef<absl::Status(const ZipMember&)> visit) {
  mz_zip_archive zip = {};
  if (!mz_zip_reader_init_mem(&zip, archive.data(), archive.size(),
                              MZ_ZIP_FLAG_DO_NOT_SORT_CENTRAL_DIRECTORY)) {
    if (archive.starts_with(kZipMagic)) return ReadError(zip);
    return InvalidArgument("this is not an .npz archive; np.savez writes one");
  }
  const absl::Cleanup end = [&] { mz_zip_reader_end(&zip); };
  uint64_t unclaimed_bytes = archive.size();
  for (mz_uint index = 0; index < mz_zip_reader_get_num_files(&zip); ++index) {
    mz_zip_archive_file_stat entry;
    if (!mz_zip_reader_file_stat(&zip, index, &entry)) return ReadError(zip);
    // Members that overlap would multiply the data. This also stops a size so
    // large that miniz's own check of it would overflow.
    if (entry.m_comp_size > unclaimed_bytes) return Damaged();
    unclaimed_bytes -= entry.m_comp_size;
    Unpacked unpacked;
    HLOPIPE_RETURN_IF_ERROR(
        visit({NameOf(zip, index), entry.m_uncomp_size,
               [&] { return Unpack(zip, entry, unpacked); }}));
  }
  return absl::OkStatus();
}

absl::Status WriteZip(size_t count,
                      absl::FunctionRef<NewZipMember(size_t)> member,
                      absl::FunctionRef<void(std::string_view)> sink) {
  mz_zip_archive zip = {};
  zip.m_pIO_opaque = &sink;
  zip.m_pWrite = [](void* to, mz_uint64, const void* piece, size_t size) {
    (*static_cast<decltype(sink)*>(to))(
        {static_cast<const char*>(piece), size});
    return size;
  };
  // Left to itself, miniz does not turn to 64-bit offsets if it is the last
  // member that passes 4 GB. But NumPy knows an empty archive only without
  // them.
  const mz_uint flags = count > 0 ? MZ_ZIP_FLAG_WRITE_ZIP64 : 0;
  if (!mz_zip_writer_init_v2(&zip, /*existing_size=*/0, flags))
    return WriteError(mz_zip_peek_last_error(&zip));
  const absl::Cleanup end = [&] { mz_zip_writer_end(&zip); };
  for (size_t i = 0; i < count; ++i)
    HLOPIPE_RETURN_IF_ERROR(Add(zip, member(i)));
  if (!mz_zip_writer_finalize_archive(&zip))
    return WriteError(mz_zip_peek_last_error(&zip));
  return absl::OkStatus();
}

}  // namespace hlopipe::npz_internal
