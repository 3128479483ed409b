#include "hlo/io/input.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/strip.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/encoding.h"

namespace hlopipe {
namespace {

absl::Status TooLarge(size_t max_bytes) {
  return ResourceExhausted("the input is larger than the limit of ", max_bytes,
                           " bytes");
}

absl::StatusOr<std::string> ReadToEnd(int descriptor, size_t max_bytes) {
  std::string bytes;
  std::array<char, 1 << 16> chunk;
  while (true) {
    const ssize_t count = read(descriptor, chunk.data(), chunk.size());
    if (count == 0) return bytes;
    if (count < 0) {
      if (errno == EINTR) continue;
      return absl::ErrnoToStatus(errno, "cannot read");
    }
    if (bytes.size() + count > max_bytes) return TooLarge(max_bytes);
    bytes.append(chunk.data(), count);
  }
}

}  // namespace

absl::StatusOr<Input> Input::Read(std::string_view path,
                                  const InputOptions& options) {
  const bool is_stdin = path == "-";
  Input input(is_stdin ? "<stdin>" : path);
  const int descriptor =
      is_stdin ? STDIN_FILENO : open(input.name_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    return WithContext(absl::ErrnoToStatus(errno, "cannot open"), path);
  }
  const absl::Cleanup closer = [&] {
    if (!is_stdin) close(descriptor);
  };
  absl::Status status = input.Load(descriptor, options.max_bytes);
  if (status.ok()) status = input.Finish(options);
  if (!status.ok()) return WithContext(status, input.name_);
  return input;
}

absl::StatusOr<Input> Input::FromBytes(std::string_view name, std::string bytes,
                                       const InputOptions& options) {
  Input input(name);
  input.Own(std::move(bytes));
  HLOPIPE_RETURN_IF_ERROR(WithContext(input.Finish(options), name));
  return input;
}

void Input::Release(std::string_view part) const {
  if (!mapped_) return;
  const auto address = [](const char* p) {
    return reinterpret_cast<uintptr_t>(p);
  };
  const uintptr_t begin = address(part.data());
  if (begin < address(contents_.data()) ||
      begin + part.size() > address(contents_.data()) + contents_.size()) {
    return;
  }
  const size_t into_page = begin % sysconf(_SC_PAGESIZE);
  madvise(const_cast<char*>(part.data()) - into_page, into_page + part.size(),
          MADV_DONTNEED);
}

absl::Status Input::Load(int descriptor, size_t max_bytes) {
  struct stat file;
  if (fstat(descriptor, &file) != 0) {
    return absl::ErrnoToStatus(errno, "cannot read");
  }
  if (S_ISDIR(file.st_mode)) {
    return InvalidArgument("this is a folder; name a file in it");
  }
  // Standard input may be a file of which a part has been consumed.
  if (S_ISREG(file.st_mode) && file.st_size > 0 &&
      lseek(descriptor, 0, SEEK_CUR) == 0) {
    const size_t size = file.st_size;
    if (size > max_bytes) return TooLarge(max_bytes);
    void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start != MAP_FAILED) {
      storage_ = std::shared_ptr<void>(
          start, [size](void* mapping) { munmap(mapping, size); });
      contents_ = std::string_view(static_cast<const char*>(start), size);
      mapped_ = true;
      return absl::OkStatus();
    }
  }
  HLOPIPE_ASSIGN_OR_RETURN(std::string bytes, ReadToEnd(descriptor, max_bytes));
  Own(std::move(bytes));
  return absl::OkStatus();
}

absl::Status Input::Decode(const InputOptions& options) {
  if (internal::IsGzip(contents_)) {
    HLOPIPE_ASSIGN_OR_RETURN(std::string bytes,
                             internal::Gunzip(contents_, options.max_bytes));
    Own(std::move(bytes));
  }
  if (internal::HasUtf16Mark(contents_)) {
    HLOPIPE_ASSIGN_OR_RETURN(std::string text,
                             internal::Utf16ToUtf8(contents_));
    Own(std::move(text));
  } else if (internal::AlternatesWithZeros(contents_)) {
    return InvalidArgument(
        "every other byte is zero, as in UTF-16 without a byte-order mark; "
        "save the text as UTF-8");
  }
  absl::ConsumePrefix(&contents_, "\xEF\xBB\xBF");
  return absl::OkStatus();
}

absl::Status Input::Finish(const InputOptions& options) {
  if (options.decode) HLOPIPE_RETURN_IF_ERROR(Decode(options));
  if (contents_.size() > options.max_bytes) return TooLarge(options.max_bytes);
  if (contents_.empty() && !options.allow_empty) {
    return InvalidArgument(
        "the input is empty; check that the program that wrote it finished");
  }
  return absl::OkStatus();
}

void Input::Own(std::string bytes) {
  auto owned = std::make_shared<const std::string>(std::move(bytes));
  contents_ = *owned;
  storage_ = std::move(owned);
  mapped_ = false;
}

bool IsFolder(std::string_view path) {
  struct stat file;
  return path != "-" && stat(std::string(path).c_str(), &file) == 0 &&
         S_ISDIR(file.st_mode);
}

}  // namespace hlopipe
