// What a rule has at hand while it partitions one instruction. Most go:
//
//     const Plan& plan = step.Choose([](Factoring& factoring) { ... });
//     Operands operands = step.OperandsFor(plan);
//     return step.Finish(plan, step.Copy(operands, step.ShapeFor(plan)));

#ifndef HLOPIPE_PASSES_SPMD_PARTITION_STEP_H_
#define HLOPIPE_PASSES_SPMD_PARTITION_STEP_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"
#include "hlo/ops/dimension_map.h"
#include "passes/core/rewriter.h"
#include "passes/spmd/partition/collectives.h"
#include "passes/spmd/partition/coordinates.h"
#include "passes/spmd/partition/piece.h"
#include "passes/spmd/partition/placements.h"
#include "passes/spmd/partition/plan.h"
#include "passes/spmd/partition/resharder.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd::partition {

using Operands = absl::InlinedVector<Instruction*, 4>;

// What lasts from one instruction to the next.
struct Workshop {
  Workshop(Rewriter& rewriter, Splits& splits, Placements& placements);

  Value ValueOf(const Instruction* old) const {
    return {locals[old->id()], old->shape(), placements.Of(old)};
  }

  Rewriter& rewriter;
  Splits& splits;
  Placements& placements;
  Coordinates coordinates;
  Collectives collectives;
  Resharder resharder;
  // By old instruction: what stands for it.
  std::vector<Instruction*> locals;
  // The layers of a model ask the same questions. A key is a list of handles.
  absl::node_hash_map<absl::InlinedVector<uintptr_t, 16>, Plan> plans;
  absl::Status status;
};

class Step {
 public:
  // `spec` is that of `old`, with the new operands and callees.
  Step(Workshop& shop, Instruction* old, const InstructionSpec& spec)
      : shop(shop),
        emit(shop.rewriter),
        coordinates(shop.coordinates),
        collectives(shop.collectives),
        resharder(shop.resharder),
        old(old),
        spec(spec) {}

  Value operand(size_t index) const {
    return shop.ValueOf(old->operand(index));
  }
  // The splits in which a rule must return the result.
  Leaves wanted() const { return shop.placements.Of(old); }
  // The manual axes around it, and its owner.
  Split Scope() const;

  // `amend` may look at all of `old` but its callees, and at the values of its
  // operands only through `variant`: plans are remembered by the rest.
  const Plan& Choose(absl::FunctionRef<void(Factoring&)> amend,
                     int variant = 0);
  const Plan& Choose() {
    return Choose([](Factoring&) {});
  }

  // Resharded as the plan says. The first is for an instruction without tuples
  // among its operands.
  Piece PieceFor(const Plan& plan, size_t operand);
  Operands OperandsFor(const Plan& plan);
  // Puts `fill` into the padding that would go into the terms of a result.
  Instruction* Masked(const Plan& plan, size_t operand, Instruction* local,
                      absl::FunctionRef<Instruction*()> fill);
  // Of the result on one device.
  Shape ShapeFor(const Plan& plan) const {
    return LocalShape(old->shape(), plan.results());
  }

  // The instruction itself, on one device. A pinned one needs this.
  Instruction* Copy(Instructions operands, Shape shape) {
    return Copy(operands, shape, spec.properties);
  }
  Instruction* Copy(Instructions operands, Shape shape, Properties properties) {
    return Copy(operands, shape, properties, spec.callees);
  }
  Instruction* Copy(Instructions operands, Shape shape, Properties properties,
                    absl::Span<Computation* const> callees);
  template <typename T>
  Properties With(FieldKey<T> key, const std::type_identity_t<T>& value) const {
    return PropertiesBuilder(emit.context(), spec.properties)
        .Set(key, value)
        .Build();
  }

  // Sums any terms of `local`, and reshards it to wanted().
  Instruction* Finish(const Plan& plan, Instruction* local) {
    return Finish(plan.results(), local);
  }
  Instruction* Finish(Leaves splits, Instruction* local) {
    return resharder.Reshard(Value{local, old->shape(), splits}, wanted());
  }
  // `split` without the terms of the plan, once the rule has combined them.
  const Split* Combined(const Plan& plan, const Split* split);

  void WarnOfGathering(size_t operand) const;
  // Gives up on the module, and returns null.
  Instruction* Fail(const absl::Status& error);

  Workshop& shop;
  Rewriter& emit;
  Coordinates& coordinates;
  Collectives& collectives;
  Resharder& resharder;
  Instruction* const old;
  const InstructionSpec& spec;

 private:
  DimensionMap Map(bool is_manual);
  Factoring Factor();

  bool is_cut_ = false;
};

}  // namespace hlopipe::spmd::partition

#endif  // HLOPIPE_PASSES_SPMD_PARTITION_STEP_H_
