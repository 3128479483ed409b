// What flows along the edges of a graph while it is lowered.

#ifndef HLOPIPE_COMPILER_TF2XLA_VALUE_H_
#define HLOPIPE_COMPILER_TF2XLA_VALUE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"

namespace hlopipe::internal {

class Region;
struct LookupTable;
struct Resource;

// No value: an unassigned variable, or what one branch gives in the place of
// another's result. It may be passed on but not read.
struct Undefined {
  friend bool operator==(Undefined, Undefined) = default;
};

// HLO has no strings, but a graph may pass them to ops that ignore them.
struct String {
  friend bool operator==(String, String) = default;

  // That of a scalar constant, for an initializer that takes a file's name.
  std::string_view text;
};

// The content of a TensorList, a TensorArray or a stack: one array with a row
// for each element. An operation makes a new one.
//
// A graph need not say what shape the elements have. The buffer is then
// *pending* until the first write tells, even if that is deep inside loops.
struct TensorList {
  bool is_pending() const { return !buffer.valid(); }
  // Gives a pending list its buffer.
  void Materialize(Dims dims);

  ElementType type = ElementType::kInvalid;
  int64_t capacity = 0;
  // TensorFlow fails to push onto it once it has `capacity` elements.
  bool is_bounded = false;
  // Rows were added for elements that only some runs have, so the capacity says
  // nothing about the length.
  bool is_oversized = false;
  // It takes the gradient of another list, whose reads had the indices of its
  // writes. So those are in range.
  bool is_gradient = false;
  // How many rows are sure to be free, whatever the length is at run time.
  int64_t spare_rows = 0;
  // What is known of the elements' shape, and what the graph declares of it; -1
  // for an unknown size.
  std::optional<DimVector> element_dims;
  std::optional<DimVector> declared_dims;
  XlaOp length;  // s32[]
  XlaOp buffer;
  std::function<XlaOp(Dims element_dims)> make_buffer;
};
using ListPtr = std::shared_ptr<TensorList>;

// TensorFlow's optional: whether it has a value, and then the components.
struct Optional {
  std::vector<XlaOp> leaves;
};
using OptionalPtr = std::shared_ptr<const Optional>;

// Its XlaOps may belong to any region around the one that uses it.
using Value =
    std::variant<Undefined, XlaOp, String, ListPtr, OptionalPtr, Resource*>;
using Values = std::vector<Value>;

// Something with state. The regions know its value at each point.
struct Resource {
  std::string name;
  // Where it is created, and its value there until it is written.
  Region* home = nullptr;
  Value initial;
  // A variable's element type; kInvalid for a TensorArray or a stack.
  ElementType variable_type = ElementType::kInvalid;
  // For a variable: the sharding of each value that is assigned or read.
  Sharding sharding;
  // Null unless it is a table, which does not change while the module runs.
  std::shared_ptr<LookupTable> table;
  // Some branch gives it its first value, and another does not.
  bool may_be_unassigned = false;
  // For a TensorArray: whether it grows to fit a write, whether writes add up,
  // and its gradients by source.
  bool grows = false;
  bool accumulates = false;
  absl::flat_hash_map<std::string, Resource*> gradients;
};

// The instructions that make up a value, and the same value made of others.
using Leaves = absl::InlinedVector<XlaOp, 2>;
Leaves LeavesOf(const Value& value);
Value WithLeaves(const Value& like, XlaOps leaves);

// Null unless the value is a pending list.
TensorList* AsPendingList(const Value& value);

// Whether one may take the place of the other: they differ only in which
// instructions their leaves are.
bool Interchangeable(const Value& a, const Value& b);

// "f32[2]", "a list of 3 f32[2]", ...
std::string Describe(const Value& value);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_VALUE_H_
