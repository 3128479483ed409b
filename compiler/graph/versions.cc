#include "compiler/graph/versions.h"

#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "compiler/graph/proto/graph.pb.h"
#include "hlo/base/errors.h"

namespace hlopipe {

absl::Status CheckVersions(std::string_view what,
                           const tf::VersionDef& versions, int consumer) {
  if (versions.producer() < 0) {
    return InvalidArgument(what, " has the producer version ",
                           versions.producer(), ", and none is below 0");
  }
  if (versions.min_consumer() > consumer) {
    return Unimplemented(
        what, " needs a reader of version ", versions.min_consumer(),
        " (min_consumer), and hlopipe is of version ", consumer);
  }
  if (absl::c_linear_search(versions.bad_consumers(), consumer)) {
    return Unimplemented(what, " rules out readers of version ", consumer,
                         " (bad_consumers), which hlopipe is");
  }
  return absl::OkStatus();
}

}  // namespace hlopipe
