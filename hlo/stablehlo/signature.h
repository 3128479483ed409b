// Arguments and results, of functions and of regions, in both directions: their
// tuples, hints and shardings.

#ifndef HLOPIPE_HLO_STABLEHLO_SIGNATURE_H_
#define HLOPIPE_HLO_STABLEHLO_SIGNATURE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/computation.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/exporter.h"
#include "hlo/stablehlo/importer.h"

namespace hlopipe::stablehlo_internal {

// --- Importing. Errors go to the frame's builder.

// The shapes of the body's arguments, refined by what they are given.
ShapeList ArgumentShapes(Importer& importer, Frame& frame, const Body& body);
// Those of the entry that have a `?` left, as "argument 0 ('x', f32[?,4])".
std::string DescribeUnsizedArguments(Importer& importer, Frame& entry);
// Adds the parameters, and binds the arguments and the captured values. Only
// the entry has no `caller`.
void ReadParameters(Importer& importer, Frame& frame, const Frame* caller);
// The root for what the terminator, the frame's op, returns.
XlaOp ReadRoot(Importer& importer, Frame& frame);

// --- Exporting. Each puts what there is to say on what was made of it.

void DescribeFunction(Exporter& exporter, const Computation* computation,
                      Tuples tuples, mir::Op* function);
// `is_adapted` if the arguments have another precision than the parameters.
void DescribeRegion(Exporter& exporter, const Instruction* caller,
                    const Computation* computation, bool is_adapted,
                    mir::Op* op, size_t index);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_SIGNATURE_H_
