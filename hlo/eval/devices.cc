#include "hlo/eval/devices.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <list>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/interpreter.h"
#include "hlo/eval/manual_regions.h"
#include "hlo/eval/network.h"
#include "hlo/eval/pieces.h"

namespace hlopipe {
namespace eval_internal {
namespace {

using enum Opcode;
using Pause = Interpreter::Pause;

// How many operations all devices together may have started and not finished.
constexpr int64_t kMaxInFlight = int64_t{1} << 20;

bool EndsTransfer(const Instruction* instruction) {
  if (!instruction->is(kSendDone) && !instruction->is(kRecvDone)) return false;
  // The start may also come through a tuple or a loop.
  const Instruction* start = instruction->operand(0);
  return StartsAsync(start->opcode())
             ? HasPairs(start)
             : !instruction->Get(field::kIsHostTransfer);
}

bool InvolvesOthers(const Instruction* instruction) {
  return Network::Carries(instruction) || EndsTransfer(instruction) ||
         EntersManualRegion(instruction) || instruction->is(kAsyncStart);
}

absl::Status CheckWithinLimit(DeviceGrid grid) {
  if (grid.replicas < 1 || grid.partitions < 1)
    return InvalidArgument("there must be a replica and a partition");
  if (grid.count() > 0 && grid.count() <= kMaxEvaluatedDevices)
    return absl::OkStatus();
  return ResourceExhausted(grid.replicas, " replicas of ", grid.partitions,
                           " partitions are more than the limit of ",
                           kMaxEvaluatedDevices, " devices");
}

absl::StatusOr<DeviceGrid> GridOf(const Module& module,
                                  const ManualRegions& regions) {
  DeviceGrid grid = DeviceGridOf(module);
  if (module.config().num_partitions <= 1)
    grid.partitions = std::max(grid.partitions, regions.partitions_needed());
  HLOPIPE_RETURN_IF_ERROR(CheckWithinLimit(grid));
  return grid;
}

// Gives turns to *strands*: the entry on each device, and each asynchronous
// computation that is under way. One runs until it has to wait.
class Scheduler {
 public:
  Scheduler(DeviceGrid grid, const ManualRegions& regions,
            const DeviceOptions& options)
      : regions_(regions),
        evaluation_(options.evaluation),
        network_(grid, regions) {
    evaluation_.involves_others = InvolvesOthers;
    if (options.outside) {
      evaluation_.outside = [&options, grid](const Instruction* instruction,
                                             absl::Span<const Literal> operands,
                                             const Device& device) {
        return options.outside(
            instruction, operands,
            device.replica * grid.partitions + device.partition);
      };
    }
    for (uint32_t replica = 0; replica < grid.replicas; ++replica) {
      for (uint32_t partition = 0; partition < grid.partitions; ++partition)
        devices_.push_back({replica, partition});
    }
  }

  absl::StatusOr<std::vector<Literal>> Run(
      Computation* entry, absl::Span<const std::vector<Literal>> arguments) {
    std::vector<FuturePtr> futures;
    for (const std::vector<Literal>& own : arguments) {
      const int64_t device = std::ssize(futures);
      HLOPIPE_RETURN_IF_ERROR(OnDevice(
          CheckValues(own, entry->parameters(), "argument", entry->name()),
          device));
      HLOPIPE_ASSIGN_OR_RETURN(
          Strand* const strand,
          Spawn({kCall, entry->root()->shape(), {}, {}, {&entry, 1}},
                {own.begin(), own.end()}, device));
      futures.push_back(strand->result);
      ready_.push_back(strand);
    }
    while (!ready_.empty()) {
      Strand& strand = *ready_.front();
      ready_.pop_front();
      const int64_t device = strand.device;
      HLOPIPE_RETURN_IF_ERROR(OnDevice(GiveTurn(strand), device));
    }
    HLOPIPE_RETURN_IF_ERROR(network_.CheckAllHaveMet());
    std::vector<Literal> results;
    for (const FuturePtr& future : futures)
      results.push_back(*std::move(future->value));
    return results;
  }

 private:
  struct Strand;
  struct Future {
    std::optional<Literal> value;
    Strand* waiter = nullptr;
  };
  using FuturePtr = std::shared_ptr<Future>;
  struct Promise {
    FuturePtr future;
    const Instruction* instruction;
  };
  struct Strand {
    Strand(Evaluation& evaluation, Device& state, int64_t device)
        : interpreter(evaluation, state), device(device) {}

    Interpreter interpreter;
    const int64_t device;
    const FuturePtr result = std::make_shared<Future>();
    absl::flat_hash_map<size_t, Promise> promises;  // By slot.
    std::optional<size_t> awaited;                  // One of those.
    std::list<Strand>::iterator self;
  };

  absl::Status OnDevice(const absl::Status& status, int64_t device) const {
    if (status.ok() || devices_.size() == 1) return status;
    return WithContext(status, absl::StrCat("on device ", device));
  }

  absl::StatusOr<Strand*> Spawn(const InstructionSpec& caller, Values operands,
                                int64_t device) {
    Strand& strand =
        strands_.emplace_front(evaluation_, devices_[device], device);
    strand.self = strands_.begin();
    HLOPIPE_RETURN_IF_ERROR(
        strand.interpreter.Start(caller, std::move(operands)));
    return &strand;
  }

  void Resolve(Future& future, Literal value) {
    future.value = std::move(value);
    if (future.waiter != nullptr) ready_.push_back(future.waiter);
  }

  static FuturePtr Ready(Literal value) {
    return std::make_shared<Future>(Future{std::move(value)});
  }

  absl::Status GiveTurn(Strand& strand) {
    while (true) {
      if (strand.awaited) {
        const auto found = strand.promises.find(*strand.awaited);
        const auto [future, instruction] = found->second;
        if (!future->value) {
          future->waiter = &strand;
          return absl::OkStatus();
        }
        const absl::Status status = strand.interpreter.Fulfil(
            *strand.awaited, instruction->shape(), *std::move(future->value));
        if (!status.ok()) return Blame(status, instruction);
        strand.promises.erase(found);
        strand.awaited.reset();
      }
      HLOPIPE_ASSIGN_OR_RETURN(Pause pause, strand.interpreter.Resume());
      if (pause.reason == Pause::kFinished) {
        Resolve(*strand.result, std::move(pause.values[0]));
        strands_.erase(strand.self);
        return absl::OkStatus();
      }
      const Instruction* instruction = pause.instruction;
      if (pause.reason == Pause::kAwaits || !StartsAsync(instruction->opcode()))
        strand.awaited = pause.slot;
      if (pause.reason == Pause::kAwaits) continue;
      absl::StatusOr<FuturePtr> future =
          Begin(strand, instruction, std::move(pause.values));
      if (!future.ok()) return Blame(future.status(), instruction);
      strand.promises[pause.slot] = {*std::move(future), instruction};
      if (instruction->is(kAsyncStart)) return absl::OkStatus();
    }
  }

  // Gives the future value of `instruction`.
  absl::StatusOr<FuturePtr> Begin(Strand& strand,
                                  const Instruction* instruction,
                                  Values operands) {
    if (instruction->is(kAsyncStart)) {
      HLOPIPE_ASSIGN_OR_RETURN(
          Strand* const child,
          Spawn(instruction->spec(), std::move(operands), strand.device));
      // The child goes first, so that collectives start in the written order.
      ready_.insert(ready_.begin(), {child, &strand});
      return child->result;
    }
    if (EntersManualRegion(instruction)) {
      HLOPIPE_ASSIGN_OR_RETURN(Literal blocks,
                               regions_.Enter(instruction, std::move(operands),
                                              devices_[strand.device].partition,
                                              evaluation_.budget));
      return Ready(std::move(blocks));
    }
    if (EndsTransfer(instruction))
      return EndTransfer(instruction, operands[0], strand.device);

    if (network_.open_calls() + std::ssize(transfers_) >= kMaxInFlight)
      return ResourceExhausted("more than the limit of ", kMaxInFlight,
                               " operations are under way");
    FuturePtr future = std::make_shared<Future>();
    const Literal sent = instruction->is(kSend) ? operands[0] : Literal();
    HLOPIPE_RETURN_IF_ERROR(network_.Post(
        instruction, strand.device, std::move(operands),
        [this, future](Literal value) { Resolve(*future, std::move(value)); },
        strand.interpreter));
    if (!instruction->is(kSend) && !instruction->is(kRecv)) return future;
    // The state is there at once, so that it can go round a loop before the
    // other end has started. Its context says which transfer it is.
    transfers_[{strand.device, ++last_context_}] = {future, instruction};
    return Ready(Literal::Tuple(
        {instruction->is(kSend) ? sent : Zeros(instruction->shape().element(0)),
         Literal::Scalar(last_context_), Literal::Token()}));
  }

  absl::StatusOr<FuturePtr> EndTransfer(const Instruction* done,
                                        const Literal& state, int64_t device) {
    const Opcode kind = done->is(kSendDone) ? kSend : kRecv;
    const Literal& context = state.elements()[1];
    const auto transfer = transfers_.extract(
        {device, context.element_count() == 1 ? context.GetInt() : 0});
    if (!transfer || !transfer.mapped().instruction->is(kind) ||
        !Compatible(transfer.mapped().instruction->shape(),
                    done->operand(0)->shape()))
      return InvalidArgument("its operand is no ", kind, " that is under way");
    return transfer.mapped().future;
  }

  const ManualRegions& regions_;
  Evaluation evaluation_;
  Network network_;
  std::vector<Device> devices_;
  std::list<Strand> strands_;
  std::deque<Strand*> ready_;
  // The sends and recvs that are not done, by device and context.
  absl::flat_hash_map<std::pair<int64_t, int64_t>, Promise> transfers_;
  uint32_t last_context_ = 0;
};

}  // namespace
}  // namespace eval_internal

using eval_internal::ManualRegions;

absl::StatusOr<DeviceGrid> DevicesToEvaluate(const Module& module) {
  HLOPIPE_ASSIGN_OR_RETURN(const ManualRegions regions,
                           ManualRegions::Of(module));
  return eval_internal::GridOf(module, regions);
}

absl::StatusOr<std::vector<Literal>> EvaluateOnDevices(
    const Module& module, absl::Span<const std::vector<Literal>> arguments,
    const DeviceOptions& options) {
  if (module.entry() == nullptr)
    return InvalidArgument("the module has no entry computation");
  HLOPIPE_ASSIGN_OR_RETURN(const ManualRegions regions,
                           ManualRegions::Of(module));
  HLOPIPE_ASSIGN_OR_RETURN(
      const DeviceGrid grid,
      options.grid ? *options.grid : eval_internal::GridOf(module, regions));
  HLOPIPE_RETURN_IF_ERROR(eval_internal::CheckWithinLimit(grid));
  if (std::ssize(arguments) != grid.count())
    return InvalidArgument("the module runs on ", grid.count(),
                           " devices, but got arguments for ",
                           arguments.size());
  return eval_internal::Scheduler(grid, regions, options)
      .Run(module.entry(), arguments);
}

absl::StatusOr<Literal> EvaluateWhole(const Module& module,
                                      absl::Span<const Literal> arguments,
                                      const EvaluationOptions& options) {
  HLOPIPE_ASSIGN_OR_RETURN(const ManualRegions regions,
                           ManualRegions::Of(module));
  if (module.entry() == nullptr ||
      (!module.is_partitioned() && regions.empty()))
    return EvaluateModule(module, arguments, options);
  return RunOnWholeValues(module, arguments, options.max_bytes,
                          [&](absl::Span<const std::vector<Literal>> pieces) {
                            return EvaluateOnDevices(module, pieces, {options});
                          });
}

absl::StatusOr<Literal> RunOnWholeValues(const Module& module,
                                         absl::Span<const Literal> arguments,
                                         int64_t max_bytes, DeviceRun run) {
  HLOPIPE_ASSIGN_OR_RETURN(const DeviceGrid grid, DevicesToEvaluate(module));
  if (!module.is_partitioned()) {
    const std::vector<std::vector<Literal>> copies(
        grid.count(), {arguments.begin(), arguments.end()});
    HLOPIPE_ASSIGN_OR_RETURN(std::vector<Literal> results, run(copies));
    return std::move(results[0]);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const ProgramShape whole, WholeSignatureOf(module));
  if (whole.result.ByteSize() > max_bytes)
    return ResourceExhausted("the result takes more than the limit of ",
                             max_bytes, " bytes");
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<std::vector<Literal>> pieces,
                           SplitArguments(module, arguments, grid));
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<Literal> results, run(pieces));
  return JoinPieces(absl::MakeSpan(results).first(grid.partitions),
                    module.entry()->root()->sharding(), whole.result);
}

}  // namespace hlopipe
