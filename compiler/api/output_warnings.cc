#include "compiler/api/output_warnings.h"

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "hlo/proto/writer.h"
#include "hlo/view/coloring.h"

namespace hlopipe {

void WarnOfWhatTextLacks(const Module& module, const WarningHandler& warn) {
  if (warn == nullptr) return;
  for (const std::string& field : FieldsThatTextLacks(module))
    warn(field + " is left out: HLO text has no syntax for it");
}

void WarnOfUnusedColorKey(const Module& module, std::string_view color_by,
                          const WarningHandler& warn) {
  if (warn == nullptr || color_by.empty()) return;
  const absl::Status status = CheckColorKey(module, color_by);
  if (!status.ok()) warn(status.message());
}

}  // namespace hlopipe
