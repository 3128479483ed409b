// The command line of a tool, or the flags of a plugin.
//
//     int main(int argc, char** argv) {
//       std::string input, output = "-";
//       bool quiet = false;
//       CommandLine command_line("hlo-cat", "Prints an HLO module.");
//       command_line.Example("hlo-cat in.hlo -o out.hlo", "copy a module")
//           .Positional("INPUT", &input)
//           .Flag("o=FILE", &output, "where to write; - is standard output")
//           .Flag("quiet", &quiet, "print no warnings");
//       return RunTool(command_line, argc, argv,
//                      [&] { return Cat(input, output, quiet); });
//     }
//
// A flag is written `--name=value` or `--name value`, with one dash or two, and
// `-` and `_` in its name are the same. A boolean is `--name` or
// `--name=false`. The last value counts, except that a vector collects all.
// `--` ends the flags. The variables must outlive the CommandLine.

#ifndef HLOPIPE_COMPILER_FLAGS_FLAGS_H_
#define HLOPIPE_COMPILER_FLAGS_FLAGS_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"

namespace hlopipe {

class CommandLine {
 public:
  // Where a value goes. The error of a function becomes a usage error.
  using Target =
      std::variant<bool*, int64_t*, std::optional<int64_t>*, std::string*,
                   std::optional<std::string>*, std::vector<std::string>*,
                   std::function<absl::Status(std::string_view)>>;

  CommandLine(std::string_view program, std::string_view summary)
      : program_(program), summary_(summary) {}

  CommandLine& Example(std::string_view command, std::string_view purpose);

  // An argument that is not a flag. It is required unless `target` is an
  // optional or a vector, which takes all that remain.
  CommandLine& Positional(std::string_view name, Target target);

  // `syntax` is "name" for a boolean, "name=PLACEHOLDER", or "name=a|b|c" in
  // lower case to accept only those values. "name[=PLACEHOLDER]" may be given
  // alone, and then has the empty value.
  CommandLine& Flag(std::string_view syntax, Target target,
                    std::string_view help);

  // Like Flag, but only `--help-all` lists it.
  CommandLine& RareFlag(std::string_view syntax, Target target,
                        std::string_view help);

  // A flag such as `--version`: the tool prints `answer()` and does no more.
  CommandLine& Query(std::string_view name, std::function<std::string()> answer,
                     std::string_view help);

  // A heading in the help, above the flags that are added next.
  CommandLine& Section(std::string_view title);

  // Stores `arguments`, which exclude the program's name. Stops at `--help`
  // or another query. Every error is a usage error.
  absl::Status Parse(absl::Span<const std::string_view> arguments);

  // What to print instead of running, after `--help` or another query.
  const std::optional<std::string>& answer() const { return answer_; }
  std::string Help(bool with_rare_flags = false) const;
  const std::string& program() const { return program_; }

 private:
  struct Parameter {
    std::string name;
    std::string placeholder;
    Target target;
    std::string help;
    std::string section;
    bool is_rare = false;
    bool value_is_optional = false;
    std::function<std::string()> answer;  // Of a query, which has no target.
  };

  // Consumes a flag and its value from the front of `arguments`.
  absl::Status ParseFlag(absl::Span<const std::string_view>& arguments);
  absl::Status StorePositionals(absl::Span<const std::string_view> values);
  absl::Status UnknownFlag(std::string_view name) const;
  std::string FlagsHelp(bool with_rare_flags) const;

  std::string program_;
  std::string summary_;
  std::string examples_;
  std::string section_ = "Flags";
  std::vector<Parameter> positionals_;
  std::vector<Parameter> flags_;
  std::optional<std::string> answer_;
};

// The words in the values of a flag that takes `a,b` and may be repeated.
std::vector<std::string> CommaSeparated(const std::vector<std::string>& values);

// An error in how a tool was called, as opposed to one in its input.
absl::Status UsageError(std::string_view message);

// 0 for OK, 2 for a usage error, 1 for any other.
int ExitCode(const absl::Status& status);

// What a tool prints for an error: "PROGRAM: error: MESSAGE", or the message
// alone if it has the form "PLACE: error: ..." already.
std::string FormatError(std::string_view program, const absl::Status& status);

void WriteToStderr(std::string_view text);

// Prints FormatError's text to standard error; on a terminal, in colour.
void PrintError(std::string_view program, const absl::Status& status);

// Prints "PROGRAM: warning: MESSAGE" to standard error.
void PrintWarning(std::string_view program, std::string_view message);

// Prints "PROGRAM: note: MESSAGE" to standard error.
void PrintNote(std::string_view program, std::string_view message);

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_FLAGS_FLAGS_H_
