#include "passes/algebraic/replace.h"

#include "absl/algorithm/container.h"
#include "passes/algebraic/match.h"
#include "passes/core/guards.h"

namespace hlopipe::algebraic {
namespace {

using enum Opcode;

bool MayMove(Rewriter& rewriter, const Instruction* instruction) {
  return !instruction->has_control_edges() &&
         (instruction->sharding().empty() ||
          instruction->sharding() == rewriter.root()->sharding()) &&
         rewriter.MayAbsorb(instruction, {});
}

}  // namespace

bool MayDropIdentity(Opcode opcode, const Instruction* identity,
                     Analyses& analyses) {
  return IsIdentityOf(opcode, identity) &&
         (!ChangesSignOfZero(opcode, identity) ||
          analyses.MayChangeSignOfZero());
}

bool ReplaceBySplat(Rewriter& rewriter, const Literal& scalar,
                    Instructions matched) {
  return rewriter.Replace(
      Fill(rewriter, scalar, rewriter.root()->shape().dims()), matched);
}

bool SinkMoves(Rewriter& rewriter, Opcode opcode, Properties properties,
               Instructions operands, Instructions moves) {
  Instruction* root = rewriter.root();
  if (rewriter.layouts_fixed() ||
      root->properties().Has(Field::kBackendConfig) ||
      absl::c_any_of(moves, IsOpaque))
    return false;
  Instruction* const moved[] = {rewriter.Copy(root, operands)};
  const InstructionSpec spec = {opcode, root->shape(), moved, properties};
  const auto absorbed = WithoutConstants(moves);
  if (absorbed.size() != 1 || absorbed[0]->properties() != properties)
    return rewriter.ReplaceUnguarded(rewriter.Emit(spec), absorbed);
  return MayMove(rewriter, absorbed[0]) &&
         rewriter.ReplaceUnguarded(rewriter.CopyAs(absorbed[0], spec));
}

Instruction* Fill(Rewriter& rewriter, const Literal& scalar, Dims dims) {
  return CheckedElementCount(dims) > 1 ? rewriter.Splat(scalar.At(0), dims)
                                       : rewriter.Constant(scalar.Splat(dims));
}

Instruction* WithSplat(Rewriter& rewriter, Opcode opcode, Instruction* x,
                       const Literal& scalar) {
  return rewriter.Binary(opcode, x, Fill(rewriter, scalar, x->shape().dims()));
}

Instruction* RepeatedScalar(Rewriter& rewriter, Instruction* value) {
  if (value->is(kBroadcast) && value->operand(0)->shape().is_scalar())
    return value->operand(0);
  const Literal* splat = SplatOf(value);
  return splat != nullptr ? rewriter.Constant(splat->At(0)) : nullptr;
}

}  // namespace hlopipe::algebraic
