// The files that a run reads and writes, listed before it starts so that none
// of its outputs can destroy an input or another output.
//
//     RunFiles files;
//     files.AddProgram("INPUT", input);
//     files.AddOutput("-o", output, /*may_replace=*/{"INPUT"});
//     files.AddOutput("--audit", audit);
//     HLOPIPE_RETURN_IF_ERROR(files.Check());
//
// A role is what the command line calls the file. An empty path is left out.

#ifndef HLOPIPE_COMPILER_FLAGS_RUN_FILES_H_
#define HLOPIPE_COMPILER_FLAGS_RUN_FILES_H_

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "hlo/io/location.h"

namespace hlopipe {

class RunFiles {
 public:
  void AddInput(std::string_view role, std::string_view path);
  // Adds an input that may be a folder, and then the files in it that are read:
  // the parts of a SavedModel, or dumps.
  void AddProgram(std::string_view role, std::string_view path);
  // Adds an output, which may be the same file as an input only if that input's
  // role is in `may_replace`.
  void AddOutput(std::string_view role, std::string_view path,
                 std::vector<std::string> may_replace = {});

  // A usage error if an output is also another of the files.
  absl::Status Check() const;
  // The same for one more output, whose path is known only later.
  absl::Status CheckOutput(std::string_view role, std::string_view path) const;

 private:
  struct File {
    std::string role;
    std::string path;
    Location location;
    bool is_output = false;
    std::vector<std::string> may_replace;
  };

  // Adds the files in `folder` whose names begin with `prefix`.
  void AddParts(std::string_view role, const std::filesystem::path& folder,
                std::string_view prefix);
  absl::Status CheckOutput(const File& output) const;

  std::vector<File> files_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_FLAGS_RUN_FILES_H_
