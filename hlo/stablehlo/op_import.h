// One op on its way to becoming instructions: what a row's `plan` and `read`
// work with. A `read` sets fields and emits the instruction of its row,
//
//     void ReadMap(OpImport& op) {
//       op.Set(field::kDimensions, op.Ints("dimensions"));
//       op.Emit();
//     }
//
// or spells the op out with the builder's operations:
//
//     void ReadSquare(OpImport& op) { op.Define(op.Operand(0) * op.Operand(0)); }
//
// Either way every instruction gets the op's hints and metadata, and the one
// that is its value also the sharding. Errors are the builder's: the first one
// is kept and is given the op's place. After one, an XlaOp is a `pred[]`, so
// test `ok()` before indexing dimensions.

#ifndef HLOPIPE_HLO_STABLEHLO_OP_IMPORT_H_
#define HLOPIPE_HLO_STABLEHLO_OP_IMPORT_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/properties.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/attribute_reader.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/importer.h"
#include "hlo/stablehlo/plumbing.h"

namespace hlopipe::stablehlo_internal {

class OpImport : public AttributeReader {
 public:
  // For the op whose turn it is in `frame`.
  OpImport(Importer& importer, Frame& frame, const Form& form);

  // The importer calls these.
  void Plan();
  void Read();

  Importer& importer() const { return importer_; }
  Plumbing& plumbing() const { return importer_.plumbing(); }
  Sizes& sizes() const { return importer_.sizes(); }
  const mir::Op& op() const { return op_; }

  // --- Operands and types.

  size_t num_operands() const { return operands_.size(); }
  XlaOp Operand(size_t i);
  XlaOpList Operands();
  // Operand `i`, converted to the type of that argument of the first region,
  // which may be wider.
  XlaOp Promoted(size_t i, size_t argument);
  // Each for the argument of its own number.
  XlaOpList PromotedOperands();
  ValueSpan operand_values() const { return operands_; }
  XlaOp ValueOf(mir::Value value) { return importer_.ValueIn(frame_, value); }
  // Several values as one: with the tuples of `like`, or else by OneOrTuple.
  XlaOp Pack(XlaOps values, Shape like = {});

  size_t num_results() const { return results_.size(); }
  // The shape that a type stands for. It may have unbounded dimensions.
  Shape ShapeOf(mir::Value value) { return importer_.ShapeOf(frame_, value); }
  Shape ResultShape(size_t i = 0);
  ShapeList ResultShapes();
  // That of the whole instruction: the carried one, or else OneOrTuple of the
  // results'.
  Shape shape();
  // What our exporter said the instruction's is; null for others' ops.
  Shape carried_shape() const { return carried_shape_; }

  // --- Planning. The callees are in the order of these calls.

  // With a parameter for each of its arguments, unless the caller changes that.
  Body& PlanRegion(size_t index);
  // The function that the attribute `symbol` names.
  Body& PlanFunction(Attr symbol);
  // What the regions use from around them, in order, but for the constants that
  // they may copy.
  std::vector<mir::Value> Captures(absl::Span<const mir::Block> regions);
  ShapeList OperandShapes();

  // --- Reading.

  absl::Span<const Body> bodies() const { return frame_.bodies; }
  absl::Span<const XlaComputation> callees() const { return frame_.callees; }
  const Computation* callee(size_t i = 0) const {
    return callees()[i].computation();
  }

  // One that the row has built itself.
  void AddCallee(XlaComputation callee) {
    frame_.callees.push_back(std::move(callee));
  }
  void SetCallee(size_t i, XlaComputation callee) {
    frame_.callees[i] = std::move(callee);
  }

  void SetOpcode(Opcode opcode) { opcode_ = opcode; }
  template <typename T>
  void Set(FieldKey<T> key, const std::type_identity_t<T>& value) {
    fields_.Set(key, value);
  }
  // Of the op itself, without those of its function.
  AttributeSet hints() const { return annotations_.attributes; }
  AttributeSet scope() const { return frame_.scope; }
  // A value that it replaces is reported.
  void SetHint(std::string_view key, std::string_view value);
  Sharding sharding() const { return annotations_.sharding; }
  // For an op that holds its sharding in an attribute of its own.
  void SetSharding(Sharding sharding) { annotations_.sharding = sharding; }

  // Takes the carried attributes from there, and not from the op.
  void ReadCarriedFrom(mir::NamedAttributes attributes);
  // Reads the op by another row, as if it had these attributes.
  void ReadAs(const Form& form, mir::NamedAttributes attributes);
  // The same for its operands, which must outlive the reading, and for the
  // shapes of its results, which must fit their types.
  void Restate(ValueSpan operands, const ShapeList& results) {
    operands_ = operands;
    restated_results_ = results;
  }

  // Adds an instruction with the opcode, the fields and the callees. `shape` is
  // read only where InferShape needs it.
  XlaOp Add(XlaOps operands, Shape shape);
  // The same with other fields and callees.
  XlaOp Add(XlaOps operands, Shape shape, PropertiesBuilder& fields,
            absl::Span<Computation* const> callees);
  // The same with the op's shape, and makes it the op's value.
  void Emit(XlaOps operands) { Define(Add(operands, shape())); }
  void Emit() { Emit(Operands()); }

  // Each `read` ends with one of these. They check the shapes against the
  // types. `value` is the one result, or a tuple of all.
  void Define(XlaOp value);
  void DefineEach(XlaOps values);
  // Every result stands for `start`, which is still under way.
  void DefineStarted(XlaOp start);
  // For an instruction other than those.
  void SetShardingOf(XlaOp value, Sharding sharding);

 private:
  bool IsNew(XlaOp value) const {
    return value.instruction()->id() >= first_id_ &&
           !plumbing().IsImplied(value.instruction());
  }
  AttributeReader carried() const { return {carried_, builder()}; }
  void ReadAdapter();
  void ReadStandIn(std::string_view opcode);
  void AnnotateBuilder();

  XlaOp Complete(XlaOp value);
  void BindResult(mir::Value result, XlaOp value);
  bool LeftInstruction() const;

  Importer& importer_;
  Frame& frame_;
  const Form& form_;
  const mir::Op& op_;
  const uint32_t first_id_;
  ValueSpan operands_;
  absl::InlinedVector<mir::Value, 4> results_;
  ShapeList restated_results_;
  Opcode opcode_;
  PropertiesBuilder fields_;
  Annotations annotations_;
  mir::NamedAttributes carried_;  // Empty unless one of them is ours.
  Shape carried_shape_;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_OP_IMPORT_H_
