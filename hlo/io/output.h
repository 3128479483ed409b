// Writes files so that all of them take effect, or none does.
//
//     OutputSet outputs;
//     HLOPIPE_ASSIGN_OR_RETURN(Output* code, outputs.Open("model.o"));
//     for (const Piece& piece : pieces) code->Append(piece.bytes);
//     HLOPIPE_RETURN_IF_ERROR(outputs.Write("model.h", header));
//     return outputs.Commit();
//
// Until Commit, the new contents of a file wait in its folder, in a file that
// has no name if the file system allows that. Standard output ("-"), devices
// and pipes receive their bytes as they come. docs/files.md has the rules for
// links and permissions. Errors name the file. Not thread-safe.

#ifndef HLOPIPE_HLO_IO_OUTPUT_H_
#define HLOPIPE_HLO_IO_OUTPUT_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/io/undo_log.h"

namespace hlopipe {

// One file of an OutputSet.
class Output {
 public:
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  // Adds `bytes` through a buffer. After a failure it does nothing, and Commit
  // reports the failure. A closed pipe is such a failure if the process ignores
  // SIGPIPE.
  void Append(std::string_view bytes);

  // The first failure, so that a long printer can stop early.
  const absl::Status& status() const { return status_; }

 private:
  friend class OutputSet;

  enum class Mode {
    kStream,     // Bytes go straight to their destination.
    kReplace,    // They go to a new file, which is renamed to `target_`.
    kOverwrite,  // They wait in memory, since the file cannot be replaced.
  };

  Output(std::string_view name, UndoLog& log) : name_(name), log_(log) {}

  void Open(std::string_view path);
  void OpenOverExisting();
  bool OpenNewFile();
  void Write(std::string_view bytes);
  void Flush();
  // Ends the writing. A new file gets its temporary name.
  void Close();
  void Install();
  // If `succeeded` is false, makes errno the status, unless that is an error
  // already.
  void Check(bool succeeded);

  const std::string name_;
  UndoLog& log_;
  std::string target_;
  std::string temporary_;  // Empty while the new file has no name.
  Mode mode_ = Mode::kStream;
  int descriptor_ = -1;
  std::string buffer_;
  absl::Status status_;
};

// Without a Commit that succeeds, it leaves every file and folder as it was.
class OutputSet {
 public:
  // Adds a file that is written piece by piece. The set owns the Output.
  absl::StatusOr<Output*> Open(std::string_view path);

  // Adds a whole file. Its descriptor is closed if need be, so a set may have
  // any number of these.
  absl::Status Write(std::string_view path, std::string_view contents);

  // Reserves a path with random letters between `prefix` and `suffix`, for a
  // file that only its owner may read.
  absl::StatusOr<std::string> ReserveUniquePath(std::string_view prefix,
                                                std::string_view suffix);

  // Makes the folder, and those above it, unless they exist.
  absl::Status CreateFolder(std::string_view path);

  // Has Commit remove the file at `path`, if there is one.
  void Remove(std::string_view path) { removals_.emplace_back(path); }

  // Writes out what is buffered. This may block until the reader of a pipe
  // takes it; after it, Commit never blocks.
  absl::Status Flush();

  // Makes all files visible. Call it once, last.
  absl::Status Commit();

 private:
  absl::Status Install();

  std::vector<std::unique_ptr<Output>> outputs_;
  std::vector<std::string> removals_;
  UndoLog log_;  // Destroyed first, while the outputs are open.
};

// Writes one file, with the guarantees of an OutputSet.
absl::Status WriteFile(std::string_view path, std::string_view contents);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IO_OUTPUT_H_
