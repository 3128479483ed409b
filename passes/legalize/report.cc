#include "passes/legalize/report.h"

#include <string>
#include <string_view>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "passes/core/describe.h"

namespace hlopipe {

std::string ReportOnIllegal(absl::Span<const Leftover> leftovers) {
  if (leftovers.empty()) return "";
  absl::btree_map<std::string, std::string> lists;
  for (const auto& [illegality, obstacle] : leftovers)
    absl::StrAppend(
        &lists[absl::StrCat(illegality.ToString(), ", and ", obstacle)],
        "\n    ", DescribeWithSource(illegality.instruction));
  std::string report = absl::StrCat(
      leftovers.size(),
      leftovers.size() == 1 ? " instruction stays" : " instructions stay",
      " illegal");
  for (const auto& [reasons, list] : lists)
    absl::StrAppend(&report, "\n  ", reasons, ":", list);
  return report;
}

}  // namespace hlopipe
