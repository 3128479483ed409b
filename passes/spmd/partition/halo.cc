#include "passes/spmd/partition/halo.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_map.h"
#include "passes/spmd/partition/arrays.h"
#include "passes/spmd/partition/coordinates.h"

namespace hlopipe::spmd::partition {
namespace {

constexpr int64_t kAny = Coordinates::kAny;

// A part of a run that lies on one device. `from` counts within its piece.
struct Transfer {
  int64_t source;
  int64_t target;
  int64_t from;
  int64_t to;
  int64_t length;
};

// Transfers of which no two have the same source, or the same target. All send
// the same number of elements, so some send more than is wanted.
class Round {
 public:
  Round(int64_t devices, int64_t piece)
      : piece_(piece), sends_(devices), receives_(devices) {}

  bool TryAdd(const Transfer& transfer) {
    if (sends_[transfer.source] || receives_[transfer.target]) return false;
    sends_[transfer.source] = receives_[transfer.target] = true;
    first_ =
        transfers_.empty() ? transfer.from : std::min(first_, transfer.from);
    end_ = std::max(end_, transfer.from + transfer.length);
    longest_ = std::max(longest_, transfer.length);
    transfers_.push_back(transfer);
    return true;
  }

  const std::vector<Transfer>& transfers() const { return transfers_; }
  bool is_local() const { return transfers_[0].source == transfers_[0].target; }
  // What stays on its device costs nothing, however wide.
  int64_t width() const { return is_local() ? end_ - first_ : longest_; }
  // Where what is sent begins in the source, and in the target.
  int64_t SentFrom(const Transfer& transfer) const {
    return end_ - first_ == width() ? first_
                                    : std::min(transfer.from, piece_ - width());
  }
  int64_t SentTo(const Transfer& transfer) const {
    return transfer.to - (transfer.from - SentFrom(transfer));
  }
  // If that is the same on all devices.
  std::optional<int64_t> FixedPlace() const {
    const int64_t place = SentTo(transfers_[0]);
    for (const Transfer& transfer : transfers_) {
      if (SentTo(transfer) != place) return std::nullopt;
    }
    return place;
  }

 private:
  int64_t piece_;
  std::vector<bool> sends_;
  std::vector<bool> receives_;
  std::vector<Transfer> transfers_;
  int64_t first_ = 0;
  int64_t end_ = 0;
  int64_t longest_ = 0;
};

using Rounds = std::vector<Round>;

int64_t WidthOf(const Rounds& rounds) {
  int64_t width = 0;
  for (const Round& round : rounds) width += round.width();
  return width;
}

class Assembler {
 public:
  Assembler(Step& step, const Strip& strip, int64_t length)
      : step_(step),
        emit_(step.emit),
        strip_(strip),
        length_(length),
        devices_(strip.line.size()) {}

  Instruction* Assemble(absl::Span<const Run> runs, Instruction* base) {
    std::optional<Rounds> rounds = Schedule(runs);
    if (!rounds) {
      strip_.local =
          step_.collectives.AllGather(strip_.local, strip_.dim, strip_.line);
      strip_.is_cut = false;
      rounds = Schedule(runs);
    }
    if (base == nullptr && rounds->empty()) {
      const Shape shape = strip_.local->shape();
      return emit_.Splat(
          shape.WithDims(Resized(shape.dims(), strip_.dim, length_)), 0);
    }
    if (base == nullptr && LieSideBySide(*rounds)) return Concatenate(*rounds);
    for (const Round& round : *rounds) base = Overlay(round, base);
    return base;
  }

 private:
  int64_t piece() const { return strip_.local->shape().dim(strip_.dim); }

  // --- Planning.

  // Nothing if an all-gather is better.
  std::optional<Rounds> Schedule(absl::Span<const Run> runs) const {
    std::vector<Transfer> local, remote;
    for (Run run : runs) {
      if (strip_.is_cut && run.length > (kMaxHaloRounds + 2) * piece())
        return std::nullopt;
      while (run.length > 0) {
        const int64_t holder = run.from / piece(), from = run.from % piece();
        const int64_t length = std::min(run.length, piece() - from);
        const int64_t source = !strip_.is_cut       ? run.coordinate
                               : strip_.is_mirrored ? devices_ - 1 - holder
                                                    : holder;
        (source == run.coordinate ? local : remote)
            .push_back({source, run.coordinate, from, run.to, length});
        run = {run.coordinate, run.from + length, run.to + length,
               run.length - length};
      }
    }
    std::optional<Rounds> rounds = ByDistance(remote);
    if (std::optional<Rounds> packed = FirstFit(remote, kMaxHaloRounds);
        packed && (!rounds || WidthOf(*packed) < WidthOf(*rounds)))
      rounds = std::move(packed);
    // An all-gather would put mirrored pieces into the wrong order. They need
    // three rounds at most.
    if (!rounds ||
        (WidthOf(*rounds) > piece() * devices_ && !strip_.is_mirrored))
      return std::nullopt;
    const Rounds own = *FirstFit(local, std::ssize(local));
    rounds->insert(rounds->begin(), own.begin(), own.end());
    return rounds;
  }

  // Regular, so that most offsets are the same on all devices.
  std::optional<Rounds> ByDistance(const std::vector<Transfer>& all) const {
    absl::btree_map<std::pair<int64_t, int64_t>, size_t> known;
    Rounds rounds;
    for (const Transfer& transfer : all) {
      const int64_t distance =
          (transfer.source - transfer.target + devices_) % devices_;
      const auto [entry, is_new] = known.try_emplace(
          {distance, transfer.to - transfer.from < 0}, rounds.size());
      if (is_new) rounds.emplace_back(devices_, piece());
      if (std::ssize(rounds) > kMaxHaloRounds ||
          !rounds[entry->second].TryAdd(transfer))
        return std::nullopt;
    }
    return rounds;
  }

  std::optional<Rounds> FirstFit(std::vector<Transfer> all,
                                 int64_t limit) const {
    absl::c_stable_sort(all, [](const Transfer& a, const Transfer& b) {
      return a.length > b.length;
    });
    Rounds rounds;
    for (const Transfer& transfer : all) {
      size_t i = 0;
      while (i < rounds.size() && !rounds[i].TryAdd(transfer)) ++i;
      if (i < rounds.size()) continue;
      if (std::ssize(rounds) == limit) return std::nullopt;
      rounds.emplace_back(devices_, piece()).TryAdd(transfer);
    }
    return rounds;
  }

  // If so, it sorts them by their places.
  bool LieSideBySide(Rounds& rounds) const {
    std::vector<std::pair<int64_t, size_t>> places;
    for (const Round& round : rounds) {
      const std::optional<int64_t> place = round.FixedPlace();
      if (!place) return false;
      places.emplace_back(*place, places.size());
    }
    absl::c_sort(places);
    Rounds sorted;
    int64_t end = 0;
    for (const auto& [place, index] : places) {
      if (place < end) return false;
      end = place + sorted.emplace_back(rounds[index]).width();
    }
    if (end > length_) return false;
    rounds = std::move(sorted);
    return true;
  }

  // --- Emitting.

  Instruction* Lookup(Dims table) {
    return step_.coordinates.Lookup(strip_.line, table);
  }

  Instruction* Receive(const Round& round) {
    std::vector<int64_t> starts(devices_, kAny), targets(devices_, -1);
    for (const Transfer& transfer : round.transfers()) {
      starts[transfer.source] = round.SentFrom(transfer);
      targets[transfer.source] = transfer.target;
    }
    Instruction* const sent =
        SliceAt(emit_, strip_.local, strip_.dim, Lookup(starts), round.width());
    return round.is_local()
               ? sent
               : step_.collectives.PermuteAlong(sent, strip_.line, targets);
  }

  Instruction* Concatenate(const Rounds& rounds) {
    Operands parts;
    int64_t end = 0;
    for (const Round& round : rounds) {
      const int64_t place = *round.FixedPlace();
      parts.push_back(
          PadDim(emit_, Receive(round), strip_.dim, {.low = place - end}));
      end = place + round.width();
    }
    return Resize(emit_, emit_.Concatenate(parts, strip_.dim), strip_.dim,
                  length_);
  }

  Instruction* Overlay(const Round& round, Instruction* base) {
    PaddingDim margins;
    for (const Transfer& transfer : round.transfers()) {
      const int64_t place = round.SentTo(transfer);
      margins.low = std::max(margins.low, place);
      margins.high = std::max(margins.high, length_ - round.width() - place);
    }
    std::vector<int64_t> starts(devices_, kAny), lows(devices_),
        highs(devices_);
    for (const Transfer& transfer : round.transfers()) {
      starts[transfer.target] = margins.low - round.SentTo(transfer);
      lows[transfer.target] = transfer.to;
      highs[transfer.target] = transfer.to + transfer.length;
    }
    Instruction* const padded =
        PadDim(emit_, Receive(round), strip_.dim, margins);
    Instruction* const shifted =
        SliceAt(emit_, padded, strip_.dim, Lookup(starts), length_);
    if (base == nullptr) return shifted;
    Instruction* const low = Lookup(lows);
    Instruction* const high = Lookup(highs);
    Instruction* const places =
        emit_.Iota(low->shape().WithDims(shifted->shape().dims()), strip_.dim);
    return emit_.Select(IsWithin(emit_, places, low, high), shifted, base);
  }

  Step& step_;
  Emitter& emit_;
  Strip strip_;
  const int64_t length_;
  const int64_t devices_;
};

}  // namespace

Instruction* Assemble(Step& step, const Strip& strip,
                      absl::Span<const Run> runs, int64_t length,
                      Instruction* base) {
  return Assembler(step, strip, length).Assemble(runs, base);
}

Instruction* Fetch(Step& step, const Strip& strip, Dims starts, int64_t length,
                   Instruction* fill) {
  std::vector<Run> runs;
  bool overhangs = false;
  for (int64_t i = 0; i < std::ssize(starts); ++i) {
    const int64_t from = std::max<int64_t>(starts[i], 0),
                  end = std::min(starts[i] + length, strip.size);
    if (from < end) runs.push_back({i, from, from - starts[i], end - from});
    overhangs |= end - from < length;
  }
  Instruction* const fetched = Assemble(step, strip, runs, length);
  if (fill == nullptr || !overhangs) return fetched;
  Coordinates& coordinates = step.coordinates;
  Instruction* const indices =
      CountFrom(step.emit, coordinates.Lookup(strip.line, starts),
                fetched->shape().dims(), strip.dim);
  Instruction* const zero = coordinates.Index(0);
  return KeepWhere(
      step.emit,
      IsWithin(step.emit, indices, zero, coordinates.Index(strip.size)),
      fetched, fill);
}

Instruction* FetchStretch(Step& step, const Strip& strip, Stretch stretch,
                          Instruction* fill, PaddingDim* rest) {
  const int64_t dilation = stretch.dilation, holes = dilation - 1;
  // A device's first element comes after `phases` holes.
  std::vector<int64_t> starts, phases;
  int64_t count = 1;
  for (int64_t i = 0; i < strip.line.size(); ++i) {
    const int64_t first = stretch.first + i * stretch.step;
    starts.push_back(CeilDiv(first, dilation));
    phases.push_back(starts[i] * dilation - first);
    count = std::max(count, CeilDiv(stretch.length - phases[i], dilation));
  }
  Instruction* const fetched = Fetch(step, strip, starts, count, fill);
  const int64_t spare = stretch.length - ((count - 1) * dilation + 1);
  if (rest != nullptr) *rest = {};
  if (stretch.step % dilation == 0 && spare >= phases[0]) {
    const PaddingDim padding = {phases[0], spare - phases[0], holes};
    if (rest == nullptr)
      return PadDim(step.emit, fetched, strip.dim, padding, fill);
    *rest = padding;
    return fetched;
  }
  for (int64_t& phase : phases) phase = holes - phase;
  Instruction* const dilated =
      PadDim(step.emit, fetched, strip.dim,
             {holes, std::max<int64_t>(spare, 0), holes}, fill);
  return SliceAt(step.emit, dilated, strip.dim,
                 step.coordinates.Lookup(strip.line, phases), stretch.length);
}

}  // namespace hlopipe::spmd::partition
