#include "compiler/cpu/codegen/index.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "llvm/Support/MathExtras.h"

namespace hlopipe::cpu_internal {

Index operator+(Index a, const Index& b) {
  a.constant_ += b.constant_;
  for (const Index::Term& term : b.terms_) {
    auto* same = llvm::find_if(a.terms_, [&](const Index::Term& other) {
      return other.value == term.value;
    });
    if (same == a.terms_.end()) {
      a.terms_.push_back(term);
    } else {
      same->factor += term.factor;
      if (same->factor == 0) a.terms_.erase(same);
    }
  }
  return a;
}

Index operator*(Index a, int64_t factor) {
  if (factor == 0) return 0;
  a.constant_ *= factor;
  for (Index::Term& term : a.terms_) term.factor *= factor;
  return a;
}

int64_t Index::least() const {
  int64_t sum = constant_;
  for (const Term& term : terms_)
    sum += std::min<int64_t>(term.factor, 0) * (term.extent - 1);
  return sum;
}

int64_t Index::greatest() const { return -(*this * -1).least(); }

std::vector<int64_t> Index::Key() const {
  std::vector<std::pair<int64_t, int64_t>> sorted;
  for (const Term& term : terms_)
    sorted.emplace_back(
        reinterpret_cast<intptr_t>(term.value.getAsOpaquePointer()),
        term.factor);
  absl::c_sort(sorted);
  std::vector<int64_t> key = {constant_};
  for (const auto& [value, factor] : sorted)
    key.insert(key.end(), {value, factor});
  return key;
}

Index Linearize(const Coordinates& coordinates, Dims dims) {
  Index position;
  for (size_t d = 0; d < dims.size(); ++d)
    position = position * dims[d] + coordinates[d];
  return position;
}

Value Indexer::ToValue(const Index& index) {
  constexpr auto kNoWrap = arith::IntegerOverflowFlags::nsw;
  Value sum = index.constant_ != 0 || index.terms_.empty()
                  ? builder_.Int(index.constant_)
                  : Value();
  for (const Index::Term& term : index.terms_) {
    const Value product =
        term.factor == 1 ? term.value
                         : builder_.Make<arith::MulIOp>(
                               term.value, builder_.Int(term.factor), kNoWrap);
    sum = sum ? builder_.Make<arith::AddIOp>(sum, product, kNoWrap) : product;
  }
  return sum;
}

std::pair<Index, Index> Indexer::Split(const Index& index, int64_t divisor) {
  Index quotient, rest = index.constant_;
  for (const Index::Term& term : index.terms_) {
    if (term.factor % divisor == 0) {
      quotient.terms_.push_back(
          {term.value, term.factor / divisor, term.extent});
      continue;
    }
    rest.terms_.push_back(term);
    const int64_t steps = divisor / std::abs(term.factor);
    const auto counter = counters_.find(term.value);
    if (counter != counters_.end() && divisor % term.factor == 0 &&
        steps < term.extent && term.extent % steps == 0)
      Cut(counter->second.site, counter->second.stride * steps);
  }
  const int64_t carried = llvm::divideFloorSigned(rest.least(), divisor);
  return {quotient + carried, rest - carried * divisor};
}

Index Indexer::Divide(const Index& index, int64_t divisor) {
  const auto [quotient, rest] = Split(index, divisor);
  if (rest.greatest() < divisor) return quotient;
  return quotient + Index(Word(builder_, ToValue(rest)) / divisor,
                          rest.greatest() / divisor + 1);
}

Index Indexer::Remainder(const Index& index, int64_t divisor) {
  const Index rest = Split(index, divisor).second;
  return rest.greatest() < divisor
             ? rest
             : Index(Word(builder_, ToValue(rest)) % divisor, divisor);
}

Value Indexer::IsBelow(const Index& index, int64_t size) {
  if (size <= 0 || index.greatest() < 0 || index.least() >= size)
    return builder_.Bool(false);
  if (index.least() >= 0 && index.greatest() < size) return builder_.Bool(true);
  const Index::Term& term = index.terms_[0];
  if (const auto counter = counters_.find(term.value);
      index.terms_.size() == 1 && term.factor == 1 &&
      counter != counters_.end() && counter->second.stride == 1) {
    for (const int64_t at : {-index.constant_, size - index.constant_}) {
      if (at > 0 && at < term.extent)
        boundaries_[counter->second.site].insert(at);
    }
  }
  return Word(builder_, ToValue(index)) < size;
}

Coordinates Indexer::Delinearize(const Index& position, Dims dims) {
  Coordinates coordinates(dims.size());
  Index rest = position;
  for (size_t d = dims.size(); d-- > 1;) {
    coordinates[d] = Remainder(rest, dims[d]);
    rest = Divide(rest, dims[d]);
  }
  if (!dims.empty() && dims[0] > 1) coordinates[0] = rest;
  return coordinates;
}

Index Indexer::Restride(const Index& position, Dims dims, Dims strides) {
  // Neighbours that step as one need no cut between them.
  DimVector sizes, steps;
  for (size_t d = 0; d < dims.size(); ++d) {
    if (dims[d] == 1) continue;
    if (!sizes.empty() && steps.back() == strides[d] * dims[d]) {
      sizes.back() *= dims[d];
      steps.back() = strides[d];
    } else {
      sizes.push_back(dims[d]);
      steps.push_back(strides[d]);
    }
  }
  Index sum;
  for (const auto& [coordinate, step] :
       llvm::zip(Delinearize(position, sizes), steps))
    sum = sum + coordinate * step;
  return sum;
}

Value Indexer::Load(Value buffer, const Index& position) {
  if (!mlir::isa<mlir::MemRefType>(buffer.getType())) return buffer;
  return builder_.create<mlir::memref::LoadOp>(buffer, ToValue(position));
}

void Indexer::Store(Value value, Value buffer, const Index& position) {
  builder_.create<mlir::memref::StoreOp>(value, buffer, ToValue(position));
}

void Indexer::Cut(LoopSite site, int64_t stride) {
  absl::btree_set<int64_t>& cuts = cuts_.strides[site];
  if (absl::c_all_of(cuts, [&](int64_t other) {
        return other % stride == 0 || stride % other == 0;
      }))
    found_new_cuts_ |= cuts.insert(stride).second;
}

void Indexer::Break(std::vector<int64_t> breaks) {
  cuts_.breaks = std::move(breaks);
  found_new_cuts_ = true;
}

DimVector Indexer::Extents(LoopSite site, int64_t count) {
  DimVector extents;
  for (int64_t stride : llvm::reverse(cuts_.strides[site])) {
    if (stride > 1 && stride < count)
      extents.push_back(std::exchange(count, stride) / stride);
  }
  extents.push_back(count);
  return extents;
}

Index Indexer::Position(LoopSite site, Dims extents,
                        mlir::ValueRange counters) {
  Index position;
  int64_t stride = 1;
  for (size_t d = extents.size(); d-- > 0; stride *= extents[d]) {
    counters_[counters[d]] = {site, stride};
    position = Index(counters[d], extents[d]) * stride + position;
  }
  return position;
}

Values Indexer::Loop(LoopSite site, int64_t count, const Values& state,
                     LoopBody body) {
  if (count <= 1) return count == 0 ? state : body(0, state);
  return Nest(site, Extents(site, count), {}, state, body);
}

Values Indexer::Nest(LoopSite site, Dims extents, Values counters,
                     const Values& state, LoopBody body) {
  if (counters.size() == extents.size())
    return body(Position(site, extents, counters), state);
  const Value zero = builder_.Int(0);
  return builder_.For(zero, builder_.Int(extents[counters.size()]), 1, state,
                      [&](Value counter, const Values& current) {
                        counters.push_back(counter);
                        return Nest(site, extents, counters, current, body);
                      });
}

}  // namespace hlopipe::cpu_internal
