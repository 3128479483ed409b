// One instruction on its way to becoming ops: what a row's `write` works with.
//
//     absl::Status WriteMap(OpExport& op) {
//       op.SetInts("dimensions", Sequence(op.shape().rank()));
//       return op.Emit();
//     }
//
// An instruction has one *main op*, which has its sharding and whatever is
// carried (see names.h); others only adapt its operands and results. If its
// precisions differ, its operands and its shape are seen here in their common
// one; see precision.h.

#ifndef HLOPIPE_HLO_STABLEHLO_OP_EXPORT_H_
#define HLOPIPE_HLO_STABLEHLO_OP_EXPORT_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/attribute_writer.h"
#include "hlo/stablehlo/exporter.h"
#include "hlo/stablehlo/precision.h"

namespace hlopipe::stablehlo_internal {

template <typename... Parts>
absl::Status NoForm(const Parts&... what) {
  return Unimplemented("StableHLO has no form for ", what...);
}

// Writes the ops for one instruction, and sets its Result.
absl::Status ExportInstruction(Exporter& exporter, const Instruction* hlo);

class OpExport {
 public:
  OpExport(Exporter& exporter, const Instruction* hlo, std::string_view op);

  Exporter& exporter() const { return exporter_; }
  AttributeWriter& make() const { return exporter_.attributes(); }
  const mir::Type* TypeOf(Shape shape) const {
    return exporter_.types().Of(shape);
  }
  TypeList LeafTypes(Shape shape) const {
    return exporter_.types().OfLeaves(shape);
  }

  const Instruction* hlo() const { return hlo_; }
  Shape shape() const { return InPrecision(hlo_->shape(), precision_); }
  bool mixes_precisions() const { return precision_.has_value(); }
  template <typename T>
  T Get(FieldKey<T> key) const {
    return hlo_->Get(key);
  }
  bool Has(Field field) const { return hlo_->properties().Has(field); }
  // Fails if one of these fields does not have its default.
  absl::Status Refuse(absl::Span<const Field> fields) const;

  // --- Operands.

  Result* OperandResult(size_t i) const {
    return exporter_.ResultOf(hlo_->operand(i));
  }
  mir::Value Operand(size_t i);
  Values AllOperands();
  Values OperandLeaves(size_t i);
  Values AllOperandLeaves();

  // --- The main op.

  std::string_view op() const { return op_; }
  void SetOp(std::string_view op) { op_ = op; }
  void Set(std::string_view name, Attr value) { attributes_.Set(name, value); }
  void SetInt(std::string_view name, int64_t value) {
    Set(name, make().Int(value));
  }
  void SetInts(std::string_view name, Dims values) {
    Set(name, make().Ints(values));
  }
  void SetString(std::string_view name, std::string_view value) {
    Set(name, make().String(value));
  }
  // Its `mhlo.sharding`, if that is not to be the instruction's.
  void SetSharding(Sharding sharding);
  // The instruction's, for one leaf of its shape.
  Sharding LeafSharding(size_t leaf) const;
  // Says that the attributes do not have the field's exact value.
  void Carry(Field field) { carried_fields_.push_back(field); }
  void CarryIfSet(Field field) {
    if (Has(field)) Carry(field);
  }
  // Says that the op would be read as another instruction.
  void StandIn();
  // Those that have been set, for an op inside the main one.
  AttributeList TakeAttributes();
  // Adds what the main op carries if it has these results.
  void AddCarried(TypeSpan results, AttributeList& attributes);

  // Adds it with a result for each leaf of the shape and a region for each
  // callee, and makes that the instruction's value.
  absl::Status Emit(ValueSpan operands);
  absl::Status Emit() { return Emit(AllOperandLeaves()); }
  // For an op that takes one array: adds one for each leaf of the shape.
  absl::Status EmitForEach(ValueSpan operands);
  // For an op that takes and gives tuples as they are.
  absl::Status EmitWhole();
  // Adds it with empty regions, and does no more.
  mir::Op* Create(ValueSpan operands, TypeSpan results, size_t num_regions = 0);
  // The same for one of several ops, each with a result; `all` are their types.
  mir::Op* CreatePart(size_t index, ValueSpan operands, TypeSpan all,
                      size_t num_regions = 0);
  absl::Status FillRegions(mir::Op* op);

  // --- Ops that adapt.

  mir::Value Adapt(std::string_view op, ValueSpan operands, Shape shape,
                   mir::NamedAttributes attributes = {}) {
    return exporter_.Adapt(hlo_, op, operands, shape, attributes);
  }
  mir::Value Constant(const Literal& array);

  // --- The instruction's value.

  absl::Status Define(Result* result);
  absl::Status DefineWhole(mir::Value value);
  absl::Status DefineLeaves(ValueSpan leaves);

 private:
  Exporter& exporter_;
  const Instruction* hlo_;
  std::string_view op_;
  const std::optional<ElementType> precision_;
  AttributeList attributes_;
  absl::InlinedVector<Field, 4> carried_fields_;
  bool stands_in_ = false;
  bool carries_sharding_ = false;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_OP_EXPORT_H_
