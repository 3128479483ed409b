// How the process of a tool ends: with all of its files written, or with none
// changed, even on a signal or without memory. These set the handlers of the
// whole process, so they are for a `main` to call and not for a library.

#ifndef HLOPIPE_TOOLS_PROCESS_H_
#define HLOPIPE_TOOLS_PROCESS_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "compiler/flags/flags.h"
#include "hlo/io/output.h"

namespace hlopipe {

// From now on:
// - Running out of memory, in any thread or library, is an error of `program`
//   with exit code 1.
// - That, a signal and a crash undo every OutputSet that is not committed.
// - A closed pipe, a file size limit and a closed standard stream are errors of
//   the write.
// It allocates nothing, so it may run before any constructor.
void GuardProcess(std::string_view program);

// Commits the outputs, as the last step of a run. Once it starts to change
// files, no signal stops the process, so the exit code tells whether it did.
absl::Status CommitRun(OutputSet& outputs);

// Parses the arguments, answers a query or calls `run`, prints an error to
// standard error, and returns the exit code. It calls GuardProcess first.
int RunTool(CommandLine& command_line, int argc, const char* const* argv,
            absl::FunctionRef<absl::Status()> run);

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_PROCESS_H_
