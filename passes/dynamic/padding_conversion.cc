#include "passes/dynamic/padding_conversion.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/ir/error_site.h"
#include "hlo/ops/dynamic_sizes.h"
#include "hlo/ops/element_taken.h"
#include "passes/builder/rewrite_builder.h"
#include "passes/core/conversion.h"
#include "passes/core/describe.h"
#include "passes/dynamic/padded.h"
#include "passes/dynamic/padded_values.h"
#include "passes/dynamic/rules.h"
#include "passes/dynamic/signatures.h"

namespace hlopipe::dynamic_internal {
namespace {

using enum Opcode;

// --- Leaves. Tuples nest no deeper than hlo/ir/limits.h allows.

void AppendLeaves(Shape shape, std::vector<Shape>& leaves) {
  if (!shape.is_tuple()) leaves.push_back(shape);
  for (const Shape element : shape.elements()) AppendLeaves(element, leaves);
}

std::vector<Shape> LeavesOf(Shape shape) {
  std::vector<Shape> leaves;
  AppendLeaves(shape, leaves);
  return leaves;
}

// `value` may have more elements than `shape`.
void AppendLeaves(XlaOp value, Shape shape, std::vector<Padded>& leaves) {
  if (!shape.is_tuple()) leaves.push_back({value, Sizes(shape.rank())});
  for (int64_t i = 0; i < std::ssize(shape.elements()); ++i)
    AppendLeaves(GetTupleElement(value, i), shape.element(i), leaves);
}

// The elements of a tuple of `shape`, or else the one array, made of the leaves
// from `next` on.
std::vector<XlaOp> Assemble(XlaBuilder* builder, Shape shape,
                            const Padded*& next) {
  if (!shape.is_tuple()) return {next++->array};
  std::vector<XlaOp> elements;
  for (const Shape element : shape.elements()) {
    const std::vector<XlaOp> parts = Assemble(builder, element, next);
    elements.push_back(element.is_tuple() ? Tuple(builder, parts) : parts[0]);
  }
  return elements;
}

XlaOp Whole(XlaBuilder* builder, Shape shape,
            const std::vector<Padded>& leaves) {
  const Padded* next = leaves.data();
  const std::vector<XlaOp> parts = Assemble(builder, shape, next);
  return shape.is_tuple() ? Tuple(builder, parts) : parts[0];
}

absl::Status CheckBounds(Shape shape) {
  if (!shape.is_dynamic()) return absl::OkStatus();
  if (shape.type() == ElementType::kBuffer)
    return Unimplemented("a buffer must have a static shape");
  for (const Shape element : shape.elements())
    HLOPIPE_RETURN_IF_ERROR(CheckBounds(element));
  for (const int64_t bound : shape.dims()) {
    if (bound == kUnboundedSize) return Unimplemented("a size has no bound");
    if (bound > kMaxSize)
      return Unimplemented("the size ", bound, " is more than an s32 counts");
  }
  return absl::OkStatus();
}

absl::Status Blame(const absl::Status& why, const Instruction* instruction) {
  return AtInstruction(
      Unimplemented("cannot make ", DescribeWithSource(instruction),
                    " static: ", why.message()),
      instruction);
}

class PaddingConversion : public Conversion {
 public:
  PaddingConversion(Rewriter& rewriter, PaddedEntry entry)
      : rewriter_(rewriter),
        entry_(rewriter.module().entry()),
        keeps_signature_(entry == PaddedEntry::kKeepsSignature),
        signatures_(rewriter.module()),
        values_(rewriter.module().instruction_id_limit()) {}

  const absl::Status& status() const { return status_; }

  Shape ParameterShape(const Instruction* old) override {
    if (KeepsSignature(old)) return old->shape();
    const Shape shape = signatures_.ParameterShape(old);
    return shape.is_dynamic() ? PaddedShape(shape) : old->shape();
  }

  Instruction* Enter(const Instruction* old, Instruction* parameter,
                     Rewriter& /*rewriter*/) override {
    const Shape shape = signatures_.ParameterShape(old);
    if (!shape.is_dynamic()) return values_[old->id()].data = parameter;
    RewriteBuilder builder(rewriter_);
    const XlaOp given = builder.ValueOf(parameter);
    return Record(old,
                  KeepsSignature(old) ? FromDynamic(given, builder)
                                      : Unpack(given, shape, builder),
                  builder);
  }

  Instruction* Leave(const Instruction* old, Instruction* value,
                     Rewriter& /*rewriter*/) override {
    const Shape shape = signatures_.ResultShape(old->parent());
    if (!shape.is_dynamic() && values_[old->id()].sizes.empty()) return value;
    RewriteBuilder builder(rewriter_);
    return builder.InstructionOf(KeepsSignature(old)
                                     ? ToDynamic(old, builder)
                                     : Pack(old, shape, builder));
  }

  Instruction* Convert(Instruction* old, InstructionSpec spec,
                       Rewriter& /*rewriter*/) override {
    // What stands for a parameter or a caller may be a tuple with sizes.
    absl::InlinedVector<Instruction*, 4> operands;
    for (const Instruction* operand : old->operands())
      operands.push_back(values_[operand->id()].data);
    spec.operands = operands;
    spec.shape = AtBounds(old->shape());
    if (!Touches(old))
      return values_[old->id()].data = CopyUntouched(old, spec);

    const uint32_t first_new_id = rewriter_.module().instruction_id_limit();
    RewriteBuilder builder(rewriter_);
    absl::StatusOr<Value> value = Pad(old, spec, builder);
    if (!value.ok()) {
      status_ = Blame(value.status(), old);
      return nullptr;
    }
    if (!rewriter_.status().ok()) return nullptr;
    // An older value cannot take on a sharding or a place in the order.
    if (value->data->id() < first_new_id &&
        (old->has_control_edges() || !old->sharding().empty()))
      value->data = rewriter_.Unary(kCopy, value->data);
    return Record(old, *std::move(value), builder);
  }

  // Sizes are on every device.
  Sharding ShardingFor(const Instruction* old, Shape shape) override {
    const Sharding sharding = old->sharding();
    if (sharding.empty() || sharding.Suits(shape)) return sharding;
    if (!shape.is_tuple()) return {};
    std::vector<Sharding> leaves = sharding.OfLeaves(old->shape());
    leaves.resize(shape.leaf_count(), Sharding::Replicated(shape.context()));
    const absl::StatusOr<Sharding> tuple =
        Sharding::Tuple(shape.context(), leaves);
    return tuple.ok() && tuple->Suits(shape) ? *tuple : Sharding();
  }

  // A donated array is now the first element of a tuple.
  void Configure(Module& module) override {
    for (BufferDonor& donor : module.mutable_config().donors) {
      if (module.entry()->parameter(donor.parameter)->shape().is_tuple() &&
          donor.parameter_index.empty() && !keeps_signature_)
        donor.parameter_index = {0};
    }
  }

 private:
  using LeafSizes = absl::InlinedVector<Instruction*, 4>;

  // What an old instruction has become.
  struct Value {
    Instruction* data = nullptr;  // Its shape is the old one, at its bounds.
    // For each leaf, with null for a static dimension. Empty if all are static.
    std::vector<LeafSizes> sizes;
    // If not null, a tuple with the elements of `data` and then the sizes.
    Instruction* packed = nullptr;
  };

  bool KeepsSignature(const Instruction* old) const {
    return keeps_signature_ && old->parent() == entry_;
  }

  bool Touches(const Instruction* old) {
    return HasToDoWithSizes(old) || old->is(kGetDimensionSize) ||
           absl::c_any_of(old->operands(),
                          [&](const Instruction* operand) {
                            return !values_[operand->id()].sizes.empty();
                          }) ||
           HasDynamicCallee(old);
  }

  bool HasDynamicCallee(const Instruction* old) {
    return absl::c_any_of(old->callees(), [&](const Computation* callee) {
      return signatures_.IsDynamic(callee);
    });
  }

  Instruction* CopyUntouched(Instruction* old, const InstructionSpec& spec) {
    if (spec.callees.empty()) return rewriter_.Copy(old, spec.operands);
    Instruction* copy = rewriter_.CopyAs(old, spec);
    // It may be declared in another precision than is inferred.
    return old->shape().is_array() ? rewriter_.Convert(copy, old->type())
                                   : copy;
  }

  // --- Values.

  static LeafSizes Stored(const Sizes& sizes) {
    LeafSizes stored;
    for (const XlaOp size : sizes) stored.push_back(size.instruction());
    return stored;
  }

  static Sizes SizesOfLeaf(const Value& value, size_t leaf, int64_t rank,
                           RewriteBuilder& builder) {
    Sizes sizes(rank);
    for (int64_t dim = 0; dim < rank && !value.sizes.empty(); ++dim) {
      if (Instruction* size = value.sizes[leaf][dim])
        sizes[dim] = builder.ValueOf(size);
    }
    return sizes;
  }

  static Padded AsArray(const Value& value, RewriteBuilder& builder) {
    return {builder.ValueOf(value.data),
            SizesOfLeaf(value, 0, value.data->shape().rank(), builder)};
  }

  // An array gets the sizes and the precision that it is declared with. Those
  // of a tuple get them when they are taken out of it.
  Instruction* Record(const Instruction* old, Value value,
                      RewriteBuilder& builder) {
    if (old->shape().is_array() && rewriter_.status().ok()) {
      const Padded array = Conform(AsArray(value, builder), old->shape());
      value = {
          builder.InstructionOf(ConvertElementType(array.array, old->type())),
          {Stored(array.sizes)}};
    }
    const auto is_static = [](const LeafSizes& sizes) {
      return absl::c_count(sizes, nullptr) == std::ssize(sizes);
    };
    if (absl::c_all_of(value.sizes, is_static)) value.sizes.clear();
    return (values_[old->id()] = std::move(value)).data;
  }

  // The leaves of what `old` has become, with the sizes that `shape` has.
  std::vector<Padded> Leaves(const Instruction* old, Shape shape,
                             RewriteBuilder& builder) {
    const Value& value = values_[old->id()];
    std::vector<Padded> leaves;
    if (old->is(kTuple) && old->attributes().empty() &&
        old->sharding().empty() && !old->has_control_edges()) {
      for (Instruction* element : value.data->operands())
        AppendLeaves(builder.ValueOf(element), element->shape(), leaves);
    } else {
      AppendLeaves(builder.ValueOf(value.packed ? value.packed : value.data),
                   shape, leaves);
    }
    const std::vector<Shape> shapes = LeavesOf(shape);
    for (size_t i = 0; i < leaves.size(); ++i) {
      leaves[i].sizes = SizesOfLeaf(value, i, shapes[i].rank(), builder);
      leaves[i] = Conform(leaves[i], shapes[i]);
    }
    return leaves;
  }

  // --- Between computations; see padded_values.h.

  XlaOp Pack(const Instruction* old, Shape shape, RewriteBuilder& builder) {
    const Value& value = values_[old->id()];
    if (!shape.is_dynamic() && value.sizes.empty())
      return builder.ValueOf(value.data);
    const std::vector<Padded> leaves = Leaves(old, shape, builder);
    if (!shape.is_dynamic()) return Whole(&builder, shape, leaves);
    const Padded* next = leaves.data();
    std::vector<XlaOp> elements = Assemble(&builder, shape, next);
    for (const Padded& leaf : leaves) {
      absl::c_copy_if(leaf.sizes, std::back_inserter(elements),
                      [](XlaOp size) { return size.valid(); });
    }
    return Tuple(&builder, elements);
  }

  static Value Unpack(XlaOp packed, Shape shape, RewriteBuilder& builder) {
    if (!shape.is_dynamic()) return {packed.instruction()};
    std::vector<XlaOp> elements(shape.is_tuple() ? shape.elements().size() : 1);
    int64_t next = 0;
    for (XlaOp& element : elements) element = GetTupleElement(packed, next++);
    Value value = {builder.InstructionOf(
        shape.is_tuple() ? Tuple(&builder, elements) : elements[0])};
    if (shape.is_tuple()) value.packed = packed.instruction();
    for (const Shape leaf : LeavesOf(shape)) {
      LeafSizes& sizes = value.sizes.emplace_back(leaf.rank());
      for (int64_t dim = 0; dim < leaf.rank(); ++dim) {
        if (leaf.is_dynamic_dim(dim))
          sizes[dim] = GetTupleElement(packed, next++).instruction();
      }
    }
    return value;
  }

  // --- The edges of an entry that keeps its signature.

  static Value FromDynamic(XlaOp parameter, RewriteBuilder& builder) {
    std::vector<Padded> leaves;
    AppendLeaves(parameter, parameter.shape(), leaves);
    Value value;
    for (Padded& leaf : leaves) {
      const Shape shape = leaf.array.shape();
      if (shape.is_dynamic()) {
        std::vector<Shape> shapes(1 + shape.rank(),
                                  builder.MakeShape(ElementType::kS32));
        shapes[0] = shape.WithDims(shape.dims());
        const XlaOp parts =
            CustomCall(&builder, kPadToStaticTarget, {leaf.array},
                       builder.MakeTupleShape(shapes));
        leaf.array = GetTupleElement(parts, 0);
        for (int64_t dim = 0; dim < shape.rank(); ++dim) {
          if (shape.is_dynamic_dim(dim))
            leaf.sizes[dim] = GetTupleElement(parts, 1 + dim);
        }
      }
      value.sizes.push_back(Stored(leaf.sizes));
    }
    value.data =
        builder.InstructionOf(Whole(&builder, parameter.shape(), leaves));
    return value;
  }

  XlaOp ToDynamic(const Instruction* root, RewriteBuilder& builder) {
    std::vector<Padded> leaves = Leaves(root, root->shape(), builder);
    const std::vector<Shape> shapes = LeavesOf(root->shape());
    for (size_t i = 0; i < leaves.size(); ++i) {
      if (!shapes[i].is_dynamic()) continue;
      std::vector<XlaOp> parts = {leaves[i].array};
      for (int64_t dim = 0; dim < shapes[i].rank(); ++dim)
        parts.push_back(leaves[i].Size(dim));
      leaves[i].array =
          CustomCall(&builder, kSliceToDynamicTarget, parts, shapes[i]);
    }
    return Whole(&builder, root->shape(), leaves);
  }

  // --- Instructions.

  absl::StatusOr<Value> Pad(Instruction* old, const InstructionSpec& spec,
                            RewriteBuilder& builder) {
    const Opcode opcode = old->opcode();
    if (old->properties().Has(Field::kUnknownFields))
      return Unimplemented("it has unknown attributes");
    if (CallsOnArrays(opcode) && opcode != kAsyncStart)
      return PadCaller(old, spec, builder);
    if (const auto index = ElementTaken(old))
      return PadElement(old, spec, *index);
    if (opcode == kTuple || opcode == kCopyStart || ForwardsOperand(opcode) ||
        opcode == kAllReduceDone || opcode == kAfterAll)
      return PadPlumbing(old, spec);
    const auto is_tuple = [](const Instruction* operand) {
      return operand->shape().is_tuple();
    };
    if (HasDynamicCallee(old) || absl::c_any_of(old->operands(), is_tuple))
      return Unimplemented(opcode, " must have static shapes");

    Site site = {old, spec, rewriter_, builder};
    if (const Shape layouts = old->Get(field::kOperandLayoutConstraints))
      site.Set(field::kOperandLayoutConstraints, AtBounds(layouts));
    for (const Instruction* operand : old->operands())
      site.operands.push_back(AsArray(values_[operand->id()], builder));
    for (const Shape leaf : LeavesOf(old->shape()))
      site.results.emplace_back(leaf.rank());
    HLOPIPE_ASSIGN_OR_RETURN(const XlaOp result, PadInstruction(site));
    Value value = {builder.InstructionOf(result)};
    absl::c_transform(site.results, std::back_inserter(value.sizes), Stored);
    return value;
  }

  Value PadCaller(Instruction* old, InstructionSpec spec,
                  RewriteBuilder& builder) {
    std::vector<Instruction*> operands(spec.operands.begin(),
                                       spec.operands.end());
    const bool selects = old->is(kConditional);
    for (size_t i = selects ? 1 : 0; i < operands.size(); ++i) {
      const Instruction* parameter = selects ? old->callee(i - 1)->parameter(0)
                                             : old->callee()->parameter(i);
      operands[i] = builder.InstructionOf(Pack(
          old->operand(i), signatures_.ParameterShape(parameter), builder));
    }
    spec.operands = operands;
    // It would name tuples. Without it, only a copy may be needed.
    spec.properties = PropertiesBuilder(builder.context(), spec.properties)
                          .Clear(Field::kOutputToOperandAliasing)
                          .Build();
    return Unpack(builder.ValueOf(rewriter_.CopyAs(old, spec)),
                  signatures_.ResultShape(old->callees().back()), builder);
  }

  Value PadElement(Instruction* old, InstructionSpec spec, int64_t index) {
    const Value& tuple = values_[old->operand(0)->id()];
    if (tuple.packed != nullptr) spec.operands = {&tuple.packed, 1};
    Value element = {rewriter_.CopyAs(old, spec)};
    if (tuple.sizes.empty()) return element;
    const auto first =
        tuple.sizes.begin() + FirstLeaves(old->operand(0)->shape())[index];
    element.sizes.assign(first, first + old->shape().leaf_count());
    return element;
  }

  // For one that yields the leaves of its operands as they are.
  Value PadPlumbing(Instruction* old, const InstructionSpec& spec) {
    Value value = {rewriter_.CopyAs(old, spec)};
    if (old->is(kAfterAll)) return value;
    const auto append = [&](const Instruction* operand) {
      const std::vector<LeafSizes>& sizes = values_[operand->id()].sizes;
      absl::c_copy(sizes, std::back_inserter(value.sizes));
      if (!sizes.empty()) return;
      for (const Shape leaf : LeavesOf(operand->shape()))
        value.sizes.emplace_back(leaf.rank());
    };
    absl::c_for_each(
        old->is(kTuple) ? old->operands() : old->operands().first(1), append);
    if (old->is(kCopyStart)) {  // Then the operand again, and a scalar.
      append(old->operand(0));
      value.sizes.emplace_back();
    }
    return value;
  }

  // For each element of a tuple, how many leaves come before it.
  const std::vector<int64_t>& FirstLeaves(Shape tuple) {
    std::vector<int64_t>& firsts = first_leaves_[tuple];
    if (firsts.empty()) {
      firsts.push_back(0);
      for (const Shape element : tuple.elements())
        firsts.push_back(firsts.back() + element.leaf_count());
    }
    return firsts;
  }

  Rewriter& rewriter_;
  const Computation* const entry_;
  const bool keeps_signature_;
  Signatures signatures_;
  std::vector<Value> values_;  // By the id of the old instruction.
  absl::flat_hash_map<Shape, std::vector<int64_t>> first_leaves_;
  absl::Status status_;
};

// An alias is between two arrays, and such an array would become a tuple.
absl::Status CheckAliases(const Module& module) {
  const Computation* entry = module.entry();
  const auto becomes_tuple = [](const Instruction* value) {
    return value->shape().is_array() && value->shape().is_dynamic();
  };
  for (const InputOutputAlias& alias : module.config().aliases) {
    if (static_cast<size_t>(alias.parameter) >= entry->parameters().size())
      continue;
    for (const Instruction* value :
         {entry->parameter(alias.parameter), entry->root()}) {
      if (becomes_tuple(value))
        return Blame(Unimplemented("input_output_alias names it; run "
                                   "drop-donations first"),
                     value);
    }
  }
  return absl::OkStatus();
}

}  // namespace

bool HasToDoWithSizes(const Instruction* instruction) {
  const auto is_dynamic = [](const Instruction* value) {
    return value->shape().is_dynamic();
  };
  return is_dynamic(instruction) ||
         absl::c_any_of(instruction->operands(), is_dynamic) ||
         instruction->is(kSetDimensionSize) ||
         instruction->is(kDynamicReshape) ||
         IsPadToStatic(instruction->spec()) ||
         IsSliceToDynamic(instruction->spec());
}

absl::Status ConvertToStatic(Rewriter& rewriter, PaddedEntry entry) {
  const Module& module = rewriter.module();
  for (const Computation* computation : module.ComputationsInPostOrder()) {
    for (const Instruction* instruction : computation->instructions()) {
      const absl::Status bounded = CheckBounds(instruction->shape());
      if (!bounded.ok()) return Blame(bounded, instruction);
    }
  }
  if (entry == PaddedEntry::kStatic)
    HLOPIPE_RETURN_IF_ERROR(CheckAliases(module));
  if (rewriter.layouts_fixed())
    return Unimplemented(
        "cannot make a module static whose layouts are fixed; pad it before it "
        "is laid out or scheduled");

  PaddingConversion conversion(rewriter, entry);
  rewriter.Begin(nullptr, "pad");
  if (rewriter.ConvertModule(conversion)) return absl::OkStatus();
  HLOPIPE_RETURN_IF_ERROR(conversion.status());
  // The run itself reports these two.
  const std::optional<Refusal>& refusal = rewriter.refusal();
  if (!refusal || refusal->reason == Refusal::Reason::kStopped ||
      refusal->reason == Refusal::Reason::kIllFormed)
    return absl::OkStatus();
  return Blame(Unimplemented(refusal->ToString()), refusal->cause);
}

}  // namespace hlopipe::dynamic_internal
