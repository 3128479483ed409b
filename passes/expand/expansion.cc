#include "passes/expand/expansion.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "hlo/ir/limits.h"
#include "passes/core/target.h"

namespace hlopipe {
namespace {

using enum Opcode;

// Expansions split dimensions in two, and copy arrays a few times over.
constexpr int64_t kLargestRank = kMaxRank / 2 - 2;
constexpr int64_t kLargestCount = kMaxElementCount >> 12;

// An intermediate array may be this many times the root's largest, which lets a
// 3x3 convolution be one dot. Below the floor, size is of no concern.
constexpr int64_t kRoomFactor = 16;
constexpr int64_t kRoomFloor = int64_t{1} << 22;

constexpr int64_t kMostUnrolledTrips = 1024;

bool IsModest(Shape shape) {
  // An empty array may have large dimensions too.
  double count = 1;
  for (const int64_t size : shape.dims()) count *= std::max<int64_t>(size, 1);
  return !shape.is_dynamic() && shape.rank() <= kLargestRank &&
         count <= kLargestCount && absl::c_all_of(shape.elements(), IsModest);
}

bool OnlyPassesScalarOn(Opcode opcode) {
  return opcode == kReshape || opcode == kBroadcast || opcode == kCopy;
}

// Whether it does to arrays, element by element, what it does to scalars.
bool IsVectorizable(const Computation* callee) {
  const auto is_scalar = [](const Instruction* value) {
    return value->shape().is_scalar();
  };
  for (const Instruction* instruction : callee->instructions()) {
    const Opcode opcode = instruction->opcode();
    if (instruction->has_control_edges()) return false;
    if (IsPlumbing(opcode) || opcode == kConstant) continue;
    if (!is_scalar(instruction) ||
        !absl::c_all_of(instruction->operands(), is_scalar) ||
        !(IsElementwise(opcode) || opcode == kBitcastConvert ||
          OnlyPassesScalarOn(opcode)))
      return false;
  }
  return true;
}

std::vector<Instruction*> ArgumentsFor(const Computation* callee,
                                       XlaOps arguments) {
  std::vector<Instruction*> converted;
  for (size_t i = 0; i < arguments.size(); ++i)
    converted.push_back(
        ConvertElementType(arguments[i], callee->parameter(i)->type())
            .instruction());
  return converted;
}

std::vector<Shape> ArraysOf(Shape shape) {
  if (!shape.is_tuple()) return {shape};
  return {shape.elements().begin(), shape.elements().end()};
}

}  // namespace

XlaOpVector JoinOps(XlaOps first, XlaOps second) {
  XlaOpVector all(first.begin(), first.end());
  all.insert(all.end(), second.begin(), second.end());
  return all;
}

XlaOpVector Unpack(XlaOp value) {
  if (!value.shape().is_tuple()) return {value};
  const Instruction* tuple = value.instruction();
  XlaOpVector elements;
  for (size_t i = 0; i < value.shape().elements().size(); ++i)
    elements.push_back(tuple->is(kTuple)
                           ? XlaOp(value.builder(), tuple->operand(i))
                           : GetTupleElement(value, i));
  return elements;
}

ElementType AccumulatorType(ElementType type) {
  if (type == ElementType::kPred) return ElementType::kS32;
  return IsFloat(type) && BitWidth(type) < 32 ? ElementType::kF32 : type;
}

bool Expansion::Suits(const Instruction* root, const Rewriter& rewriter) {
  return IsModest(root->shape()) &&
         absl::c_all_of(root->operands(),
                        [](const Instruction* operand) {
                          return IsModest(operand->shape());
                        }) &&
         !rewriter.call_graph().HasSideEffect(root);
}

std::vector<Shape> Expansion::results() const {
  return ArraysOf(root()->shape());
}

XlaOpVector Expansion::OperandsLikeResults(size_t first) {
  XlaOpVector operands;
  for (const Shape result : results())
    operands.push_back(ConvertElementType(Operand(first++), result.type()));
  return operands;
}

bool Expansion::Has(Opcode opcode) const {
  return rewriter_.target() == nullptr || rewriter_.target()->Has(opcode);
}

bool Expansion::Accepts(XlaOp value) const {
  if (rewriter_.target() == nullptr) return true;
  const std::optional<Illegality> why =
      rewriter_.target()->WhyIllegal(value.instruction());
  return !why || (why->kind != Illegality::Kind::kOpcode &&
                  why->kind != Illegality::Kind::kForm);
}

int64_t Expansion::room() const {
  int64_t largest = root()->shape().element_count();
  for (const Instruction* operand : root()->operands())
    largest = std::max(largest, operand->shape().element_count());
  return std::max(kRoomFloor, kRoomFactor * largest);
}

XlaOp Expansion::Dot(XlaOp lhs, XlaOp rhs, const DotDimensionNumbers& numbers,
                     ElementType type) const {
  const Properties properties =
      PropertiesBuilder(rewriter_.context())
          .Set(field::kLhsBatchDims, numbers.lhs_batch_dimensions)
          .Set(field::kRhsBatchDims, numbers.rhs_batch_dimensions)
          .Set(field::kLhsContractingDims, numbers.lhs_contracting_dimensions)
          .Set(field::kRhsContractingDims, numbers.rhs_contracting_dimensions)
          .Set(field::kOperandPrecision, root()->Get(field::kOperandPrecision))
          .Set(field::kDotAlgorithm, root()->Get(field::kDotAlgorithm))
          .Build();
  return lhs.builder()->AddInstruction(kDot, {lhs, rhs}, properties,
                                       builder_.MakeShape(type));
}

XlaOpVector Expansion::Call(const Computation* callee, XlaOps arguments) {
  return Unpack(XlaOp(
      arguments[0].builder(),
      rewriter_.CopyBody(callee, ArgumentsFor(callee, arguments), root())));
}

XlaOpVector Expansion::Apply(const Computation* callee, XlaOps arguments) {
  const Dims dims = arguments[0].dims();
  if (dims.empty()) return Call(callee, arguments);
  if (!IsVectorizable(callee)) return ApplyInLoop(callee, arguments);

  // What depends on no parameter stays a scalar for as long as it can.
  const auto is_array = [](const Instruction* value) {
    return value->shape().rank() > 0;
  };
  const auto spread = [&](Instruction* value) {
    return is_array(value) ? value : rewriter_.Broadcast(value, dims);
  };
  const auto vectorize =
      [&](Instruction* original,
          Instructions operands) -> std::optional<Instruction*> {
    if (IsPlumbing(original->opcode()) || absl::c_none_of(operands, is_array))
      return std::nullopt;
    if (OnlyPassesScalarOn(original->opcode()))
      return rewriter_.Convert(operands[0], original->type());
    std::vector<Instruction*> arrays;
    for (Instruction* operand : operands) arrays.push_back(spread(operand));
    InstructionSpec spec = original->spec();
    spec.operands = arrays;
    spec.shape = original->shape().WithDims(dims);
    return rewriter_.Convert(rewriter_.CopyAs(original, spec, root()),
                             original->type());
  };
  XlaBuilder* builder = arguments[0].builder();
  XlaOpVector results = Unpack(
      XlaOp(builder, rewriter_.CopyBody(callee, ArgumentsFor(callee, arguments),
                                        root(), vectorize)));
  for (XlaOp& result : results)
    result = XlaOp(builder, spread(result.instruction()));
  return results;
}

XlaOpVector Expansion::ApplyInLoop(const Computation* callee,
                                   XlaOps arguments) {
  const int64_t count = arguments[0].shape().element_count();
  Loop loop = {"element", count};
  for (const XlaOp argument : arguments)
    loop.inputs.push_back(Reshape(argument, {count}));
  for (const Shape scalar : ArraysOf(callee->root()->shape()))
    loop.state.push_back(
        Zeros(arguments[0].builder(), scalar.WithDims({count})));
  XlaOpVector results =
      Repeat(loop, [&](Index trip, XlaOps inputs, XlaOps state) {
        XlaOpVector scalars;
        for (const XlaOp input : inputs)
          scalars.push_back(ElementAlong(input, 0, trip));
        XlaOpVector next = Call(callee, scalars);
        for (size_t i = 0; i < next.size(); ++i)
          next[i] = WithElementAlong(state[i], next[i], 0, trip);
        return next;
      });
  for (XlaOp& result : results) result = Reshape(result, arguments[0].dims());
  return results;
}

XlaOpVector Expansion::Repeat(
    const Loop& loop,
    absl::FunctionRef<XlaOpVector(Index, XlaOps, XlaOps)> step) {
  if (loop.state.empty()) return {};
  if (loop.trips <= (Has(kWhile) ? loop.unroll_up_to : kMostUnrolledTrips)) {
    XlaOpVector state = loop.state;
    for (int64_t trip = 0; trip < loop.trips; ++trip)
      state = step(trip, loop.inputs, state);
    return state;
  }
  // The counter is scaled to an index into any of the arrays.
  const XlaOpVector all = JoinOps(loop.inputs, loop.state);
  int64_t largest = loop.trips;
  for (const XlaOp value : all) {
    for (const int64_t size : value.dims()) largest = std::max(largest, size);
  }
  const size_t num_inputs = loop.inputs.size();
  const XlaOpVector last = ForEachIndex(
      loop.trips, IndexTypeFor(largest),
      [&](XlaOp trip, XlaOps values, XlaBuilder*) {
        const XlaOps inputs = values.first(num_inputs);
        return JoinOps(inputs,
                       step(Index(trip), inputs, values.subspan(num_inputs)));
      },
      all, loop.name, all[0].builder());
  return {last.begin() + num_inputs, last.end()};
}

XlaOp Expansion::InParts(
    Shape shape, int64_t dimension, double cost, XlaOps inputs,
    absl::FunctionRef<XlaOp(Index, int64_t, XlaOps)> part) {
  const int64_t length = shape.dim(dimension);
  const int64_t most = std::max<int64_t>(1, room() / std::max(cost, 1.0));
  if (length <= most) return part(0, length, inputs);
  const int64_t trips = (length + most - 1) / most;
  // The last part is moved inside, and makes a few elements a second time.
  const int64_t size = (length + trips - 1) / trips;
  return Repeat({"part",
                 trips,
                 {inputs.begin(), inputs.end()},
                 {Zeros(inputs[0].builder(), shape)}},
                [&](Index trip, XlaOps values, XlaOps state) -> XlaOpVector {
                  const Index start = trip * size;
                  return {UpdateAlong(state[0], part(start, size, values),
                                      dimension, start)};
                })[0];
}

bool Expansion::Finish(XlaOps values) {
  XlaOpVector converted;
  for (const Shape result : results())
    converted.push_back(
        ConvertElementType(values[converted.size()], result.type()));
  return rewriter_.ReplaceUnguarded(builder_.InstructionOf(
      root()->shape().is_tuple() ? Tuple(&builder_, converted) : converted[0]));
}

bool Expansion::FinishWithZeros() {
  XlaOpVector zeros;
  for (const Shape result : results())
    zeros.push_back(Zeros(&builder_, result));
  return Finish(zeros);
}

}  // namespace hlopipe
