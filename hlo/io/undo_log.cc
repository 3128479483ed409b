#include "hlo/io/undo_log.h"

#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <list>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "hlo/io/location.h"

namespace hlopipe {
namespace {

constexpr std::string_view kHiddenPrefix = ".hlopipe-";

// A signal handler can reach nothing but globals. The flag guards the list of
// logs, and their steps.
UndoLog* first_log = nullptr;
std::atomic_flag logs_are_locked;

// Signals are blocked first, so that no handler waits for its own thread.
// Returns those that were blocked before.
sigset_t BlockSignalsAndLock() {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  while (logs_are_locked.test_and_set()) sched_yield();
  return before;
}

std::string RandomPath(std::string_view prefix, std::string_view suffix) {
  return absl::StrCat(
      prefix, absl::Hex(std::random_device()(), absl::kZeroPad8), suffix);
}

// Calls pread or pwrite until the first `size` bytes of the file are done.
// Returns how many are.
template <typename Transfer, typename Byte>
size_t TransferAll(Transfer transfer, int descriptor, Byte* data, size_t size) {
  size_t done = 0;
  while (done < size) {
    const ssize_t count = transfer(descriptor, data + done, size - done, done);
    if (count == 0) errno = EIO;
    if (count <= 0) break;
    done += count;
  }
  return done;
}

}  // namespace

// Keeps signal handlers and other threads away from the logs. Nothing may
// allocate while it is held, since running out of memory undoes the logs and
// would wait for it.
class UndoLog::Lock {
 public:
  Lock() = default;
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    logs_are_locked.clear();
    pthread_sigmask(SIG_SETMASK, &blocked_before_, nullptr);
  }

 private:
  const sigset_t blocked_before_ = BlockSignalsAndLock();
};

struct UndoLog::Step {
  enum class Kind { kCreated, kBackedUp, kOverwritten };

  bool Undo() const {
    if (kind == Kind::kCreated)
      return unlink(path.c_str()) == 0 || rmdir(path.c_str()) == 0;
    if (kind == Kind::kBackedUp) {
      if (std::rename(backup.c_str(), path.c_str()) != 0) return false;
      // Renaming does nothing if both names are still those of one file.
      unlink(backup.c_str());
      return true;
    }
    const std::array times = {old_file.st_atim, old_file.st_mtim};
    return ftruncate(descriptor, old_file.st_size) == 0 &&
           TransferAll(pwrite, descriptor, old_bytes.data(),
                       old_bytes.size()) == old_bytes.size() &&
           futimens(descriptor, times.data()) == 0;
  }

  bool Keep() const {
    if (kind == Kind::kBackedUp) unlink(backup.c_str());
    return kind != Kind::kOverwritten || ftruncate(descriptor, new_size) == 0;
  }

  Kind kind;
  std::string path;
  std::string backup;

  // The descriptor of an overwritten file. The file is not cut to its new size
  // until Keep, so undoing needs no new space on the disk.
  int descriptor = -1;
  struct stat old_file = {};
  std::string old_bytes;
  size_t new_size = 0;
};

UndoLog::UndoLog() {
  const Lock lock;
  next_ = std::exchange(first_log, this);
}

UndoLog::~UndoLog() {
  const Lock lock;
  UndoSteps();
  UndoLog** link = &first_log;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
}

bool UndoLog::Do(Step step, absl::FunctionRef<bool(Step&)> change) {
  std::list<Step> pending;
  pending.push_back(std::move(step));
  const Lock lock;
  if (!change(pending.front())) return false;
  steps_.splice(steps_.begin(), pending);
  return true;
}

bool UndoLog::Create(const std::string& path,
                     absl::FunctionRef<bool()> create) {
  return Do({Step::Kind::kCreated, path}, [&](Step&) { return create(); });
}

std::optional<std::string> UndoLog::CreateUnique(
    std::string_view prefix, std::string_view suffix,
    absl::FunctionRef<bool(const char* path)> create) {
  while (true) {
    std::string path = RandomPath(prefix, suffix);
    if (Create(path, [&] { return create(path.c_str()); })) return path;
    if (errno != EEXIST) return std::nullopt;
  }
}

std::optional<std::string> UndoLog::CreateBeside(
    std::string_view path, absl::FunctionRef<bool(const char* path)> create) {
  return CreateUnique(absl::StrCat(FolderOf(path), kHiddenPrefix), ".tmp",
                      create);
}

bool UndoLog::BackUp(const std::string& path, bool remove) {
  struct stat file;
  if (lstat(path.c_str(), &file) != 0) return false;
  if (S_ISDIR(file.st_mode)) {
    errno = EISDIR;
    return false;
  }
  const auto back_up = [&](Step& step) {
    // A backup by hard link means that `path` is never missing. Where the file
    // system has no hard links, the file is renamed instead.
    return (!remove && link(path.c_str(), step.backup.c_str()) == 0) ||
           std::rename(path.c_str(), step.backup.c_str()) == 0;
  };
  std::string backup;
  do {
    backup = RandomPath(absl::StrCat(FolderOf(path), kHiddenPrefix), ".old");
  } while (lstat(backup.c_str(), &file) == 0);
  return Do({Step::Kind::kBackedUp, path, backup}, back_up);
}

bool UndoLog::Replace(const std::string& from, const std::string& to) {
  const auto rename = [&] {
    return std::rename(from.c_str(), to.c_str()) == 0;
  };
  if (BackUp(to, /*remove=*/false)) return rename();
  return errno == ENOENT && Create(to, rename);
}

bool UndoLog::Remove(const std::string& path) {
  return BackUp(path, /*remove=*/true) || errno == ENOENT;
}

bool UndoLog::Overwrite(int descriptor, std::string_view contents) {
  Step step = {.kind = Step::Kind::kOverwritten,
               .descriptor = descriptor,
               .new_size = contents.size()};
  if (fstat(descriptor, &step.old_file) != 0) return false;
  const size_t shared =
      std::min<size_t>(step.old_file.st_size, contents.size());
  step.old_bytes.resize(shared);
  if (TransferAll(pread, descriptor, step.old_bytes.data(), shared) != shared)
    return false;
  size_t written = 0;
  Do(std::move(step), [&](Step& step) {
    written = TransferAll(pwrite, descriptor, contents.data(), contents.size());
    step.old_bytes.resize(std::min(shared, written));
    return true;
  });
  return written == contents.size();
}

bool UndoLog::Keep() {
  const Lock lock;
  int error = 0;
  for (const Step& step : steps_) {
    if (!step.Keep()) error = errno;
  }
  steps_.clear();
  errno = error;
  return error == 0;
}

UndoLog::Step* UndoLog::UndoSteps() {
  Step* stranded = nullptr;
  for (Step& step : steps_) {
    if (!step.Undo() && step.kind == Step::Kind::kBackedUp) stranded = &step;
  }
  return stranded;
}

std::optional<std::string> UndoLog::Undo() {
  const Lock lock;
  std::optional<std::string> backup;
  if (Step* stranded = UndoSteps()) backup = std::move(stranded->backup);
  steps_.clear();
  return backup;
}

void UndoLog::UndoAllBeforeExit() {
  BlockSignalsAndLock();
  for (UndoLog* log = first_log; log != nullptr; log = log->next_)
    log->UndoSteps();
}

}  // namespace hlopipe
