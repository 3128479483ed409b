// Vectors for the runtime's own loops, which are built for any CPU of the
// architecture and once more for those with AVX2.
//
// All that takes or gives a vector must be HLOPIPE_INLINED: only then does it
// get its caller's instructions, and its caller's way to pass a vector.

#ifndef HLOPIPE_COMPILER_CPU_RUNTIME_VECTORS_H_
#define HLOPIPE_COMPILER_CPU_RUNTIME_VECTORS_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#pragma clang diagnostic ignored "-Wpsabi"

#define HLOPIPE_INLINED [[gnu::always_inline]] inline
#ifdef __x86_64__
#define HLOPIPE_FOR_AVX2 [[gnu::target("avx2,fma")]]
#define HLOPIPE_CPU_HAS(feature) (__builtin_cpu_supports(feature) != 0)
#else
#define HLOPIPE_FOR_AVX2
#define HLOPIPE_CPU_HAS(feature) false
#endif

namespace hlopipe::cpu_runtime {

// Whether this CPU runs what is HLOPIPE_FOR_AVX2.
inline bool HasAvx2() {
  return HLOPIPE_CPU_HAS("avx2") && HLOPIPE_CPU_HAS("fma");
}

template <typename T>
inline constexpr int64_t kLanes = 32 / sizeof(T);

template <typename T>
using Vector = T __attribute__((ext_vector_type(kLanes<T>)));

// Lanes from `count` on are zeros, and touch no memory.
template <typename T>
HLOPIPE_INLINED Vector<T> Load(const T* from, int64_t count = kLanes<T>) {
  if (count >= kLanes<T>) {
    Vector<T> whole;
    std::memcpy(&whole, from, sizeof(whole));
    return whole;
  }
  Vector<T> part = 0;
#pragma unroll
  for (int64_t i = 0; i < kLanes<T>; ++i) {
    if (i < count) part[i] = from[i];
  }
  return part;
}

template <typename T>
HLOPIPE_INLINED void Store(Vector<T> vector, T* to, int64_t count = kLanes<T>) {
  if (count >= kLanes<T>) {
    std::memcpy(to, &vector, sizeof(vector));
    return;
  }
#pragma unroll
  for (int64_t i = 0; i < kLanes<T>; ++i) {
    if (i < count) to[i] = vector[i];
  }
}

// Transposes the blocks of kSize by kSize elements as such, and then each.
template <size_t kSize, typename V, size_t... kLane>
HLOPIPE_INLINED void TransposeBlocks(V* rows,
                                     std::index_sequence<kLane...> lanes) {
  constexpr size_t kCount = sizeof...(kLane);
#pragma unroll
  for (size_t i = 0; i < kCount; ++i) {
    if (i & kSize) continue;
    const V a = rows[i], b = rows[i + kSize];
    rows[i] = __builtin_shufflevector(
        a, b, (kLane & kSize ? kCount + kLane - kSize : kLane)...);
    rows[i + kSize] = __builtin_shufflevector(
        a, b, (kLane & kSize ? kCount + kLane : kLane + kSize)...);
  }
  if constexpr (kSize > 1) TransposeBlocks<kSize / 2>(rows, lanes);
}

// Of the square that kLanes vectors make.
template <typename T>
HLOPIPE_INLINED void TransposeSquare(Vector<T>* rows) {
  TransposeBlocks<kLanes<T> / 2>(rows, std::make_index_sequence<kLanes<T>>());
}

// Reads `length` elements of up to kLanes rows, and gives each row a lane of
// every `to_stride`-th vector. Further lanes repeat the last row.
template <typename T>
HLOPIPE_INLINED void RowsToLanes(const T* from, int64_t stride, int64_t rows,
                                 int64_t length, Vector<T>* to,
                                 int64_t to_stride = 1) {
  const T* starts[kLanes<T>];
  for (int64_t row = 0; row < kLanes<T>; ++row)
    starts[row] = from + (row < rows ? row : rows - 1) * stride;
  int64_t done = 0;
  for (; done + kLanes<T> <= length; done += kLanes<T>) {
    Vector<T> square[kLanes<T>];
#pragma unroll
    for (int64_t i = 0; i < kLanes<T>; ++i) square[i] = Load(starts[i] + done);
    TransposeSquare<T>(square);
#pragma unroll
    for (int64_t i = 0; i < kLanes<T>; ++i)
      to[(done + i) * to_stride] = square[i];
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; done < length; ++done) {
    Vector<T> column;
#pragma unroll
    for (int64_t i = 0; i < kLanes<T>; ++i) column[i] = starts[i][done];
    to[done * to_stride] = column;
  }
}

// The reverse.
template <typename T>
HLOPIPE_INLINED void LanesToRows(const Vector<T>* from, int64_t length, T* to,
                                 int64_t stride, int64_t rows) {
  int64_t done = 0;
  for (; done + kLanes<T> <= length; done += kLanes<T>) {
    Vector<T> square[kLanes<T>];
#pragma unroll
    for (int64_t i = 0; i < kLanes<T>; ++i) square[i] = from[done + i];
    TransposeSquare<T>(square);
#pragma unroll
    for (int64_t i = 0; i < kLanes<T>; ++i) {
      if (i < rows) Store(square[i], to + i * stride + done);
    }
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; done < length; ++done) {
#pragma unroll
    for (int64_t i = 0; i < kLanes<T>; ++i) {
      if (i < rows) to[i * stride + done] = from[done][i];
    }
  }
}

}  // namespace hlopipe::cpu_runtime

#endif  // HLOPIPE_COMPILER_CPU_RUNTIME_VECTORS_H_
