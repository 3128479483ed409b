// A route first combines the terms that must be combined, and then moves the
// pieces. There are a few strategies for each half; all are tried.

#include "passes/spmd/partition/route.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "hlo/ir/shape.h"
#include "passes/spmd/partition/piece.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd::partition {
namespace {

using enum Hop::Kind;

// What `axes` has after `prefix`; nothing if it does not begin so.
std::optional<Axes> After(AxisSpan axes, AxisSpan prefix) {
  auto parts = CutAt(axes, SizeOf(prefix));
  if (!parts || parts->first != Joined(prefix, {})) return std::nullopt;
  return std::move(parts->second);
}

// The largest minor part of `axes` with which `wanted` begins.
Axes Overlap(AxisSpan axes, AxisSpan wanted) {
  for (size_t first = 0; first < axes.size() && !wanted.empty(); ++first) {
    Axes suffix(axes.begin() + first, axes.end());
    const int64_t end = int64_t{wanted[0].stride} * wanted[0].size;
    const int64_t size = end / suffix[0].stride;
    if (end % suffix[0].stride != 0 || size < 2 || suffix[0].size % size != 0)
      continue;
    suffix[0].size = static_cast<int32_t>(size);
    if (After(wanted, suffix)) return suffix;
  }
  return {};
}

// Some of `free`, of `size` in all if it has that many, which it loses.
Axes Take(Axes& free, int64_t size) {
  Axes taken;
  for (const Axis axis : free) {
    const auto part = static_cast<int32_t>(std::gcd<int64_t>(axis.size, size));
    if (part > 1) Append(taken, {axis.stride * (axis.size / part), part});
    size /= part;
  }
  free = Without(free, taken);
  return taken;
}

// A route in the making. A hop that is not possible spoils it.
class Journey {
 public:
  Journey(Shape array, const Split& from) : array_(array), at_(from) {}

  const Split& at() const { return at_; }
  bool is_spoiled() const { return is_spoiled_; }
  void Spoil() { is_spoiled_ = true; }

  // Only for an array that is not cut and has no terms.
  void ChangeOrder(int32_t order) { at_.order = order; }

  void Slice(int64_t dim, AxisSpan axes) {
    if (axes.empty()) return;
    at_.dims[dim] = Joined(at_.dims[dim], axes);
    if (!hops_.empty() && hops_.back().kind == kSlice) hops_.pop_back();
    hops_.push_back({kSlice, at_});
  }
  // `size` is that of the minor axes which leave `dim`.
  void AllGather(int64_t dim, int64_t size) {
    if (size == 1) return;
    Axes axes = Uncut(dim, size);
    if (!hops_.empty() && hops_.back().kind == kAllGather &&
        hops_.back().from == dim) {
      axes = Joined(axes, hops_.back().axes);
      hops_.pop_back();
    }
    hops_.push_back({kAllGather, at_, axes, dim});
  }
  void AllToAll(int64_t from, int64_t to, int64_t size) {
    const Axes axes = Uncut(from, size);
    at_.dims[to] = Joined(at_.dims[to], axes);
    hops_.push_back({kAllToAll, at_, axes, from, to});
  }
  void Permute(const Split& to) {
    if (to.dims == at_.dims && to.order == at_.order) return;
    at_.dims = to.dims;
    at_.order = to.order;
    hops_.push_back({kPermute, at_});
  }
  void ReduceScatter(int64_t dim, const Axes& axes) {
    if (axes.empty()) return;
    at_.dims[dim] = Joined(at_.dims[dim], axes);
    at_.unreduced = Without(at_.unreduced, axes);
    hops_.push_back({kReduceScatter, at_, axes, -1, dim});
  }
  void AllReduce(const Axes& axes) {
    if (axes.empty()) return;
    at_.unreduced = Without(at_.unreduced, axes);
    hops_.push_back({kAllReduce, at_, axes});
  }
  void Unreduce(const Split& to) {
    const Axes axes = Without(to.unreduced, at_.unreduced);
    if (axes.empty()) return;
    at_.unreduced = to.unreduced;
    at_.order = to.order;
    hops_.push_back({kUnreduce, at_, axes});
  }

  std::optional<Route> Finish(const Split& start) && {
    if (is_spoiled_) return std::nullopt;
    double bytes = 0;
    const Split* before = &start;
    for (Hop& hop : hops_) {
      if (!PiecesNest(*before, hop)) return std::nullopt;
      if (hop.kind == kAllGather && hop.after.dims[hop.from].empty() &&
          2 * array_.dim(hop.from) < SizeOf(hop.axes))
        hop.kind = kSumGather;
      bytes += BytesOf(hop, *before);
      before = &hop.after;
    }
    return Route{std::move(hops_), bytes};
  }

 private:
  Axes Uncut(int64_t dim, int64_t size) {
    auto parts = CutAt(at_.dims[dim], SizeOf(at_.dims[dim]) / size);
    if (!parts) {
      Spoil();
      return {};
    }
    at_.dims[dim] = std::move(parts->first);
    return std::move(parts->second);
  }

  // Padding travels too.
  double BytesOf(const Hop& hop, const Split& before) const {
    const double given = PieceBytes(array_, before),
                 made = PieceBytes(array_, hop.after);
    const auto devices = static_cast<double>(SizeOf(hop.axes));
    switch (hop.kind) {
      case kAllGather:
        return given * devices;
      case kReduceScatter:
        return made * devices;
      case kAllReduce:
      case kSumGather:
        return 2 * made;
      case kAllToAll:
        return given / static_cast<double>(PieceSize(array_, before, hop.to)) *
               static_cast<double>(PieceSize(array_, hop.after, hop.to)) *
               devices;
      case kPermute:
        return given;
      case kSlice:
      case kUnreduce:
        break;
    }
    return 0;
  }

  // With padding, the halves of a half need not be the quarters.
  bool PiecesNest(const Split& before, const Hop& hop) const {
    for (int64_t d = 0; d < array_.rank(); ++d) {
      const int64_t a = SizeOf(before.dims[d]), b = SizeOf(hop.after.dims[d]);
      const int64_t few = std::min(a, b), many = std::max(a, b);
      if (few > 1 && CeilDiv(array_.dim(d), few) * few !=
                         CeilDiv(array_.dim(d), many) * many)
        return false;
    }
    return true;
  }

  Shape array_;
  Split at_;
  std::vector<Hop> hops_;
  bool is_spoiled_ = false;
};

class Search {
 public:
  Search(Shape array, const Split& from, const Split& to, int64_t device_count)
      : array_(array), from_(from), to_(to), device_count_(device_count) {}

  std::optional<Route> Cheapest() && {
    const Axes terms = from_.order == to_.order
                           ? Without(from_.unreduced, Kept())
                           : from_.unreduced;
    if (!terms.empty() && from_.order == to_.order) {
      for (const bool anywhere : {false, true}) {
        Journey journey(array_, from_);
        ScatterTerms(journey, terms, anywhere);
        TryMoves(journey);
      }
    }
    Journey journey(array_, from_);
    journey.AllReduce(terms);
    TryMoves(journey);
    return std::move(best_);
  }

 private:
  // The axes along which the array has terms at both ends.
  Axes Kept() const {
    const Axes common =
        Without(from_.unreduced, Without(from_.unreduced, to_.unreduced));
    const bool nests =
        IsPartOf(common, from_.unreduced) && IsPartOf(common, to_.unreduced);
    return nests ? common : Axes();
  }

  // What a dimension still lacks, if it has nothing that it must lose.
  Axes Lacking(const Journey& journey, int64_t dim) const {
    return After(to_.dims[dim], journey.at().dims[dim]).value_or(Axes());
  }

  bool SliceWhatIsFree(Journey& journey) const {
    bool sliced = false;
    for (int64_t d = 0; d < array_.rank(); ++d) {
      const Axes free =
          FreePrefix(Lacking(journey, d), journey.at().NamedAxes());
      journey.Slice(d, free);
      sliced |= !free.empty();
    }
    return sliced;
  }

  // Reduce-scatters along the axes that are to cut the array. Unless
  // `anywhere`, only where that puts them into their final place.
  void ScatterTerms(Journey& journey, Axes terms, bool anywhere) const {
    const auto scatter = [&](int64_t dim, const Axes& axes) {
      if (axes.empty() || !IsPartOf(axes, terms)) return false;
      journey.ReduceScatter(dim, axes);
      terms = Without(terms, axes);
      return true;
    };
    const auto among_terms = [&](const Axes& axes) {
      return Without(axes, Without(axes, terms));
    };
    for (bool progress = true; progress;) {
      progress = SliceWhatIsFree(journey);
      for (int64_t d = 0; d < array_.rank(); ++d) {
        const Axes lacking = Lacking(journey, d);
        progress |= scatter(d, CommonPrefix(lacking, among_terms(lacking)));
      }
    }
    for (int64_t d = 0; anywhere && d < array_.rank(); ++d)
      scatter(d, among_terms(to_.dims[d]));
    journey.AllReduce(terms);
  }

  void TryMoves(Journey start) {
    if (!IsCut(start.at()) && start.at().order != to_.order)
      start.ChangeOrder(to_.order);
    bool is_direct = false;
    if (start.at().order == to_.order) {
      Journey journey = start;
      MoveAxes(journey);
      is_direct = Offer(std::move(journey));
      if (is_direct && best_->bytes == 0) return;
    }
    if (start.at().order == to_.order || start.at().manual.empty()) {
      Journey journey = start;
      MoveAndPermute(journey);
      Offer(std::move(journey));
    }
    if (is_direct) return;
    for (const bool all : {false, true}) {
      Journey journey = start;
      GoByWholeDims(journey, all);
      if (Offer(std::move(journey))) return;
    }
  }

  // Returns whether it is a route at all.
  bool Offer(Journey journey) {
    journey.Unreduce(to_);
    std::optional<Route> route = std::move(journey).Finish(from_);
    if (!route) return false;
    if (!best_ || std::pair(route->bytes, route->hops.size()) <
                      std::pair(best_->bytes, best_->hops.size()))
      best_ = std::move(route);
    return true;
  }

  // Takes each axis straight to its place, and gathers what is in the way.
  void MoveAxes(Journey& journey) const {
    while (journey.at().dims != to_.dims && !journey.is_spoiled()) {
      if (!SliceWhatIsFree(journey) && !ExchangeOne(journey))
        GatherOne(journey);
    }
  }

  bool ExchangeOne(Journey& journey) const {
    for (int64_t to = 0; to < array_.rank(); ++to) {
      const Axes lacking = Lacking(journey, to);
      for (int64_t from = 0; from < array_.rank(); ++from) {
        const Axes moved = Overlap(journey.at().dims[from], lacking);
        if (from == to || moved.empty()) continue;
        journey.AllToAll(from, to, SizeOf(moved));
        return true;
      }
    }
    return false;
  }

  // Axes for which the target has no use go first.
  void GatherOne(Journey& journey) const {
    int64_t dim = -1, size = 1;
    for (int64_t d = 0; d < array_.rank(); ++d) {
      const Axes& axes = journey.at().dims[d];
      const Axes wrong = *After(axes, CommonPrefix(axes, to_.dims[d]));
      if (wrong.empty()) continue;
      const Axes unused = Without({wrong.back()}, to_.NamedAxes());
      if (!unused.empty() && unused.back().stride == wrong.back().stride)
        return journey.AllGather(d, unused.back().size);
      dim = d;
      size = wrong.back().size;
    }
    dim < 0 ? journey.Spoil() : journey.AllGather(dim, size);
  }

  // Gets the numbers of pieces right with any axes, and then hands the pieces
  // to their devices, while they are at their smallest.
  void MoveAndPermute(Journey& journey) const {
    const auto excess = [&](const Split& a, const Split& b, int64_t dim) {
      const int64_t count = SizeOf(a.dims[dim]);
      return count / std::gcd(count, SizeOf(b.dims[dim]));
    };
    const Split& at = journey.at();
    Axes free = OtherAxes(device_count_, at.NamedAxes());
    for (int64_t d = 0; d < array_.rank(); ++d)
      journey.Slice(d, Take(free, excess(to_, at, d)));
    for (int64_t to = 0; to < array_.rank(); ++to) {
      for (int64_t from = 0; from < array_.rank(); ++from) {
        const int64_t size =
            std::gcd(excess(at, to_, from), excess(to_, at, to));
        if (size > 1) journey.AllToAll(from, to, size);
      }
    }
    Split finer = at;
    finer.dims = to_.dims;
    finer.order = to_.order;
    free = OtherAxes(device_count_, finer.NamedAxes());
    for (int64_t d = 0; d < array_.rank(); ++d) {
      finer.dims[d] = Joined(finer.dims[d], Take(free, excess(at, to_, d)));
      if (SizeOf(finer.dims[d]) != SizeOf(at.dims[d])) return journey.Spoil();
    }
    journey.Permute(finer);
    for (int64_t d = 0; d < array_.rank(); ++d)
      journey.AllGather(d, excess(finer, to_, d));
  }

  // Dimensions with padding, or `all`, are whole while the others move.
  void GoByWholeDims(Journey& journey, bool all) const {
    Split between = to_;
    for (int64_t d = 0; d < array_.rank(); ++d) {
      const Axes& axes = journey.at().dims[d];
      const int64_t count = std::lcm(SizeOf(axes), SizeOf(to_.dims[d]));
      if (!all && (axes == to_.dims[d] || array_.dim(d) % count == 0)) continue;
      journey.AllGather(d, SizeOf(axes));
      between.dims[d].clear();
    }
    if (journey.at().order != to_.order) {
      if (IsCut(journey.at())) return journey.Spoil();
      journey.ChangeOrder(to_.order);
    }
    Search(array_, from_, between, device_count_).MoveAxes(journey);
    for (int64_t d = 0; d < array_.rank(); ++d)
      journey.Slice(d, Lacking(journey, d));
  }

  const Shape array_;
  const Split& from_;
  const Split& to_;
  const int64_t device_count_;
  std::optional<Route> best_;
};

}  // namespace

const Route* Router::Find(Shape array, const Split* from, const Split* to) {
  const auto [entry, is_new] = routes_.try_emplace({array, from, to});
  if (is_new) {
    Split target = *to;
    target.manual.clear();
    const Axes used = target.NamedAxes();
    if (used.empty()) target.order = from->order;
    const bool conflicts =
        target.order == from->order
            ? !AreIndependent(used, from->manual)
            : SizeOf(from->manual) * SizeOf(used) > device_count_;
    if (!conflicts)
      entry->second = Search(array, *from, target, device_count_).Cheapest();
  }
  return entry->second ? &*entry->second : nullptr;
}

}  // namespace hlopipe::spmd::partition
