// What the implementations of ops.h, helpers.h and hlo/decompose share.

#ifndef HLOPIPE_HLO_BUILDER_OPS_INTERNAL_H_
#define HLOPIPE_HLO_BUILDER_OPS_INTERNAL_H_

#include <initializer_list>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/emitter.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/properties.h"

namespace hlopipe::internal {

// The builder of the first operand that has one. If none has, an error has no
// place to go, and the operation returns an uninitialized XlaOp.
inline XlaBuilder* BuilderOf(XlaOps operands) {
  for (XlaOp operand : operands) {
    if (operand.builder() != nullptr) return operand.builder();
  }
  return nullptr;
}

// Calls `emit` if the operands are sound.
inline XlaOp WithEmitter(
    XlaOps operands,
    absl::FunctionRef<Instruction*(Emitter&, Instructions)> emit) {
  XlaBuilder* builder = BuilderOf(operands);
  return builder != nullptr ? builder->EmitWith(operands, emit) : XlaOp();
}

// Calls `make`, which may read the operands' shapes, if they are sound.
inline XlaOp WithBuilder(
    XlaOps operands,
    absl::FunctionRef<absl::StatusOr<XlaOp>(XlaBuilder&)> make) {
  XlaBuilder* builder = BuilderOf(operands);
  if (builder == nullptr) return {};
  return builder->ReportErrorOrReturn([&]() -> absl::StatusOr<XlaOp> {
    for (XlaOp operand : operands) {
      HLOPIPE_RETURN_IF_ERROR(builder->GetShape(operand).status());
    }
    return make(*builder);
  });
}

// Adds one instruction, with the fields that `set` fills in.
inline XlaOp WithFields(Opcode opcode, XlaOps operands,
                        absl::FunctionRef<void(PropertiesBuilder&)> set,
                        absl::Span<const XlaComputation* const> callees = {},
                        Shape shape = {}) {
  return WithBuilder(operands, [&](XlaBuilder& builder) {
    PropertiesBuilder fields(builder.context());
    set(fields);
    return builder.AddInstruction(opcode, operands, fields.Build(), shape,
                                  callees);
  });
}

inline XlaOp WithoutFields(
    Opcode opcode, XlaOps operands,
    absl::Span<const XlaComputation* const> callees = {}) {
  XlaBuilder* builder = BuilderOf(operands);
  if (builder == nullptr) return {};
  return builder->AddInstruction(opcode, operands, {}, {}, callees);
}

inline absl::InlinedVector<XlaOp, 8> Join(std::initializer_list<XlaOps> lists) {
  absl::InlinedVector<XlaOp, 8> all;
  for (XlaOps list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace hlopipe::internal

#endif  // HLOPIPE_HLO_BUILDER_OPS_INTERNAL_H_
