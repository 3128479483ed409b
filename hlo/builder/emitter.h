// Makes instructions and infers their shapes. It is the layer that XlaBuilder
// and the passes' Rewriter share: they decide where an instruction goes and
// which annotations it gets.
//
//     Instruction* half = emitter.Splat(x->shape(), 0.5);
//     Instruction* y = emitter.Binary(Opcode::kMultiply, x, half);
//
// No method returns null or broadcasts by itself. After an ill-formed request
// `status()` holds the first error, and the result is a stand-in that is safe
// to pass on; the owner must then discard what was made.

#ifndef HLOPIPE_HLO_BUILDER_EMITTER_H_
#define HLOPIPE_HLO_BUILDER_EMITTER_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"

namespace hlopipe {

using Instructions = absl::Span<Instruction* const>;

class Emitter {
 public:
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  virtual ~Emitter() = default;

  Context& context() const { return context_; }
  const absl::Status& status() const { return status_; }
  // Keeps the first error.
  void ReportError(const absl::Status& error) { status_.Update(error); }

  // Any instruction. `spec.shape` may be null unless InferShape needs it. If it
  // is the result's shape, its layout and memory space are kept.
  Instruction* Emit(const InstructionSpec& spec);
  // An instruction with the opcode, fields and callees of `like`. `shape` takes
  // the place of its shape where InferShape needs one.
  Instruction* EmitLike(const Instruction* like, Instructions operands,
                        Shape shape = {});

  Instruction* Constant(const Literal& literal);
  // The scalar, broadcast to `dims` unless they are empty.
  Instruction* Splat(const Literal& scalar, Dims dims);
  Instruction* Splat(Shape shape, double value);
  Instruction* Iota(Shape shape, int64_t dimension);

  Instruction* Unary(Opcode opcode, Instruction* operand);
  Instruction* Binary(Opcode opcode, Instruction* lhs, Instruction* rhs);
  Instruction* Compare(Direction direction, Instruction* lhs, Instruction* rhs,
                       ComparisonType type = ComparisonType::kDefault);
  Instruction* Select(Instruction* predicate, Instruction* on_true,
                      Instruction* on_false);
  Instruction* Clamp(Instruction* low, Instruction* operand, Instruction* high);

  // These return the operand itself where they would change nothing.
  Instruction* Convert(Instruction* operand, ElementType type);
  Instruction* BitcastConvert(Instruction* operand, ElementType type);
  // Dimension i of the operand becomes dimension mapping[i] of the result.
  Instruction* Broadcast(Instruction* operand, Dims dims, Dims mapping = {});
  Instruction* Reshape(Instruction* operand, Dims dims);
  Instruction* Transpose(Instruction* operand, Dims permutation);
  Instruction* Reverse(Instruction* operand, Dims dimensions);
  Instruction* Slice(Instruction* operand, absl::Span<const SliceDim> slice);
  Instruction* SliceInDim(Instruction* operand, int64_t dimension,
                          SliceDim slice);
  Instruction* Pad(Instruction* operand, Instruction* value,
                   absl::Span<const PaddingDim> padding);
  Instruction* Concatenate(Instructions operands, int64_t dimension);

  // Like Broadcast, but a dimension of size 1 may also grow: those are dropped
  // by a reshape first. An empty `mapping` for an operand of the result's rank
  // means the identity.
  Instruction* BroadcastSequence(Instruction* operand, Dims dims,
                                 Dims mapping = {});

  Instruction* DynamicSlice(Instruction* operand, Instructions starts,
                            Dims sizes);
  Instruction* DynamicUpdateSlice(Instruction* operand, Instruction* update,
                                  Instructions starts);
  Instruction* Reduce(Instruction* operand, Instruction* init, Dims dimensions,
                      Computation* reducer);
  Instruction* Tuple(Instructions elements);
  Instruction* GetTupleElement(Instruction* tuple, int64_t index);

 protected:
  explicit Emitter(Context& context) : context_(context) {}

  // Adds an instruction whose shape is final, and annotates it.
  virtual Instruction* Add(const InstructionSpec& spec) = 0;

  // Reports the error, and returns what takes the place of the result.
  Instruction* StandIn(const absl::Status& error);
  void ClearError() { status_ = absl::OkStatus(); }

 private:
  Instruction* EmitWithDimensions(InstructionSpec spec, Dims dimensions);

  Context& context_;
  absl::Status status_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_BUILDER_EMITTER_H_
