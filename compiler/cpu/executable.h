// A module compiled to machine code in this process.
//
//   HLOPIPE_ASSIGN_OR_RETURN(auto executable, CpuExecutable::Compile(module));
//   HLOPIPE_ASSIGN_OR_RETURN(Literal result, executable.Run(arguments));
//
// Arguments and results are as for EvaluateModule. An instruction without code
// generation is an Unimplemented error that names it. The executable does not
// need the module afterwards. It owns one workspace, so one thread at a time
// may run it; several may be compiled and run at once.

#ifndef HLOPIPE_COMPILER_CPU_EXECUTABLE_H_
#define HLOPIPE_COMPILER_CPU_EXECUTABLE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/cpu/options.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"

namespace hlopipe {

class CpuExecutable {
 public:
  struct ProfileEntry {
    std::optional<std::string>
        value;  // Nothing for the instructions that lack the key.
    double seconds;
  };

  // The module must verify, and runs faster if it has been optimized. With a
  // `profile_key`, runs time each instruction.
  static absl::StatusOr<CpuExecutable> Compile(
      const Module& module, const CpuOptions& options = {},
      std::string_view profile_key = {});

  CpuExecutable(CpuExecutable&&) noexcept;
  CpuExecutable& operator=(CpuExecutable&&) noexcept;
  ~CpuExecutable();

  absl::StatusOr<Literal> Run(absl::Span<const Literal> arguments);

  // The time of the last run for each value of the profile's key, the longest
  // first.
  std::vector<ProfileEntry> Profile() const;

 private:
  struct State;

  explicit CpuExecutable(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_CPU_EXECUTABLE_H_
