#include "hlo/ops/dimension_map.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"

namespace hlopipe {
namespace {

// i to z, and then z_1, z_2, ...
std::string FactorName(size_t factor) {
  constexpr size_t kLast = 'z' - 'i';
  return factor <= kLast ? std::string(1, static_cast<char>('i' + factor))
                         : absl::StrCat("z_", factor - kLast);
}

std::string Listed(absl::Span<const DimensionMap::Array> arrays) {
  std::vector<std::string> texts;
  for (const DimensionMap::Array& array : arrays) {
    std::vector<std::string> dims;
    for (const DimensionMap::FactorList& factors : array.dims) {
      dims.emplace_back();
      for (const uint32_t factor : factors) dims.back() += FactorName(factor);
    }
    texts.push_back(absl::StrCat("[", absl::StrJoin(dims, ","), "]"));
  }
  return absl::StrCat("(", absl::StrJoin(texts, ","), ")");
}

}  // namespace

std::string DimensionMap::ToString() const {
  constexpr std::pair<FactorKind, std::string_view> kLabels[] = {
      {FactorKind::kReduction, "reduction"},
      {FactorKind::kNeedsReplication, "need_replication"},
      {FactorKind::kPermutation, "permutation"}};
  std::vector<std::string> sizes;
  sizes.reserve(factors_.size());
  for (const Factor& factor : factors_)
    sizes.push_back(absl::StrCat(FactorName(sizes.size()), "=", factor.size));
  std::string text = absl::StrCat(Listed(operands()), "->", Listed(results()),
                                  " {", absl::StrJoin(sizes, ","), "}");
  for (const auto& [kind, label] : kLabels) {
    std::vector<std::string> names;
    for (size_t i = 0; i < factors_.size(); ++i) {
      if (factors_[i].kind == kind) names.push_back(FactorName(i));
    }
    if (!names.empty())
      absl::StrAppend(&text, " ", label, "={", absl::StrJoin(names, ","), "}");
  }
  return text;
}

DimensionMap::Builder::Builder(const Instruction* instruction) {
  for (size_t i = 0; i < instruction->num_operands(); ++i) {
    int64_t leaf = 0;
    AddArrays(instruction->operand(i)->shape(), i, leaf);
  }
  AddResults(instruction->shape());
}

DimensionMap::Builder::Builder(const Instruction* instruction,
                               int64_t element) {
  const Shape tuple = instruction->operand(0)->shape();
  int64_t leaf = 0;
  for (const Shape earlier : tuple.elements().first(element))
    leaf += earlier.leaf_count();
  AddArrays(tuple.element(element), 0, leaf);
  AddResults(instruction->shape());
}

// Shape::Validate bounds the nesting of tuples.
void DimensionMap::Builder::AddArrays(Shape shape, size_t operand,
                                      int64_t& leaf) {
  if (shape.is_tuple()) {
    for (const Shape element : shape.elements())
      AddArrays(element, operand, leaf);
    return;
  }
  map_.arrays_.push_back({operand, leaf++, shape, {}});
  map_.arrays_.back().dims.resize(shape.rank());
}

void DimensionMap::Builder::AddResults(Shape shape) {
  map_.first_result_ = map_.arrays_.size();
  int64_t leaf = 0;
  AddArrays(shape, 0, leaf);
}

void DimensionMap::Builder::Add(FactorKind kind,
                                absl::Span<const Place> places) {
  Add(kind, map_.arrays_[places[0].array].shape.dim(places[0].dim), places);
}

void DimensionMap::Builder::Add(FactorKind kind, int64_t size,
                                absl::Span<const Place> places) {
  for (const auto [array, dim] : places)
    map_.arrays_[array].dims[dim].push_back(map_.factors_.size());
  map_.factors_.push_back({size, kind});
}

void DimensionMap::Builder::Complete(Place place) {
  const Array& array = map_.arrays_[place.array];
  const FactorList& factors = array.dims[place.dim];
  int64_t left = array.shape.dim(place.dim);
  for (const uint32_t index : factors) {
    const Factor factor = map_.factors_[index];
    if (factor.kind == FactorKind::kPermutation || factor.size <= 0) return;
    left /= factor.size;
  }
  if (factors.empty() || left != 1)
    Add(FactorKind::kNeedsReplication, left, {place});
}

DimensionMap DimensionMap::Builder::Build() && {
  for (size_t array = 0; array < map_.arrays_.size(); ++array) {
    for (int64_t dim = 0; dim < map_.arrays_[array].shape.rank(); ++dim)
      Complete({array, dim});
  }
  return std::move(map_);
}

DimensionMap DimensionMap::Builder::BuildOpaque() && {
  map_.is_opaque_ = true;
  return std::move(*this).Build();
}

}  // namespace hlopipe
