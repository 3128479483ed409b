#include "compiler/pjrt/plugin_flags.h"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "compiler/flags/flags.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/output.h"

namespace hlopipe::pjrt {
namespace {

constexpr char kVariable[] = "HLOPIPE_FLAGS";

// Spaces part the words, but not between quotes.
absl::StatusOr<std::vector<std::string>> SplitIntoWords(std::string_view text) {
  std::vector<std::string> words;
  char quote = 0;
  bool is_between_words = true;
  for (const char c : text) {
    if (quote == 0 && absl::ascii_isspace(c)) {
      is_between_words = true;
      continue;
    }
    if (std::exchange(is_between_words, false)) words.emplace_back();
    if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) return InvalidArgument("a quote is not closed");
  return words;
}

// All clients of the process write into the same folder and file.
int64_t NextModuleNumber() {
  static std::atomic<int64_t> next = 0;
  return next++;
}

struct AuditFiles {
  std::mutex mutex;
  std::map<std::string, Audit> by_path;
};

}  // namespace

std::string_view PluginFlags::Text() {
  const char* text = std::getenv(kVariable);
  return text != nullptr ? text : "";
}

absl::Status PluginFlags::Check(Backend& backend) {
  PluginFlags flags(backend, 0);
  HLOPIPE_RETURN_IF_ERROR(flags.Parse());
  return flags.ChosenPasses().status();
}

PluginFlags::PluginFlags(Backend& backend)
    : PluginFlags(backend, NextModuleNumber()) {}

PluginFlags::PluginFlags(Backend& backend, int64_t module_number)
    : compiler_(backend.compiler()),
      passes_("default", compiler_.policies(), &backend.target()),
      dump_(output_, files_, module_number) {}

absl::Status PluginFlags::Parse() {
  CommandLine command_line("hlopipe", absl::StrCat("The flags of ", kVariable));
  passes_.AddTo(command_line);
  contract_.AddTo(command_line);
  contract_.ExpectManyModules();
  dump_.AddTo(command_line);
  const auto parse = [&]() -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(const std::vector<std::string> words,
                             SplitIntoWords(Text()));
    HLOPIPE_RETURN_IF_ERROR(command_line.Parse(
        std::vector<std::string_view>(words.begin(), words.end())));
    if (command_line.answer()) return InvalidArgument(*command_line.answer());
    if (contract_.audit_path() == "-")
      return InvalidArgument("--audit takes a file, which is written often");
    HLOPIPE_RETURN_IF_ERROR(dump_.Check());
    files_.AddOutput("--audit", contract_.audit_path());
    passes_.ListFiles(files_);
    dump_.ListFiles(files_);
    HLOPIPE_RETURN_IF_ERROR(files_.Check());
    HLOPIPE_ASSIGN_OR_RETURN(options_, passes_.MakeRunOptions());
    return absl::OkStatus();
  };
  return WithContext(parse(), kVariable);
}

absl::StatusOr<Pipeline> PluginFlags::ChosenPasses() const {
  absl::StatusOr<Pipeline> pipeline = passes_.MakePipeline(compiler_.passes());
  if (!pipeline.ok()) return WithContext(pipeline.status(), kVariable);
  return pipeline;
}

absl::StatusOr<Pipeline> PluginFlags::Passes(std::string_view passes) const {
  return passes_.WithPasses(passes).MakePipeline(compiler_.passes());
}

absl::Status PluginFlags::Run(const Pipeline& pipeline, RunOptions options,
                              Module& module) {
  HLOPIPE_RETURN_IF_ERROR(dump_.Start(module, options));
  HLOPIPE_RETURN_IF_ERROR(
      contract_.RunChecked(compiler_, pipeline, std::move(options), module));
  return dump_.Finish(module);
}

absl::Status PluginFlags::Report(const Audit& audit) const {
  const std::string& path = contract_.audit_path();
  if (path.empty()) return absl::OkStatus();
  static absl::NoDestructor<AuditFiles> files;
  const std::lock_guard lock(files->mutex);
  const auto [file, is_new] = files->by_path.try_emplace(path);
  if (!is_new && audit.events().empty()) return absl::OkStatus();
  for (const AuditEvent& event : audit.events()) file->second.Record(event);
  return WriteFile(path, file->second.ToJson());
}

}  // namespace hlopipe::pjrt
