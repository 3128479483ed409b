#include "compiler/tf2xla/activation.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/data_type.h"
#include "compiler/tf2xla/branches.h"
#include "compiler/tf2xla/form.h"
#include "compiler/tf2xla/loop.h"
#include "compiler/tf2xla/node_context.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"

namespace hlopipe::internal {
namespace {

absl::StatusOr<XlaOp> AsScalar(const Value& value) {
  const auto* array = std::get_if<XlaOp>(&value);
  if (array != nullptr && array->rank() == 0) return *array;
  return InvalidArgument("the predicate is ", Describe(value),
                         ", not a scalar");
}

// What a branch has computed and later ones use may be a shape. It stays known
// at compile time if it is made again outside, instead of being passed out.
std::optional<XlaOp> RemakeOutside(XlaOp array, Lowering& lowering,
                                   Region& outer) {
  constexpr int64_t kMaxElements = 1024;
  if (array.shape().element_count() > kMaxElements) return std::nullopt;
  const std::optional<Literal> literal = lowering.TryEvaluate(array);
  if (!literal) return std::nullopt;
  XlaScopedAnnotationsAssignment scope(&outer.builder(),
                                       array.instruction()->annotations());
  return ConstantLiteral(&outer.builder(), *literal);
}

// Fills the branches' result number `k` up with -1, to equally many rows.
void PadRows(std::vector<Values>& results, size_t k, const Branches& regions) {
  int64_t count = 0;
  for (const Values& own : results)
    count = std::max(count, std::get<XlaOp>(own[k]).dim(0));
  for (int i = 0; i < results.size(); ++i) {
    auto& rows = std::get<XlaOp>(results[i][k]);
    if (rows.dim(0) == count) continue;
    rows = regions.region(i).Capture(rows);
    rows = PadInDim(rows, ScalarLike(rows, -1), 0, 0, count - rows.dim(0));
  }
}

void MatchSparseGradients(const SwitchedBranches& branches,
                          const Branches& regions,
                          std::vector<Values>& results) {
  size_t k = 0;
  for (const SwitchedBranches::Merge& merge : branches.merges) {
    const auto has_rows = [&](const Values& own) {
      const auto* array = std::get_if<XlaOp>(&own[k]);
      return array != nullptr && array->rank() > 0 &&
             !array->shape().is_dynamic();
    };
    if (merge.may_pad && absl::c_all_of(results, has_rows))
      PadRows(results, k, regions);
    k += merge.index_is_used ? 2 : 1;
  }
}

// Whether the branches save values for the gradient of a loop around them. That
// gets their selector from a stack too, so it cannot rule a branch out, and
// only a push tells it the shape of what it pops.
bool PushOnStacks(const Body& body, const SwitchedBranches& branches) {
  const auto pushes = [&](const Step& step) {
    if (const int* node = std::get_if<int>(&step))
      return body.nodes[*node].def->op() == "StackPushV2";
    const auto* inner =
        std::get_if<std::shared_ptr<const SwitchedBranches>>(&step);
    return inner != nullptr && PushOnStacks(body, **inner);
  };
  return absl::c_any_of(branches.blocks, [&](const Block& block) {
    return absl::c_any_of(block, pushes);
  });
}

}  // namespace

Activation::Activation(Lowering& lowering, const Body& body,
                       absl::Span<const Value> arguments, const Scope& scope)
    : lowering_(lowering),
      body_(body),
      scope_(scope),
      depth_(scope.depth),
      values_(body.num_values),
      entries_(lowering.ledger().is_open() ? body.nodes.size() : 0),
      name_(scope.prefix) {
  absl::c_copy(arguments, values_.begin());
}

absl::StatusOr<Values> Activation::Run(Region& region) {
  HLOPIPE_RETURN_IF_ERROR(LowerBlock(body_.block, region));
  Values results;
  for (const Endpoint result : body_.results)
    results.push_back(Use(result, BaseType(body_.TypeOf(result)), region));
  return results;
}

Value Activation::Use(Endpoint output, tf::DataType type, Region& region) {
  const auto* resource = std::get_if<Resource*>(&value(output));
  const bool reads =
      resource != nullptr && type != tf::DT_RESOURCE && !IsRefType(type);
  return reads ? region.Read(**resource) : value(output);
}

absl::Span<Value> Activation::OutputsOf(int id) {
  const BodyNode& node = body_.nodes[id];
  return absl::MakeSpan(values_).subspan(node.first_value,
                                         node.output_types.size());
}

Annotations Activation::AnnotationsOf(int id) {
  const BodyNode& node = body_.nodes[id];
  Context& context = lowering_.context();
  name_.resize(scope_.prefix.size());
  name_ += node.def->name();
  const Annotations annotations = {
      Metadata::Get(context, {.op_type = node.def->op(), .op_name = name_}),
      scope_.attributes.OverlaidWith(context, node.attributes),
      node.sharding.empty() ? scope_.sharding : node.sharding};
  if (!entries_.empty() &&
      (!entries_[id] || lowering_.ledger().IsRetracted(*entries_[id]))) {
    entries_[id] = lowering_.ledger().Enter({body_.function, node.def->name(),
                                             annotations, node.attributes,
                                             scope_.caller, scope_.attributes});
  }
  return annotations;
}

void Activation::ShardOutputs(int id, Region& region) {
  const BodyNode& node = body_.nodes[id];
  if (node.sharding.empty() && node.output_shardings.empty()) return;
  const absl::Span<Value> outputs = OutputsOf(id);
  bool has_array = false;
  bool fits = false;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Sharding sharding = node.output_shardings.size() == outputs.size()
                                  ? node.output_shardings[i]
                                  : node.sharding;
    // That of a handle is meant for the variable.
    if (auto* const* resource = std::get_if<Resource*>(&outputs[i]);
        resource != nullptr && node.role == Role::kIdentity &&
        !sharding.empty())
      (*resource)->sharding = sharding;
    auto* array = std::get_if<XlaOp>(&outputs[i]);
    if (auto* list = std::get_if<ListPtr>(&outputs[i])) {
      has_array = true;
      if (!(*list)->element.is(Form::Kind::kArray) || (*list)->rows.empty()) {
        fits |= !sharding.empty() && sharding.Suits((*list)->length.shape());
        continue;
      }
      const auto copy = std::make_shared<TensorList>(**list);
      array = &copy->rows.front();
      *list = copy;
    }
    if (array == nullptr) continue;
    has_array = true;
    fits |= !sharding.empty() && sharding.Suits(array->shape());
    *array = WithSharding(*array, sharding, region);
  }
  if (has_array && !fits) lowering_.WarnOfUnfitSharding(name_);
}

absl::Status Activation::At(int node, const absl::Status& status) const {
  return WithNodeContext(status, *body_.nodes[node].def);
}

absl::Status Activation::LowerBlock(const Block& block, Region& region) {
  if (++depth_ > kMaxNesting) {
    return ResourceExhausted("calls, branches and loops are more than ",
                             kMaxNesting, " deep");
  }
  HLOPIPE_RETURN_IF_ERROR(lowering_.budget().Spend(1 + block.size()));
  for (const Step& step : block) {
    if (const int* node = std::get_if<int>(&step)) {
      HLOPIPE_RETURN_IF_ERROR(At(*node, LowerNode(*node, region)));
    } else if (const auto* frame =
                   std::get_if<std::shared_ptr<const Frame>>(&step)) {
      HLOPIPE_RETURN_IF_ERROR(LowerFrame(**frame, region));
    } else {
      HLOPIPE_RETURN_IF_ERROR(LowerBranches(
          *std::get<std::shared_ptr<const SwitchedBranches>>(step), region));
    }
  }
  --depth_;
  return absl::OkStatus();
}

absl::Status Activation::LowerNode(int id, Region& region) {
  const BodyNode& node = body_.nodes[id];
  XlaScopedAnnotationsAssignment scope(&region.builder(), AnnotationsOf(id));
  HLOPIPE_RETURN_IF_ERROR(
      lowering_.budget().Spend(node.inputs.size() + name_.size() / 64));
  absl::InlinedVector<Value, 4> inputs;
  for (size_t i = 0; i < node.inputs.size(); ++i)
    inputs.push_back(Use(node.inputs[i], node.input_types[i], region));
  const int entry = entries_.empty() ? HintLedger::kNoEntry : *entries_[id];
  lowering_.ledger().CountRun(entry);
  HLOPIPE_RETURN_IF_ERROR(NodeContext(lowering_, region, node, name_, depth_,
                                      entry, inputs, OutputsOf(id))
                              .Lower());
  ShardOutputs(id, region);
  return lowering_.ChargeInstructions();
}

// Gives each Merge's value and, where it is used, its index.
absl::StatusOr<Values> Activation::LowerBranch(const SwitchedBranches& branches,
                                               int branch, Region& region) {
  HLOPIPE_RETURN_IF_ERROR(LowerBlock(branches.blocks[branch], region));
  HLOPIPE_RETURN_IF_ERROR(lowering_.budget().Spend(branches.merges.size()));
  Values results;
  for (const SwitchedBranches::Merge& merge : branches.merges) {
    const BodyNode& node = body_.nodes[merge.node];
    const std::optional<int> input = merge.inputs[branch];
    results.push_back(
        input ? Use(node.inputs[*input], node.input_types[*input], region)
              : Undefined());
    if (!merge.index_is_used) continue;
    XlaScopedAnnotationsAssignment scope(&region.builder(),
                                         AnnotationsOf(merge.node));
    results.push_back(
        IntConstant(&region.builder(), ElementType::kS32, input.value_or(0)));
  }
  return results;
}

// Gives what LowerBranch does, and makes the exports values of `region`.
absl::StatusOr<Values> Activation::LowerConditional(
    const SwitchedBranches& branches, XlaOp selector, Region& region) {
  const int count = branches.blocks.size();
  const Annotations annotations = AnnotationsOf(branches.anchor);
  Branches regions(region, name_, count, lowering_.WithoutPinned(annotations));
  std::vector<Values> alternatives;
  // Where each export is kept, and the region that has it.
  std::vector<std::pair<Value*, int>> passed_out;
  for (int i = 0; i < count; ++i) {
    const int branch = selector.type() == ElementType::kPred ? 1 - i : i;
    Region& inner = regions.region(i);
    HLOPIPE_ASSIGN_OR_RETURN(alternatives.emplace_back(),
                             LowerBranch(branches, branch, inner));
    for (const Endpoint output : branches.exports[branch]) {
      Value* exported = &value(output);
      if (const auto* array = std::get_if<XlaOp>(exported)) {
        if (array->builder() != &inner.builder()) continue;
        if (const auto known = RemakeOutside(*array, lowering_, region)) {
          *exported = *known;
          continue;
        }
      } else if (auto* const* resource = std::get_if<Resource*>(exported)) {
        // A stack or a TensorArray moves out, with what it holds now.
        if ((*resource)->home != &inner) continue;
        exported = &(*resource)->initial;
        *exported = inner.Read(**resource);
        (*resource)->home = &region;
      }
      passed_out.emplace_back(exported, i);
    }
  }
  HLOPIPE_RETURN_IF_ERROR(lowering_.budget().Spend(passed_out.size() * count));
  MatchSparseGradients(branches, regions, alternatives);
  const size_t num_results = alternatives[0].size();
  for (const auto& [exported, owner] : passed_out) {
    for (int i = 0; i < count; ++i)
      alternatives[i].push_back(i == owner ? *exported : Undefined());
  }
  XlaScopedAnnotationsAssignment scope(&region.builder(), annotations);
  absl::StatusOr<Values> joined =
      regions.Finish(region.Capture(selector), std::move(alternatives));
  HLOPIPE_RETURN_IF_ERROR(At(branches.anchor, joined.status()));
  for (size_t i = 0; i < passed_out.size(); ++i)
    *passed_out[i].first = std::move((*joined)[num_results + i]);
  joined->resize(num_results);
  return joined;
}

absl::Status Activation::LowerBranches(const SwitchedBranches& branches,
                                       Region& region) {
  const absl::StatusOr<XlaOp> selector = AsScalar(Use(
      branches.selector, BaseType(body_.TypeOf(branches.selector)), region));
  HLOPIPE_RETURN_IF_ERROR(At(branches.anchor, selector.status()));
  const int count = branches.blocks.size();
  Values results;
  if (const std::optional<Literal> known = lowering_.TryEvaluate(*selector);
      known && !PushOnStacks(body_, branches)) {
    HLOPIPE_ASSIGN_OR_RETURN(
        results,
        LowerBranch(branches, BranchTaken(known->GetInt(), count), region));
  } else {
    HLOPIPE_ASSIGN_OR_RETURN(results,
                             LowerConditional(branches, *selector, region));
  }
  auto result = results.begin();
  for (const SwitchedBranches::Merge& merge : branches.merges) {
    value({merge.node, 0}) = *result++;
    if (merge.index_is_used) value({merge.node, 1}) = *result++;
    XlaScopedAnnotationsAssignment scope(&region.builder(),
                                         AnnotationsOf(merge.node));
    ShardOutputs(merge.node, region);
  }
  return absl::OkStatus();
}

// `values` has one for each variable that is not invariant.
void Activation::BindVariables(const Frame& frame, const Values& values) {
  auto next = values.begin();
  for (const Frame::Variable& variable : frame.variables) {
    value({variable.merge, 0}) =
        variable.is_invariant ? value(variable.initial) : *next++;
  }
}

absl::StatusOr<XlaOp> Activation::LowerCondition(const Frame& frame,
                                                 const Values& values,
                                                 Region& region) {
  BindVariables(frame, values);
  HLOPIPE_RETURN_IF_ERROR(LowerBlock(frame.condition, region));
  absl::StatusOr<XlaOp> predicate = AsScalar(value({frame.loop_cond, 0}));
  HLOPIPE_RETURN_IF_ERROR(At(frame.loop_cond, predicate.status()));
  return predicate;
}

absl::StatusOr<Values> Activation::LowerIteration(const Frame& frame,
                                                  const Values& values,
                                                  Region& region) {
  BindVariables(frame, values);
  for (const Frame::Variable& variable : frame.variables) {
    XlaScopedAnnotationsAssignment scope(&region.builder(),
                                         AnnotationsOf(variable.merge));
    ShardOutputs(variable.merge, region);
  }
  HLOPIPE_RETURN_IF_ERROR(LowerBlock(frame.body, region));
  Values next;
  for (const Frame::Variable& variable : frame.variables) {
    if (!variable.is_invariant) next.push_back(value(variable.next));
  }
  return next;
}

absl::Status Activation::LowerFrame(const Frame& frame, Region& region) {
  HLOPIPE_RETURN_IF_ERROR(
      lowering_.budget().Spend(frame.variables.size() + frame.exits.size()));
  const Annotations annotations = AnnotationsOf(frame.loop_cond);
  LoopSpec spec = {name_, lowering_.WithoutPinned(annotations)};
  for (const Frame::Variable& variable : frame.variables) {
    if (variable.is_invariant) continue;
    spec.variables.push_back(
        {value(variable.initial),
         absl::StrCat("'", body_.nodes[variable.merge].def->name(), "'")});
  }
  // The error of a node in the loop names that node, and not the loop.
  absl::Status inner;
  const auto note = [&](auto result) {
    inner = result.status();
    return result;
  };
  XlaScopedAnnotationsAssignment scope(&region.builder(), annotations);
  const absl::StatusOr<Values> after = LowerLoop(
      lowering_, region, spec,
      [&](const Values& values, Region& condition) {
        return note(LowerCondition(frame, values, condition));
      },
      [&](const Values& values, Region& body) {
        return note(LowerIteration(frame, values, body));
      });
  if (!after.ok())
    return after.status() == inner ? inner
                                   : At(frame.loop_cond, after.status());
  BindVariables(frame, *after);
  for (const Frame::Variable& variable : frame.variables) {
    if (!variable.is_invariant) continue;
    value({variable.merge, 0}) =
        InvariantResult(value(variable.initial), value(variable.next), region);
  }
  for (const Frame::Exit& exit : frame.exits) {
    value({exit.node, 0}) = value(exit.source);
    XlaScopedAnnotationsAssignment own(&region.builder(),
                                       AnnotationsOf(exit.node));
    ShardOutputs(exit.node, region);
  }
  return absl::OkStatus();
}

}  // namespace hlopipe::internal
