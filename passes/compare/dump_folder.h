// Compares the modules in a folder from `--xla_dump_to`, each dump with the one
// before it, so that a finding names the pass that caused it.
//
//   HLOPIPE_ASSIGN_OR_RETURN(
//       std::vector<Comparison> comparisons,
//       CompareDumpFolder("/tmp/dump", {.load = [](const std::string& path) {
//                                         return LoadModule(path);
//                                       }}));
//
// At most two modules are in memory at a time.

#ifndef HLOPIPE_PASSES_COMPARE_DUMP_FOLDER_H_
#define HLOPIPE_PASSES_COMPARE_DUMP_FOLDER_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/base/warnings.h"
#include "hlo/ir/module.h"
#include "passes/compare/compare.h"
#include "passes/compare/finding.h"

namespace hlopipe {

// The dumps of one module, in the order in which they were written.
struct DumpSeries {
  struct Dump {
    std::string file;
    std::string pass;  // Empty unless it was written after one.
  };

  std::string module;  // Like `module_0004.jit_f`.
  std::vector<Dump> dumps;
  // The file with the StableHLO that JAX handed over, if there is one.
  std::string source;
};

// Sorts file names into series, and leaves out those that name no module's
// text, proto or StableHLO. Of a dump in several formats it takes the text.
// `warn` hears of StableHLO whose module cannot be told.
std::vector<DumpSeries> GroupDumps(const std::vector<std::string>& files,
                                   const WarningHandler& warn);

struct DumpFolderOptions {
  // Reads and verifies a module. Required.
  std::function<absl::StatusOr<std::unique_ptr<Module>>(
      const std::string& path)>
      load;
  // Hears of what is left out.
  WarningHandler warn = [](std::string_view) {};
  CompareOptions compare;
  // If not empty, the path of what one of the modules was made from, such as
  // its StableHLO. Only the module of the same name is compared then.
  std::string source;
};

// Fails if no module has two dumps, or the first or last of one is unreadable.
// An unreadable dump between them is left out.
absl::StatusOr<std::vector<Comparison>> CompareDumpFolder(
    const std::string& folder, const DumpFolderOptions& options);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_COMPARE_DUMP_FOLDER_H_
