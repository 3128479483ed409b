#include "tools/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <new>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/output.h"
#include "hlo/io/undo_log.h"

namespace hlopipe {
namespace {

constexpr int kRequestsToStop[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
constexpr int kCrashes[] = {SIGABRT, SIGBUS, SIGSEGV};

// Handlers can reach nothing but globals, and may have no memory to format in.
std::array<char, 160> out_of_memory_message;
// Signal handlers get a stack of their own, since the crash may be that the
// usual one cannot grow.
std::array<char, 1 << 16> handler_stack;

[[noreturn]] void ExitOutOfMemory() {
  UndoLog::UndoAllBeforeExit();
  const std::string_view message = out_of_memory_message.data();
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
}

void DieOf(int signal) {
  UndoLog::UndoAllBeforeExit();
  std::signal(signal, SIG_DFL);
  sigset_t only_this;
  sigemptyset(&only_this);
  sigaddset(&only_this, signal);
  pthread_sigmask(SIG_UNBLOCK, &only_this, nullptr);
  std::raise(signal);
  // The first process of a container is immune to its own signals.
  _exit(128 + signal);
}

// Whether there is no room left for even a few threads' stacks.
bool MemoryIsExhausted() {
  constexpr size_t kProbeBytes = size_t{32} << 20;
  void* const probe = mmap(nullptr, kProbeBytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return probe == MAP_FAILED || munmap(probe, kProbeBytes) != 0;
}

// Not all memory comes from `new`. LLVM aborts when malloc fails, OpenMP when a
// thread gets no stack, and a stack that cannot grow is a segmentation fault.
void OnCrash(int signal) {
  if (errno == ENOMEM || MemoryIsExhausted()) ExitOutOfMemory();
  DieOf(signal);
}

// A signal that is ignored, as under nohup, or that a sanitizer handles stays
// so.
void HandleIfDefault(int signal, void (*handler)(int)) {
  struct sigaction action = {};
  if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL)
    return;
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK;
  sigaction(signal, &action, nullptr);
}

// Opens a stand-in for each closed standard stream. Otherwise the next file to
// be opened would get its number, and with it the module or the warnings. Each
// is opened for the wrong direction, so using it fails.
void OccupyClosedStandardStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace

void GuardProcess(std::string_view program) {
  std::snprintf(out_of_memory_message.data(), out_of_memory_message.size(),
                "%.*s: error: out of memory; free some, or raise the limit of "
                "ulimit -v or -d\n",
                static_cast<int>(program.size()), program.data());
  std::set_new_handler(ExitOutOfMemory);
  if (stack_t stack;
      sigaltstack(nullptr, &stack) == 0 && stack.ss_flags == SS_DISABLE) {
    stack = {.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
    sigaltstack(&stack, nullptr);
  }
  for (const int signal : kRequestsToStop) HandleIfDefault(signal, DieOf);
  for (const int signal : kCrashes) HandleIfDefault(signal, OnCrash);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  OccupyClosedStandardStreams();
}

absl::Status CommitRun(OutputSet& outputs) {
  HLOPIPE_RETURN_IF_ERROR(outputs.Flush());
  for (const int signal : kRequestsToStop) std::signal(signal, SIG_IGN);
  return outputs.Commit();
}

int RunTool(CommandLine& command_line, int argc, const char* const* argv,
            absl::FunctionRef<absl::Status()> run) {
  GuardProcess(command_line.program());
  const std::vector<std::string_view> arguments(argv + std::min(argc, 1),
                                                argv + argc);
  absl::Status status = command_line.Parse(arguments);
  if (status.ok()) {
    status =
        command_line.answer() ? WriteFile("-", *command_line.answer()) : run();
  }
  if (!status.ok()) PrintError(command_line.program(), status);
  return ExitCode(status);
}

}  // namespace hlopipe
