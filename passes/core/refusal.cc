#include "passes/core/refusal.h"

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace hlopipe {

std::string Refusal::ToString() const {
  const std::string_view name = cause->name();
  switch (reason) {
    case Reason::kPinned:
      return absl::StrCat("a hint pins ", name);
    case Reason::kHintsDiffer:
      return absl::StrCat("a policy keeps the hints of ", name, " apart");
    case Reason::kGainsHint:
      return absl::StrCat(name, " would come under a hint that it lacks");
    case Reason::kSharding:
      return absl::StrCat("the sharding of ", name, " would change");
    case Reason::kLayout:
      return absl::StrCat("a layout or a dynamic size of ", name,
                          " would be lost");
    case Reason::kOrder:
      return absl::StrCat(name, " has a control dependency or a side effect");
    case Reason::kSaysMore:
      return absl::StrCat(name, " says more than its value");
    case Reason::kPlace:
      return absl::StrCat(name, " must stay where and as it is");
    case Reason::kCycle:
      return absl::StrCat(name, " would depend on itself");
    case Reason::kBuffers:
      return absl::StrCat("the buffers of ", name, " have been arranged");
    case Reason::kIllegal:
      return absl::StrCat("the target lacks what ", name, " would become");
    case Reason::kStopped:
      return "the run has been stopped";
    case Reason::kIllFormed:
      return absl::StrCat("the rewrite of ", name, " is ill-formed");
  }
  return "";
}

}  // namespace hlopipe
