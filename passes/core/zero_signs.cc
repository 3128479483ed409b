#include "passes/core/zero_signs.h"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "hlo/ir/computation.h"
#include "hlo/ops/control_flow.h"
#include "passes/core/match.h"

namespace hlopipe {
namespace {

using enum Opcode;

// What becomes of a result when a zero of an operand changes its sign.
enum class Effect {
  kNone,
  kSignOfZero,
  kAny,
};

bool HasFloats(const Instruction* value) {
  return value->shape().is_tuple() || IsFloat(ComponentType(value->type()));
}

// Of operations on real numbers alone. Their complex forms have branch cuts.
Effect RealEffect(const Instruction* user, size_t operand) {
  switch (user->opcode()) {
    case kAcos:
    case kAcosh:
    case kCos:
    case kCosh:
    case kExp:
    case kIsFinite:
    case kLog:
    case kLogistic:
      return Effect::kNone;
    case kAsin:
    case kAsinh:
    case kAtanh:
    case kCbrt:
    case kCeil:
    case kClamp:
    case kErf:
    case kExpm1:
    case kFloor:
    case kLog1p:
    case kMaximum:
    case kMinimum:
    case kReducePrecision:
    case kRemainder:
    case kRoundNearestAfz:
    case kRoundNearestEven:
    case kSign:
    case kSin:
    case kSinh:
    case kSqrt:
    case kTan:
    case kTanh:
      return Effect::kSignOfZero;
    case kBatchNormGrad:
    case kBatchNormInference:
    case kBatchNormTraining:
      return user->Get(field::kEpsilon) > 0 ? Effect::kSignOfZero
                                            : Effect::kAny;
    case kDivide:
      return operand == 0 ? Effect::kSignOfZero : Effect::kAny;
    case kPower: {
      if (operand == 1) return Effect::kNone;
      const Literal* exponent = SplatOf(user->operand(1));
      return exponent != nullptr && exponent->GetDouble() >= 0
                 ? Effect::kSignOfZero
                 : Effect::kAny;
    }
    default:
      return Effect::kAny;
  }
}

// Apart from what the user's callees do with the operand.
Effect EffectOf(const Instruction* user, size_t operand) {
  const auto is_complex = [&] {
    return IsComplex(user->operand(operand)->type());
  };
  switch (user->opcode()) {
    case kAbs:
    case kGetDimensionSize:
      return Effect::kNone;
    case kAdd:
    case kSubtract: {
      const Literal* other = SplatOf(user->operand(1 - operand));
      return !is_complex() && other != nullptr && other->GetDouble() != 0
                 ? Effect::kNone
                 : Effect::kSignOfZero;
    }
    case kMultiply:
      return !is_complex() && user->operand(0) == user->operand(1)
                 ? Effect::kNone
                 : Effect::kSignOfZero;
    case kCompare:
      return user->Get(field::kComparisonType) == ComparisonType::kTotalOrder
                 ? Effect::kAny
                 : Effect::kNone;
    case kConvert:
      return user->type() == ElementType::kF8E8M0FNU ? Effect::kAny
                                                     : Effect::kSignOfZero;
    case kAllGather:
    case kAllReduce:
    case kAllToAll:
    case kCall:
    case kCollectiveBroadcast:
    case kCollectivePermute:
    case kComplex:
    case kConvolution:
    case kDot:
    case kDynamicReshape:
    case kFft:
    case kFusion:
    case kGetTupleElement:
    case kImag:
    case kMap:
    case kNegate:
    case kRaggedDot:
    case kReal:
    case kReduce:
    case kReduceScatter:
    case kReduceWindow:
    case kScan:
    case kScatter:
    case kSelect:
    case kSelectAndScatter:
    case kSetDimensionSize:
    case kSort:
    case kTuple:
      return Effect::kSignOfZero;
    default:
      if (IsMovement(user->opcode()) || ForwardsOperand(user->opcode()) ||
          IsControlFlow(user->opcode()))
        return Effect::kSignOfZero;
      return is_complex() ? Effect::kAny : RealEffect(user, operand);
  }
}

// Starts at the operands in which the sign matters at once, and marks all that
// flows into them.
class Marker {
 public:
  explicit Marker(const Module& module)
      : some_(module.instruction_id_limit()),
        whole_(module.instruction_id_limit()) {
    for (const Computation* computation : module.computations()) {
      for (const Instruction* user : computation->instructions()) {
        // Neighbours mostly lie in order, with erased ones between them.
        for (int line = 32; line < 36; ++line)
          __builtin_prefetch(reinterpret_cast<const char*>(user) + 64 * line);
        if (!user->callees().empty()) ConnectCallees(user);
        // Half of all instructions, whose operands then need not be read.
        if (user->is(kAdd) || user->is(kSubtract) || user->is(kMultiply))
          continue;
        for (size_t i = 0; i < user->num_operands(); ++i) {
          if (EffectOf(user, i) == Effect::kAny) Mark(user->operand(i));
        }
      }
    }
  }

  // By instruction: whether the sign matters in any part of it.
  std::vector<bool> Finish() && {
    while (!pending_.empty()) {
      const auto [value, element] = pending_.back();
      pending_.pop_back();
      MarkSources(value, element);
    }
    return std::move(some_);
  }

 private:
  // In place of the index of a tuple's element. Nested tuples count as one.
  static constexpr int64_t kWhole = -1;

  struct Source {
    const Instruction* value;
    bool has_same_elements = true;
  };

  void ConnectCallees(const Instruction* caller) {
    for (size_t i = 0; i < caller->callees().size(); ++i) {
      const Computation* callee = caller->callee(i);
      for (size_t k = 0; k < callee->parameters().size(); ++k) {
        auto& sources = sources_[callee->parameter(k)->id()];
        switch (caller->opcode()) {
          case kCall:
          case kFusion:
            sources.push_back({caller->operand(k)});
            break;
          case kConditional:
            sources.push_back({ConditionalView(caller).argument(i)});
            break;
          case kWhile:
            sources.push_back({caller});
            break;
          default:
            // As in a reduction, it may get any operand or an earlier result.
            sources.push_back({caller, /*has_same_elements=*/false});
        }
      }
      if (caller->num_operands() == 0 ? caller->is(kCustomCall)
                                      : EffectOf(caller, 0) == Effect::kAny)
        Mark(callee->root());
    }
  }

  void Mark(const Instruction* value, int64_t element = kWhole) {
    if (whole_[value->id()] || !HasFloats(value)) return;
    if (element == kWhole) {
      whole_[value->id()] = true;
    } else if (!elements_.emplace(value->id(), element).second) {
      return;
    }
    some_[value->id()] = true;
    pending_.emplace_back(value, element);
  }

  void MarkSources(const Instruction* value, int64_t element) {
    switch (value->opcode()) {
      case kParameter:
        for (const auto [source, has_same_elements] : sources_[value->id()]) {
          if (has_same_elements) {
            Mark(source, element);
          } else {
            MarkInputs(source);
          }
        }
        return;
      case kGetTupleElement:
        return Mark(value->operand(0), value->Get(field::kTupleIndex));
      case kTuple:
        if (element == kWhole) break;
        return Mark(value->operand(element));
      case kWhile:
        Mark(value->operand(0), element);
        return Mark(WhileView(value).body()->root(), element);
      case kCall:
      case kConditional:
      case kFusion:
        for (const Computation* callee : value->callees())
          Mark(callee->root(), element);
        return;
      default:
        if (ForwardsOperand(value->opcode()))
          return Mark(value->operand(0), element);
    }
    MarkInputs(value);
  }

  // Marks the operands and the callees' results, once.
  void MarkInputs(const Instruction* user) {
    const bool may_recur = user->shape().is_tuple() || !user->callees().empty();
    if (may_recur && !with_marked_inputs_.insert(user->id()).second) return;
    for (size_t i = 0; i < user->num_operands(); ++i) {
      if (EffectOf(user, i) != Effect::kNone) Mark(user->operand(i));
    }
    for (const Computation* callee : user->callees()) Mark(callee->root());
  }

  std::vector<bool> some_, whole_;
  absl::flat_hash_set<std::pair<uint32_t, int64_t>> elements_;
  absl::flat_hash_set<uint32_t> with_marked_inputs_;
  // By parameter: what it may stand for.
  absl::flat_hash_map<uint32_t, absl::InlinedVector<Source, 1>> sources_;
  std::vector<std::pair<const Instruction*, int64_t>> pending_;
};

}  // namespace

ZeroSigns::ZeroSigns(const Module& module) : matter_(Marker(module).Finish()) {}

}  // namespace hlopipe
