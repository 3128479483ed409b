#include "passes/testing/random_markers.h"

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/builder/emitter.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/origin.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/text/parser.h"

namespace hlopipe {
namespace {

using enum Opcode;

// The entry, and what calls, loops and conditionals run: all but reducers.
std::vector<Instruction*> InstructionsOnArrays(const Module& module) {
  std::vector<Instruction*> all;
  std::vector<bool> is_listed(module.computation_id_limit());
  for (std::vector<const Computation*> stack = {module.entry()};
       !stack.empty();) {
    const Computation* computation = stack.back();
    stack.pop_back();
    for (Instruction* instruction : computation->instructions()) {
      all.push_back(instruction);
      if (!instruction->is(kCall) && !IsControlFlow(instruction->opcode()))
        continue;
      for (const Computation* callee : instruction->callees()) {
        if (!is_listed[callee->id()]) stack.push_back(callee);
        is_listed[callee->id()] = true;
      }
    }
  }
  return all;
}

OriginalValue::Node OriginTree(std::string_view name, Shape shape,
                               std::vector<int64_t> index) {
  OriginalValue::Node node = {.is_tuple = shape.is_tuple()};
  if (!shape.is_tuple()) node.array = OriginalArray{std::string(name), index};
  index.push_back(0);
  for (Shape element : shape.elements()) {
    node.elements.push_back(OriginTree(name, element, index));
    ++index.back();
  }
  return node;
}

class Marker : public Emitter {
 public:
  Marker(Module& module, uint64_t seed)
      : Emitter(module.context()), module_(module), random_(~seed) {}

  void Run() {
    ModuleConfig& config = module_.mutable_config();
    config.replica_count = config.num_partitions = 2;
    // Manual regions come last, so that nothing else is put inside one.
    for (const auto wrap :
         {&Marker::Effect, &Marker::Transfer, &Marker::Collective,
          &Marker::DeviceId, &Marker::Domain, &Marker::Offload,
          &Marker::Constraint, &Marker::WideFusion, &Marker::ManualRegion}) {
      if (OneIn(5)) WrapSome(wrap);
    }
    for (const auto mark : {&Marker::GiveKnownKey, &Marker::GiveSharding,
                            &Marker::GiveBackendConfig, &Marker::GiveOrder,
                            &Marker::GiveOrigin}) {
      if (OneIn(2)) continue;
      for (Instruction* instruction : InstructionsOnArrays(module_))
        (this->*mark)(instruction);
    }
    // XLA refuses hints on these.
    for (Instruction* instruction : InstructionsOnArrays(module_)) {
      if (instruction->is(kParameter) && instruction->shape().is_tuple())
        module_.SetAnnotations(
            instruction,
            {instruction->metadata(), {}, instruction->sharding()});
    }
  }

 private:
  bool OneIn(uint64_t n) { return random_() % n == 0; }
  std::string_view OneOf(std::initializer_list<std::string_view> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  Instruction* Add(const InstructionSpec& spec) override {
    Instruction* added =
        module_.AddInstruction(computation_, spec, {}, before_);
    module_.SetAnnotations(
        added, {Metadata::Get(context(), {.op_name = added->name()}), hints_});
    return added;
  }

  Computation* NewComputation(
      Instructions arguments,
      absl::FunctionRef<Instruction*(Instructions)> body) {
    Computation* const outer = std::exchange(
        computation_, module_.AddComputation(module_.FreshName("marked")));
    Instruction* const before = std::exchange(before_, nullptr);
    std::vector<Instruction*> parameters;
    for (const Instruction* argument : arguments) {
      parameters.push_back(
          Emit({kParameter,
                argument->shape(),
                {},
                Properties::Of(context(), field::kParameterNumber,
                               parameters.size())}));
    }
    module_.SetParameters(computation_, parameters);
    module_.SetRoot(computation_, body(parameters));
    before_ = before;
    return std::exchange(computation_, outer);
  }

  // --- What is put between a value and its users. Each returns what they get.

  // Scalars are spared, since they count the trips of loops.
  void WrapSome(Instruction* (Marker::*wrap)(Instruction*)) {
    for (Instruction* value : InstructionsOnArrays(module_)) {
      if (!value->shape().is_array() || value->shape().is_scalar()) continue;
      const bool is_update =
          value->has_one_use() &&
          value->first_use()->user()->is(kDynamicUpdateSlice);
      if (!OneIn(is_update ? 2 : 14)) continue;
      std::vector<std::pair<Instruction*, size_t>> uses;
      for (const Use* use = value->first_use(); use != nullptr;
           use = use->next())
        uses.emplace_back(use->user(), use->operand_index());
      computation_ = value->parent();
      before_ = value->next();
      hints_ = value->attributes().Without(context(), "probe");
      Instruction* wrapped = (this->*wrap)(value);
      for (const auto& [user, index] : uses)
        module_.SetOperand(user, index, wrapped);
    }
  }

  Instruction* CustomCall(std::string_view target, Instruction* value,
                          std::string_view sharding = {},
                          bool has_effect = false) {
    Instruction* call = Emit({kCustomCall,
                              value->shape(),
                              {value},
                              PropertiesBuilder(context())
                                  .Set(field::kCustomCallTarget, target)
                                  .Set(field::kHasSideEffect, has_effect)
                                  .Build()});
    if (!sharding.empty()) SetSharding(call, sharding);
    return call;
  }

  Properties NewChannel() {
    return Properties::Of(context(), field::kChannelId, ++last_channel_);
  }

  Instruction* Effect(Instruction* value) {
    if (OneIn(2)) return CustomCall("log", value, {}, /*has_effect=*/true);
    Emit({kOutfeed,
          {},
          {value, Emit({kAfterAll})},
          Properties::Of(context(), field::kOutfeedShape, value->shape())});
    return value;
  }

  Instruction* Transfer(Instruction* value) {
    const Properties channel = NewChannel();
    Emit({kSendDone,
          {},
          {Emit({kSend, {}, {value, Emit({kAfterAll})}, channel})},
          channel});
    return value;
  }

  Instruction* Collective(Instruction* value) {
    Instruction* received = Emit(
        {kCollectiveBroadcast,
         {},
         {value},
         PropertiesBuilder(context(), OneIn(2) ? NewChannel() : Properties())
             .Set(field::kReplicaGroups,
                  *ReplicaGroups::Of(context(), {{0, 1}}))
             .Build()});
    return OneIn(2) ? received : value;
  }

  // The id comes out of a callee whose argument is a constant.
  Instruction* DeviceId(Instruction* value) {
    Instruction* const zero[] = {Constant(Literal::Scalar<uint32_t>(0))};
    Computation* is_first = NewComputation(zero, [&](Instructions values) {
      return Compare(Direction::kEq, values[0],
                     Emit({OneIn(2) ? kPartitionId : kReplicaId}));
    });
    Instruction* test = Emit({kMap, {}, zero, {}, {is_first}});
    Instruction* mask = Broadcast(test, value->shape().dims());
    return Select(mask, value, Splat(value->shape(), 0));
  }

  Instruction* Domain(Instruction* value) {
    return Emit({kDomain,
                 {},
                 {value},
                 Properties::Of(context(), field::kDomain,
                                context().InternRecord(ShardingDomain{
                                    *Sharding::Maximal(context(), 1),
                                    *Sharding::Maximal(context(), 0)}))});
  }

  Instruction* ManualRegion(Instruction* value) {
    Instruction* part =
        CustomCall("SPMDFullToShardShape",
                   CustomCall("Sharding", value, "{replicated}"), "{manual}");
    Instruction* result = Binary(kMaximum, part, Splat(value->shape(), 1));
    manual_.insert(manual_.end(), {result, result->operand(1),
                                   result->operand(1)->operand(0)});
    return CustomCall("SPMDShardToFullShape",
                      CustomCall("Sharding", result, "{manual}"),
                      "{replicated}");
  }

  Instruction* Offload(Instruction* value) {
    return CustomCall(OneOf({"MoveToHost", "MoveToDevice"}), value);
  }

  Instruction* Constraint(Instruction* value) {
    Instruction* constrained =
        CustomCall("Sharding", value, AnySharding(value->shape()));
    return OneIn(2) ? constrained : value;
  }

  // Its second result, which alone needs its second operand, is unused.
  Instruction* WideFusion(Instruction* value) {
    Instruction* const operands[] = {value, Splat(value->shape(), 1)};
    Computation* body = NewComputation(operands, [&](Instructions values) {
      Instruction* first = Unary(kCopy, values[0]);
      // A hint of that result alone, which the fusion then sums up.
      if (OneIn(3)) hints_ = hints_.With(context(), "unit", "second");
      Instruction* second = Binary(kMaximum, values[0], values[1]);
      if (OneIn(4)) second = CustomCall("log", second, {}, /*has_effect=*/true);
      return Tuple({first, second});
    });
    if (OneIn(3)) hints_ = hints_.With(context(), "unit", "own");
    return GetTupleElement(Emit({kFusion, {}, operands, {}, {body}}), 0);
  }

  // --- What is said about an instruction.

  void GiveKnownKey(Instruction* instruction) {
    AttributeSet::Entry hint;
    if (instruction->is(kWhile) && OneIn(3)) {
      hint = {OneOf({"xla_preserve_tuple_indices", "inlineable",
                     "skip-simplify-while-loops_trip-count-one"}),
              "true"};
    } else if (instruction->is(kCall) && OneIn(2)) {
      hint = {"inlineable", OneOf({"true", "false", "xla_early", "xla_late"})};
    } else if (OneIn(instruction->callees().empty() ? 25 : 5)) {
      hint = {OneOf({"_scheduling_group_id", "MUST_FUSE", "FUSE_LIMIT"}), "1"};
    } else {
      return;
    }
    Annotations annotations = instruction->annotations();
    annotations.attributes =
        annotations.attributes.With(context(), hint.first, hint.second);
    module_.SetAnnotations(instruction, annotations);
  }

  std::string AnySharding(Shape shape) {
    if (shape.is_tuple()) {
      std::vector<std::string> leaves;
      for (Shape element : shape.elements())
        leaves.push_back(AnySharding(element));
      return absl::StrCat("{", absl::StrJoin(leaves, ", "), "}");
    }
    if (shape.rank() == 0 || OneIn(2))
      return std::string(OneOf({"{replicated}", "{maximal device=1}"}));
    std::vector<int> tiles(shape.rank(), 1);
    tiles[random_() % tiles.size()] = 2;
    return absl::StrCat("{devices=[", absl::StrJoin(tiles, ","), "]<=[2]}");
  }

  void SetSharding(Instruction* instruction, std::string_view text) {
    Annotations annotations = instruction->annotations();
    annotations.sharding = *ParseSharding(context(), text);
    module_.SetAnnotations(instruction, annotations);
  }

  void GiveSharding(Instruction* instruction) {
    const Shape shape = instruction->shape();
    // Of a loop or a conditional and the ends of its callees, XLA wants no two
    // to differ. So a callee's tuples get none.
    const bool ends_callee =
        shape.is_tuple() && instruction->parent() != module_.entry() &&
        (instruction->is(kParameter) || instruction->is_root());
    if (ends_callee || instruction->is(kSend) || shape.leaf_count() == 0 ||
        (!shape.is_tuple() && !shape.is_array()) ||
        !instruction->sharding().empty() || !OneIn(shape.is_tuple() ? 6 : 12))
      return;
    if (absl::c_linear_search(manual_, instruction)) return;
    SetSharding(instruction, AnySharding(shape));
  }

  template <typename T>
  void Set(Instruction* instruction, FieldKey<T> key,
           const std::type_identity_t<T>& value) {
    module_.SetProperties(
        instruction, PropertiesBuilder(context(), instruction->properties())
                         .Set(key, value)
                         .Build());
  }

  void GiveBackendConfig(Instruction* instruction) {
    if (instruction->is(kWhile) && OneIn(2)) {
      Set(instruction, field::kBackendConfig,
          R"({"known_induction_variable":{"tuple_index":"0"}})");
    } else if (!IsPlumbing(instruction->opcode()) && OneIn(30)) {
      Set(instruction, field::kBackendConfig, R"({"tile":8})");
    }
  }

  void GiveOrder(Instruction* instruction) {
    Instruction* previous = instruction->previous();
    if (previous != nullptr && !previous->is(kParameter) &&
        !instruction->is(kParameter) && OneIn(60))
      module_.AddControlEdge(previous, instruction);
  }

  void GiveOrigin(Instruction* instruction) {
    if (instruction->shape().leaf_count() == 0 ||
        !OneIn(instruction->shape().is_tuple() ? 1 : 3))
      return;
    Set(instruction, field::kOriginalValue,
        context().InternRecord(
            OriginalValue{.root = OriginTree(instruction->name(),
                                             instruction->shape(), {})}));
  }

  Module& module_;
  // In manual regions, where any other sharding would be an error.
  std::vector<const Instruction*> manual_;
  std::mt19937_64 random_;
  int64_t last_channel_ = 0;
  // Where instructions go, and their hints.
  Computation* computation_ = nullptr;
  Instruction* before_ = nullptr;
  AttributeSet hints_;
};

}  // namespace

void AddRandomMarkers(Module& module, uint64_t seed) {
  Marker(module, seed).Run();
}

}  // namespace hlopipe
