#include "hlo/eval/network.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/collectives.h"
#include "hlo/ir/error_site.h"
#include "hlo/ops/collective.h"

namespace hlopipe::eval_internal {

struct Network::Call {
  Operation AsOperation(Runtime& runtime) {
    return {instruction->spec(), absl::MakeSpan(operands), runtime};
  }

  const Instruction* instruction;
  int64_t device;
  Values operands;
  Receiver receiver;
  // If it has pairs: how many meetings are left, and what came of the others.
  size_t pending = 1;
  std::vector<Delivery> deliveries;
};

namespace {

using enum Opcode;

constexpr size_t kSource = 0, kTarget = 1;  // The positions in a pair.
// A message lists no more devices or meetings than this.
constexpr size_t kMaxListed = 8;

Opcode KindOf(const Instruction* instruction) {
  if (instruction->is(kRecv)) return kSend;
  return CollectiveView::Accepts(instruction->opcode())
             ? CollectiveView(instruction).kind()
             : instruction->opcode();
}

// Each boundary of a manual region is like a channel of its own.
int64_t ChannelOf(const Instruction* instruction) {
  return instruction->is(kCustomCall) ? instruction->id()
                                      : instruction->Get(field::kChannelId);
}

bool HaveSameShapes(absl::Span<const Literal> a, absl::Span<const Literal> b) {
  return absl::c_equal(a, b, [](const Literal& x, const Literal& y) {
    return x.type() == y.type() && x.dims() == y.dims() &&
           HaveSameShapes(x.elements(), y.elements());
  });
}

// Whether two collectives of one kind do the same with the same operands.
bool AreAlike(const Instruction* a, const Instruction* b) {
  return a == b ||
         (a->dimensions() == b->dimensions() &&
          Compatible(CollectiveView(a).result_shape(),
                     CollectiveView(b).result_shape()) &&
          a->Get(field::kHasDynamicRoot) == b->Get(field::kHasDynamicRoot) &&
          a->Get(field::kPermuteSliceSizes) ==
              b->Get(field::kPermuteSliceSizes) &&
          (a->callees().empty() ||
           a->callee()->root()->opcode() == b->callee()->root()->opcode()));
}

absl::Status Mismatch(const Instruction* a, int64_t device_a,
                      const Instruction* b, int64_t device_b) {
  return InvalidArgument("%", a->name(), " on device ", device_a, " meets %",
                         b->name(), " on device ", device_b,
                         ", but their shapes or operations differ");
}

// `device 3`, `devices 0, 1`
std::string Listed(absl::Span<const int64_t> devices) {
  return absl::StrCat(devices.size() == 1 ? "device " : "devices ",
                      absl::StrJoin(devices.subspan(0, kMaxListed), ", "),
                      devices.size() > kMaxListed ? ", ..." : "");
}

}  // namespace

bool Network::Carries(const Instruction* instruction) {
  return CollectiveView::Accepts(instruction->opcode()) ||
         HasPairs(instruction) || LeavesManualRegion(instruction);
}

absl::StatusOr<const Network::Seats*> Network::SeatsOf(
    const Instruction* instruction, Budget& budget) {
  const Seats*& seats = seats_[instruction->id()];
  if (seats != nullptr) return seats;
  HLOPIPE_ASSIGN_OR_RETURN(const ReplicaGroups::Lists groups,
                           LeavesManualRegion(instruction)
                               ? regions_.GroupsOf(instruction, grid_)
                               : GroupsOf(instruction, grid_));
  HLOPIPE_RETURN_IF_ERROR(budget.Charge({1.0 * grid_.count() + groups.size()}));
  const auto [known, is_new] =
      seatings_.try_emplace({HasPairs(instruction), groups});
  if (is_new) {
    HLOPIPE_ASSIGN_OR_RETURN(known->second, Seating(instruction, groups));
  }
  seats = &known->second;
  return seats;
}

absl::StatusOr<Network::Seats> Network::Seating(
    const Instruction* instruction, const ReplicaGroups::Lists& groups) {
  const bool has_pairs = HasPairs(instruction);
  Seats seats(grid_.count());
  std::vector<std::array<size_t, 2>> turns(grid_.count());
  for (const std::vector<int64_t>& group : groups) {
    const auto [party, is_new] =
        party_numbers_.try_emplace(group, parties_.size());
    if (is_new) parties_.push_back(group);
    for (size_t position = 0; position < group.size(); ++position) {
      const int64_t device = group[position];
      if (!has_pairs && !seats[device].empty())
        return InvalidArgument("its groups name device ", device, " twice");
      seats[device].push_back(
          {party->second, position, has_pairs ? turns[device][position]++ : 0});
    }
  }
  return seats;
}

absl::Status Network::Post(const Instruction* instruction, int64_t device,
                           Values operands, Receiver receiver,
                           Runtime& runtime) {
  HLOPIPE_ASSIGN_OR_RETURN(const Seats* seats,
                           SeatsOf(instruction, runtime.budget()));
  const auto& own = (*seats)[device];
  HLOPIPE_RETURN_IF_ERROR(runtime.budget().Charge({32.0 * own.size()}));
  const auto call = std::make_shared<Call>(
      Call{instruction, device, std::move(operands), std::move(receiver)});
  ++open_calls_;
  if (!HasPairs(instruction)) {
    if (!own.empty()) return Arrive(call, own[0], runtime);
    if (!instruction->is(kCollectiveBroadcast))
      return InvalidArgument("none of its groups has device ", device);
    // Dynamic dimensions have the sizes of its own operands.
    Shape shape = instruction->shape();
    if (shape.is_dynamic()) {
      const auto first = call->operands.begin();
      shape = (shape.is_tuple()
                   ? Literal::Tuple({first, first + shape.elements().size()})
                   : *first)
                  .GetShape(shape.context());
    }
    Answer(*call, Zeros(shape));
    return absl::OkStatus();
  }
  for (const Seat seat : own) {
    if (instruction->is(seat.position == kSource ? kRecv : kSend)) continue;
    if (instruction->is(kRecv) && seat.turn > 0)
      return InvalidArgument("it names device ", device, " twice as a target");
    ++call->pending;
    HLOPIPE_RETURN_IF_ERROR(Arrive(call, seat, runtime));
  }
  return Advance(*call, runtime);
}

absl::Status Network::Arrive(const std::shared_ptr<Call>& call, Seat seat,
                             Runtime& runtime) {
  const size_t size = parties_[seat.party].size();
  const QueueKey key = {seat.party, KindOf(call->instruction),
                        ChannelOf(call->instruction)};
  Queue& queue = queues_[key];
  queue.arrived.resize(size);
  const size_t index = queue.arrived[seat.position]++ - queue.held;
  if (index == queue.meetings.size())
    queue.meetings.push_back({std::vector<Arrival>(size), size});
  queue.meetings[index].arrivals[seat.position] = {call, seat.turn};
  if (--queue.meetings[index].missing > 0) return absl::OkStatus();

  // Only the first one can be complete, since each device comes in order.
  const Meeting meeting = std::move(queue.meetings.front());
  queue.meetings.pop_front();
  ++queue.held;
  if (queue.meetings.empty()) queues_.erase(key);
  return HasPairs(call->instruction) ? HoldForPair(meeting, runtime)
                                     : HoldForGroup(meeting, runtime);
}

absl::Status Network::HoldForGroup(const Meeting& meeting, Runtime& runtime) {
  const Call& first = *meeting.arrivals[0].call;
  std::vector<Operation> members;
  DimVector partitions;
  for (const auto& [call, turn] : meeting.arrivals) {
    if (!AreAlike(first.instruction, call->instruction) ||
        !HaveSameShapes(first.operands, call->operands))
      return Mismatch(first.instruction, first.device, call->instruction,
                      call->device);
    members.push_back(call->AsOperation(runtime));
    partitions.push_back(call->device % grid_.partitions);
  }
  std::vector<Literal> values;
  if (LeavesManualRegion(first.instruction)) {
    HLOPIPE_ASSIGN_OR_RETURN(
        const Literal whole,
        regions_.Leave(first.instruction, members, partitions));
    values.assign(members.size(), whole);
  } else {
    HLOPIPE_ASSIGN_OR_RETURN(values, Exchange(members));
  }
  for (size_t i = 0; i < values.size(); ++i)
    Answer(*meeting.arrivals[i].call, std::move(values[i]));
  return absl::OkStatus();
}

absl::Status Network::HoldForPair(const Meeting& meeting, Runtime& runtime) {
  const auto& [source, turn_of_source] = meeting.arrivals[kSource];
  const auto& [target, turn_of_target] = meeting.arrivals[kTarget];
  const bool fits =
      target->instruction->is(kRecv)
          ? Fits(source->operands[0], target->instruction->shape().element(0))
          : AreAlike(source->instruction, target->instruction) &&
                HaveSameShapes(source->operands, target->operands);
  if (!fits)
    return Mismatch(source->instruction, source->device, target->instruction,
                    target->device);
  target->deliveries.push_back(
      {source->operands, turn_of_source, turn_of_target});
  HLOPIPE_RETURN_IF_ERROR(Advance(*source, runtime));
  return Advance(*target, runtime);
}

absl::Status Network::Advance(Call& call, Runtime& runtime) {
  if (--call.pending > 0) return absl::OkStatus();
  Literal value = Literal::Token();
  if (call.instruction->is(kRecv)) {
    value = Literal::Tuple({call.deliveries.empty()
                                ? Zeros(call.instruction->shape().element(0))
                                : call.deliveries[0].operands[0],
                            value});
  } else if (!call.instruction->is(kSend)) {
    absl::c_sort(call.deliveries, [](const Delivery& a, const Delivery& b) {
      return a.turn_of_target < b.turn_of_target;
    });
    HLOPIPE_ASSIGN_OR_RETURN(
        value, Permute(call.AsOperation(runtime), call.deliveries));
  }
  Answer(call, std::move(value));
  return absl::OkStatus();
}

void Network::Answer(Call& call, Literal value) {
  --open_calls_;
  call.receiver(std::move(value));
}

absl::Status Network::CheckAllHaveMet() const {
  if (queues_.empty()) return absl::OkStatus();
  std::vector<std::string> waits;
  const Instruction* site = nullptr;
  for (const auto& [key, queue] : queues_) {
    if (waits.size() == kMaxListed) {
      waits.emplace_back("...");
      break;
    }
    const std::vector<int64_t>& party = parties_[std::get<0>(key)];
    const Instruction* instruction = nullptr;
    std::vector<int64_t> present, missing;
    for (size_t i = 0; i < party.size(); ++i) {
      const Call* call = queue.meetings.front().arrivals[i].call.get();
      (call != nullptr ? present : missing).push_back(party[i]);
      if (instruction == nullptr && call != nullptr)
        instruction = call->instruction;
    }
    if (site == nullptr) site = instruction;
    waits.push_back(absl::StrCat(
        "%", instruction->name(), " in %", instruction->parent()->name(),
        ", on ", Listed(present), ", waits for ", Listed(missing)));
  }
  return AtInstruction(InvalidArgument("the devices would wait for ever: ",
                                       absl::StrJoin(waits, "; ")),
                       site);
}

}  // namespace hlopipe::eval_internal
