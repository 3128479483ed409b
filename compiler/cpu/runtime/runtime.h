// What compiled code calls: threads, and the libraries that do the heavy
// mathematics.
//
// Arrays are dense and row-major. A description is all words, since the
// compiler stores it as a constant array. A function that returns an int
// returns 0 unless it failed. All may be called from several threads.

#ifndef HLOPIPE_COMPILER_CPU_RUNTIME_RUNTIME_H_
#define HLOPIPE_COMPILER_CPU_RUNTIME_RUNTIME_H_

#include <cstdint>
#include <functional>

namespace hlopipe::cpu_runtime {

enum class Number : int64_t { kF32, kF64, kC64, kC128 };

// result[batch..., m, n] = lhs[batch..., m, k] times rhs[batch..., k, n]
struct MatrixProducts {
  static constexpr int kMaxBatchRank = 8;

  // Strides count elements.
  struct Operand {
    int64_t OffsetOf(int64_t row, int64_t column) const {
      return transposed ? column * leading_stride + row
                        : row * leading_stride + column;
    }

    int64_t transposed;
    int64_t leading_stride;
    int64_t batch_strides[kMaxBatchRank];
  };

  int64_t BatchCount() const {
    int64_t count = 1;
    for (int64_t d = 0; d < batch_rank; ++d) count *= batch_sizes[d];
    return count;
  }
  // Where the operand has the matrix for the result with this number.
  int64_t StartOf(const Operand& operand, int64_t batch) const {
    int64_t start = 0;
    for (int64_t d = batch_rank - 1; d >= 0; batch /= batch_sizes[d--])
      start += batch % batch_sizes[d] * operand.batch_strides[d];
    return start;
  }

  Number number;
  int64_t m, n, k;
  int64_t batch_rank;
  int64_t batch_sizes[kMaxBatchRank];
  Operand lhs, rhs;
};

// Of f32.
struct Convolution {
  static constexpr int kMaxSpatialRank = 3;

  // In the order of ConvolutionDims.
  struct Array {
    int64_t sizes[2 + kMaxSpatialRank];
    int64_t strides[2 + kMaxSpatialRank];
  };

  // The size of a spatial dimension of the input, with its holes and padding.
  int64_t SpreadSize(int64_t d) const {
    return (input.sizes[2 + d] - 1) * input_dilations[d] + 1 + padding_low[d] +
           padding_high[d];
  }

  int64_t spatial_rank;
  int64_t groups;
  Array input, kernel, output;
  int64_t strides[kMaxSpatialRank];
  int64_t gaps[kMaxSpatialRank];  // Between the elements of the kernel.
  int64_t input_dilations[kMaxSpatialRank];
  int64_t padding_low[kMaxSpatialRank];
  int64_t padding_high[kMaxSpatialRank];
};

// `batch` triangular matrices, and for a solve as many right-hand sides of
// `rows` by `columns`.
struct Triangles {
  Number number;
  int64_t batch, rows, columns;
  int64_t lower, left_side, unit_diagonal, transposed, conjugated;
};

struct Fourier {
  static constexpr int kMaxRank = 3;

  Number from_number, to_number;
  int64_t count;  // Of the elements of the input.
  int64_t rank;
  int64_t inverse;
  int64_t from[kMaxRank], to[kMaxRank];
};

// One routine of LAPACK, on each of `batch` sets of arrays.
struct Factorizations {
  static constexpr int kMaxArrays = 9, kMaxOptions = 4;

  // Those for real numbers stand for their complex kin too.
  enum class Routine : int64_t {
    kGees,
    kGeev,
    kGehrd,
    kGeqp3,
    kGeqrf,
    kGesdd,
    kGesvd,
    kGetrf,
    kGtsv,
    kOrgqr,
    kOrmqr,
    kPotrf,
    kSyevd,
    kSytrd,
  };

  // A vector has one column.
  struct Array {
    int64_t rows, columns, element_bytes;
    // The operand that it holds when the routine starts; -1 for zeros.
    int64_t start;
  };

  Routine routine;
  Number number;
  int64_t batch;
  int64_t operand_count, result_count;
  Array arrays[kMaxArrays];  // The operands, and then the results.
  int64_t options[kMaxOptions];
};

// While it lives, the calling thread's parallel loops take only their part of
// the cores: one of `ways`, or less if more such threads are at work.
class CoreShare {
 public:
  explicit CoreShare(int64_t ways);
  CoreShare(const CoreShare&) = delete;
  CoreShare& operator=(const CoreShare&) = delete;
  ~CoreShare();

  // Whether the calling thread has such a part, and not all the cores.
  static bool IsPartial();

 private:
  const int threads_before_;
  const bool was_partial_;
};

// For the compiler, which works on the threads that its code will run on.
int64_t ThreadCount();
void ForEachInParallel(int64_t count, const std::function<void(int64_t)>& body);

extern "C" {

// Calls `kernel` on ranges that together are [0, count), on all cores
// unless the machine is too busy for that to pay.
void hlopipe_cpu_parallel_for(void (*kernel)(void* const* arguments,
                                             int64_t begin, int64_t end),
                              void* const* arguments, int64_t count);

int hlopipe_cpu_multiply(const MatrixProducts* products, const void* lhs,
                         const void* rhs, void* result);
// The input is neither dilated nor cropped.
int hlopipe_cpu_convolve(const Convolution* convolution, const float* input,
                         const float* kernel, float* output);
// `scratch` has room for the input with its holes and padding.
int hlopipe_cpu_convolve_dilated(const Convolution* convolution,
                                 const float* input, const float* kernel,
                                 float* output, float* scratch);
int hlopipe_cpu_cholesky(const Triangles* triangles, const void* matrices,
                         void* factors);
int hlopipe_cpu_solve(const Triangles* triangles, const void* a, const void* b,
                      void* x);
int hlopipe_cpu_fourier(const Fourier* fourier, const void* from, void* to);
// `arrays` are the operands, and then the results.
int hlopipe_cpu_factor(const Factorizations* factorizations,
                       void* const* arrays);
}

}  // namespace hlopipe::cpu_runtime

#endif  // HLOPIPE_COMPILER_CPU_RUNTIME_RUNTIME_H_
