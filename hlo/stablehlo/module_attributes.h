// What is said about the program as a whole, in both directions: its hints, the
// numbers of devices, and the layouts, memories and aliasing of `main`.

#ifndef HLOPIPE_HLO_STABLEHLO_MODULE_ATTRIBUTES_H_
#define HLOPIPE_HLO_STABLEHLO_MODULE_ATTRIBUTES_H_

#include "absl/status/status.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/exporter.h"
#include "hlo/stablehlo/importer.h"

namespace hlopipe::stablehlo_internal {

// The shapes that the options give the arguments of `main`; none if they give
// no sizes. Errors go to the frame's builder, as below.
ShapeList GivenArguments(Importer& importer, Frame& entry);

// Fills the module's config. `entry` has its parameters, and `root`.
void ReadModuleAttributes(Importer& importer, Frame& entry, XlaOp root);

absl::Status WriteModuleAttributes(Exporter& exporter, mir::Op* main);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_MODULE_ATTRIBUTES_H_
