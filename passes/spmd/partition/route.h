// The cheapest way from one split of an array to another. This only plans; see
// resharder.h.

#ifndef HLOPIPE_PASSES_SPMD_PARTITION_ROUTE_H_
#define HLOPIPE_PASSES_SPMD_PARTITION_ROUTE_H_

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "hlo/ir/shape.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd::partition {

struct Hop {
  enum class Kind : uint8_t {
    kSlice,          // Each device keeps a part of what it has.
    kAllGather,      // `axes` leave the dimension `from`.
    kSumGather,      // The same by an all-reduce, if most pieces are padding.
    kAllToAll,       // They leave `from`, and cut `to`.
    kPermute,        // The same pieces go to other devices.
    kReduceScatter,  // The terms along `axes` are combined, and they cut `to`.
    kAllReduce,      // They are combined on every device.
    kUnreduce,       // The first device along `axes` keeps the only term.
  };

  Kind kind;
  Split after;
  Axes axes;
  int64_t from = -1;
  int64_t to = -1;
};

struct Route {
  std::vector<Hop> hops;
  // What one device's collectives carry. An all-reduce counts twice, since it
  // amounts to a reduce-scatter and an all-gather.
  double bytes = 0;
};

// Remembers the routes that it has found.
class Router {
 public:
  explicit Router(int64_t device_count) : device_count_(device_count) {}

  // Neither split has an owner. Nothing moves along the manual axes of `from`,
  // so there is no route, and this is null, if `to` has another use for them.
  const Route* Find(Shape array, const Split* from, const Split* to);

 private:
  const int64_t device_count_;
  absl::node_hash_map<std::tuple<Shape, const Split*, const Split*>,
                      std::optional<Route>>
      routes_;
};

}  // namespace hlopipe::spmd::partition

#endif  // HLOPIPE_PASSES_SPMD_PARTITION_ROUTE_H_
