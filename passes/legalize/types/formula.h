// The builder in which one instruction is spelled out in other types.
//
//     Formula formula(rewriter);
//     const XlaOp x = formula.ValueOf(operand);
//     const XlaOp swapped = (x << 16) | (x >> 16);
//
// Like a RewriteBuilder it emits through the Rewriter. But it makes each
// instruction only once, so that a formula can repeat a number or a term at no
// cost. That suits only instructions without side effects.

#ifndef HLOPIPE_PASSES_LEGALIZE_TYPES_FORMULA_H_
#define HLOPIPE_PASSES_LEGALIZE_TYPES_FORMULA_H_

#include <cstdint>
#include <string_view>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/builder/emitter.h"
#include "hlo/builder/helpers.h"       // IWYU pragma: export
#include "hlo/builder/ops.h"           // IWYU pragma: export
#include "hlo/builder/xla_builder.h"   // IWYU pragma: export
#include "hlo/decompose/arithmetic.h"  // IWYU pragma: export

namespace hlopipe {

class Rewriter;

namespace types_internal {

// Hands the Rewriter only what it has not been handed before.
class SharingEmitter final : public Emitter {
 public:
  explicit SharingEmitter(Rewriter& rewriter);
  // The first error becomes the Rewriter's.
  ~SharingEmitter() override;

  Rewriter& rewriter() const { return rewriter_; }

 private:
  using Key = std::tuple<Opcode, Shape, Properties,
                         absl::InlinedVector<Instruction*, 3>>;

  Instruction* Add(const InstructionSpec& spec) override;

  Rewriter& rewriter_;
  absl::flat_hash_map<Key, Instruction*> made_;
};

// As a base, so that the emitter is there before the builder that needs it.
struct FormulaHost {
  SharingEmitter host;
};

class Formula final : private FormulaHost, public XlaBuilder {
 public:
  explicit Formula(Rewriter& rewriter)
      : FormulaHost{SharingEmitter(rewriter)}, XlaBuilder(host) {}

  XlaOp ValueOf(Instruction* instruction) { return {this, instruction}; }

  XlaComputation MakeComputation(std::string_view name,
                                 absl::Span<const Shape> parameters,
                                 Body body) override;

 private:
  absl::StatusOr<Computation*> Adopt(const XlaComputation& callee) override {
    return callee.computation();
  }
};

// Bit operations with a number, which takes the type of `x`.
inline XlaOp operator&(XlaOp x, int64_t y) { return And(x, IntLike(x, y)); }
inline XlaOp operator|(XlaOp x, int64_t y) { return Or(x, IntLike(x, y)); }
inline XlaOp operator<<(XlaOp x, int64_t y) {
  return y == 0 ? x : x << IntLike(x, y);
}
inline XlaOp operator>>(XlaOp x, int64_t y) {
  return y == 0 ? x : x >> IntLike(x, y);
}

// The number whose lowest `bits` bits are set.
constexpr int64_t LowMask(int bits) { return (int64_t{1} << bits) - 1; }

// The next three keep dynamic dimensions.

// With one more dimension, the last.
Shape WithLastDim(Shape shape, int64_t size);
// Puts arrays of one shape side by side, along a new last dimension.
XlaOp Stack(XlaOps arrays);
XlaOp Unstack(XlaOp stack, int64_t index);

// The same elements in the dimensions of `shape`, dynamic or not.
XlaOp ReshapeLike(XlaOp x, Shape shape);

}  // namespace types_internal
}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_LEGALIZE_TYPES_FORMULA_H_
