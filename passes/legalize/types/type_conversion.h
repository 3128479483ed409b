// What all ways to do without an element type share.
//
// An array of a *replaced* type becomes one or two *parts*: arrays of the same
// dimensions and another type. This class carries them through tuples, calls,
// loops and branches. Two parts are two elements, operands or parameters, and
// a tuple only where HLO allows no more than one value.
//
//     (c64[4], s32[])  =>  (f32[4], f32[4], s32[])
//
// Where the world outside dictates a type, as in the entry's signature or at a
// custom call, the value is *whole*. It is *split* after it comes in, and
// *joined* before it goes out. An instruction that cannot be converted is
// *kept*, and treated likewise.
//
// A subclass says how to split and join, and what each operation becomes.

#ifndef HLOPIPE_PASSES_LEGALIZE_TYPES_TYPE_CONVERSION_H_
#define HLOPIPE_PASSES_LEGALIZE_TYPES_TYPE_CONVERSION_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/literal.h"
#include "passes/core/conversion.h"
#include "passes/core/rewriter.h"
#include "passes/core/target.h"
#include "passes/legalize/types/formula.h"

namespace hlopipe::types_internal {

// What stands for a value. Only an array of a replaced type may have two.
using Parts = absl::InlinedVector<XlaOp, 2>;

// One old instruction, while it is being converted.
struct Site {
  // A copy of it with other operands. `shape` is read as by InferShape.
  XlaOp Copy(XlaOps new_operands, Shape shape) const;
  // The parts of all operands, in a row.
  std::vector<XlaOp> AllParts() const;

  Instruction* old;
  // With the new callees. A change of its fields goes into later copies.
  InstructionSpec spec;
  std::vector<Parts> operands;
  Formula& formula;
  Rewriter& rewriter;
};

class TypeConversion : private Conversion {
 public:
  // Leaves a module alone if its replaced types are at its edges already.
  absl::Status Run(std::string_view rule);

 protected:
  TypeConversion(Rewriter& rewriter, const Target& target, int part_count)
      : rewriter_(rewriter), target_(target), part_count_(part_count) {}

  void Replace(ElementType type, ElementType part);

  // --- For a subclass to say.

  virtual Parts Split(XlaOp whole) = 0;
  virtual XlaOp Join(XlaOps parts, ElementType type) = 0;
  // Whether it is the instruction of those two that touches the whole value.
  virtual bool IsSplit(const Instruction* instruction) const = 0;
  virtual bool IsJoin(const Instruction* instruction) const = 0;
  // Of a literal of rank 1.
  virtual Literal PartOf(const Literal& elements, int part) const = 0;
  // The next three see only instructions that touch a replaced type.
  virtual bool CanLower(const Instruction* old) = 0;
  // Whether its reducer is to stay as it is, on the type of one part.
  virtual bool ReducesEachPart(const Instruction* old) = 0;
  // For what does more than pass values on.
  virtual Parts Lower(Site& site) = 0;

  // --- For it to use.

  const Target& target() const { return target_; }
  bool Replaces(ElementType type) const { return PartType(type) != type; }
  // A type that is not replaced is its own.
  ElementType PartType(ElementType type) const {
    return part_types_[static_cast<size_t>(type)].value_or(type);
  }
  // Whether it holds a replaced type.
  bool Affects(Shape shape) { return Lowered(shape) != shape; }
  // The shape of each part of an array, or what a tuple becomes.
  Shape Lowered(Shape shape);
  // That of all parts as one value.
  Shape Packed(Shape shape);
  Parts Unpack(XlaOp packed, Shape old_shape);

 private:
  // How a computation takes and gives values of replaced types.
  enum class Convention : uint8_t {
    kWhole,        // As it did.
    kInARow,       // A parameter for each part.
    kInterleaved,  // Likewise, for a comparator: x0, y0, x1, y1.
    kPacked,       // A parameter for each value.
    kOnePart,      // See ReducesEachPart.
  };
  struct LoweredTuple {
    Shape shape;
    std::vector<int64_t> starts;  // Where the parts of each element are.
  };
  // What is known of an old instruction.
  struct Value {
    std::array<Instruction*, 2> parts = {};
    Instruction* whole = nullptr;
    Instruction* stand_in = nullptr;  // What the Rewriter was given.
    bool is_kept = false;
    bool is_needed_whole = false;
  };

  // --- Planning, in type_conversion_plan.cc.

  bool Touches(const Instruction* instruction);
  void FindSealed();
  bool IsForeign(const Instruction* instruction);
  // Returns whether there is anything to convert.
  bool FindKept();
  void FindNeededWhole();
  Convention ConventionFor(const Instruction* caller);
  Convention ConventionOf(const Computation* computation) const;
  // Copies a callee whose callers disagree. False if that is refused.
  bool ChooseConventions(std::string_view rule);

  // --- Shapes.

  const LoweredTuple& LoweredTupleOf(Shape tuple);
  int CountParts(Shape shape) const {
    return Replaces(shape.type()) ? part_count_ : 1;
  }
  // Where the parts are of what `path` leads to in `tuple`.
  std::vector<ShapeIndex> PathsOfParts(Shape tuple, const ShapeIndex& path);
  Properties WithLoweredAliases(const Instruction* old);

  // --- Converting.

  Shape ParameterShape(const Instruction* old) override;
  std::vector<NewParameter> Parameters(const Computation* old) override;
  Instruction* Enter(const Instruction* old, Instruction* parameter,
                     Rewriter& rewriter) override;
  Instruction* Convert(Instruction* old, InstructionSpec spec,
                       Rewriter& rewriter) override;
  Instruction* Leave(const Instruction* old, Instruction* value,
                     Rewriter& rewriter) override;
  Sharding ShardingFor(const Instruction* old, Shape shape) override;

  Instruction* CopyWhole(Instruction* old, InstructionSpec spec);
  Parts LowerAny(Site& site);
  Parts LowerCaller(Site& site);
  Parts SplitAny(XlaOp whole);
  XlaOp JoinAny(XlaOps parts, Shape shape);
  Parts ElementOf(XlaOp tuple, Shape old_shape, int64_t index);
  absl::InlinedVector<Literal, 2> PartsOfLiteral(const Literal& literal);
  Parts PartsOf(const Instruction* old, Formula& formula) const;
  void SetParts(const Instruction* old, XlaOps parts);
  void MakeDistinct(const Site& site, uint32_t first_new_id, Parts& parts);

  Rewriter& rewriter_;
  const Target& target_;
  const int part_count_;
  bool replaces_any_ = false;
  std::array<std::optional<ElementType>, kNumElementTypes> part_types_;
  absl::flat_hash_map<Shape, LoweredTuple> tuples_;
  absl::flat_hash_map<uint32_t, Convention> conventions_;  // By computation.
  absl::flat_hash_set<uint32_t> sealed_;                   // Computations.
  std::vector<Value> values_;                              // By instruction.
  // By old parameter of the computation in progress: where its parts are.
  std::vector<std::array<size_t, 2>> parameter_numbers_;
};

// All parts as one value.
XlaOp Pack(XlaOps parts);

}  // namespace hlopipe::types_internal

#endif  // HLOPIPE_PASSES_LEGALIZE_TYPES_TYPE_CONVERSION_H_
