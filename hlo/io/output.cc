#include "hlo/io/output.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/location.h"

namespace hlopipe {
namespace {

constexpr size_t kBufferBytes = size_t{1} << 16;
// A file without a name holds a descriptor, of which a process has few.
constexpr size_t kMaxUnnamedFiles = 64;
// The permissions of a new file, before the umask takes some away.
constexpr mode_t kNewFileMode = 0666;

absl::Status CannotWrite(std::string_view name) {
  return WithContext(absl::ErrnoToStatus(errno, "cannot write"), name);
}

std::string PathOfDescriptor(int descriptor) {
  return absl::StrCat("/proc/self/fd/", descriptor);
}

// With an access control list, the mode's bits alone would give the file's
// group the rights of everybody on the list.
bool CopyAccessList(const std::string& from, int to) {
  constexpr char kName[] = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(from.c_str(), kName, list.data(), list.size());
  if (size > 0) return fsetxattr(to, kName, list.data(), size, 0) == 0;
  fremovexattr(to, kName);  // The folder may have handed one down.
  return true;
}

}  // namespace

Output::~Output() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Output::Open(std::string_view path) {
  Location location = Location::Of(path, STDOUT_FILENO);
  target_ = std::move(location.target);
  struct stat file;
  if (location.descriptor) {
    descriptor_ = fcntl(*location.descriptor, F_DUPFD_CLOEXEC, 0);
    Check(descriptor_ >= 0);
  } else if (stat(name_.c_str(), &file) != 0) {
    Check(errno == ENOENT && !name_.empty() && OpenNewFile());
  } else if (S_ISREG(file.st_mode)) {
    OpenOverExisting();
  } else {
    descriptor_ = open(name_.c_str(), O_WRONLY | O_CLOEXEC);
    Check(descriptor_ >= 0);
  }
}

void Output::OpenOverExisting() {
  struct statx old;
  if (faccessat(AT_FDCWD, name_.c_str(), W_OK, AT_EACCESS) != 0 ||
      statx(AT_FDCWD, name_.c_str(), 0, STATX_BASIC_STATS, &old) != 0)
    return Check(false);
  // No rename can replace a file that is mounted by itself, or deleted.
  if ((old.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0 && old.stx_nlink > 0) {
    if (!OpenNewFile()) {
      if (errno != EACCES && errno != EPERM) return Check(false);
    } else if (fchown(descriptor_, old.stx_uid, old.stx_gid) == 0 &&
               fchmod(descriptor_, old.stx_mode & 0777) == 0 &&
               CopyAccessList(name_, descriptor_)) {
      return;
    } else {
      close(std::exchange(descriptor_, -1));
      if (!temporary_.empty()) unlink(temporary_.c_str());
    }
  }
  // The file must be overwritten in place: its folder allows no new file, or
  // none with the owner and the permissions of the old one.
  if (old.stx_nlink > 1) {
    status_ = absl::FailedPreconditionError(absl::StrCat(
        name_,
        ": cannot write: the file cannot be replaced, and overwriting it would "
        "change its other hard links; remove it, or give another path"));
    return;
  }
  mode_ = Mode::kOverwrite;
  descriptor_ = open(name_.c_str(), O_RDWR | O_CLOEXEC);
  Check(descriptor_ >= 0);
}

bool Output::OpenNewFile() {
  mode_ = Mode::kReplace;
  // A file without a name (O_TMPFILE) vanishes even if the process is killed.
  // Giving it a name later needs /proc.
  descriptor_ = open(absl::StrCat(FolderOf(target_), ".").c_str(),
                     O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode);
  if (descriptor_ >= 0) {
    if (access(PathOfDescriptor(descriptor_).c_str(), F_OK) == 0) return true;
    close(descriptor_);
  }
  const auto create = [&](const char* path) {
    descriptor_ =
        open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kNewFileMode);
    return descriptor_ >= 0;
  };
  temporary_ = log_.CreateBeside(target_, create).value_or("");
  return descriptor_ >= 0;
}

void Output::Append(std::string_view bytes) {
  if (!status_.ok()) return;
  if (mode_ != Mode::kOverwrite &&
      buffer_.size() + bytes.size() > kBufferBytes) {
    Flush();
    if (bytes.size() >= kBufferBytes) return Write(bytes);
  }
  buffer_.append(bytes);
}

void Output::Write(std::string_view bytes) {
  while (status_.ok() && !bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      // Whoever shares the pipe has made it non-blocking.
      pollfd writable = {descriptor_, POLLOUT};
      poll(&writable, 1, -1);
    } else {
      Check(errno == EINTR);
    }
  }
}

void Output::Flush() {
  if (mode_ == Mode::kOverwrite) return;
  Write(buffer_);
  buffer_.clear();
}

void Output::Close() {
  Flush();
  if (!status_.ok() || mode_ == Mode::kOverwrite || descriptor_ < 0) return;
  if (mode_ == Mode::kReplace && temporary_.empty()) {
    const std::string unnamed = PathOfDescriptor(descriptor_);
    const auto link = [&](const char* path) {
      return linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, path,
                    AT_SYMLINK_FOLLOW) == 0;
    };
    temporary_ = log_.CreateBeside(target_, link).value_or("");
    Check(!temporary_.empty());
  }
  Check(close(std::exchange(descriptor_, -1)) == 0);
}

void Output::Install() {
  if (mode_ == Mode::kReplace) Check(log_.Replace(temporary_, target_));
  if (mode_ == Mode::kOverwrite) Check(log_.Overwrite(descriptor_, buffer_));
}

void Output::Check(bool succeeded) {
  if (!succeeded) status_.Update(CannotWrite(name_));
}

absl::StatusOr<Output*> OutputSet::Open(std::string_view path) {
  Output* output =
      outputs_.emplace_back(new Output(path == "-" ? "<stdout>" : path, log_))
          .get();
  output->Open(path);
  HLOPIPE_RETURN_IF_ERROR(output->status());
  return output;
}

absl::Status OutputSet::Write(std::string_view path,
                              std::string_view contents) {
  HLOPIPE_ASSIGN_OR_RETURN(Output* const output, Open(path));
  output->Append(contents);
  if (outputs_.size() > kMaxUnnamedFiles) output->Close();
  return output->status();
}

absl::StatusOr<std::string> OutputSet::ReserveUniquePath(
    std::string_view prefix, std::string_view suffix) {
  std::optional<std::string> path =
      log_.CreateUnique(prefix, suffix, [](const char* path) {
        const int descriptor = open(path, O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        return descriptor >= 0 && close(descriptor) == 0;
      });
  if (!path) return CannotWrite(FolderOf(prefix));
  return *std::move(path);
}

absl::Status OutputSet::CreateFolder(std::string_view path) {
  std::filesystem::path folder;
  for (const std::filesystem::path& name : std::filesystem::path(path)) {
    folder /= name;
    std::error_code ignored;
    // It may be there already, or another run may just have made it.
    if (log_.Create(folder, [&] { return mkdir(folder.c_str(), 0777) == 0; }))
      continue;
    const int error = errno;
    if (!std::filesystem::is_directory(folder, ignored))
      return WithContext(absl::ErrnoToStatus(error, "cannot make this folder"),
                         folder.string());
  }
  return absl::OkStatus();
}

absl::Status OutputSet::Flush() {
  for (const auto& output : outputs_) {
    output->Flush();
    HLOPIPE_RETURN_IF_ERROR(output->status());
  }
  return absl::OkStatus();
}

absl::Status OutputSet::Install() {
  HLOPIPE_RETURN_IF_ERROR(Flush());
  for (const auto step : {&Output::Close, &Output::Install}) {
    for (const auto& output : outputs_) {
      (*output.*step)();
      HLOPIPE_RETURN_IF_ERROR(output->status());
    }
  }
  for (const std::string& path : removals_) {
    if (!log_.Remove(path))
      return WithContext(absl::ErrnoToStatus(errno, "cannot remove"), path);
  }
  return absl::OkStatus();
}

absl::Status OutputSet::Commit() {
  absl::Status status = Install();
  if (status.ok()) {
    return log_.Keep() ? status
                       : absl::ErrnoToStatus(errno, "cannot shorten an output");
  }
  const std::optional<std::string> backup = log_.Undo();
  if (!backup) return status;
  return MakeError(status.code(), status.message(),
                   "; an old file could not be put back, and is now ", *backup);
}

absl::Status WriteFile(std::string_view path, std::string_view contents) {
  OutputSet outputs;
  HLOPIPE_RETURN_IF_ERROR(outputs.Write(path, contents));
  return outputs.Commit();
}

}  // namespace hlopipe
