#include "passes/spmd/partition/resharder.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "hlo/base/errors.h"
#include "hlo/ir/devices.h"
#include "passes/spmd/partition/arrays.h"

namespace hlopipe::spmd::partition {
namespace {

// Versions beyond these are not remembered, so that a value which users with
// ever new hints ask for costs no more than linear time.
constexpr size_t kMaxVersions = 32;

}  // namespace

bool Resharder::AreAlike(const Split* from, const Split* to) {
  if (from == to) return true;
  if (from->dims != to->dims || from->unreduced != to->unreduced) return false;
  if (from->owner >= 0) return from->owner == to->owner;
  return from->order == to->order || (!IsCut(*from) && from->unreduced.empty());
}

Resharder::Resharder(Rewriter& rewriter, Splits& splits,
                     Coordinates& coordinates, Collectives& collectives)
    : rewriter_(rewriter),
      splits_(splits),
      coordinates_(coordinates),
      collectives_(collectives),
      router_(splits.device_count()) {}

// --- Sharing.

bool Resharder::MayUse(const Version& version, const Piece& piece) const {
  return version.made_for == nullptr || version.local == piece.local ||
         version.made_for->attributes() == rewriter_.root()->attributes();
}

absl::InlinedVector<const Split*, 2> Resharder::SplitsAtHand(
    const Piece& piece) const {
  absl::InlinedVector<const Split*, 2> found = {piece.split};
  const auto list = lists_.find({piece.local, piece.whole, piece.split});
  if (list == lists_.end()) return found;
  for (const Version& version : versions_[list->second]) {
    if (MayUse(version, piece) && !absl::c_linear_search(found, version.split))
      found.push_back(version.split);
  }
  return found;
}

Instruction* Resharder::Reshard(const Piece& piece, const Split* to) {
  if (!piece.whole.is_array() || AreAlike(piece.split, to)) return piece.local;
  const auto [entry, is_new] = lists_.try_emplace(
      {piece.local, piece.whole, piece.split}, versions_.size());
  const size_t index = entry->second;
  if (is_new) versions_.push_back({{piece.split, piece.local, nullptr}});
  std::vector<Version>& versions = versions_[index];

  Piece source = piece;
  double least = Cost(piece.whole, piece.split, to);
  for (const Version& version : versions) {
    if (!MayUse(version, piece)) continue;
    if (AreAlike(version.split, to)) return version.local;
    if (const double cost = Cost(piece.whole, version.split, to);
        cost < least) {
      least = cost;
      source = {version.local, piece.whole, version.split};
    }
  }
  Instruction* const moved = Move(source, to, SumOf(piece.whole.type()));
  const auto same = absl::c_find_if(versions, [&](const Version& version) {
    return version.split == to && version.made_for != nullptr;
  });
  if (least > 0 && same != versions.end())
    duplicates_.emplace_back(same->local, moved);
  if (versions.size() < kMaxVersions) {
    versions.push_back({to, moved, rewriter_.root()});
    lists_.try_emplace({moved, piece.whole, to}, index);
  }
  return moved;
}

void Resharder::MergeDuplicates() {
  for (const auto [first, second] : duplicates_) {
    const bool is_alike = first != second && !first->is_erased() &&
                          !second->is_erased() && !second->is_root() &&
                          !first->is_root() &&
                          first->opcode() == second->opcode();
    if (is_alike) rewriter_.Merge(first, second);
  }
}

// --- Tuples.

Instruction* Resharder::Reshard(const Value& value, Leaves to) {
  return ReshardPart(value.local, value.whole, value.splits, to);
}

// Shape::Validate bounds the nesting of tuples.
Instruction* Resharder::ReshardPart(Instruction* local, Shape whole,
                                    Leaves from, Leaves to) {
  if (!whole.is_tuple()) return Reshard(Piece{local, whole, from[0]}, to[0]);
  if (absl::c_equal(from, to, AreAlike)) return local;
  std::vector<Instruction*> elements;
  for (const Shape shape : whole.elements()) {
    const size_t count = shape.leaf_count(), i = elements.size();
    Instruction* const element = local->is(Opcode::kTuple)
                                     ? local->operand(i)
                                     : rewriter_.GetTupleElement(local, i);
    elements.push_back(
        ReshardPart(element, shape, from.first(count), to.first(count)));
    from.remove_prefix(count);
    to.remove_prefix(count);
  }
  return rewriter_.Tuple(elements);
}

// --- Arrays that one device has. To the others they come as the only term of a
// sum, and they are gathered on all devices alike.

const Split* Resharder::WithoutOwner(const Split* split) {
  return split->owner < 0 ? split : splits_.Replicated(split->dims.size());
}

const Split* Resharder::AsTerms(const Split* owned) {
  return splits_.Intern({.dims = owned->dims,
                         .unreduced = OtherAxes(splits_.device_count(), {})});
}

double Resharder::Cost(Shape array, const Split* from, const Split* to) {
  if (!array.is_array() || array.is_empty_array() || AreAlike(from, to))
    return 0;
  if (from->owner >= 0 && to->owner >= 0) return PieceBytes(array, *from);
  const Route* route = router_.Find(
      array, from->owner >= 0 ? AsTerms(from) : from, WithoutOwner(to));
  return route != nullptr ? route->bytes
                          : std::numeric_limits<double>::infinity();
}

// --- Moving.

Instruction* Resharder::Combine(const Piece& terms, Opcode combine,
                                const Split* to) {
  if (combine == SumOf(terms.whole.type()) || terms.split->unreduced.empty())
    return Reshard(terms, to);
  Split combined = *to;
  combined.unreduced.clear();
  const Split* between = splits_.Intern(combined);
  return Reshard(Piece{Move(terms, between, combine), terms.whole, between},
                 to);
}

Instruction* Resharder::Move(Piece piece, const Split* to, Opcode combine) {
  const auto anything = [&] {
    return rewriter_.Splat(PieceShape(piece.whole, *to), 0);
  };
  if (piece.whole.is_empty_array()) return anything();
  if (const int64_t owner = piece.split->owner; owner >= 0) {
    if (to->owner >= 0)
      return collectives_.Permute(piece.local, {owner, to->owner});
    Instruction* const owns = coordinates_.IsDevice(owner);
    piece.local = KeepWhere(rewriter_, owns, piece.local,
                            Identity(rewriter_, combine, piece.whole.type()));
    piece.split = AsTerms(piece.split);
  }
  const Route* route = router_.Find(piece.whole, piece.split, WithoutOwner(to));
  if (route == nullptr) {
    status_.Update(InvalidArgument(
        "a value with the sharding ", splits_.ToSharding(piece.split),
        " cannot get the sharding ", splits_.ToSharding(to),
        " without leaving its manual region"));
    return anything();
  }
  const Split* before = piece.split;
  for (const Hop& hop : route->hops) {
    piece.local = Follow(hop, piece.local, piece.whole, *before, combine);
    before = &hop.after;
  }
  return piece.local;
}

Instruction* Resharder::Follow(const Hop& hop, Instruction* local, Shape whole,
                               const Split& before, Opcode combine) {
  const Line line = {hop.axes, hop.after.order};
  switch (hop.kind) {
    case Hop::Kind::kSlice:
      return Slice(local, whole, before, hop.after);
    case Hop::Kind::kAllGather:
      return Resize(rewriter_, collectives_.AllGather(local, hop.from, line),
                    hop.from, PieceSize(whole, hop.after, hop.from));
    case Hop::Kind::kSumGather:
      return SumGather(local, whole, hop);
    case Hop::Kind::kAllToAll:
      return AllToAll(local, whole, hop);
    case Hop::Kind::kPermute:
      return collectives_.Permute(local, PairsOf(before, hop.after));
    case Hop::Kind::kReduceScatter:
      return collectives_.ReduceScatter(
          Resize(rewriter_, local, hop.to,
                 PieceSize(whole, hop.after, hop.to) * line.size()),
          hop.to, line, combine);
    case Hop::Kind::kAllReduce:
      return collectives_.AllReduce(local, line, combine);
    case Hop::Kind::kUnreduce:
      break;
  }
  Instruction* const is_first = coordinates_.IsFirst(line);
  return KeepWhere(rewriter_, is_first, local,
                   Identity(rewriter_, combine, whole.type()));
}

Instruction* Resharder::Slice(Instruction* local, Shape whole,
                              const Split& before, const Split& after) {
  absl::InlinedVector<Instruction*, 6> starts;
  DimVector sizes;
  Instruction* const zero = coordinates_.Index(0);
  for (int64_t d = 0; d < whole.rank(); ++d) {
    const Line added = {CutAt(after.dims[d], SizeOf(before.dims[d]))->second,
                        after.order};
    sizes.push_back(PieceSize(whole, after, d));
    local = Resize(rewriter_, local, d, sizes[d] * added.size());
    starts.push_back(added.axes.empty() ? zero
                                        : coordinates_.Offset(added, sizes[d]));
  }
  return rewriter_.DynamicSlice(local, starts, sizes);
}

// A piece has one element along the dimension, which becomes the only term in
// its place.
Instruction* Resharder::SumGather(Instruction* local, Shape whole,
                                  const Hop& hop) {
  const Line line = {hop.axes, hop.after.order};
  const Opcode sum = SumOf(whole.type());
  const DimVector dims =
      Resized(local->shape().dims(), hop.from, whole.dim(hop.from));
  Instruction* const coordinate = coordinates_.Along(line);
  Instruction* const is_own = CompareWith(
      rewriter_, Direction::kEq,
      rewriter_.Iota(coordinate->shape().WithDims(dims), hop.from), coordinate);
  local = rewriter_.BroadcastSequence(local, dims);
  return collectives_.AllReduce(
      KeepWhere(rewriter_, is_own, local,
                Identity(rewriter_, sum, whole.type())),
      line, sum);
}

// The parts that arrive lie one after the other along `hop.to`, and belong so
// along `hop.from`.
Instruction* Resharder::AllToAll(Instruction* local, Shape whole,
                                 const Hop& hop) {
  const Line line = {hop.axes, hop.after.order};
  const int64_t part = PieceSize(whole, hop.after, hop.to);
  local = collectives_.AllToAll(
      Resize(rewriter_, local, hop.to, part * line.size()), hop.to, line);
  DimVector joined = Resized(local->shape().dims(), hop.to, part);
  DimVector apart = joined;
  apart.insert(apart.begin() + hop.to, line.size());
  DimVector order = OtherDims(whole.rank() + 1, {hop.to});
  order.insert(order.begin() + hop.from, hop.to);
  joined[hop.from] *= line.size();
  local = rewriter_.Transpose(rewriter_.Reshape(local, apart), order);
  return Resize(rewriter_, rewriter_.Reshape(local, joined), hop.from,
                PieceSize(whole, hop.after, hop.from));
}

// A device that has the piece which it needs keeps it.
std::vector<int64_t> Resharder::PairsOf(const Split& before,
                                        const Split& after) const {
  const auto pieces_by_device = [&](const Split& split) {
    const Axes axes = split.NamedAxes();
    const DeviceList& devices = splits_.DevicesOf(split.order);
    std::vector<int64_t> pieces(devices.size());
    for (int64_t place = 0; place < devices.size(); ++place)
      pieces[devices[place]] = CoordinateOf(place, axes);
    return pieces;
  };
  const std::vector<int64_t> has = pieces_by_device(before),
                             needs = pieces_by_device(after);
  // For each piece, a linked list of the devices that wait for it.
  std::vector<int64_t> first(has.size()), next(has.size());
  for (int64_t device = std::ssize(has); device-- > 0;) {
    if (has[device] != needs[device])
      next[device] = std::exchange(first[needs[device]], device);
  }
  std::vector<int64_t> pairs;
  pairs.reserve(2 * has.size());
  for (int64_t device = 0; device < std::ssize(has); ++device) {
    int64_t& waiting = first[has[device]];
    pairs.push_back(device);
    pairs.push_back(has[device] == needs[device]
                        ? device
                        : std::exchange(waiting, next[waiting]));
  }
  return pairs;
}

}  // namespace hlopipe::spmd::partition
