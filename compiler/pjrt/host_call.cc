#include "compiler/pjrt/host_call.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "compiler/pjrt/arrays.h"
#include "compiler/pjrt/ffi_api.h"
#include "compiler/pjrt/ffi_attributes.h"
#include "compiler/pjrt/handlers.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/literal.h"

namespace hlopipe::pjrt {
namespace {

constexpr int64_t kTypedFfi = 4;

// An array or a token of the operands or of the result.
struct Leaf {
  bool is_shared() const { return own == handlers && !IsNarrow(own.type); }

  ArrayForm own;       // As the caller has it.
  ArrayForm handlers;  // As the handler needs it.
  // Of an operand: the leaf of the result that overwrites it.
  std::optional<size_t> result;
};

class BoundCall : public HostCall {
 public:
  absl::Status Prepare(const Instruction* call, Layouts layouts);
  absl::Status Run(absl::Span<void* const> operands,
                   absl::Span<void* const> results,
                   const HostCallContext& context) const override {
    return Named(Call(operands, results, context));
  }
  absl::Status Named(const absl::Status& status) const {
    return WithContext(status, name_);
  }

 private:
  absl::Status AddLeaves(Shape own, Shape handlers, Layouts layouts);
  absl::Status Call(absl::Span<void* const> operands,
                    absl::Span<void* const> results,
                    const HostCallContext& context) const;
  // `addresses` has one for each leaf.
  absl::Status CallHandlers(absl::Span<void* const> addresses,
                            XLA_FFI_ExecutionContext& context,
                            bool instantiates) const;

  std::string name_;
  XLA_FFI_Handler_Bundle handlers_ = {};
  FfiAttributes attributes_ = {};
  std::vector<Leaf> leaves_;  // The operands', then the result's.
  size_t operand_leaves_ = 0;
  HandlerState instance_;
};

absl::Status BoundCall::AddLeaves(Shape own, Shape handlers, Layouts layouts) {
  std::vector<Shape> owns, needed;
  AppendLeaves(layouts == Layouts::kRowMajor ? own.WithDefaultLayout() : own,
               owns);
  AppendLeaves(handlers, needed);
  for (size_t i = 0; i < owns.size(); ++i) {
    if (owns[i].is_dynamic() || owns[i].is_tiled() || needed[i].is_tiled() ||
        !(owns[i].is_array() || owns[i].is_token()))
      return Unimplemented("a handler cannot be given ", owns[i],
                           ", only tokens and static arrays without tiles");
    leaves_.push_back({ArrayForm::Of(owns[i]), ArrayForm::Of(needed[i])});
  }
  return absl::OkStatus();
}

absl::Status BoundCall::Prepare(const Instruction* call, Layouts layouts) {
  const std::string_view target = call->Get(field::kCustomCallTarget);
  name_ = absl::StrCat(call->name(), ": the custom call '", target, "'");
  const std::optional<XLA_FFI_Handler_Bundle> found = FindHandler(target);
  if (!found) return NotFound("no handler is registered for it");
  handlers_ = *found;
  if (call->Get(field::kApiVersion) != kTypedFfi)
    return Unimplemented("its api_version is not that of the typed FFI");
  HLOPIPE_ASSIGN_OR_RETURN(
      attributes_, FfiAttributes::Parse(call->Get(field::kBackendConfig)));

  // Without constraints, all is row-major.
  const Shape constraints = call->Get(field::kOperandLayoutConstraints);
  std::vector<size_t> first_leaves;
  for (size_t i = 0; i < call->num_operands(); ++i) {
    const Shape own = call->operand(i)->shape();
    first_leaves.push_back(leaves_.size());
    HLOPIPE_RETURN_IF_ERROR(AddLeaves(
        own, constraints ? constraints.element(i) : own.WithDefaultLayout(),
        layouts));
  }
  operand_leaves_ = leaves_.size();
  const Shape shape = call->shape();
  HLOPIPE_RETURN_IF_ERROR(AddLeaves(
      shape, constraints ? shape : shape.WithDefaultLayout(), layouts));
  if (const OperandAliasing* aliasing =
          call->Get(field::kOutputToOperandAliasing)) {
    for (const OperandAlias& alias : aliasing->entries) {
      const Shape operand = call->operand(alias.operand)->shape();
      const size_t from = first_leaves[alias.operand] +
                          LeavesBefore(operand, alias.operand_index),
                   to = operand_leaves_ +
                        LeavesBefore(shape, alias.output_index);
      for (int64_t i = 0; i < shape.At(alias.output_index).leaf_count(); ++i)
        leaves_[from + i].result = to + i;
    }
  }

  XLA_FFI_ExecutionContext context;
  HLOPIPE_RETURN_IF_ERROR(CallHandlers(std::vector<void*>(leaves_.size()),
                                       context, /*instantiates=*/true));
  instance_ = context.states[kInstantiate];
  return absl::OkStatus();
}

absl::Status BoundCall::Call(absl::Span<void* const> operands,
                             absl::Span<void* const> results,
                             const HostCallContext& context) const {
  // Where the caller has each leaf, and where the handler gets it.
  std::vector<void*> own(leaves_.size());
  for (size_t i = 0; i < leaves_.size(); ++i) {
    absl::Span<void* const>& given = i < operand_leaves_ ? operands : results;
    if (leaves_[i].own.is_token()) continue;
    if (given.empty()) return Internal("it is given too few arrays");
    own[i] = given.front();
    given.remove_prefix(1);
  }
  std::vector<void*> seen = own;
  std::vector<HostBytes> copies;
  // Backwards, so that an operand finds the place of its result.
  for (size_t i = leaves_.size(); i-- > 0;) {
    const Leaf& leaf = leaves_[i];
    if (leaf.result) {
      seen[i] = seen[*leaf.result];
    } else if (!leaf.is_shared()) {
      HLOPIPE_ASSIGN_OR_RETURN(copies.emplace_back(),
                               AllocateOnHost(leaf.own.bytes()));
      seen[i] = copies.back().get();
    }
    if (i >= operand_leaves_ || leaf.own.is_token()) continue;
    const void* from = own[i];
    if (from == seen[i]) {
      if (leaf.is_shared()) continue;
      HLOPIPE_ASSIGN_OR_RETURN(copies.emplace_back(),
                               AllocateOnHost(leaf.own.bytes()));
      from = std::memcpy(copies.back().get(), from, leaf.own.bytes());
    }
    Gather(from, leaf.own.ByteStrides(), leaf.handlers, seen[i]);
    ToForeignBits(leaf.handlers, seen[i]);
  }

  XLA_FFI_ExecutionContext handlers_context = {context, {instance_}};
  HLOPIPE_RETURN_IF_ERROR(
      CallHandlers(seen, handlers_context, /*instantiates=*/false));
  for (size_t i = operand_leaves_; i < leaves_.size(); ++i) {
    if (seen[i] == own[i]) continue;
    Gather(seen[i], leaves_[i].handlers.ByteStrides(), leaves_[i].own, own[i]);
    ToLiteralBits(leaves_[i].own, own[i]);
  }
  return absl::OkStatus();
}

absl::Status BoundCall::CallHandlers(absl::Span<void* const> addresses,
                                     XLA_FFI_ExecutionContext& context,
                                     bool instantiates) const {
  std::vector<XLA_FFI_Buffer> buffers(leaves_.size());
  std::vector<XLA_FFI_Buffer*> list;
  for (size_t i = 0; i < leaves_.size(); ++i) {
    const ArrayForm& form = leaves_[i].handlers;
    buffers[i] = {.dtype = static_cast<int32_t>(form.type),
                  .data = addresses[i],
                  .rank = std::ssize(form.dims),
                  .dims = form.dims.data()};
    list.push_back(&buffers[i]);
  }
  const std::vector<int32_t> types(leaves_.size(), kBufferValue);
  const auto values = [&](size_t first, size_t end) {
    return XLA_FFI_Values{.size = static_cast<int64_t>(end - first),
                          .types = types.data(),
                          .buffers = list.data() + first};
  };
  XLA_FFI_CallFrame frame = {.api = &FfiApi(),
                             .ctx = &context,
                             .args = values(0, operand_leaves_),
                             .rets = values(operand_leaves_, leaves_.size()),
                             .attrs = attributes_.attrs};
  if (instantiates)
    return CallHandler(handlers_.instantiate, kInstantiate, frame);
  HLOPIPE_RETURN_IF_ERROR(CallHandler(handlers_.prepare, kPrepare, frame));
  HLOPIPE_RETURN_IF_ERROR(
      CallHandler(handlers_.initialize, kInitialize, frame));
  return CallHandler(handlers_.execute, kExecute, frame);
}

// Keeps the dense arrays alive in `arrays`, and lists their addresses.
void List(const Literal& value, std::vector<Literal>& arrays,
          std::vector<void*>& addresses) {
  for (const Literal& element : value.elements())
    List(element, arrays, addresses);
  if (IsArrayType(value.type()))
    addresses.push_back(arrays.emplace_back(value.Dense()).mutable_data());
}

// A value of `shape` whose arrays are `make(array_shape)`.
template <typename Make>
Literal Build(Shape shape, const Make& make) {
  if (shape.is_array()) return make(shape);
  if (!shape.is_tuple()) return Literal::Token();
  std::vector<Literal> elements;
  for (const Shape element : shape.elements())
    elements.push_back(Build(element, make));
  return Literal::Tuple(std::move(elements));
}

void* Take(absl::Span<void* const>& addresses) {
  void* const first = addresses.front();
  addresses.remove_prefix(1);
  return first;
}

}  // namespace

bool HostCall::HasHandler(const Instruction* instruction) {
  return instruction->is(Opcode::kCustomCall) &&
         FindHandler(instruction->Get(field::kCustomCallTarget));
}

absl::StatusOr<std::unique_ptr<HostCall>> HostCall::Bind(
    const Instruction* call, Layouts layouts) {
  auto bound = std::make_unique<BoundCall>();
  const absl::Status status = bound->Prepare(call, layouts);
  HLOPIPE_RETURN_IF_ERROR(bound->Named(status));
  return bound;
}

absl::StatusOr<Literal> HostCall::Evaluate(
    Shape shape, absl::Span<const Literal> operands,
    const HostCallContext& context) const {
  std::vector<Literal> arrays;
  std::vector<void*> from, to;
  for (const Literal& operand : operands) List(operand, arrays, from);
  Literal result = Build(shape, [&](Shape array) {
    Literal made = Literal::Uninitialized(array.type(), array.dims());
    to.push_back(made.mutable_data());
    return made;
  });
  HLOPIPE_RETURN_IF_ERROR(Run(from, to, context));
  return result;
}

Literal ReadValue(Shape shape, absl::Span<void* const>& addresses) {
  return Build(shape, [&](Shape array) {
    return Literal::FromBytes(array.type(), array.dims(),
                              {static_cast<const char*>(Take(addresses)),
                               static_cast<size_t>(array.ByteSize())});
  });
}

void WriteValue(const Literal& value, absl::Span<void* const>& addresses) {
  for (const Literal& element : value.elements())
    WriteValue(element, addresses);
  if (!IsArrayType(value.type())) return;
  const Literal dense = value.Dense();
  dense.bytes().copy(static_cast<char*>(Take(addresses)), dense.bytes().size());
}

}  // namespace hlopipe::pjrt
