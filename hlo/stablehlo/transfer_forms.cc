// Transfers, and whatever is started and later waited for.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/sharding.h"
#include "hlo/stablehlo/carried.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/layouts.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/op_export.h"
#include "hlo/stablehlo/op_import.h"
#include "hlo/stablehlo/participants.h"
#include "hlo/verify/late_binding.h"

namespace hlopipe::stablehlo_internal {
namespace {

using enum Opcode;

// --- Starting and waiting.

constexpr std::string_view kCalled = "called_computation";
constexpr std::string_view kPrefetchIndex = "cross_program_prefetch_index";

// The operations that have a start and a done of their own.
constexpr struct Halves {
  Opcode whole, start, done;
} kHalves[] = {
    {kAllGather, kAllGatherStart, kAllGatherDone},
    {kAllReduce, kAllReduceStart, kAllReduceDone},
    {kCollectivePermute, kCollectivePermuteStart, kCollectivePermuteDone},
    {kCopy, kCopyStart, kCopyDone}};

// Null unless the computation only applies one of those to its parameters.
const Halves* HalvesOf(const Computation* callee) {
  for (const Halves& halves : kHalves) {
    if (callee->root()->is(halves.whole) &&
        callee->root()->operands() == callee->parameters())
      return &halves;
  }
  return nullptr;
}

void PlanAsyncStart(OpImport& op) {
  op.PlanFunction(op.Get(kCalled, AttrKind::kSymbol));
}

// The state of a start whose type is only a future.
Shape StateOf(OpImport& op, Opcode start) {
  Context& context = op.context();
  const Shape result = op.callee()->root()->shape();
  const ShapeList operands = op.OperandShapes();
  if (start == kAsyncStart)
    return Shape::Tuple(context, {Shape::Tuple(context, operands), result});
  ShapeList state = {OneOrTuple(context, operands), result};
  if (start == kCollectivePermuteStart)
    state.resize(4, Shape::Scalar(context, ElementType::kU32));
  return Shape::Tuple(context, state);
}

// That of the op, or else one for `state` that has the result's in its place.
Sharding StateSharding(OpImport& op, const Instruction* whole, Shape state) {
  const Sharding own = op.sharding();
  if (!own.empty() && own.Suits(state)) return own;
  const Sharding result = own.empty() ? whole->sharding() : own;
  if (result.empty() || result.SuitsAnyShape() ||
      Compatible(state, whole->shape()) || !result.Suits(whole->shape()))
    return result;
  const Sharding unknown =
      op.Check(Sharding::OfKind(op.context(), Sharding::Kind::kUnknown));
  // Only a copy has its result before its operands.
  std::vector<Sharding> leaves(whole->is(kCopy) ? 0 : whole->num_operands(),
                               unknown);
  for (const Sharding leaf : result.OfLeaves(whole->shape()))
    leaves.push_back(leaf);
  leaves.resize(state.leaf_count(), unknown);
  return op.Check(Sharding::Tuple(op.context(), leaves));
}

void ReadStart(OpImport& op) {
  if (op.callees().size() != 1) return op.Refuse("must start one computation");
  const Halves* halves = HalvesOf(op.callee());
  const Opcode opcode = halves != nullptr ? halves->start : kAsyncStart;
  const bool has_state = op.carried_shape() || op.Find(kCalled) != nullptr;
  const Shape state = has_state ? op.shape() : StateOf(op, opcode);
  op.SetOpcode(opcode);
  if (halves == nullptr) {
    op.Set(field::kAsyncExecutionThread, op.callee()->execution_thread());
    return op.DefineStarted(op.Add(op.Operands(), state));
  }
  const Instruction* whole = op.callee()->root();
  for (const auto& [key, value] : whole->attributes()) {
    // Both are in the function's scope, which the op's own hints override.
    if (op.scope().Find(key.view()) != value.view())
      op.SetHint(key.view(), value.view());
  }
  PropertiesBuilder fields(op.context(), whole->properties());
  if (opcode == kCopyStart)
    fields.Set(
        field::kCrossProgramPrefetchIndex,
        AttributeReader(op.bodies()[0].block().first->attributes, op.builder())
            .Int(kPrefetchIndex, -1));
  const XlaOp start = op.Add(op.Operands(), state, fields, whole->callees());
  if (op.ok() && op.Find(carried::kSharding) == nullptr)
    op.SetSharding(StateSharding(op, whole, start.shape()));
  op.DefineStarted(start);
}

void ReadUpdate(OpImport& op) {
  op.DefineStarted(op.Add(op.Operands(), op.shape()));
}

void ReadDone(OpImport& op) {
  const XlaOp start = op.Operand(0);
  op.SetOpcode(kAsyncDone);
  for (const Halves& halves : kHalves) {
    if (start.instruction()->is(halves.start)) op.SetOpcode(halves.done);
  }
  op.Emit({start});
}

// What is under way has a type of its own, which no tuple and no loop can hold.
absl::Status ExpectAwaited(const OpExport& op, Opcode done) {
  bool awaited = !op.hlo()->is_root();
  for (const Instruction* user : op.hlo()->users())
    awaited &= user->is(done) || user->is(kAsyncUpdate);
  if (awaited) return absl::OkStatus();
  return NoForm("a result that goes elsewhere than straight to ", done);
}

absl::Status ExpectStarted(const OpExport& op) {
  if (!IsPlumbing(op.hlo()->operand(0)->opcode())) return absl::OkStatus();
  return NoForm("an operand that does not come straight from its start");
}

// A future holds one array, so the value has one for each leaf of `result`.
absl::Status WriteFuture(OpExport& op, Opcode done, Shape result) {
  HLOPIPE_RETURN_IF_ERROR(ExpectAwaited(op, done));
  // A future cannot be converted.
  bool is_mixed = op.mixes_precisions();
  for (const Instruction* user : op.hlo()->users())
    is_mixed |= !Compatible(user->shape(), result);
  if (is_mixed) return NoForm("its floats of different precision");
  for (const Instruction* operand : op.hlo()->operands()) {
    if (operand->shape().is_tuple()) return NoForm("its tuple operand");
  }
  Exporter& exporter = op.exporter();
  const std::string_view name = op.op();
  const AttributeList attributes = op.TakeAttributes();
  op.SetOp("stablehlo.async_start");
  const Values operands = op.AllOperandLeaves();
  const TypeList arrays = op.LeafTypes(result);
  TypeList types;
  for (const mir::Type* array : arrays)
    types.push_back(exporter.types().Wrapping(kFutureType, {array}));
  Values futures;
  for (size_t i = 0; i < types.size(); ++i) {
    mir::Op* start = op.CreatePart(i, {operands[i]}, types, /*num_regions=*/1);
    mir::Block& block = start->regions[0];
    mir::Block* outer =
        exporter.Enter(block, {exporter.tree().TypeOf(operands[i])});
    mir::Op* inner =
        exporter.Create(op.hlo(), name, ArgumentsOf(block), {arrays[i]},
                        attributes, op.hlo()->callees().size());
    exporter.Terminate(op.hlo(), "stablehlo.return", {inner->result()});
    exporter.Leave(outer);
    HLOPIPE_RETURN_IF_ERROR(op.FillRegions(inner));
    futures.push_back(start->result());
  }
  ValueSpan leaves = futures;
  return op.Define(exporter.FromLeaves(op.hlo(), result, leaves));
}

absl::Status WriteAllGatherStart(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(WriteParticipants(op));
  return WriteFuture(op, kAllGatherDone, op.shape().element(1));
}

absl::Status WriteAllReduceStart(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(WriteParticipants(op));
  return WriteFuture(op, kAllReduceDone, op.shape());
}

absl::Status WritePermuteStart(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(WritePermuteChannel(op));
  return WriteFuture(op, kCollectivePermuteDone, op.shape().element(1));
}

absl::Status WriteDone(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectStarted(op));
  return op.EmitForEach(op.OperandLeaves(0));
}

absl::Status EmitBundle(OpExport& op) {
  const mir::Type* bundle =
      op.exporter().types().Wrapping(kBundleType, op.TypeOf(op.shape())->parts);
  return op.DefineWhole(op.Create(op.AllOperands(), {bundle})->result());
}

absl::Status WriteAsyncStart(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectAwaited(op, kAsyncDone));
  if (!IsFullyBound(op.hlo()->spec()))
    return NoForm("operands or results that are bound later");
  const Computation* callee = op.hlo()->callee();
  ShapeList parameters;
  for (const Instruction* parameter : callee->parameters())
    parameters.push_back(parameter->shape());
  if (op.TypeOf(op.shape().element(0)) !=
          op.TypeOf(Shape::Tuple(op.shape().context(), parameters)) ||
      op.TypeOf(op.shape().element(1)) != op.TypeOf(callee->root()->shape()))
    return NoForm("a state of other shapes than ", callee->name(), " has");
  if (HalvesOf(callee) != nullptr) op.StandIn();
  if (op.Get(field::kAsyncExecutionThread) != callee->execution_thread())
    op.Carry(Field::kAsyncExecutionThread);
  op.CarryIfSet(Field::kOutputToOperandAliasing);
  op.Set(kCalled, op.exporter().Function(callee, Tuples::kWhole));
  op.Set(kExecutionThread, op.exporter().Thread(callee));
  return EmitBundle(op);
}

absl::Status WriteAsyncUpdate(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectStarted(op));
  HLOPIPE_RETURN_IF_ERROR(ExpectAwaited(op, kAsyncDone));
  if (!Compatible(op.shape(), op.hlo()->operand(0)->shape()))
    return NoForm("a state that it changes");
  return EmitBundle(op);
}

absl::Status WriteAsyncDone(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectStarted(op));
  return op.EmitWhole();
}

// It starts a function that only copies.
absl::Status WriteCopyStart(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectAwaited(op, kCopyDone));
  const Shape data = op.shape().element(0);
  if (!data.is_array()) return NoForm("a copy of ", data, " that is started");
  Exporter& exporter = op.exporter();
  if (op.Has(Field::kCrossProgramPrefetchIndex))
    op.Set(kPrefetchIndex,
           op.make().Int32(op.Get(field::kCrossProgramPrefetchIndex)));
  const Attr thread = exporter.Thread(op.hlo()->parent());
  mir::Op* function = exporter.AddFunction(op.hlo()->name());
  op.make().Set(function, kExecutionThread, thread);
  mir::Block& block = function->regions[0];
  mir::Block* outer = exporter.Enter(block, {op.TypeOf(data)});
  const mir::Op* copy =
      exporter.Create(op.hlo(), "mhlo.copy", ArgumentsOf(block),
                      {op.TypeOf(data)}, op.TakeAttributes());
  exporter.Return(op.hlo(), function, {copy->result()});
  exporter.Leave(outer);
  op.Set(kCalled, op.make().Symbol(function->Find("sym_name")->text));
  op.Set(kExecutionThread, thread);
  return EmitBundle(op);
}

// --- Sends and receives. One op both starts and finishes one.

// All but the token, which is last.
template <typename List>
List Data(List all) {
  if (!all.empty()) all.pop_back();
  return all;
}

// That of the data, if the shape is (data, ...); else null.
Shape CarriedData(const OpImport& op) {
  const Shape shape = op.carried_shape();
  return shape && !shape.elements().empty() ? shape.element(0) : Shape();
}

// XLA's passes find the pairs in this hint.
void ReadPairs(OpImport& op) {
  const DimVector pairs = op.IntsOrNone("source_target_pairs");
  std::string text;
  for (size_t i = 0; i + 1 < pairs.size(); i += 2)
    absl::StrAppend(&text, i == 0 ? "{{" : ",{", pairs[i], ",", pairs[i + 1],
                    "}");
  if (!text.empty())
    op.SetHint("_xla_send_recv_source_target_pairs", text + "}");
}

// `sharding`, which is that of the data, for the data and a token.
Sharding WithToken(OpImport& op, Sharding sharding, Shape shape) {
  if (sharding.empty() || shape.is_token() || sharding.Suits(shape))
    return sharding;
  std::vector<Sharding> leaves(sharding.leaves().begin(),
                               sharding.leaves().end());
  if (!sharding.is_tuple()) leaves.assign(shape.leaf_count() - 1, sharding);
  leaves.push_back(Sharding::Replicated(op.context()));
  return op.Check(Sharding::Tuple(op.context(), leaves));
}

void ReadTransfer(OpImport& op, XlaOps operands, Shape state, Opcode done) {
  ReadChannel(op);
  ReadPairs(op);
  const Sharding sharding = op.sharding();
  const XlaOp start = op.Add(operands, state);
  op.DefineStarted(start);
  if (!op.ok()) return;
  if (op.Flag(carried::kDoneLater)) {
    if (op.num_results() == 0) return op.Refuse("must give a token");
    op.importer().PendingTransfer(op.op().result(op.num_results() - 1)) =
        &op.op();
    return;
  }
  op.ReadCarriedFrom({});
  const XlaOp finished = op.builder()->AddInstruction(
      done, {start},
      PropertiesBuilder(op.context())
          .Set(field::kChannelId, start.instruction()->Get(field::kChannelId))
          .Set(field::kIsHostTransfer, op.Flag("is_host_transfer"))
          .Build());
  op.SetSharding(WithToken(op, sharding, finished.shape()));
  op.Define(finished);
}

void ReadSend(OpImport& op) {
  const XlaOp token = op.Operand(op.num_operands() - 1);
  ReadTransfer(op, {op.Pack(Data(op.Operands()), CarriedData(op)), token}, {},
               kSendDone);
}

void ReadRecv(OpImport& op) {
  Shape data = CarriedData(op);
  if (!data) data = OneOrTuple(op.context(), Data(op.ResultShapes()));
  ReadTransfer(op, op.Operands(), Shape::Tuple(op.context(), {data}),
               kRecvDone);
}

// Whether the importer would not make this `-done` of its start's op alone.
bool NeedsOp(const Instruction* done) {
  const Instruction* start = done->operand(0);
  return done->attributes() != start->attributes() ||
         !done->sharding().empty() || !start->sharding().empty() ||
         Exporter::NeedsCarrying(done) || !done->shape().has_default_layout() ||
         (done->parent()->module().config().is_scheduled &&
          start->next() != done);
}

// The instruction's value is then that of its `done`, which has `result`.
absl::Status WriteTransfer(OpExport& op, Opcode done, Channel with_host,
                           Shape result) {
  HLOPIPE_RETURN_IF_ERROR(ExpectAwaited(op, done));
  WriteChannel(op, op.Get(field::kIsHostTransfer) ? with_host
                                                  : Channel::kBetweenDevices);
  // XLA repeats one sharding for the data, the context and the token.
  op.SetSharding(op.LeafSharding(0));
  const Use* use = op.hlo()->first_use();
  if (use == nullptr || NeedsOp(use->user()))
    op.Set(carried::kDoneLater, op.make().Unit());
  const Values results =
      ResultsOf(op.Create(op.AllOperandLeaves(), op.LeafTypes(result)));
  ValueSpan leaves = results;
  return op.Define(op.exporter().FromLeaves(op.hlo(), result, leaves));
}

absl::Status WriteSend(OpExport& op) {
  return WriteTransfer(op, kSendDone, Channel::kToHost, op.shape().element(2));
}

absl::Status WriteRecv(OpExport& op) {
  const Shape state = op.shape();
  return WriteTransfer(
      op, kRecvDone, Channel::kFromHost,
      Shape::Tuple(state.context(), {state.element(0), state.element(2)}));
}

// If it needs an op, the token passes through one.
absl::Status WriteTransferDone(OpExport& op) {
  HLOPIPE_RETURN_IF_ERROR(ExpectStarted(op));
  Values leaves = op.OperandLeaves(0);
  if (NeedsOp(op.hlo())) {
    op.StandIn();
    op.SetSharding({});
    leaves.back() =
        op.Create({leaves.back()}, {op.exporter().tree().TypeOf(leaves.back())})
            ->result();
  }
  return op.DefineLeaves(leaves);
}

// --- Infeeds and outfeeds. As in XLA, their data is a tuple.

// The shape of an outfeed's data, if that is no flat tuple.
constexpr std::string_view kDataShape = "hlopipe.data_shape";

void ReadInfeed(OpImport& op) {
  Shape data = CarriedData(op);
  if (!data) {
    const ShapeList arrays = Data(op.ResultShapes());
    data = arrays.size() == 1 && arrays[0].is_tuple()
               ? arrays[0]
               : Shape::Tuple(op.context(), arrays);
    if (const Attr orders = op.Find("layout"))
      data = WithOrder(op, data, orders);
  }
  const Shape shape =
      Shape::Tuple(op.context(), {data, Shape::Token(op.context())});
  const XlaOp infeed = op.Add(op.Operands(), shape);
  if (!op.ok()) return;
  op.importer().module().SetShape(infeed.instruction(), shape);
  op.SetSharding(WithToken(op, op.sharding(), shape));
  op.Define(infeed);
}

absl::Status WriteInfeed(OpExport& op) {
  std::vector<Attr> layouts;
  for (const Shape leaf : LeafShapes(op.shape().element(0))) {
    std::vector<Attr> order;
    for (const int64_t d : leaf.minor_to_major())
      order.push_back(op.make().Int(d));
    layouts.push_back(op.make().Array(order));
  }
  op.Set("layout", op.make().Array(layouts));
  op.Set(carried::kShape, op.make().ShapeText(op.shape()));
  return op.Emit();
}

void ReadOutfeed(OpImport& op) {
  const XlaOpList arrays = Data(op.Operands());
  const Shape like = ReadShapeText(op, kDataShape);
  const XlaOp data =
      like ? op.Pack(arrays, like) : op.plumbing().Tuple(op.builder(), arrays);
  op.Set(field::kOutfeedShape, data.shape().WithDefaultLayout());
  op.Emit({data, op.Operand(op.num_operands() - 1)});
}

absl::Status WriteOutfeed(OpExport& op) {
  const Shape data = op.hlo()->operand(0)->shape().WithDefaultLayout();
  if (data != Shape::Tuple(data.context(), LeafShapes(data)))
    op.Set(kDataShape, op.make().ShapeText(data));
  if (op.Get(field::kOutfeedShape) != data) op.Carry(Field::kOutfeedShape);
  return op.Emit();
}

constexpr FieldAttribute kWithHost = {"is_host_transfer",
                                      Field::kIsHostTransfer};

// clang-format off
constexpr Form kForms[] = {
    {kAllGatherDone, "stablehlo.async_done", {}, ReadDone, WriteDone},
    {kAllGatherStart, "stablehlo.all_gather", {kGatheredDimension}, nullptr,
     WriteAllGatherStart},
    {kAllReduceDone, "stablehlo.async_done", {}, nullptr, WriteDone},
    {kAllReduceStart, "stablehlo.all_reduce", {}, nullptr, WriteAllReduceStart},
    {kAsyncDone, "mhlo.async_done", {}, ReadDone, WriteAsyncDone},
    {kAsyncStart, "mhlo.async_start", {}, ReadStart, WriteAsyncStart,
     PlanAsyncStart},
    {kAsyncStart, "stablehlo.async_start", {}, ReadStart, nullptr},
    {kAsyncUpdate, "mhlo.async_update", {}, ReadUpdate, WriteAsyncUpdate},
    {kCollectivePermuteDone, "stablehlo.async_done", {}, nullptr, WriteDone},
    {kCollectivePermuteStart, "stablehlo.collective_permute",
     {kSourceTargetPairs}, nullptr, WritePermuteStart},
    {kCopyDone, "mhlo.async_done", {}, nullptr, WriteAsyncDone},
    {kCopyStart, "mhlo.async_start", {}, nullptr, WriteCopyStart},
    {kInfeed, "stablehlo.infeed", {{"infeed_config", Field::kInfeedConfig}},
     ReadInfeed, WriteInfeed},
    {kOutfeed, "stablehlo.outfeed", {{"outfeed_config", Field::kOutfeedConfig}},
     ReadOutfeed, WriteOutfeed},
    {kRecv, "stablehlo.recv", {kWithHost}, ReadRecv, WriteRecv},
    {kRecvDone, "stablehlo.after_all", {}, nullptr, WriteTransferDone},
    {kSend, "stablehlo.send", {kWithHost}, ReadSend, WriteSend},
    {kSendDone, "stablehlo.after_all", {}, nullptr, WriteTransferDone},
};
// clang-format on

}  // namespace

absl::Span<const Form> TransferForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
