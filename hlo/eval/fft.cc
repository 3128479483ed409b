// Fourier transforms, computed in c128.

#include <cstddef>
#include <vector>

#include "hlo/eval/arrays.h"
#include "hlo/eval/fourier.h"
#include "hlo/eval/kernels.h"
#include "hlo/eval/lane_kernels.h"

namespace hlopipe::eval_internal {

Literal EvaluateFft(const Operation& op) {
  if (op[0].element_count() == 0)
    return NewZeros(op.shape.type(), op.shape.dims());
  const FftType type = op.Get(field::kFftType);
  const size_t axes = op.Get(field::kFftLength).size();
  const Literal array = Convert(op[0], ElementType::kC128).Dense();
  const absl::Span<const Complex> elements = array.stored<Complex>();
  return Literal::Array<Complex>(
      op.shape.dims(),
      FourierTransform({elements.begin(), elements.end()},
                       array.dims().last(axes), op.shape.dims().last(axes),
                       type == FftType::kIfft || type == FftType::kIrfft));
}

}  // namespace hlopipe::eval_internal
