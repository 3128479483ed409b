#include "compiler/cpu/runtime/fourier_plan.h"

#include <algorithm>
#include <bit>
#include <complex>
#include <cstdint>
#include <memory>
#include <numbers>
#include <utility>
#include <vector>

#include "hlo/eval/fourier.h"
#include "hlo/eval/plain_product.h"

namespace hlopipe::cpu_runtime {
namespace {

using Wide = std::complex<double>;

// exp(-2 pi i k / n), exact at the quarters.
Wide Root(int64_t k, int64_t n) {
  constexpr Wide kQuarters[] = {{1, 0}, {0, -1}, {-1, 0}, {0, 1}};
  const double rest = static_cast<double>(4 * k % n) / static_cast<double>(n);
  return PlainProduct(kQuarters[4 * k / n],
                      std::polar(1.0, -std::numbers::pi / 2 * rest));
}

// Most are products of two others, which spares their sines.
template <typename T>
std::vector<std::complex<T>> Roots(int64_t n) {
  const int64_t step = std::min<int64_t>(n, 256);
  std::vector<Wide> fine(step);
  for (int64_t k = 0; k < step; ++k) fine[k] = Root(k, n);
  std::vector<std::complex<T>> roots(n);
  for (int64_t first = 0; first < n; first += step) {
    const Wide coarse = Root(first, n);
    for (int64_t k = first; k < std::min(first + step, n); ++k)
      roots[k] = std::complex<T>(PlainProduct(coarse, fine[k - first]));
  }
  return roots;
}

template <typename T>
void AddChirp(FourierPlan<T>& plan) {
  const int64_t n = plan.length;
  const auto room = static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * n));
  plan.padded = FourierPlan<T>::Of(room);
  std::vector<Wide> filter(room);
  for (int64_t k = 0, square = 0; k < n; ++k) {
    const Wide root = Root(square, 2 * n);
    plan.chirp.emplace_back(root);
    filter[k] = filter[(room - k) % room] =
        std::conj(root) / static_cast<double>(room);
    square = (square + 2 * k + 1) % (2 * n);
  }
  for (const Wide x :
       FourierTransform(std::move(filter), {&room, 1}, {&room, 1}, false))
    plan.chirp_spectrum.emplace_back(x);
}

template <typename T>
FourierPlan<T> MakePlan(int64_t length) {
  FourierPlan<T> plan = {length, Roots<T>(length)};
  int64_t rest = length;
  for (; rest % 4 == 0; rest /= 4) plan.radices.push_back(4);
  for (int radix = 2; radix <= FourierPlan<T>::kMaxRadix; ++radix) {
    for (; rest % radix == 0; rest /= radix) plan.radices.push_back(radix);
  }
  if (rest > 1) {
    plan.radices.clear();
    AddChirp(plan);
  }
  return plan;
}

}  // namespace

template <typename T>
std::shared_ptr<const FourierPlan<T>> FourierPlan<T>::Of(int64_t length) {
  constexpr int64_t kMostPlans = 32, kLongestKept = 1 << 20;
  thread_local std::vector<std::shared_ptr<const FourierPlan>> kept;
  for (const auto& plan : kept) {
    if (plan->length == length) return plan;
  }
  auto plan = std::make_shared<const FourierPlan>(MakePlan<T>(length));
  if (length > kLongestKept) return plan;
  if (std::ssize(kept) == kMostPlans) kept.erase(kept.begin());
  return kept.emplace_back(std::move(plan));
}

template struct FourierPlan<float>;
template struct FourierPlan<double>;

}  // namespace hlopipe::cpu_runtime
