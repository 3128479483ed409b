// Seeded random modules with random shardings, for 2 to 8 devices.

#ifndef HLOPIPE_TESTS_RANDOM_SHARDED_MODULE_H_
#define HLOPIPE_TESTS_RANDOM_SHARDED_MODULE_H_

#include <cstdint>
#include <memory>

#include "hlo/ir/module.h"

namespace hlopipe {

// For even seeds a RandomModule, whose arrays are often smaller than the mesh.
// For odd ones a few operations on longer arrays, of the kinds that need halos,
// offsets or masks. The shardings need not divide the arrays, nor agree with
// each other. Its values may be rounded as under the default numerics.
std::unique_ptr<Module> RandomShardedModule(uint64_t seed);

}  // namespace hlopipe

#endif  // HLOPIPE_TESTS_RANDOM_SHARDED_MODULE_H_
