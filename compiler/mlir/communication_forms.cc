// Collectives, transfers, and whatever is started and later waited for.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "compiler/mlir/attributes.h"
#include "compiler/mlir/device_groups.h"
#include "compiler/mlir/exporter.h"
#include "compiler/mlir/forms.h"
#include "compiler/mlir/signature.h"
#include "compiler/mlir/types.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ops/collective.h"
#include "hlo/ops/ordering_operand.h"
#include "hlo/verify/late_binding.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/raw_ostream.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"

namespace hlopipe::stablehlo_internal {
namespace {

// --- Collectives.

enum class Channel : uint8_t { kBetweenDevices = 1, kToHost, kFromHost };

void SetChannel(Translation& t, Channel type) {
  t.SetDialectAttr(
      "channel_handle",
      absl::StrCat("channel_handle<handle = ",
                   t.Has(Field::kChannelId) ? t.Get(field::kChannelId) : 0,
                   ", type = ", static_cast<int>(type), ">"));
}

// Only a broadcast may leave devices out.
absl::Status CheckMembers(const Translation& t, const DeviceGroups& groups) {
  std::vector<int64_t> devices = groups.devices;
  std::erase(devices, -1);
  absl::c_sort(devices);
  if (absl::c_adjacent_find(devices) != devices.end())
    return NoForm("replica_groups that name a device twice");
  if (!devices.empty() && devices.back() >= std::ssize(devices) &&
      !t.hlo()->is(Opcode::kCollectiveBroadcast))
    return NoForm("replica_groups that leave out a device");
  if (devices.empty() && t.Get(field::kUseGlobalDeviceIds))
    return NoForm("use_global_device_ids without replica_groups");
  return absl::OkStatus();
}

// Says who takes part.
absl::Status SetParticipants(Translation& t, const DeviceGroups& groups) {
  HLOPIPE_RETURN_IF_ERROR(t.Refuse({Field::kHasDynamicRoot}));
  if (HasOrderingOperand(t.hlo()->spec()))
    return NoForm("its last operand, which only orders it");
  if (t.Has(Field::kChannelId)) SetChannel(t, Channel::kBetweenDevices);
  if (t.Get(field::kUseGlobalDeviceIds)) {
    if (t.Get(field::kChannelId) == 0)
      return NoForm("use_global_device_ids on channel 0");
    t.Set("use_global_device_ids", t.builder().getUnitAttr());
  }
  const bool is_all_reduce =
      CollectiveView(t.hlo()).kind() == Opcode::kAllReduce;
  if (!is_all_reduce && absl::c_linear_search(groups.devices, -1))
    return NoForm("its replica_groups of different sizes");
  HLOPIPE_RETURN_IF_ERROR(CheckMembers(t, groups));
  t.Set("replica_groups",
        MatrixAttr(t.builder(), groups.devices, groups.group_size));
  return absl::OkStatus();
}

absl::Status SetParticipants(Translation& t) {
  HLOPIPE_ASSIGN_OR_RETURN(const DeviceGroups groups,
                           ListDeviceGroups(t.Get(field::kReplicaGroups)));
  HLOPIPE_RETURN_IF_ERROR(SetParticipants(t, groups));
  for (const int64_t d : t.hlo()->dimensions()) {
    for (const Instruction* operand : t.hlo()->operands()) {
      if (operand->shape().dim(d) == 0)
        return NoForm("gathering or scattering along an empty dimension");
    }
  }
  return absl::OkStatus();
}

absl::Status EmitCollective(Translation& t) {
  HLOPIPE_RETURN_IF_ERROR(SetParticipants(t));
  return t.Emit();
}

absl::Status EmitUnaryCollective(Translation& t) {
  HLOPIPE_RETURN_IF_ERROR(SetParticipants(t));
  return t.EmitForEach(t.AllOperandLeaves());
}

// XLA reads it only if its groups are listed.
absl::Status EmitAllToAll(Translation& t) {
  const Dims dimensions = t.hlo()->dimensions();
  ReplicaGroups given = t.Get(field::kReplicaGroups);
  if (given.empty()) {
    const Module& module = t.exporter().module();
    const int64_t all = t.Has(Field::kChannelId)
                            ? module.config().num_partitions
                            : module.config().replica_count;
    HLOPIPE_ASSIGN_OR_RETURN(const DeviceList devices, DeviceList::Iota({all}));
    HLOPIPE_ASSIGN_OR_RETURN(
        given, ReplicaGroups::Iota(module.context(), 1, all, devices));
  }
  HLOPIPE_ASSIGN_OR_RETURN(const DeviceGroups groups, ListDeviceGroups(given));
  if (dimensions.empty()) {
    if (t.hlo()->num_operands() == 1) return NoForm("a tuple of one array");
    t.SetOp("mhlo.all_to_all");
  } else {
    const int64_t size = t.hlo()->operand(0)->shape().dim(dimensions[0]);
    if (groups.group_size == 0 ||
        (size != kUnboundedSize && size % groups.group_size != 0))
      return NoForm("splitting ", size, " elements among ", groups.group_size,
                    " devices");
    t.SetInt("split_dimension", dimensions[0]);
    t.SetInt("concat_dimension", dimensions[0]);
    t.SetInt("split_count", groups.group_size);
  }
  HLOPIPE_RETURN_IF_ERROR(SetParticipants(t, groups));
  return t.Emit();
}

// XLA knows this custom call.
absl::Status EmitRaggedAllToAll(Translation& t) {
  mlir::Builder& builder = t.builder();
  HLOPIPE_ASSIGN_OR_RETURN(const DeviceGroups groups,
                           ListDeviceGroups(t.Get(field::kReplicaGroups)));
  mlir::NamedAttrList config;
  config.set("replica_groups",
             MatrixAttr(builder, groups.devices, groups.group_size));
  if (t.Has(Field::kChannelId))
    config.set("channel_id",
               builder.getI64IntegerAttr(t.Get(field::kChannelId)));
  t.SetString("call_target_name", "ragged_all_to_all");
  t.Set("api_version", builder.getI32IntegerAttr(4));
  t.Set("backend_config", config.getDictionary(builder.getContext()));
  return t.Emit();
}

absl::Status PreparePermute(Translation& t) {
  if (t.Has(Field::kChannelId)) SetChannel(t, Channel::kBetweenDevices);
  return t.Refuse({Field::kPermuteSliceSizes});
}

absl::Status EmitPermute(Translation& t) {
  HLOPIPE_RETURN_IF_ERROR(PreparePermute(t));
  return t.EmitForEach(t.AllOperandLeaves());
}

// --- Starting and waiting.

// What is under way has a type of its own, which no tuple and no loop can hold.
absl::Status ExpectAwaited(const Translation& t, Opcode done) {
  bool awaited = !t.hlo()->is_root();
  for (const Instruction* user : t.hlo()->users())
    awaited &= user->is(done) || user->is(Opcode::kAsyncUpdate);
  if (awaited) return absl::OkStatus();
  return NoForm("a result that goes elsewhere than straight to ", done);
}

absl::Status ExpectStarted(const Translation& t) {
  if (!IsPlumbing(t.hlo()->operand(0)->opcode())) return absl::OkStatus();
  return NoForm("an operand that does not come straight from its start");
}

// `!dialect.name<types>`
mlir::Type Wrapping(Translation& t, std::string_view dialect,
                    std::string_view name, absl::Span<const Shape> shapes) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::interleaveComma(shapes, stream,
                        [&](Shape shape) { stream << t.TypeOf(shape); });
  return DialectType(t.builder(), dialect, absl::StrCat(name, "<", text, ">"));
}

// Writes a block that applies the main op to its argument and returns that.
absl::Status FillWithOp(Translation& t, mlir::Region& region,
                        mlir::Type operand, mlir::Type result,
                        std::string_view terminator) {
  const mlir::OpBuilder::InsertionGuard guard(t.builder());
  mlir::Block* block = t.builder().createBlock(&region, {}, operand,
                                               t.builder().getUnknownLoc());
  mlir::Operation* op = t.Create(block->getArguments(), result,
                                 static_cast<int>(t.hlo()->callees().size()));
  t.exporter().Terminate(t.hlo(), terminator, op->getResults());
  return t.FillRegions(op);
}

// A future holds one array, so the value has one for each leaf of `result`.
absl::Status EmitFuture(Translation& t, Opcode done, Shape result) {
  HLOPIPE_RETURN_IF_ERROR(ExpectAwaited(t, done));
  // A future cannot be converted.
  bool is_mixed = t.mixes_precisions();
  for (const Instruction* user : t.hlo()->users())
    is_mixed |= !Compatible(user->shape(), result);
  if (is_mixed) return NoForm("its floats of different precision");
  Values futures;
  for (const auto [operand, leaf] :
       llvm::zip(t.AllOperandLeaves(), LeafShapes(result))) {
    mlir::Operation* start = t.exporter().Create(
        t.hlo(), "stablehlo.async_start", operand,
        Wrapping(t, "stablehlo", "future", {leaf}), {}, /*num_regions=*/1);
    HLOPIPE_RETURN_IF_ERROR(FillWithOp(t, start->getRegion(0),
                                       operand.getType(), t.TypeOf(leaf),
                                       "stablehlo.return"));
    futures.push_back(start->getResult(0));
  }
  mlir::ValueRange leaves = futures;
  return t.Define(t.exporter().FromLeaves(t.hlo(), result, leaves));
}

absl::Status EmitAllGatherStart(Translation& t) {
  HLOPIPE_RETURN_IF_ERROR(SetParticipants(t));
  return EmitFuture(t, Opcode::kAllGatherDone, t.shape().element(1));
}

absl::Status EmitAllReduceStart(Translation& t) {
  HLOPIPE_RETURN_IF_ERROR(SetParticipants(t));
  return EmitFuture(t, Opcode::kAllReduceDone, t.shape());
}

absl::Status EmitPermuteStart(Translation& t) {
  HLOPIPE_RETURN_IF_ERROR(PreparePermute(t));
  return EmitFuture(t, Opcode::kCollectivePermuteDone, t.shape().element(1));
}

absl::Status EmitDone(Translation& t) {
  HLOPIPE_RETURN_IF_ERROR(ExpectStarted(t));
  return t.EmitForEach(t.OperandLeaves(0));
}

mlir::Type Bundle(Translation& t) {
  return Wrapping(t, "mhlo", "async_bundle", t.shape().elements());
}

absl::Status EmitAsyncStart(Translation& t) {
  HLOPIPE_RETURN_IF_ERROR(ExpectAwaited(t, Opcode::kAsyncDone));
  if (!IsFullyBound(t.hlo()->spec()))
    return NoForm("operands or results that are bound later");
  const Computation* callee = t.hlo()->callee();
  std::vector<Shape> parameters;
  for (const Instruction* parameter : callee->parameters())
    parameters.push_back(parameter->shape());
  if (t.TypeOf(t.shape().element(0)) !=
          t.TypeOf(Shape::Tuple(t.shape().context(), parameters)) ||
      t.TypeOf(t.shape().element(1)) != t.TypeOf(callee->root()->shape()))
    return NoForm("a state of other shapes than ", callee->name(), " has");
  t.Set("called_computation", t.exporter().Function(callee, Tuples::kWhole));
  t.Set("execution_thread", ThreadAttr(t.builder(), callee));
  return t.DefineWhole(t.Create(t.AllOperands(), Bundle(t))->getResult(0));
}

absl::Status EmitAsyncUpdate(Translation& t) {
  HLOPIPE_RETURN_IF_ERROR(ExpectStarted(t));
  HLOPIPE_RETURN_IF_ERROR(ExpectAwaited(t, Opcode::kAsyncDone));
  if (!Compatible(t.shape(), t.hlo()->operand(0)->shape()))
    return NoForm("a state that it changes");
  return t.DefineWhole(t.Create(t.Operand(0), Bundle(t))->getResult(0));
}

absl::Status EmitAsyncDone(Translation& t) {
  HLOPIPE_RETURN_IF_ERROR(ExpectStarted(t));
  return t.DefineWhole(
      t.Create(t.Operand(0), t.TypeOf(t.shape()))->getResult(0));
}

// It starts a function that only copies.
absl::Status EmitCopyStart(Translation& t) {
  HLOPIPE_RETURN_IF_ERROR(ExpectAwaited(t, Opcode::kCopyDone));
  const Shape data = t.shape().element(0);
  if (!data.is_array()) return NoForm("a copy of ", data, " that is started");
  mlir::Builder& builder = t.builder();
  if (t.Has(Field::kCrossProgramPrefetchIndex))
    t.Set("cross_program_prefetch_index",
          builder.getI32IntegerAttr(
              static_cast<int32_t>(t.Get(field::kCrossProgramPrefetchIndex))));
  const mlir::NamedAttribute thread("execution_thread",
                                    ThreadAttr(builder, t.hlo()->parent()));
  mlir::func::FuncOp copy = t.exporter().AddFunction(t.hlo()->name());
  copy.setType(builder.getFunctionType(t.TypeOf(data), t.TypeOf(data)));
  copy->setAttr(thread.getName(), thread.getValue());
  HLOPIPE_RETURN_IF_ERROR(FillWithOp(t, copy.getBody(), t.TypeOf(data),
                                     t.TypeOf(data), "func.return"));
  const mlir::NamedAttribute callee(
      "called_computation",
      mlir::FlatSymbolRefAttr::get(copy.getSymNameAttr()));
  return t.DefineWhole(t.exporter()
                           .Create(t.hlo(), "mhlo.async_start", t.Operand(0),
                                   Bundle(t), {callee, thread})
                           ->getResult(0));
}

// --- Transfers. One op both starts and finishes one.

// The instruction's value is then that of its `done`, which has `result`.
absl::Status EmitTransfer(Translation& t, Opcode done, Channel with_host,
                          Shape result) {
  HLOPIPE_RETURN_IF_ERROR(ExpectAwaited(t, done));
  SetChannel(
      t, t.Get(field::kIsHostTransfer) ? with_host : Channel::kBetweenDevices);
  // XLA repeats one sharding for the data, the context and the token.
  const std::vector<std::string> shardings = LeafShardings(t.hlo());
  if (!shardings[0].empty()) t.SetString(kSharding, shardings[0]);
  mlir::ValueRange leaves =
      t.Create(t.AllOperandLeaves(), t.exporter().types().OfLeaves(result))
          ->getResults();
  return t.Define(t.exporter().FromLeaves(t.hlo(), result, leaves));
}

absl::Status EmitSend(Translation& t) {
  return EmitTransfer(t, Opcode::kSendDone, Channel::kToHost,
                      t.shape().element(2));
}

absl::Status EmitRecv(Translation& t) {
  const Shape state = t.shape();
  return EmitTransfer(
      t, Opcode::kRecvDone, Channel::kFromHost,
      Shape::Tuple(state.context(), {state.element(0), state.element(2)}));
}

// Hints of its own need an op: the token passes through one.
absl::Status EmitTransferDone(Translation& t) {
  HLOPIPE_RETURN_IF_ERROR(ExpectStarted(t));
  Values leaves = t.OperandLeaves(0);
  const AttributeSet hints = t.hlo()->attributes();
  if (!hints.empty() && hints != t.hlo()->operand(0)->attributes())
    leaves.back() = t.Derive("stablehlo.after_all", leaves.back(),
                             Shape::Token(t.shape().context()));
  return t.DefineLeaves(leaves);
}

absl::Status EmitInfeed(Translation& t) {
  llvm::SmallVector<mlir::Attribute> layouts;
  for (const Shape leaf : LeafShapes(t.shape().element(0))) {
    const Dims order = leaf.minor_to_major();
    layouts.push_back(
        t.builder().getI64ArrayAttr({order.data(), order.size()}));
  }
  t.Set("layout", t.builder().getArrayAttr(layouts));
  return t.Emit();
}

using enum Opcode;
constexpr CopiedField kGathered = {"all_gather_dim", Field::kDimensions,
                                   CopiedField::kOnlyItem};
constexpr CopiedField kPairs = {"source_target_pairs",
                                Field::kSourceTargetPairs};
constexpr CopiedField kWithHost = {"is_host_transfer", Field::kIsHostTransfer};

// clang-format off
constexpr Form kForms[] = {
    {kAllGather, "stablehlo.all_gather", EmitCollective, {kGathered}},
    {kAllGatherDone, "stablehlo.async_done", EmitDone},
    {kAllGatherStart, "stablehlo.all_gather", EmitAllGatherStart, {kGathered}},
    {kAllReduce, "stablehlo.all_reduce", EmitCollective},
    {kAllReduceDone, "stablehlo.async_done", EmitDone},
    {kAllReduceStart, "stablehlo.all_reduce", EmitAllReduceStart},
    {kAllToAll, "stablehlo.all_to_all", EmitAllToAll},
    {kAsyncDone, "mhlo.async_done", EmitAsyncDone},
    {kAsyncStart, "mhlo.async_start", EmitAsyncStart},
    {kAsyncUpdate, "mhlo.async_update", EmitAsyncUpdate},
    {kCollectiveBroadcast, "stablehlo.collective_broadcast", EmitUnaryCollective},
    {kCollectivePermute, "stablehlo.collective_permute", EmitPermute, {kPairs}},
    {kCollectivePermuteDone, "stablehlo.async_done", EmitDone},
    {kCollectivePermuteStart, "stablehlo.collective_permute", EmitPermuteStart,
     {kPairs}},
    {kCopyDone, "mhlo.async_done", EmitAsyncDone},
    {kCopyStart, "mhlo.copy", EmitCopyStart},
    {kInfeed, "stablehlo.infeed", EmitInfeed,
     {{"infeed_config", Field::kInfeedConfig}}},
    {kOutfeed, "stablehlo.outfeed", EmitOp,
     {{"outfeed_config", Field::kOutfeedConfig}}},
    {kPartitionId, "stablehlo.partition_id"},
    {kRaggedAllToAll, "stablehlo.custom_call", EmitRaggedAllToAll},
    {kRecv, "stablehlo.recv", EmitRecv, {kWithHost}},
    {kRecvDone, "", EmitTransferDone},
    {kReduceScatter, "stablehlo.reduce_scatter", EmitUnaryCollective,
     {{"scatter_dimension", Field::kDimensions, CopiedField::kOnlyItem}}},
    {kReplicaId, "stablehlo.replica_id"},
    {kSend, "stablehlo.send", EmitSend, {kWithHost}},
    {kSendDone, "", EmitTransferDone},
};
// clang-format on

}  // namespace

absl::Span<const Form> CommunicationForms() { return kForms; }

}  // namespace hlopipe::stablehlo_internal
