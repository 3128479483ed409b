// A tile of the result, two vectors wide, is summed in registers. The left
// operand is read where it lies. So is the right one, by the first tile of each
// column, which leaves a dense copy of that panel for the tiles below.

#include "compiler/cpu/runtime/small_products.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "compiler/cpu/runtime/runtime.h"
#include "compiler/cpu/runtime/threads.h"
#include "compiler/cpu/runtime/vectors.h"

#pragma clang fp contract(fast)

namespace hlopipe::cpu_runtime {
namespace {

// As many as 16 registers have room for.
constexpr int64_t kTileRows = 6;
// A panel of so many terms fits in the first cache, and so many rows of the
// left operand fit in the second.
constexpr int64_t kPanelTerms = 256, kBandRows = 192;
// Where few tiles read a panel, the time goes into fetching it. A short one
// keeps the rows that are being read few enough for the CPU to fetch ahead.
constexpr int64_t kStreamedTerms = 16;
// With more terms, rows and columns than this, OpenBLAS is as fast.
constexpr int64_t kLargeSize = 128;

template <typename T>
constexpr int64_t kTileColumns = 2 * kLanes<T>;

int64_t DivideUp(int64_t count, int64_t size) {
  return (count + size - 1) / size;
}

template <typename T>
struct Tile {
  const T* lhs;
  int64_t lhs_row_stride, lhs_term_stride;
  const T* rhs;
  int64_t rhs_stride;
  T* result;
  int64_t result_stride;
  int64_t columns, terms;
  bool adds;  // To what the result holds.
};

template <int kRows, typename T>
HLOPIPE_INLINED void WriteSums(const Tile<T>& t, const Vector<T> (*sums)[2],
                               int64_t columns) {
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int64_t count = columns - half * kLanes<T>;
      if (count <= 0) continue;
      T* to = t.result + row * t.result_stride + half * kLanes<T>;
      Store(t.adds ? Load(to, count) + sums[row][half] : sums[row][half], to,
            count);
    }
  }
}

template <int kRows, bool kFillsPanel, typename T>
HLOPIPE_INLINED void SumTile(const Tile<T> t, Vector<T>* panel) {
  Vector<T> sums[kRows][2] = {};
  const T *lhs = t.lhs, *rhs = t.rhs;
#pragma unroll 2
  for (int64_t term = 0; term < t.terms; ++term) {
    const Vector<T> left = Load(rhs), right = Load(rhs + kLanes<T>);
    if constexpr (kFillsPanel) {
      panel[2 * term] = left;
      panel[2 * term + 1] = right;
    }
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const T factor = lhs[row * t.lhs_row_stride];
      sums[row][0] += factor * left;
      sums[row][1] += factor * right;
    }
    lhs += t.lhs_term_stride;
    rhs += t.rhs_stride;
  }
  // The usual case is written apart, so that it has no branches.
  if (kFillsPanel || t.columns == kTileColumns<T>)
    return WriteSums<kRows>(t, sums, kTileColumns<T>);
  WriteSums<kRows>(t, sums, t.columns);
}

template <int kRows, bool kFillsPanel, typename T>
HLOPIPE_FOR_AVX2 void MultiplyTile(const Tile<T>& tile, Vector<T>* panel) {
  SumTile<kRows, kFillsPanel>(tile, panel);
}

template <bool kFillsPanel, typename T>
HLOPIPE_FOR_AVX2 void MultiplyRows(int64_t rows, const Tile<T>& tile,
                                   Vector<T>* panel) {
  static constexpr void (*kByRows[kTileRows])(const Tile<T>&, Vector<T>*) = {
      MultiplyTile<1, kFillsPanel, T>, MultiplyTile<2, kFillsPanel, T>,
      MultiplyTile<3, kFillsPanel, T>, MultiplyTile<4, kFillsPanel, T>,
      MultiplyTile<5, kFillsPanel, T>, MultiplyTile<6, kFillsPanel, T>};
  kByRows[rows - 1](tile, panel);
}

// For a panel that a tile cannot read where it lies.
template <typename T>
HLOPIPE_INLINED void FillPanel(const Tile<T>& tile, bool transposed,
                               Vector<T>* panel) {
  for (int64_t half = 0; half < 2; ++half) {
    // A half without columns repeats the other.
    const int64_t first = tile.columns > kLanes<T> ? half * kLanes<T> : 0;
    if (transposed) {
      RowsToLanes(tile.rhs + first * tile.rhs_stride, tile.rhs_stride,
                  tile.columns - first, tile.terms, panel + half, 2);
      continue;
    }
    for (int64_t term = 0; term < tile.terms; ++term)
      panel[2 * term + half] =
          Load(tile.rhs + term * tile.rhs_stride + first, tile.columns - first);
  }
}

// Some rows and columns of one result, at which the addresses start.
template <typename T>
HLOPIPE_FOR_AVX2 void MultiplyBlock(const MatrixProducts& p, int64_t rows,
                                    int64_t columns, const T* lhs, const T* rhs,
                                    T* result) {
  Vector<T> panel[2 * kPanelTerms];
  const bool is_streamed =
      p.m <= kTileRows || (p.m <= 4 * kTileRows && p.n * p.k > 1 << 20);
  const int64_t most_terms =
      is_streamed && !p.rhs.transposed ? kStreamedTerms : kPanelTerms;
  // Tiles of equal height, since a low one waits for its own sums.
  const int64_t tiles = DivideUp(rows, kTileRows), height = rows / tiles,
                higher = rows % tiles;
  for (int64_t term = 0; term < p.k; term += most_terms) {
    for (int64_t column = 0; column < columns; column += kTileColumns<T>) {
      Tile<T> tile = {.lhs = lhs + p.lhs.OffsetOf(0, term),
                      .lhs_row_stride = p.lhs.OffsetOf(1, 0),
                      .lhs_term_stride = p.lhs.OffsetOf(0, 1),
                      .rhs = rhs + p.rhs.OffsetOf(term, column),
                      .rhs_stride = p.rhs.leading_stride,
                      .result = result + column,
                      .result_stride = p.n,
                      .columns = std::min(kTileColumns<T>, columns - column),
                      .terms = std::min(most_terms, p.k - term),
                      .adds = term > 0};
      bool is_filled = p.rhs.transposed || tile.columns < kTileColumns<T>;
      if (is_filled) FillPanel(tile, p.rhs.transposed, panel);
      for (int64_t i = 0; i < tiles; ++i) {
        const int64_t own_rows = height + (i < higher);
        if (is_filled) {
          tile.rhs = reinterpret_cast<const T*>(panel);
          tile.rhs_stride = kTileColumns<T>;
        }
        if (is_filled || tiles == 1) {
          MultiplyRows<false>(own_rows, tile, panel);
        } else {
          MultiplyRows<true>(own_rows, tile, panel);
        }
        if (i + 1 == tiles) break;
        is_filled = true;
        tile.lhs += own_rows * tile.lhs_row_stride;
        tile.result += own_rows * p.n;
      }
    }
  }
}

template <typename T>
void Multiply(const MatrixProducts& p, const T* lhs, const T* rhs, T* result) {
  // Some microseconds of products, where reading an element counts as several.
  constexpr double kLeastParallelWork = 1 << 19;
  const int64_t count = p.BatchCount();
  const double work = static_cast<double>(count * p.n) *
                      static_cast<double>(std::max(p.m, kTileRows) * p.k);
  const int64_t threads = work < kLeastParallelWork ? 1 : ThreadCount();
  // Threads take whole matrices, or else bands of rows, or else columns.
  const int64_t ways = count >= 4 * threads
                           ? 1
                           : threads / std::gcd(count, threads),
                panels = DivideUp(p.n, kTileColumns<T>);
  const bool by_rows = p.m >= p.n || panels < ways;
  int64_t bands = DivideUp(p.m, kBandRows);
  if (by_rows) bands = std::min(DivideUp(bands, ways) * ways, p.m);
  const int64_t strips = by_rows ? 1 : ways;
  ForEachRange(
      count * strips * bands, threads > 1, [&](int64_t begin, int64_t end) {
        for (int64_t task = begin; task < end; ++task) {
          const int64_t band = task % bands, strip = task / bands % strips,
                        batch = task / bands / strips;
          const auto column_of = [&](int64_t i) {
            return std::min(panels * i / strips * kTileColumns<T>, p.n);
          };
          const int64_t row = p.m * band / bands, column = column_of(strip);
          MultiplyBlock(
              p, p.m * (band + 1) / bands - row, column_of(strip + 1) - column,
              lhs + p.StartOf(p.lhs, batch) + p.lhs.OffsetOf(row, 0),
              rhs + p.StartOf(p.rhs, batch) + p.rhs.OffsetOf(0, column),
              result + (batch * p.m + row) * p.n + column);
        }
      });
}

}  // namespace

bool MultiplyIfSmall(const MatrixProducts& p, const void* lhs, const void* rhs,
                     void* result) {
  // With AVX-512, OpenBLAS has such code itself, and twice as wide.
  if (!HasAvx2() || HLOPIPE_CPU_HAS("avx512f")) return false;
  if (std::min({p.m, p.n, p.k}) > kLargeSize) return false;
  if (p.number == Number::kF32) {
    Multiply(p, static_cast<const float*>(lhs), static_cast<const float*>(rhs),
             static_cast<float*>(result));
  } else if (p.number == Number::kF64) {
    Multiply(p, static_cast<const double*>(lhs),
             static_cast<const double*>(rhs), static_cast<double*>(result));
  }
  return p.number == Number::kF32 || p.number == Number::kF64;
}

}  // namespace hlopipe::cpu_runtime
