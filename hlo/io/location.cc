#include "hlo/io/location.h"

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "absl/strings/numbers.h"

namespace hlopipe {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;  // As in Linux.

std::optional<int> DescriptorNamedBy(const fs::path& path) {
  int descriptor;
  std::error_code error;
  if (absl::SimpleAtoi(path.filename().string(), &descriptor) &&
      fs::equivalent(path.parent_path(), "/proc/self/fd", error))
    return descriptor;
  return std::nullopt;
}

// Fills in `file` and `mode`.
void Identify(const fs::path& path, Location& location) {
  struct stat file = {};
  fs::path missing;
  if (stat(path.c_str(), &file) != 0) {
    std::error_code error;
    fs::path existing = fs::weakly_canonical(fs::absolute(path, error), error);
    if (error) missing = path;
    if (!existing.has_filename()) existing = existing.parent_path();
    while (stat(existing.c_str(), &file) != 0 && existing.has_relative_path()) {
      missing = existing.filename() / missing;
      existing = existing.parent_path();
    }
  }
  location.file = {file.st_dev, file.st_ino, missing.string()};
  location.mode = missing.empty() ? file.st_mode : 0;
}

}  // namespace

Location Location::Of(std::string_view path, int dash) {
  Location location;
  fs::path target = path;
  if (path == "-") location.descriptor = dash;
  for (int i = 0; i < kMaxLinks && !location.descriptor; ++i) {
    location.descriptor = DescriptorNamedBy(target);
    std::error_code is_no_link;
    const fs::path next = fs::read_symlink(target, is_no_link);
    if (is_no_link) break;
    target = target.parent_path() / next;
  }
  location.target = target.string();
  if (!location.descriptor) {
    // For a pipe of another process, the link in /proc can be opened, but its
    // text ("pipe:[1]") is not a path.
    std::error_code error;
    Identify(fs::exists(path, error) ? fs::path(path) : target, location);
  } else if (struct stat file; fstat(*location.descriptor, &file) == 0) {
    location.file = {file.st_dev, file.st_ino};
    location.mode = file.st_mode;
  }
  return location;
}

std::string_view FolderOf(std::string_view path) {
  return path.substr(0, path.rfind('/') + 1);
}

}  // namespace hlopipe
