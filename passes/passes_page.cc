// Prints docs/passes.md.

#include <iostream>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "passes/builtin.h"

int main() {
  const hlopipe::PassRegistry registry = hlopipe::BuiltInPasses();
  const std::string& pipeline = registry.entries().at("default").pipeline;
  const std::vector<std::string> in_default =
      absl::StrSplit(pipeline, absl::ByAnyChar("(,)"));
  std::cout
      << "# Passes\n\n"
         "Generated from the registry. To refresh it: `./bazelw run "
         "//passes:page_refresh`.\n\n"
         "Any pass runs alone, and all obey the [attribute "
         "contract](attributes.md) and the [numerics](numerics.md).\n"
         "Each family's header under `passes/` "
         "shows HLO before and after. Options go in braces: "
         "`--passes='while-loop-unroller{max=8}'`.\n\n"
         "| pass | in `default` | what it does | options |\n| --- | --- | --- "
         "| --- |\n";
  for (const auto& [name, entry] : registry.entries()) {
    if (entry.factory == nullptr) continue;
    const auto append = [](std::string* out,
                           const hlopipe::PassOption& option) {
      absl::StrAppend(out, "`", option.ToString(), "`: ", option.summary);
    };
    std::cout << "| `" << name << "` | "
              << (absl::c_linear_search(in_default, name) ? "yes" : "") << " | "
              << entry.summary << " | "
              << absl::StrJoin(entry.options, "; ", append) << " |\n";
  }
  std::cout << "\n`default` is\n\n    " << pipeline << "\n";
}
