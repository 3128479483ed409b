#include "passes/legalize/types/pair_conversion.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/ops/reduction.h"

namespace hlopipe::types_internal {
namespace {

using enum Opcode;

bool IsIndexOperand(const Instruction* instruction, size_t operand) {
  switch (instruction->opcode()) {
    case kDynamicSlice:
    case kGather:
      return operand >= 1;
    case kDynamicUpdateSlice:
    case kRaggedAllToAll:
      return operand >= 2;
    case kScatter:
      return operand == instruction->num_operands() / 2;
    default:
      return false;
  }
}

// One instruction must move both parts, since a channel cannot be shared.
bool IsExchange(Opcode opcode) {
  return IsCollective(opcode) || opcode == kCopyStart || opcode == kCopyDone;
}

// The instruction that has the reducer, if `step` has one or ends one that has.
const Instruction* StartOf(const Instruction* step) {
  return FinishesAsync(step->opcode()) ? step->operand(0) : step;
}

// Stacks are not pairs, so they cannot pass through a tuple or a loop.
bool EndsDirectly(const Instruction* start) {
  return StartsAsync(start->opcode()) && start->has_one_use() &&
         FinishesAsync(start->first_use()->user()->opcode());
}

bool Sums(const Instruction* start) {
  return !start->callees().empty() && ReducerOpcode(start->callee()) == kAdd;
}

}  // namespace

Literal PairConversion::PartOf(const Literal& elements, int part) const {
  Literal result =
      Literal::Uninitialized(PartType(elements.type()), elements.dims());
  const int64_t width = ByteWidth(result.type());
  for (int64_t i = 0; i < result.element_count(); ++i) {
    std::memcpy(result.mutable_data() + i * width,
                elements.bytes().data() + (2 * i + part) * width, width);
  }
  return result;
}

bool PairConversion::CanLower(const Instruction* old) {
  const Opcode opcode = old->opcode();
  if (IsExchange(opcode)) {
    const Instruction* start = StartOf(old);
    const bool is_async = StartsAsync(opcode) || FinishesAsync(opcode);
    return (!is_async || EndsDirectly(start)) &&
           (start->callees().empty() || ReducesEachPart(start)) &&
           start->Get(field::kPermuteSliceSizes) == nullptr &&
           absl::c_none_of(start->operands(), [&](const Instruction* operand) {
             return operand->shape().is_tuple() && Affects(operand->shape());
           });
  }
  if (StartsAsync(opcode) || ContinuesAsync(opcode)) return false;
  switch (opcode) {
    // These have no form with several arrays, and are to be expanded first.
    case kCholesky:
    case kFft:
    case kScaledDot:
    case kSelectAndScatter:
    case kTopK:
    case kTriangularSolve:
      return false;
    case kMap:
      return !Replaces(old->type());
    case kConvolution:
      return !old->properties().Has(Field::kSparsityConfig);
    // They may list a sharding for each array.
    case kCustomCall:
    case kDomain:
      return old->num_operands() == 1 && old->operand(0)->shape().is_array();
    default:
      return true;
  }
}

bool PairConversion::ReducesEachPart(const Instruction* old) {
  const Computation* reducer = old->callee();
  if (!Replaces(reducer->root()->type())) return false;
  // Where indices repeat, two scatters might not keep the same update.
  if (old->is(kScatter) && reducer->size() == 2)
    return old->Get(field::kUniqueIndices);
  const std::optional<Opcode> opcode = ReducerOpcode(reducer);
  return opcode && (WorksOnEachPart(*opcode) ||
                    (opcode == kAdd && IsCollective(old->opcode())));
}

Parts PairConversion::Lower(Site& site) {
  const Opcode opcode = site.old->opcode();
  for (size_t i = 0; i < site.operands.size(); ++i) {
    if (IsIndexOperand(site.old, i) && site.operands[i].size() == 2)
      site.operands[i] = {AsIndex(site, i)};
  }
  if (IsExchange(opcode)) return LowerAsStacks(site);
  if (!site.old->callees().empty()) {
    return Accumulates(opcode) && ReducesEachPart(site.old)
               ? LowerEachPart(site)
               : LowerAllAtOnce(site);
  }
  const bool computes = IsElementwise(opcode) || IsConversion(opcode) ||
                        IsProduct(opcode) || opcode == kIota;
  return computes && opcode != kSelect && !WorksOnEachPart(opcode)
             ? Compute(site)
             : LowerEachPart(site);
}

Parts PairConversion::LowerEachPart(Site& site) {
  const Shape shape = site.old->shape();
  Parts results;
  for (size_t part = 0; part < (Replaces(shape.type()) ? 2 : 1); ++part) {
    std::vector<XlaOp> operands;
    for (const Parts& parts : site.operands)
      operands.push_back(parts[part % parts.size()]);
    results.push_back(site.Copy(operands, Lowered(shape)));
  }
  return results;
}

// The parts are further arrays of a reduce, a scatter, a sort or the like.
Parts PairConversion::LowerAllAtOnce(Site& site) {
  const Instruction* old = site.old;
  if (old->is(kScan)) {
    int64_t carries = 0;
    for (const Parts& carry :
         absl::MakeSpan(site.operands).last(old->Get(field::kNumCarries)))
      carries += std::ssize(carry);
    site.spec.properties =
        PropertiesBuilder(site.rewriter.context(), old->properties())
            .Set(field::kNumCarries, carries)
            .Build();
  }
  return Unpack(site.Copy(site.AllParts(), Packed(old->shape())), old->shape());
}

Shape PairConversion::StackedShape(Shape shape, int height) {
  if (!Affects(shape)) return shape;
  if (!shape.is_tuple()) return WithLastDim(Lowered(shape), height);
  std::vector<Shape> elements;
  for (const Shape element : shape.elements())
    elements.push_back(StackedShape(element, height));
  return Shape::Tuple(shape.context(), elements);
}

Parts PairConversion::Unstacked(XlaOp value, Shape old_shape, bool are_sums) {
  if (!Affects(old_shape)) return {value};
  std::vector<XlaOp> arrays;
  if (old_shape.is_tuple()) {
    for (int64_t i = 0; i < std::ssize(old_shape.elements()); ++i) {
      absl::c_copy(
          Unstacked(GetTupleElement(value, i), old_shape.element(i), are_sums),
          std::back_inserter(arrays));
    }
    return {Tuple(value.builder(), arrays)};
  }
  if (!are_sums) return {Unstack(value, 0), Unstack(value, 1)};
  for (int i = 0; i < CountSummands(); ++i) arrays.push_back(Unstack(value, i));
  return FromSums(arrays);
}

Parts PairConversion::LowerAsStacks(Site& site) {
  const Instruction* old = site.old;
  const bool sums = Sums(StartOf(old));
  std::vector<XlaOp> operands;
  for (const Parts& parts : site.operands) {
    if (parts.size() == 1) {
      operands.push_back(parts[0]);
    } else {
      operands.push_back(sums ? Stack(ToSummands(parts)) : Stack(parts));
    }
  }
  const XlaOp result = site.Copy(
      operands, StackedShape(old->shape(), sums ? CountSummands() : 2));
  if (StartsAsync(old->opcode())) return {result};
  return Unstacked(result, old->shape(), sums);
}

}  // namespace hlopipe::types_internal
