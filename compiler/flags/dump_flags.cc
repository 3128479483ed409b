#include "compiler/flags/dump_flags.h"

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "compiler/flags/flags.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/output.h"
#include "hlo/ir/module.h"
#include "passes/core/options.h"
#include "passes/instrument/dumper.h"
#include "re2/re2.h"

namespace hlopipe {

constexpr std::string_view kFolderFlag = "--xla_dump_to";

DumpFlags::DumpFlags(const OutputFlags& output, const RunFiles& files,
                     int64_t first_module)
    : output_(output), files_(files), modules_(first_module) {}

DumpFlags::~DumpFlags() = default;

void DumpFlags::AddTo(CommandLine& command_line) {
  command_line
      .Flag("xla_dump_to=FOLDER", &folder_,
            "dump the module there, before and after optimization")
      .RareFlag("xla_dump_hlo_pass_re=REGEX", &pass_pattern_,
                "and around these passes; .* is after each that changed it");
  for (Format& format : formats_)
    command_line.RareFlag(format.flag, &format.is_wanted,
                          absl::StrCat("dump *", format.extension, " files"));
}

void DumpFlags::ListFiles(RunFiles& files) const {
  files.AddOutput(kFolderFlag, folder_, /*may_replace=*/{"INPUT"});
}

absl::Status DumpFlags::Check() {
  const bool has_format = absl::c_any_of(
      formats_, [](const Format& format) { return format.is_wanted; });
  if (folder_ == "-")
    return UsageError(
        "--xla_dump_to takes a folder; --print-after shows modules without "
        "one");
  if (folder_.empty() && (has_format || !pass_pattern_.empty()))
    return UsageError("the --xla_dump_hlo flags need --xla_dump_to=FOLDER");
  if (!has_format) formats_.front().is_wanted = true;
  if (!pass_pattern_.empty() &&
      !passes_.emplace(pass_pattern_, RE2::Quiet).ok())
    return UsageError(
        absl::StrCat("--xla_dump_hlo_pass_re: ", passes_->error()));
  return absl::OkStatus();
}

absl::Status DumpFlags::Start(const Module& module, RunOptions& options) {
  if (folder_.empty()) return absl::OkStatus();
  dumper_.emplace(Dumper::Options{.module_id = modules_++,
                                  .passes = passes_ ? &*passes_ : nullptr},
                  std::bind_front(&DumpFlags::Write, this));
  for (const std::string& stem : dumper_->FirstAndLastStems(module))
    HLOPIPE_RETURN_IF_ERROR(CheckPaths(stem));
  options.instrumentation.push_back(&*dumper_);
  return dumper_->Start(module);
}

absl::Status DumpFlags::Finish(const Module& module) {
  return dumper_ ? dumper_->Finish(module) : absl::OkStatus();
}

std::string DumpFlags::PathOf(std::string_view stem,
                              const Format& format) const {
  return absl::StrCat(folder_, "/", stem, format.extension);
}

absl::Status DumpFlags::CheckPaths(std::string_view stem) const {
  for (const Format& format : formats_) {
    if (format.is_wanted)
      HLOPIPE_RETURN_IF_ERROR(
          files_.CheckOutput(kFolderFlag, PathOf(stem, format)));
  }
  return absl::OkStatus();
}

absl::Status DumpFlags::Write(std::string_view stem,
                              const Module& module) const {
  HLOPIPE_RETURN_IF_ERROR(CheckPaths(stem));
  OutputSet dumps;
  HLOPIPE_RETURN_IF_ERROR(dumps.CreateFolder(folder_));
  for (const Format& format : formats_) {
    if (!format.is_wanted) continue;
    HLOPIPE_ASSIGN_OR_RETURN(Output* const file,
                             dumps.Open(PathOf(stem, format)));
    HLOPIPE_RETURN_IF_ERROR(output_.Write(module, format.emit, *file));
  }
  return dumps.Commit();
}

}  // namespace hlopipe
