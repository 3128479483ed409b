// A random mesh of devices, and random shardings on it.

#ifndef HLOPIPE_TESTS_RANDOM_RANDOM_MESH_H_
#define HLOPIPE_TESTS_RANDOM_RANDOM_MESH_H_

#include <cstdint>
#include <random>
#include <vector>

#include "hlo/ir/context.h"
#include "hlo/ir/module.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"

namespace hlopipe {

class RandomMesh {
 public:
  RandomMesh(Context& context, uint64_t seed);

  // For any shape. Most are along the axes of the mesh, and some along those of
  // another, or for listed devices, for one device, or unreduced.
  Sharding AnySharding(Shape shape);
  // Gives some of the instructions that have no sharding one, and the module
  // its number of partitions.
  void Shard(Module& module);

  // --- For manual regions, which are on the mesh's first axis.

  int64_t manual_size() const { return axes_[0]; }
  ReplicaGroups ManualGroups();
  Sharding Inside(int64_t rank);
  // That axis cuts `dim`, before any others do.
  Sharding Outside(int64_t rank, int64_t dim);

 private:
  // What an axis does, if it cuts no dimension.
  enum Role : int8_t { kCopies = -1, kManual = -2, kUnreduced = -3 };

  int64_t Below(int64_t limit) { return random_() % limit; }
  bool OneIn(int64_t n) { return Below(n) == 0; }
  DimVector Shuffled(Dims values);
  DimVector AnyRoles(int64_t axes, int64_t rank);
  // `order` has the axes from major to minor.
  Sharding Tiled(Dims axes, Dims roles, Dims order, int64_t rank, bool listed);
  void AddLeaves(Shape shape, std::vector<Sharding>& leaves);

  Context& context_;
  std::mt19937_64 random_;
  DimVector axes_;  // Their sizes.
};

}  // namespace hlopipe

#endif  // HLOPIPE_TESTS_RANDOM_RANDOM_MESH_H_
