// Changes to the file system that can be taken back until they are kept.
//
//     UndoLog log;
//     if (!log.Replace("new.o", "model.o") || !log.Replace("new.h", "model.h"))
//       return Error(errno);  // Both files are as they were.
//     log.Keep();
//
// OutputSet is built on it. A method that fails sets errno, as a system call
// does. One thread at a time may use a log, but a signal handler of any thread
// may call UndoAllBeforeExit.

#ifndef HLOPIPE_HLO_IO_UNDO_LOG_H_
#define HLOPIPE_HLO_IO_UNDO_LOG_H_

#include <list>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"

namespace hlopipe {

class UndoLog {
 public:
  UndoLog();
  UndoLog(const UndoLog&) = delete;
  UndoLog& operator=(const UndoLog&) = delete;
  // Undoes what has not been kept.
  ~UndoLog();

  // Calls `create`, which must make a file or a folder at `path`, fail if one
  // is there, and allocate no memory. Undoing removes what it made.
  bool Create(const std::string& path, absl::FunctionRef<bool()> create);

  // Like Create, at a new path whose name has random letters between `prefix`
  // and `suffix`. Returns that path.
  std::optional<std::string> CreateUnique(
      std::string_view prefix, std::string_view suffix,
      absl::FunctionRef<bool(const char* path)> create);

  // Like CreateUnique, for a hidden file in the folder of `path`.
  std::optional<std::string> CreateBeside(
      std::string_view path, absl::FunctionRef<bool(const char* path)> create);

  // Renames `from` to `to`. Undoing it brings back the old `to`, not `from`.
  bool Replace(const std::string& from, const std::string& to);

  // Removes the file at `path`. It succeeds if there is none.
  bool Remove(const std::string& path);

  // Gives an open file other contents, in place. The descriptor must be
  // readable and writable, and stay open as long as the log.
  bool Overwrite(int descriptor, std::string_view contents);

  // Makes all changes final. It fails only if an overwritten file cannot be cut
  // to its new size.
  bool Keep();

  // Takes back all changes. If an old file cannot be put back, returns the path
  // of its backup.
  std::optional<std::string> Undo();

  // Undoes every log of the process, for a handler that is about to end it. It
  // is async-signal-safe. It leaves signals blocked, and any thread that uses a
  // log afterwards waits for ever.
  static void UndoAllBeforeExit();

 private:
  struct Step;
  class Lock;

  // Calls `change`, and records `step` if that succeeds. No handler runs
  // between the two.
  bool Do(Step step, absl::FunctionRef<bool(Step&)> change);
  // Gives the file at `path` a second name, from which Undo brings it back.
  bool BackUp(const std::string& path, bool remove);
  Step* UndoSteps();

  std::list<Step> steps_;  // The latest first.
  UndoLog* next_ = nullptr;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IO_UNDO_LOG_H_
