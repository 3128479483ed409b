#include "compiler/cpu/run/collective.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "compiler/cpu/plan/plan.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ops/collective.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;
using Lists = std::vector<std::vector<int64_t>>;

// The operands of a ragged-all-to-all.
enum Ragged : uint8_t {
  kInput,
  kOutput,
  kInputOffsets,
  kSendSizes,
  kOutputOffsets,
};

const char* Operand(Collective::Arrays arrays, size_t i) {
  return static_cast<const char*>(arrays[i]);
}

// The devices that pairs link, directly or not. Only those wait for one
// another.
Lists LinkedBy(const Lists& pairs, int64_t devices) {
  std::vector<int64_t> leaders(devices);
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](int64_t device) {
    while (leaders[device] != device)
      device = leaders[device] = leaders[leaders[device]];
    return device;
  };
  for (const std::vector<int64_t>& pair : pairs) {
    const int64_t leader = leader_of(pair[0]);
    leaders[leader_of(pair[1])] = leader;
  }
  Lists groups(devices);
  for (int64_t device = 0; device < devices; ++device)
    groups[leader_of(device)].push_back(device);
  std::erase(groups, std::vector<int64_t>());
  return groups;
}

}  // namespace

absl::StatusOr<Collective> Collective::Of(
    const Instruction* instruction, DeviceGrid grid,
    absl::Span<const Combiner> combiners) {
  if (instruction->properties().Has(Field::kPermuteSliceSizes))
    return CannotCompile(instruction, "a collective-permute in place");
  if (instruction->Get(field::kHasDynamicRoot))
    return CannotCompile(instruction, "a broadcast from a dynamic root");
  Collective collective;
  collective.name_ = instruction->name();
  collective.kind_ = instruction->opcode();
  collective.combiners_.assign(combiners.begin(), combiners.end());
  HLOPIPE_RETURN_IF_ERROR(collective.Describe(instruction));
  HLOPIPE_RETURN_IF_ERROR(WithContext(collective.SeatDevices(instruction, grid),
                                      instruction->name()));
  for (const std::vector<int64_t>& group : collective.groups_)
    HLOPIPE_RETURN_IF_ERROR(
        collective.CheckResults(instruction, std::ssize(group)));
  return collective;
}

absl::Status Collective::Describe(const Instruction* instruction) {
  const CollectiveView view(instruction);
  has_dimension_ = view.dimension().has_value();
  sent_ = view.data().size();
  for (size_t i = 0; i < instruction->num_operands(); ++i) {
    const Shape shape = instruction->operand(i)->shape();
    if (shape.is_token() && i >= sent_) continue;
    // A ragged one has its rows along the first dimension.
    const int64_t outer = kind_ == kRaggedAllToAll ? 1
                          : i < sent_ ? view.dimension().value_or(0)
                                      : 0;
    if (!shape.is_array() || outer > shape.rank())
      return CannotCompile(instruction,
                           absl::StrCat("a collective of ", shape));
    operands_.push_back({shape.ByteSize(),
                         CheckedElementCount(shape.dims().first(outer)),
                         shape.type()});
  }
  return absl::OkStatus();
}

absl::Status Collective::SeatDevices(const Instruction* instruction,
                                     DeviceGrid grid) {
  const ModuleConfig& config = instruction->parent()->module().config();
  if (grid.count() == 1 &&
      (config.num_partitions > 1 || config.replica_count > 1))
    return Unimplemented(kind_, " needs several devices");
  HLOPIPE_ASSIGN_OR_RETURN(const Lists named, GroupsOf(instruction, grid));
  const bool has_pairs = kind_ == kCollectivePermute;
  groups_ = has_pairs ? LinkedBy(named, grid.count()) : named;
  places_.resize(grid.count());
  for (int64_t group = 0; group < std::ssize(groups_); ++group) {
    int64_t rank = 0;
    for (const int64_t device : groups_[group]) {
      if (places_[device].group >= 0)
        return InvalidArgument("its groups have device ", device, " twice");
      places_[device] = {group, rank++, has_pairs ? -1 : 0};
    }
  }
  if (has_pairs) {
    for (const std::vector<int64_t>& pair : named)
      places_[pair[1]].source = places_[pair[0]].rank;
  }
  for (int64_t device = 0; device < grid.count(); ++device) {
    if (places_[device].group >= 0) continue;
    if (kind_ != kCollectiveBroadcast)
      return InvalidArgument("device ", device, " is in none of its groups");
    places_[device].group = std::ssize(groups_);
    groups_.push_back({device});
  }
  return absl::OkStatus();
}

// The verifier cannot, since it may not know the number of devices.
absl::Status Collective::CheckResults(const Instruction* instruction,
                                      int64_t group_size) const {
  const auto misfit = [&] {
    return InvalidArgument(name_, ": its shapes do not suit a group of ",
                           group_size, " devices");
  };
  std::vector<Shape> results = LeavesOf(instruction->shape());
  std::erase_if(results, [](Shape leaf) { return !leaf.is_array(); });
  if (kind_ == kRaggedAllToAll) {
    const Shape input = instruction->operand(kInput)->shape(),
                output = instruction->operand(kOutput)->shape();
    if (input.type() != output.type() || output.type() != results[0].type() ||
        input.dims().subspan(1) != output.dims().subspan(1))
      return CannotCompile(instruction, "an exchange of rows that differ");
    const int64_t runs = operands_[kInputOffsets].rows;
    return runs % group_size == 0 && operands_[kSendSizes].rows == runs &&
                   operands_[kOutputOffsets].rows == runs
               ? absl::OkStatus()
               : misfit();
  }
  if (results.size() != operands_.size()) return misfit();
  const bool sends_arrays_whole = kind_ == kAllToAll && !has_dimension_;
  if (sends_arrays_whole && static_cast<int64_t>(sent_) != group_size)
    return misfit();
  for (size_t i = 0; i < results.size(); ++i) {
    const Shape operand =
        instruction->operand(sends_arrays_whole && i < sent_ ? 0 : i)->shape();
    if (results[i].type() != operand.type() ||
        operands_[i].bytes != operand.ByteSize())
      return CannotCompile(instruction, "a collective of mixed precision");
    DimVector dims(operand.dims().begin(), operand.dims().end());
    if (has_dimension_ && i < sent_) {
      int64_t& size = dims[instruction->dimensions()[0]];
      if (kind_ != kAllGather && size % group_size != 0) return misfit();
      if (kind_ == kAllGather) size = CheckedElementCount({size, group_size});
      if (kind_ == kReduceScatter) size /= group_size;
    }
    if (results[i].dims() != Dims(dims)) return misfit();
  }
  return absl::OkStatus();
}

int64_t Collective::bytes() const {
  int64_t total = 0;
  for (const Array& operand : operands_) total += operand.bytes;
  return total;
}

bool Collective::IsLike(const Collective& other) const {
  const auto same_source = [](const Place& a, const Place& b) {
    return a.source == b.source;
  };
  return this == &other ||
         (kind_ == other.kind_ && has_dimension_ == other.has_dimension_ &&
          operands_ == other.operands_ && sent_ == other.sent_ &&
          combiners_ == other.combiners_ &&
          absl::c_equal(places_, other.places_, same_source));
}

void Collective::Work(Seat seat, absl::Span<const Arrays> members) const {
  if (kind_ == kRaggedAllToAll) return ExchangeRagged(seat.rank, members);
  const Arrays own = members[seat.rank];
  const int64_t source = places_[seat.group[seat.rank]].source;
  for (size_t i = 0; i < operands_.size(); ++i) {
    const int64_t bytes = operands_[i].bytes;
    if (bytes == 0) continue;
    if (i >= sent_) {
      std::copy_n(Operand(own, i), bytes, Result(own, i));
    } else if (has_dimension_) {
      ExchangeRuns(i, seat.rank, members);
    } else if (kind_ == kAllReduce) {
      AllReduce(i, seat.rank, members);
    } else if (kind_ == kAllToAll) {
      std::copy_n(Operand(members[i], seat.rank), bytes, Result(own, i));
    } else if (source >= 0) {
      std::copy_n(Operand(members[source], i), bytes, Result(own, i));
    } else {
      std::fill_n(Result(own, i), bytes, 0);
    }
  }
}

// Each member sums its share in the order of the group, and hands it to all. So
// all get the same bits, however the threads run.
void Collective::AllReduce(size_t i, int64_t rank,
                           absl::Span<const Arrays> members) const {
  // A block stays in the nearest cache, and two members share no cache line.
  constexpr int64_t kBlock = 1 << 13, kLine = 64;
  const int64_t bytes = operands_[i].bytes, count = std::ssize(members),
                share = (bytes / count / kLine + 1) * kLine,
                end = std::min(bytes, (rank + 1) * share);
  for (int64_t first = rank * share; first < end; first += kBlock) {
    const int64_t size = std::min(kBlock, end - first);
    char* totals = Result(members[rank], i) + first;
    std::copy_n(Operand(members[0], i) + first, size, totals);
    for (const Arrays member : members.subspan(1))
      combiners_[i](totals, Operand(member, i) + first,
                    size / ByteWidth(operands_[i].type));
    for (int64_t other = 0; other < count; ++other) {
      if (other != rank)
        std::copy_n(totals, size, Result(members[other], i) + first);
    }
  }
}

// For each row, it takes one run from each member: all that one has, or its own
// part of that. It then lines them up, or combines them.
void Collective::ExchangeRuns(size_t i, int64_t rank,
                              absl::Span<const Arrays> members) const {
  const auto [bytes, rows, type] = operands_[i];
  const bool splits = kind_ != kAllGather;
  const int64_t row_bytes = bytes / rows,
                run = splits ? row_bytes / std::ssize(members) : row_bytes;
  char* to = Result(members[rank], i);
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t offset = row * row_bytes + (splits ? rank * run : 0);
    for (size_t member = 0; member < members.size(); ++member) {
      const char* from = Operand(members[member], i) + offset;
      if (kind_ == kReduceScatter && member > 0) {
        combiners_[i](to - run, from, run / ByteWidth(type));
      } else {
        to = std::copy_n(from, run, to);
      }
    }
  }
}

// Offsets and sizes are clamped, as in the evaluator.
void Collective::ExchangeRagged(int64_t rank,
                                absl::Span<const Arrays> members) const {
  const Array &input = operands_[kInput], &output = operands_[kOutput];
  if (output.bytes == 0) return;
  char* result = Result(members[rank], 0);
  std::copy_n(Operand(members[rank], kOutput), output.bytes, result);
  const int64_t row = output.bytes / output.rows,
                runs = operands_[kInputOffsets].rows / std::ssize(members);
  for (const Arrays member : members) {
    for (int64_t run = rank * runs; run < (rank + 1) * runs; ++run) {
      const auto read = [&](Ragged list, int64_t greatest) {
        const ElementType type = operands_[list].type;
        const size_t width = ByteWidth(type);
        const int64_t value =
            Literal::FromBytes(type, {},
                               {Operand(member, list) + run * width, width})
                .GetInt();
        return value < 0 && !IsSigned(type)
                   ? greatest
                   : std::clamp<int64_t>(value, 0, greatest);
      };
      const int64_t from = read(kInputOffsets, input.rows),
                    to = read(kOutputOffsets, output.rows),
                    count = read(kSendSizes,
                                 std::min(input.rows - from, output.rows - to));
      std::copy_n(Operand(member, kInput) + from * row, count * row,
                  result + to * row);
    }
  }
}

}  // namespace hlopipe::cpu_internal
