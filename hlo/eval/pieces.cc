#include "hlo/eval/pieces.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/arrays.h"
#include "hlo/eval/evaluator.h"
#include "hlo/eval/strided.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ops/algebra.h"
#include "hlo/text/parser.h"

namespace hlopipe {
namespace {

using eval_internal::CopyBox;
using eval_internal::OffsetOf;
using eval_internal::StridesOf;
using Kind = Sharding::Kind;

constexpr std::string_view kSignatureKey = "hlopipe_whole_signature";

// --- The signature.

// What `piece` is a piece of, if no split is uneven. `next` walks over the
// shardings of the leaves.
Shape EvenWhole(Shape piece, const Sharding*& next) {
  if (piece.is_tuple()) {
    std::vector<Shape> elements;
    for (const Shape element : piece.elements())
      elements.push_back(EvenWhole(element, next));
    return Shape::Tuple(piece.context(), elements);
  }
  const Dims counts = next++->tile_counts();
  if (!piece.is_array()) return piece;
  DimVector dims(piece.dims().begin(), piece.dims().end());
  for (size_t d = 0; d < std::min(dims.size(), counts.size()); ++d) {
    if (dims[d] != kUnboundedSize)
      dims[d] = CheckedElementCount({dims[d], counts[d]});
  }
  return Shape::Array(piece.context(), piece.type(), dims, {},
                      piece.dynamic_mask());
}

Shape EvenWhole(const Instruction* value) {
  const std::vector<Sharding> leaves =
      value->sharding().OfLeaves(value->shape());
  const Sharding* next = leaves.data();
  return EvenWhole(value->shape(), next);
}

ProgramShape EvenSignature(const Computation* entry) {
  ProgramShape signature = {.result = EvenWhole(entry->root())};
  for (const Instruction* parameter : entry->parameters())
    signature.parameters.push_back(EvenWhole(parameter));
  return signature;
}

std::string ToString(const ProgramShape& signature) {
  return absl::StrCat("(", absl::StrJoin(signature.parameters, ", "), ")->",
                      signature.result);
}

absl::StatusOr<ProgramShape> ParseSignature(Context& context,
                                            std::string_view text) {
  const std::pair<std::string_view, std::string_view> sides =
      absl::StrSplit(text, absl::MaxSplits("->", 1));
  const absl::StatusOr<Shape> parameters = ParseShape(context, sides.first);
  const absl::StatusOr<Shape> result = ParseShape(context, sides.second);
  if (!parameters.ok() || !parameters->is_tuple() || !result.ok())
    return InvalidArgument(kSignatureKey, " must be like (f32[13])->f32[]");
  const absl::Span<const Shape> each =
      parameters->WithDefaultLayout().elements();
  return ProgramShape{{each.begin(), each.end()}, result->WithDefaultLayout()};
}

absl::Status CheckIsPiece(const Instruction* value, Shape whole) {
  HLOPIPE_RETURN_IF_ERROR(whole.Validate());
  const Sharding sharding = value->sharding();
  if (sharding.Suits(whole) &&
      Compatible(sharding.ShardShape(whole), value->shape()))
    return absl::OkStatus();
  return InvalidArgument("%", value->name(), " is ", value->shape(),
                         ", which is no piece of the ", whole, " in ",
                         kSignatureKey);
}

// --- Arrays.

// What one partition has of an array.
struct Place {
  DimVector tile;
  int64_t term = 0;    // Along the unreduced axes.
  int64_t manual = 0;  // Along the manual ones.
  bool counts = true;  // False if another partition owns the array.
};

absl::StatusOr<std::vector<Place>> PlacesOf(Sharding sharding, int64_t rank,
                                            int64_t partitions) {
  std::vector<Place> places(partitions, {DimVector(rank, 0)});
  const Dims counts = sharding.tile_counts();
  const bool splits = CheckedElementCount(counts) != 1;
  const bool is_owned =
      sharding.kind() == Kind::kMaximal ||
      (sharding.named() != nullptr && sharding.named()->mesh.is_maximal());
  const bool differs = splits || sharding.Involves(Kind::kManual) ||
                       sharding.Involves(Kind::kUnreduced);
  const bool has_grid = differs && sharding.device_count() > 0;
  if ((splits && std::ssize(counts) != rank) ||
      (has_grid && sharding.device_count() != partitions) ||
      ((has_grid || is_owned) && sharding.highest_device() >= partitions))
    return InvalidArgument("the sharding ", sharding,
                           " does not suit an array of rank ", rank, " on ",
                           partitions, " partitions");
  for (int64_t partition = 0; partition < partitions; ++partition) {
    Place& place = places[partition];
    // What the host has, any partition may give.
    if (is_owned && sharding.DeviceAt({}) >= 0)
      place.counts = sharding.DeviceAt({}) == partition;
    if (sharding.kind() == Kind::kManual) place.manual = partition;
    if (sharding.kind() == Kind::kUnreduced) place.term = partition;
    if (!has_grid) continue;
    const DimVector index = *sharding.IndexOf(partition);
    if (splits) place.tile.assign(index.begin(), index.begin() + rank);
    for (size_t i = counts.size(); i < index.size(); ++i) {
      const Kind kind = sharding.subgroups()[i - counts.size()];
      if (kind != Kind::kManual && kind != Kind::kUnreduced) continue;
      int64_t& number = kind == Kind::kManual ? place.manual : place.term;
      number = number * sharding.grid()[i] + index[i];
    }
  }
  return places;
}

DimVector PieceDims(Dims whole, Sharding sharding) {
  DimVector dims(whole.begin(), whole.end());
  const Dims counts = sharding.tile_counts();
  for (size_t d = 0; d < std::min(dims.size(), counts.size()); ++d)
    dims[d] = (dims[d] + counts[d] - 1) / counts[d];
  return dims;
}

// The part of a tile that is no padding.
struct Box {
  Box(Dims whole, Dims piece, Dims tile) {
    for (size_t d = 0; d < whole.size(); ++d) {
      start.push_back(std::min(tile[d] * piece[d], whole[d]));
      sizes.push_back(std::min(piece[d], whole[d] - start[d]));
    }
  }

  bool empty() const { return absl::c_linear_search(sizes, 0); }

  DimVector start, sizes;
};

Opcode ReductionOf(Sharding sharding) {
  using Reduction = NamedSharding::Reduction;
  const Reduction reduction = sharding.named() != nullptr
                                  ? sharding.named()->reduction
                                  : Reduction::kSum;
  if (reduction == Reduction::kSum) return Opcode::kAdd;
  return reduction == Reduction::kMax ? Opcode::kMaximum : Opcode::kMinimum;
}

Literal Cut(const Literal& whole, Dims dims, Dims tile, double padding) {
  if (dims == whole.dims() && absl::c_count(tile, 0) == std::ssize(tile))
    return whole;
  const Box box(whole.dims(), dims, tile);
  if (whole.is_splat() && box.sizes == dims) return whole.Splat(dims);
  Literal piece = eval_internal::NewFilled(
      Literal::FromDouble(whole.type(), padding), dims);
  const DimVector strides = StridesOf(whole);
  if (!box.empty())
    CopyBox(box.sizes, piece, {RowMajorStrides(dims)}, whole,
            {strides, OffsetOf(box.start, strides)});
  return piece;
}

absl::StatusOr<std::vector<Literal>> SplitArray(const Literal& whole,
                                                Sharding sharding,
                                                int64_t partitions,
                                                double padding) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<Place> places,
                           PlacesOf(sharding, whole.rank(), partitions));
  const DimVector dims = PieceDims(whole.dims(), sharding);
  absl::btree_map<DimVector, Literal> tiles;
  std::vector<Literal> pieces;
  for (const Place& place : places) {
    if (place.term > 0 && ReductionOf(sharding) == Opcode::kAdd) {
      pieces.push_back(IdentityElement(Opcode::kAdd, whole.type())
                           .value_or(Literal::FromInt(whole.type(), 0))
                           .Splat(dims));
      continue;
    }
    const auto [tile, is_new] = tiles.try_emplace(place.tile);
    if (is_new) tile->second = Cut(whole, dims, place.tile, padding);
    pieces.push_back(tile->second);
  }
  return pieces;
}

// By tile, the partitions' copies of it.
using Tiles = absl::btree_map<DimVector, std::vector<const Literal*>>;

Literal Assemble(const Tiles& tiles, Dims dims, int64_t copy) {
  const auto chosen = [&](const std::vector<const Literal*>& copies) {
    return copies[copy % std::ssize(copies)];
  };
  const Literal& first = *chosen(tiles.begin()->second);
  if (tiles.size() == 1) return first;
  Literal whole = Literal::Uninitialized(first.type(), dims);
  const DimVector strides = RowMajorStrides(dims);
  for (const auto& [tile, copies] : tiles) {
    const Literal& piece = *chosen(copies);
    const Box box(dims, piece.dims(), tile);
    if (!box.empty())
      CopyBox(box.sizes, whole, {strides, OffsetOf(box.start, strides)}, piece,
              {StridesOf(piece)});
  }
  return whole;
}

absl::StatusOr<Literal> JoinArray(absl::Span<const Literal> pieces,
                                  Sharding sharding, Shape whole,
                                  int64_t copy) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<Place> places,
                           PlacesOf(sharding, whole.rank(), pieces.size()));
  // A dynamic dimension that is not split has the size that the pieces have.
  DimVector dims(whole.dims().begin(), whole.dims().end());
  const Dims counts = sharding.tile_counts();
  for (int64_t d = 0; d < std::min(whole.rank(), pieces[0].rank()); ++d) {
    if (!whole.is_dynamic_dim(d)) continue;
    if (d < std::ssize(counts) && counts[d] > 1)
      return Unimplemented("a dynamic dimension of ", whole, " is split");
    dims[d] = pieces[0].dims()[d];
  }
  const DimVector piece_dims = PieceDims(dims, sharding);
  // By place along the manual axes, then by term.
  absl::btree_map<int64_t, absl::btree_map<int64_t, Tiles>> versions;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (pieces[i].type() != whole.type() || pieces[i].dims() != piece_dims)
      return InvalidArgument("partition ", i, " has no piece of a ", whole);
    const Place& place = places[i];
    if (place.counts)
      versions[place.manual][place.term][place.tile].push_back(&pieces[i]);
  }
  std::optional<Literal> result;
  for (const auto& [manual, terms] : versions) {
    std::optional<Literal> total;
    for (const auto& [number, tiles] : terms) {
      const Literal term = Assemble(tiles, dims, copy);
      HLOPIPE_ASSIGN_OR_RETURN(
          total, total ? EvaluateOperation(
                             {ReductionOf(sharding), whole.WithDims(dims)},
                             {*total, term})
                       : term);
    }
    if (result && *result != *total)
      return InvalidArgument("the partitions have different values of the ",
                             "manual ", whole, ", so there is no whole one");
    result = std::move(total);
  }
  return *std::move(result);
}

// --- Tuples. `next` walks over the shardings of the leaves.

absl::StatusOr<std::vector<Literal>> Split(const Literal& whole,
                                           const Sharding*& next,
                                           int64_t partitions, double padding) {
  if (!whole.is_tuple()) {
    const Sharding sharding = *next++;
    if (!IsArrayType(whole.type()))
      return std::vector<Literal>(partitions, whole);
    return SplitArray(whole, sharding, partitions, padding);
  }
  std::vector<std::vector<Literal>> elements(partitions);
  for (const Literal& element : whole.elements()) {
    HLOPIPE_ASSIGN_OR_RETURN(std::vector<Literal> pieces,
                             Split(element, next, partitions, padding));
    for (int64_t i = 0; i < partitions; ++i)
      elements[i].push_back(std::move(pieces[i]));
  }
  std::vector<Literal> pieces;
  for (std::vector<Literal>& own : elements)
    pieces.push_back(Literal::Tuple(std::move(own)));
  return pieces;
}

absl::StatusOr<Literal> Join(absl::Span<const Literal> pieces,
                             const Sharding*& next, Shape whole, int64_t copy) {
  if (!whole.is_tuple()) {
    const Sharding sharding = *next++;
    if (!whole.is_array()) return Literal::Token();
    return JoinArray(pieces, sharding, whole, copy);
  }
  std::vector<Literal> joined, parts(pieces.size());
  for (const Shape element : whole.elements()) {
    for (size_t i = 0; i < pieces.size(); ++i) {
      if (pieces[i].elements().size() != whole.elements().size())
        return InvalidArgument("partition ", i, " has no piece of a ", whole);
      parts[i] = pieces[i].elements()[joined.size()];
    }
    HLOPIPE_ASSIGN_OR_RETURN(Literal value, Join(parts, next, element, copy));
    joined.push_back(std::move(value));
  }
  return Literal::Tuple(std::move(joined));
}

absl::StatusOr<std::vector<Sharding>> LeavesOf(Sharding sharding, Shape whole,
                                               int64_t partitions) {
  if (partitions < 1) return InvalidArgument("there must be a partition");
  if (!sharding.Suits(whole))
    return InvalidArgument("the sharding ", sharding, " does not suit ", whole);
  return sharding.OfLeaves(whole);
}

}  // namespace

void RecordWholeSignature(const ProgramShape& whole, Module& module) {
  const std::string text = ToString(whole);
  AttributeSet& attributes = module.mutable_config().attributes;
  attributes = text == ToString(EvenSignature(module.entry()))
                   ? attributes.Without(module.context(), kSignatureKey)
                   : attributes.With(module.context(), kSignatureKey, text);
}

absl::StatusOr<ProgramShape> WholeSignatureOf(const Module& module) {
  const Computation* entry = module.entry();
  const std::optional<std::string_view> text =
      module.config().attributes.Find(kSignatureKey);
  HLOPIPE_ASSIGN_OR_RETURN(
      ProgramShape whole,
      text ? ParseSignature(module.context(), *text) : EvenSignature(entry));
  if (whole.parameters.size() != entry->parameters().size())
    return InvalidArgument(kSignatureKey, " has ", whole.parameters.size(),
                           " parameters, but the entry has ",
                           entry->parameters().size());
  for (size_t i = 0; i < whole.parameters.size(); ++i)
    HLOPIPE_RETURN_IF_ERROR(
        CheckIsPiece(entry->parameter(i), whole.parameters[i]));
  HLOPIPE_RETURN_IF_ERROR(CheckIsPiece(entry->root(), whole.result));
  return whole;
}

absl::StatusOr<std::vector<Literal>> SplitIntoPieces(const Literal& whole,
                                                     Sharding sharding,
                                                     int64_t num_partitions,
                                                     double padding) {
  Context context;
  HLOPIPE_ASSIGN_OR_RETURN(
      const std::vector<Sharding> leaves,
      LeavesOf(sharding, whole.GetShape(context), num_partitions));
  const Sharding* next = leaves.data();
  return Split(whole, next, num_partitions, padding);
}

absl::StatusOr<std::vector<std::vector<Literal>>> SplitArguments(
    const Module& module, absl::Span<const Literal> whole, DeviceGrid grid,
    double padding) {
  HLOPIPE_ASSIGN_OR_RETURN(const ProgramShape signature,
                           WholeSignatureOf(module));
  const Computation* entry = module.entry();
  if (whole.size() != signature.parameters.size())
    return InvalidArgument("%", entry->name(), " takes ",
                           signature.parameters.size(), " arguments, but got ",
                           whole.size());
  std::vector<std::vector<Literal>> arguments(
      std::max<int64_t>(grid.count(), 0));
  for (size_t i = 0; i < whole.size(); ++i) {
    const Instruction* parameter = entry->parameter(i);
    if (!eval_internal::Fits(whole[i], signature.parameters[i]))
      return InvalidArgument("argument ", i, " of %", entry->name(), " is ",
                             whole[i].GetShape(module.context()),
                             ", but the whole of %", parameter->name(), " is ",
                             signature.parameters[i]);
    const absl::StatusOr<std::vector<Literal>> pieces = SplitIntoPieces(
        whole[i], parameter->sharding(), grid.partitions, padding);
    if (!pieces.ok())
      return WithContext(pieces.status(), absl::StrCat("%", parameter->name()));
    for (size_t device = 0; device < arguments.size(); ++device)
      arguments[device].push_back((*pieces)[device % pieces->size()]);
  }
  return arguments;
}

absl::StatusOr<Literal> JoinPieces(absl::Span<const Literal> pieces,
                                   Sharding sharding, Shape whole,
                                   int64_t copy) {
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<Sharding> leaves,
                           LeavesOf(sharding, whole, pieces.size()));
  const Sharding* next = leaves.data();
  return Join(pieces, next, whole, copy);
}

}  // namespace hlopipe
