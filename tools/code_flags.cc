#include "tools/code_flags.h"

#include <filesystem>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "compiler/cpu/ahead_of_time.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/output.h"

namespace hlopipe {

void CodeFlags::AddTo(CommandLine& command_line) {
  command_line.Section("Compiling for the CPU")
      .Flag("emit=linalg|llvm|object", &emit_,
            "compile, after --passes=default unless told otherwise")
      .Flag("function-name=NAME", &function_name_,
            "without it: the output file's stem, or model")
      .Flag("header=FILE", &header_,
            "where to write the C header; for NAME.o it is NAME.h")
      .Flag("target-cpu=NAME", &target_cpu_,
            "such as x86-64-v3; without it: this machine's");
}

std::optional<std::string> CodeFlags::HeaderPath(
    const std::string& output) const {
  if (header_ || emit_ != "object" || output == "-" ||
      output.starts_with("/dev/"))
    return header_;
  return std::filesystem::path(output).replace_extension(".h").string();
}

absl::Status CodeFlags::Check(const std::string& output) const {
  if (!emit_ && (function_name_ || header_ || target_cpu_))
    return UsageError("--function-name, --header and --target-cpu need --emit");
  if (function_name_ && !IsValidFunctionName(*function_name_))
    return UsageError(absl::StrCat(
        "--function-name: a C program cannot have a function named '",
        *function_name_, "'"));
  if (emit_ == "object" && output == "-" && !header_)
    return UsageError("--emit=object needs -o FILE, or --header=FILE");
  return absl::OkStatus();
}

void CodeFlags::ListFiles(const std::string& output, RunFiles& files) const {
  files.AddOutput("the header", HeaderPath(output).value_or(""));
}

absl::Status CodeFlags::Write(const Module& module, const RunOptions& options,
                              const std::string& output,
                              OutputSet& outputs) const {
  CpuTarget target = {.cpu = target_cpu_.value_or("")};
  if (const std::string name =
          function_name_.value_or(std::filesystem::path(output).stem());
      IsValidFunctionName(name))
    target.function_name = name;
  const CpuFormat format = emit_ == "linalg" ? CpuFormat::kLinalg
                           : emit_ == "llvm" ? CpuFormat::kLlvm
                                             : CpuFormat::kObject;
  HLOPIPE_ASSIGN_OR_RETURN(
      const CpuFiles files,
      CompileAheadOfTime(module, format, target, {.passes = options}));
  if (const std::optional<std::string> path = HeaderPath(output))
    HLOPIPE_RETURN_IF_ERROR(outputs.Write(*path, files.header));
  return outputs.Write(output, files.code);
}

}  // namespace hlopipe
