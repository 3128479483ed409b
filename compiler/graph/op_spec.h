// The compact form of an op's signature.
//
//   Pack(values: N * T) -> (output: T) [N: int >= 1, T: type, axis: int = 0]
//   Assign(ref: ref T, value: T) -> (out: ref T) [T: type{floats, int32}]
//       stateful
//
// Results, attributes and flags may each be left out.
//
//   argument   name: [ref] [LENGTH *] TYPE
//              TYPE is a data type, or an attribute of type `type` or
//              `list(type)`; LENGTH is an attribute of type `int`.
//   attribute  name: KIND [{allowed, ...}] [>= minimum] [= default]
//              KIND is string, int, float, bool, type, shape, tensor, func, or
//              list(KIND). Among allowed types, `floats` (of 16 bits and more),
//              `complexes`, `integers` (of 8 bits and more) and `quantized`
//              stand for their members.
//   default    "text", 3, 0.5, true, int32, a shape [2, -1] or ?, a function's
//              name in quotes, or a list [a, b]. A tensor has none.
//   flags      stateful, commutative, aggregate, allows_uninitialized_input,
//              distributed_communication

#ifndef HLOPIPE_COMPILER_GRAPH_OP_SPEC_H_
#define HLOPIPE_COMPILER_GRAPH_OP_SPEC_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "compiler/graph/proto/graph.pb.h"

namespace hlopipe {

// Checks the syntax only: see ValidateOpDef. Errors give the column.
absl::StatusOr<tf::OpDef> ParseOpSpec(std::string_view spec);

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_GRAPH_OP_SPEC_H_
