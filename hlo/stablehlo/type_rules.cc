#include "hlo/stablehlo/type_rules.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/op_export.h"
#include "hlo/stablehlo/types.h"

namespace hlopipe::stablehlo_internal {
namespace {

using Kind = mir::Type::Kind;
using Type = const mir::Type*;

struct TypedOp {
  const mir::Tree& tree;
  const mir::Op& op;
  TypeList operands, results;
};

bool IsArray(Type type) { return type->kind == Kind::kTensor; }
bool IsStaticArray(Type type) {
  return IsArray(type) && !absl::c_linear_search(type->dims, mir::kDynamic);
}
ElementType ElementOf(Type type) {
  return IsArray(type) ? type->parts[0]->element : ElementType::kInvalid;
}

bool TakesArrays(const TypedOp& op) {
  return absl::c_all_of(op.operands, IsArray);
}
bool TakesTokens(const TypedOp& op) {
  return absl::c_all_of(op.operands,
                        [](Type type) { return type->kind == Kind::kToken; });
}
bool TakesNoTuple(const TypedOp& op) {
  return absl::c_none_of(op.operands,
                         [](Type type) { return type->kind == Kind::kTuple; });
}

// A token follows the data.
bool SendsArrays(const TypedOp& op) {
  return std::all_of(op.operands.begin(), op.operands.end() - 1, IsArray);
}
bool ReceivesStaticArrays(const TypedOp& op) {
  return std::all_of(op.results.begin(), op.results.end() - 1, IsStaticArray);
}

bool GivesStaticNumbers(const TypedOp& op) {
  return absl::c_all_of(op.results, [](Type type) {
    return IsStaticArray(type) &&
           (IsInteger(ElementOf(type)) || IsFloat(ElementOf(type)));
  });
}
bool GivesTwoWords(const TypedOp& op) {
  return op.results.size() == 1 && IsStaticArray(op.results[0]) &&
         CheckedElementCount(op.results[0]->dims) == 2 &&
         ElementOf(op.results[0]) == ElementType::kU64;
}

bool FitsItsReducer(const TypedOp& op) {
  const ElementType scalar =
      ElementOf(op.tree.TypeOf(op.op.regions[0].argument(0)));
  return absl::c_all_of(op.operands,
                        [&](Type type) { return ElementOf(type) == scalar; });
}

bool KeepsTypes(const TypedOp& op) { return op.operands == op.results; }
bool KeepsSizes(const TypedOp& op) {
  return absl::c_all_of(op.operands, [&](Type type) {
    return type->dims == op.results[0]->dims;
  });
}
bool KeepsBroadcastSizes(const TypedOp& op) {
  const Dims from = op.operands[0]->dims, to = op.results[0]->dims,
             places = op.op.Find("broadcast_dimensions")->integers;
  for (size_t d = 0; d < from.size(); ++d) {
    if (from[d] != mir::kDynamic && from[d] != 1 &&
        to[places[d]] == mir::kDynamic)
      return false;
  }
  return true;
}
bool KeepsElements(const TypedOp& op) {
  return absl::c_equal(op.operands, op.results[0]->parts);
}
bool KeepsElement(const TypedOp& op) {
  return op.operands[0]->parts[op.op.Find("index")->integer] == op.results[0];
}

constexpr std::string_view kChangedDimension =
    "a dimension that changes between static, bounded and unbounded";
constexpr std::string_view kTokenAsData = "a token among its data";
constexpr std::string_view kReceived =
    "a token or a dynamic dimension among its data";
constexpr std::string_view kOtherReducer =
    "an operand of another type than its reducer";

constexpr struct {
  std::string_view op;
  bool (*holds)(const TypedOp&);
  std::string_view otherwise;
} kRules[] = {
    {"mhlo.add_dependency", TakesNoTuple, "its tuple operand"},
    {"mhlo.copy", TakesArrays, kTokenAsData},
    {"mhlo.domain", TakesNoTuple, "its tuple operand"},
    {"mhlo.stochastic_convert", KeepsSizes, kChangedDimension},
    {"mhlo.xla.rng_get_and_update_state", GivesTwoWords,
     "a state other than two u64"},
    {"stablehlo.after_all", TakesTokens, "an operand that is not a token"},
    {"stablehlo.all_reduce", FitsItsReducer, kOtherReducer},
    {"stablehlo.all_to_all", KeepsTypes, kChangedDimension},
    {"stablehlo.broadcast_in_dim", KeepsBroadcastSizes, kChangedDimension},
    {"stablehlo.collective_permute", TakesArrays, kTokenAsData},
    {"stablehlo.get_tuple_element", KeepsElement, kChangedDimension},
    {"stablehlo.infeed", ReceivesStaticArrays, kReceived},
    {"stablehlo.optimization_barrier", KeepsTypes, kChangedDimension},
    {"stablehlo.outfeed", SendsArrays, kTokenAsData},
    {"stablehlo.recv", ReceivesStaticArrays, kReceived},
    {"stablehlo.reduce_scatter", FitsItsReducer, kOtherReducer},
    {"stablehlo.rng_bit_generator", GivesStaticNumbers,
     "results that are not static arrays of integers or floats"},
    {"stablehlo.send", SendsArrays, kTokenAsData},
    {"stablehlo.tuple", KeepsElements, kChangedDimension},
};

TypedOp WithTypes(const mir::Tree& tree, const mir::Op& op) {
  TypedOp typed = {tree, op};
  for (const mir::Value value : op.operands)
    typed.operands.push_back(tree.TypeOf(value));
  for (const mir::Value value : ResultsOf(&op))
    typed.results.push_back(tree.TypeOf(value));
  return typed;
}

bool Fits(const TypedOp& call, const mir::Op& function) {
  const Type type = function.Find("function_type")->type;
  // What is only started gives a bundle in place of the results.
  return absl::c_equal(call.operands, type->parts.first(type->num_inputs)) &&
         (call.op.name->text == "mhlo.async_start" ||
          absl::c_equal(call.results, type->parts.subspan(type->num_inputs)));
}

}  // namespace

absl::Status CheckTypeRules(
    const mir::Tree& tree, const mir::Op& op,
    const absl::flat_hash_map<std::string_view, const mir::Op*>& functions) {
  for (const auto& rule : kRules) {
    if (rule.op == op.name->text && !rule.holds(WithTypes(tree, op)))
      return NoForm(rule.otherwise);
  }
  for (const std::string_view name :
       {"callee", "decomposition", "called_computation"}) {
    const mir::Attribute* callee = op.Find(name);
    if (callee != nullptr &&
        !Fits(WithTypes(tree, op), *functions.at(callee->text)))
      return NoForm(kChangedDimension);
  }
  return absl::OkStatus();
}

}  // namespace hlopipe::stablehlo_internal
