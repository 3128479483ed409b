#include "passes/compare/dump_folder.h"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"

namespace hlopipe {
namespace {

// A file name has one of these forms:
//   [TIME.]module_ID.NAME.before_optimizations.EXTENSION
//   [TIME.]module_ID.NAME.STEP.PIPELINE.after_PASS[.before_PASS].EXTENSION
//   [TIME.]module_ID.NAME.[BACKEND_]after_optimizations.EXTENSION
struct DumpName {
  std::string module;
  std::string pipeline;
  int64_t step = 0;
  size_t format = 0;  // Lower is better.
  DumpSeries::Dump dump;
};

// Removes the extension, and returns its rank.
std::optional<size_t> ConsumeFormat(std::string_view& name) {
  constexpr std::string_view kExtensions[] = {".txt", ".hlo.pb", ".hlo.pbtxt",
                                              ".mlir", ".mlirbc"};
  absl::ConsumeSuffix(&name, ".gz");
  for (size_t i = 0; i < std::size(kExtensions); ++i) {
    if (absl::ConsumeSuffix(&name, kExtensions[i])) return i;
  }
  return std::nullopt;
}

// Removes the parts that say when the dump was written.
bool ConsumeStage(std::vector<std::string_view>& parts, DumpName& name) {
  if (parts.back() == "before_optimizations") {
    name.step = -1;
    parts.pop_back();
    return true;
  }
  if (parts.back().ends_with("after_optimizations")) {
    name.step = std::numeric_limits<int64_t>::max();
    parts.pop_back();
    // The name of a GPU has a dot: sm_8.0_gpu.
    if (parts.size() > 2 && parts.back().starts_with("sm_")) parts.pop_back();
    return true;
  }
  if (parts.back().starts_with("before_")) parts.pop_back();
  if (parts.size() < 2) return false;
  std::string_view pass = parts.back();
  if (!absl::ConsumePrefix(&pass, "after_")) return false;
  // Some passes dump their own stages, which have no `before_`.
  const bool is_stage = !absl::StrContains(name.dump.file, ".before_");
  name.dump.pass = is_stage ? parts[parts.size() - 2] : pass;
  name.pipeline = parts[parts.size() - 2];
  while (parts.size() > 2) {
    const bool is_step = absl::SimpleAtoi(parts.back(), &name.step);
    parts.pop_back();
    if (is_step) return true;
  }
  return false;
}

std::optional<DumpName> ParseDumpName(const std::string& file) {
  const size_t start = file.find("module_");
  if (start == std::string::npos) return std::nullopt;
  std::string_view stem = std::string_view(file).substr(start);
  const std::optional<size_t> format = ConsumeFormat(stem);
  std::vector<std::string_view> parts = absl::StrSplit(stem, '.');
  DumpName name = {.format = format.value_or(0), .dump = {.file = file}};
  if (!format || parts.size() < 2 || !ConsumeStage(parts, name))
    return std::nullopt;
  name.module = absl::StrJoin(parts, ".");
  return name;
}

// A pass that runs a pipeline of its own, as the partitioner does, has done its
// work when that starts. It is named by the next dump of the outer pipeline.
std::string PassOf(absl::Span<const DumpName> names, size_t i) {
  constexpr std::string_view kStart = "pipeline-start";
  const DumpName& name = names[i];
  if (name.dump.pass != kStart || i == 0 ||
      names[i - 1].pipeline == name.pipeline)
    return name.dump.pass;
  for (const DumpName& later : names.subspan(i + 1)) {
    if (later.module != name.module) break;
    if (later.pipeline == names[i - 1].pipeline && !later.pipeline.empty())
      return later.dump.pass;
  }
  return name.dump.pass;
}

// `jit_f` of `module_0004.jit_f`.
std::string_view NameOf(const DumpSeries& series) {
  return std::string_view(series.module).substr(series.module.find('.') + 1);
}

// The NAME of `jax_irNUMBER_NAME_compile.mlir`, as JAX_DUMP_IR_TO writes it.
std::optional<std::string_view> ModuleOfJaxDump(std::string_view file) {
  if (!absl::ConsumePrefix(&file, "jax_ir") || !ConsumeFormat(file) ||
      !absl::ConsumeSuffix(&file, "_compile") || !absl::StrContains(file, '_'))
    return std::nullopt;
  return file.substr(file.find('_') + 1);
}

// Both JAX and XLA count upwards, and write four digits or more.
bool IsNumberedLower(std::string_view a, std::string_view b) {
  return std::pair(a.size(), a) < std::pair(b.size(), b);
}

// JAX and XLA number their modules differently, so those of one name are paired
// in their order.
void AddSources(const std::vector<std::string>& files,
                std::vector<DumpSeries>& all, const WarningHandler& warn) {
  std::map<std::string_view, std::vector<std::string_view>> sources;
  for (const std::string& file : files) {
    if (const auto name = ModuleOfJaxDump(file)) sources[*name].push_back(file);
  }
  std::map<std::string_view, std::vector<DumpSeries*>> modules;
  for (DumpSeries& series : all) modules[NameOf(series)].push_back(&series);
  for (auto& [name, named_sources] : sources) {
    std::vector<DumpSeries*>& named = modules[name];
    if (named.size() != named_sources.size()) {
      if (named.empty()) continue;
      warn(absl::StrCat("leaving out the StableHLO of ", name, ": JAX dumped ",
                        named_sources.size(), " of that name, and XLA ",
                        named.size()));
      continue;
    }
    absl::c_sort(named_sources, IsNumberedLower);
    absl::c_sort(named, [](const DumpSeries* a, const DumpSeries* b) {
      return IsNumberedLower(a->module, b->module);
    });
    for (size_t i = 0; i < named.size(); ++i)
      named[i]->source = named_sources[i];
  }
}

absl::StatusOr<std::vector<std::string>> ListFiles(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error)) {
    files.push_back(entry->path().filename().string());
  }
  if (error) return NotFound("cannot list ", folder, ": ", error.message());
  return files;
}

// `previous` is what the first dump was made from, or null.
absl::StatusOr<Comparison> CompareSeries(const std::filesystem::path& folder,
                                         const DumpSeries& series,
                                         std::unique_ptr<Module> previous,
                                         const DumpFolderOptions& options) {
  SeriesComparer comparer(series.module, options.compare);
  for (size_t i = 0; i < series.dumps.size(); ++i) {
    const DumpSeries::Dump& dump = series.dumps[i];
    absl::StatusOr<std::unique_ptr<Module>> next =
        options.load(folder / dump.file);
    if (!next.ok()) {
      if (i == 0 || i + 1 == series.dumps.size()) return next.status();
      options.warn(
          absl::StrCat("leaving out a dump, so the next one is blamed "
                       "for its findings: ",
                       next.status().message()));
      continue;
    }
    const bool is_conversion =
        absl::StrContains(dump.file, ".before_optimizations.");
    if (previous != nullptr) {
      comparer.Step(*previous, **next,
                    is_conversion ? "conversion-to-hlo" : dump.pass, dump.file);
    }
    previous = *std::move(next);
  }
  return std::move(comparer).Finish();
}

absl::StatusOr<Comparison> CompareWithSource(const std::string& folder,
                                             const std::vector<DumpSeries>& all,
                                             const DumpFolderOptions& options) {
  HLOPIPE_ASSIGN_OR_RETURN(std::unique_ptr<Module> source,
                           options.load(options.source));
  std::vector<const DumpSeries*> named;
  for (const DumpSeries& series : all) {
    if (NameOf(series) == source->name()) named.push_back(&series);
  }
  if (named.size() != 1) {
    return NotFound(folder, " has the dumps of ", named.size(),
                    " modules named ", source->name(), ", as that of ",
                    options.source, " is, and must have those of one");
  }
  return CompareSeries(folder, *named.front(), std::move(source), options);
}

}  // namespace

std::vector<DumpSeries> GroupDumps(const std::vector<std::string>& files,
                                   const WarningHandler& warn) {
  std::vector<DumpName> names;
  for (const std::string& file : files) {
    if (std::optional<DumpName> name = ParseDumpName(file))
      names.push_back(*std::move(name));
  }
  absl::c_sort(names, [](const DumpName& a, const DumpName& b) {
    return std::tie(a.module, a.step, a.format, a.dump.file) <
           std::tie(b.module, b.step, b.format, b.dump.file);
  });
  std::vector<DumpSeries> series;
  for (size_t i = 0; i < names.size(); ++i) {
    if (i == 0 || names[i].module != names[i - 1].module) {
      series.push_back({.module = names[i].module});
    } else if (names[i].step == names[i - 1].step) {
      continue;
    }
    series.back().dumps.push_back({names[i].dump.file, PassOf(names, i)});
  }
  AddSources(files, series, warn);
  return series;
}

absl::StatusOr<std::vector<Comparison>> CompareDumpFolder(
    const std::string& folder, const DumpFolderOptions& options) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<std::string> files,
                           ListFiles(folder));
  std::vector<Comparison> comparisons;
  const std::vector<DumpSeries> all = GroupDumps(files, options.warn);
  if (!options.source.empty()) {
    HLOPIPE_ASSIGN_OR_RETURN(comparisons.emplace_back(),
                             CompareWithSource(folder, all, options));
    return comparisons;
  }
  for (const DumpSeries& series : all) {
    std::unique_ptr<Module> source;
    if (!series.source.empty()) {
      auto loaded = options.load(std::filesystem::path(folder) / series.source);
      if (loaded.ok()) {
        source = *std::move(loaded);
      } else {
        options.warn(absl::StrCat("leaving out the StableHLO of ",
                                  series.module, ": ",
                                  loaded.status().message()));
      }
    }
    if (source == nullptr && series.dumps.size() < 2) {
      options.warn(absl::StrCat(series.module, " has only one dump"));
      continue;
    }
    HLOPIPE_ASSIGN_OR_RETURN(
        comparisons.emplace_back(),
        CompareSeries(folder, series, std::move(source), options));
  }
  if (comparisons.empty()) {
    return NotFound(folder,
                    " has no two dumps of one module, like "
                    "module_0000.NAME.before_optimizations.txt and "
                    "module_0000.NAME.cpu_after_optimizations.txt");
  }
  return comparisons;
}

}  // namespace hlopipe
