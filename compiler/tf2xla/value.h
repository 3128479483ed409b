// What flows along the edges of a graph while it is lowered.

#ifndef HLOPIPE_COMPILER_TF2XLA_VALUE_H_
#define HLOPIPE_COMPILER_TF2XLA_VALUE_H_

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/sharding.h"

namespace hlopipe::internal {

class Region;
struct LookupTable;
struct Optional;
struct Resource;
struct TensorList;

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

// See form.h. Neither changes: an operation makes a new one.
using ListPtr = std::shared_ptr<const TensorList>;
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

// "f32[2]", "a list of f32[2]", ...
std::string Describe(const Value& value);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_VALUE_H_
