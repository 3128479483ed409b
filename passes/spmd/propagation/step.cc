#include "passes/spmd/propagation/step.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"
#include "passes/spmd/propagation/partial.h"
#include "passes/spmd/propagation/rule.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd {
namespace {

bool IsPrefix(AxisSpan prefix, AxisSpan axes) {
  return SizeOf(CommonPrefix(prefix, axes)) == SizeOf(prefix);
}

Axes After(AxisSpan prefix, AxisSpan axes) {
  std::optional<std::pair<Axes, Axes>> parts = CutAt(axes, SizeOf(prefix));
  return parts ? std::move(parts->second) : Axes();
}

// One factor in one dimension of one array.
struct Cell {
  uint32_t array;
  int64_t dim;
  uint32_t factor;
  Axes axes;
  bool is_last;  // Only the minor factor of a dimension may be split unevenly.
  bool is_open;
};

// What the arrays agree on for a factor.
struct Consensus {
  Axes axes;
  bool may_grow = true;
  // The largest array that has all of `axes`.
  uint32_t source = 0;
  double source_size = -1;
};

class Stepper {
 public:
  Stepper(const Rule& rule, absl::Span<const Partial* const> arrays,
          int32_t order)
      : rule_(rule),
        arrays_(arrays),
        order_(order),
        sizes_(arrays.size(), 1),
        factors_(rule.factors.size()) {
    for (uint32_t i = 0; i < arrays.size(); ++i) {
      first_cells_.push_back(cells_.size());
      if (arrays[i]->split.order != order && !arrays[i]->Taken().empty())
        continue;
      for (int64_t dim = 0; dim < std::ssize(rule.arrays[i].dims); ++dim)
        Project(i, dim);
    }
    first_cells_.push_back(cells_.size());
  }

  std::vector<Gain> Run(Flows flows, Partials& partials) {
    Agree(flows, /*leading=*/true);
    Agree(flows, /*leading=*/false);
    for (const Cell& cell : cells_) {
      Consensus& factor = factors_[cell.factor];
      if (sizes_[cell.array] > factor.source_size &&
          IsPrefix(factor.axes, cell.axes)) {
        factor.source = cell.array;
        factor.source_size = sizes_[cell.array];
      }
    }
    std::vector<Gain> gains;
    for (uint32_t i = rule_.first_result; i < arrays_.size(); ++i)
      Extend(i, partials, gains);
    if (rule_.is_elementwise) LimitToResult();
    for (uint32_t i = 0; i < rule_.first_result; ++i)
      Extend(i, partials, gains);
    return gains;
  }

 private:
  absl::Span<Cell> CellsOf(size_t array) {
    return absl::MakeSpan(cells_).subspan(
        first_cells_[array], first_cells_[array + 1] - first_cells_[array]);
  }
  int64_t SizeOfFactor(const Cell& cell) const {
    return rule_.factors[cell.factor].size;
  }

  // Deals the axes of a dimension out to its factors.
  void Project(uint32_t array, int64_t dim) {
    const size_t first = cells_.size();
    const DimensionMap::FactorList& factors = rule_.arrays[array].dims[dim];
    Axes rest = arrays_[array]->split.dims[dim];
    bool fits = true;
    for (size_t i = 0; i < factors.size(); ++i) {
      Cell cell = {array, dim, factors[i], {}, i + 1 == factors.size()};
      const int64_t size = SizeOfFactor(cell);
      sizes_[array] *= static_cast<double>(size);
      if (fits) {
        cell.axes = cell.is_last ? rest : PrefixThatDivides(rest, size);
        rest = After(cell.axes, rest);
        fits = rest.empty() || SizeOf(cell.axes) == size;
      }
      cells_.push_back(std::move(cell));
    }
    for (size_t i = first; i < cells_.size(); ++i)
      cells_[i].is_open = fits && !arrays_[array]->is_closed(dim);
  }

  // The leading arrays are those that the flow comes from. If it has only one
  // direction, the others can but object.
  void Agree(Flows flows, bool leading) {
    for (const Cell& cell : cells_) {
      const Rule::Factor& kind = rule_.factors[cell.factor];
      const Flow flow = kind.passes_through ? flows.passing : flows.other;
      const bool is_operand = cell.array < rule_.first_result;
      if (flow == kNoFlow || kind.is_blocked ||
          leading != (is_operand == (flow != kBackwards)))
        continue;
      Consensus& factor = factors_[cell.factor];
      if (IsPrefix(factor.axes, cell.axes)) {
        if (factor.may_grow && (leading || flow == kBothWays))
          factor.axes = cell.axes;
      } else if (!IsPrefix(cell.axes, factor.axes)) {
        factor.axes = CommonPrefix(factor.axes, cell.axes);
        factor.may_grow = false;
      }
    }
  }

  // An operand gains nothing from a split that the result will not have.
  void LimitToResult() {
    for (const Cell& cell : CellsOf(arrays_.size() - 1)) {
      Axes& axes = factors_[cell.factor].axes;
      if (IsPrefix(cell.axes, axes)) axes = cell.axes;
    }
  }

  auto RankOf(const Cell& cell) const {
    const Consensus& factor = factors_[cell.factor];
    return std::tuple(-factor.source_size,
                      rule_.is_elementwise ? -SizeOf(factor.axes) : 0,
                      factor.source, cell.factor);
  }

  void Extend(uint32_t array, Partials& partials, std::vector<Gain>& gains) {
    std::vector<Cell*> wanting;
    for (Cell& cell : CellsOf(array)) {
      const Axes& agreed = factors_[cell.factor].axes;
      if (cell.is_open && cell.axes != agreed && IsPrefix(cell.axes, agreed))
        wanting.push_back(&cell);
    }
    absl::c_stable_sort(wanting, [&](const Cell* a, const Cell* b) {
      return RankOf(*a) < RankOf(*b);
    });
    Axes taken = arrays_[array]->Taken();
    std::optional<uint32_t> source;
    for (Cell* cell : wanting) {
      const Consensus& factor = factors_[cell->factor];
      Axes more = FreePrefix(After(cell->axes, factor.axes), taken);
      if (!cell->is_last)
        more =
            PrefixThatDivides(more, SizeOfFactor(*cell) / SizeOf(cell->axes));
      for (const Axis axis : more) {
        Append(cell->axes, axis);
        taken.push_back(axis);
        if (!source) source = factor.source;
      }
    }
    if (!source) return;
    Partial extended = Collect(array);
    if (extended.split.dims != arrays_[array]->split.dims)
      gains.push_back({array, *source, partials.Intern(std::move(extended))});
  }

  // The opposite of Project. A factor can be split only if those before it are
  // split completely.
  Partial Collect(uint32_t array) {
    Partial partial = *arrays_[array];
    partial.split.order = order_;
    Axes axes;
    bool is_complete = true;
    for (const Cell& cell : CellsOf(array)) {
      if (!cell.is_open) continue;
      if (is_complete) {
        for (const Axis axis : cell.axes) Append(axes, axis);
      }
      is_complete &= SizeOf(cell.axes) == SizeOfFactor(cell);
      if (!cell.is_last) continue;
      partial.split.dims[cell.dim] = std::exchange(axes, {});
      is_complete = true;
    }
    return partial;
  }

  const Rule& rule_;
  const absl::Span<const Partial* const> arrays_;
  // Arrays that are split in another order of the devices take no part.
  const int32_t order_;
  std::vector<double> sizes_;
  std::vector<Consensus> factors_;
  std::vector<Cell> cells_;
  std::vector<size_t> first_cells_;  // By array.
};

}  // namespace

std::vector<Gain> Step(const Rule& rule, Flows flows,
                       absl::Span<const Partial* const> arrays,
                       Partials& partials) {
  const auto* cut =
      absl::c_find_if(arrays, [](const Partial* one) { return one->is_cut; });
  if (cut == arrays.end()) return {};
  return Stepper(rule, arrays, (*cut)->split.order).Run(flows, partials);
}

}  // namespace hlopipe::spmd
