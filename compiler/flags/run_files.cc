#include "compiler/flags/run_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "compiler/flags/flags.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/input.h"
#include "hlo/io/location.h"

namespace hlopipe {
namespace {

namespace fs = std::filesystem;

bool Collide(const Location& a, const Location& b) {
  // Standard output and standard error may well share a terminal or a log.
  if (a.descriptor && b.descriptor) return a.descriptor == b.descriptor;
  // Nothing is lost on a terminal, or on /dev/null.
  return a.file == b.file && !S_ISCHR(a.mode);
}

std::string Describe(std::string_view role, std::string_view path,
                     bool is_output) {
  const std::string_view stream =
      is_output ? "standard output" : "standard input";
  return absl::StrCat(role, " (", path == "-" ? stream : path, ")");
}

}  // namespace

void RunFiles::AddInput(std::string_view role, std::string_view path) {
  if (path.empty()) return;
  files_.push_back(
      {std::string(role), std::string(path), Location::Of(path, STDIN_FILENO)});
}

void RunFiles::AddProgram(std::string_view role, std::string_view path) {
  AddInput(role, path);
  const bool is_folder = IsFolder(path);
  const fs::path folder = is_folder ? path : FolderOf(path);
  AddParts(role, folder / "variables", "variables.");
  if (!is_folder) return;
  AddParts(role, folder / "assets", "");
  for (const char* prefix :
       {"saved_model.pb", "fingerprint.pb", "module_", "jax_ir"})
    AddParts(role, folder, prefix);
}

void RunFiles::AddParts(std::string_view role, const fs::path& folder,
                        std::string_view prefix) {
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end;
       it.increment(error)) {
    if (it->path().filename().string().starts_with(prefix))
      AddInput(absl::StrCat("a part of ", role), it->path().string());
  }
}

void RunFiles::AddOutput(std::string_view role, std::string_view path,
                         std::vector<std::string> may_replace) {
  if (path.empty()) return;
  files_.push_back({std::string(role), std::string(path),
                    Location::Of(path, STDOUT_FILENO), /*is_output=*/true,
                    std::move(may_replace)});
}

absl::Status RunFiles::Check() const {
  for (const File& file : files_) {
    if (!file.is_output) continue;
    // The path names a closed descriptor, whose number another output would
    // soon get.
    if (file.location.descriptor && file.location.mode == 0)
      return InvalidArgument(file.path,
                             ": cannot write: the descriptor is not open");
    HLOPIPE_RETURN_IF_ERROR(CheckOutput(file));
  }
  return absl::OkStatus();
}

absl::Status RunFiles::CheckOutput(std::string_view role,
                                   std::string_view path) const {
  return CheckOutput({std::string(role), std::string(path),
                      Location::Of(path, STDOUT_FILENO), /*is_output=*/true});
}

absl::Status RunFiles::CheckOutput(const File& output) const {
  for (const File& other : files_) {
    if (&other == &output || !Collide(output.location, other.location) ||
        absl::c_linear_search(output.may_replace, other.role))
      continue;
    const std::string first = Describe(output.role, output.path, true),
                      second =
                          Describe(other.role, other.path, other.is_output);
    return UsageError(
        other.is_output
            ? absl::StrCat(first, " and ", second,
                           " are the same file; give each output its own")
            : absl::StrCat(first, " would overwrite ", second,
                           ", which is the same file; give it another path"));
  }
  return absl::OkStatus();
}

}  // namespace hlopipe
