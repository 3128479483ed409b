// Random modules whose arrays have bounded dynamic dimensions.

#ifndef HLOPIPE_PASSES_TESTING_RANDOM_DYNAMIC_MODULE_H_
#define HLOPIPE_PASSES_TESTING_RANDOM_DYNAMIC_MODULE_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "hlo/ir/module.h"

namespace hlopipe {

// It depends on the seed alone, and has a value for any arguments. Sizes come
// from dynamic parameters and from the values of others, and are often 0 or 1.
// Operands that meet may differ in their sizes, and in which are dynamic. All
// but a few results are sums of small numbers, and so are exact.
absl::StatusOr<std::unique_ptr<Module>> RandomDynamicModule(uint64_t seed);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_TESTING_RANDOM_DYNAMIC_MODULE_H_
