// Brings the operand of a factorization into the one form that its loop
// handles, and the results back.

#ifndef HLOPIPE_HLO_DECOMPOSE_MATRIX_BATCH_H_
#define HLOPIPE_HLO_DECOMPOSE_MATRIX_BATCH_H_

#include <string_view>

#include "hlo/builder/xla_builder.h"

namespace hlopipe {

class MatrixBatch {
 public:
  enum Form { kRectangular, kSquare };

  // Reports an error, which begins with `name`, unless `matrices` are floats or
  // complex numbers in that form.
  MatrixBatch(std::string_view name, XlaOp matrices, Form form);

  bool ok() const { return ok_; }
  // [batch, rows, columns], widened as by Widen. After an error it is what
  // stands in for a result.
  XlaOp flat() const { return flat_; }
  // Gives a [batch, ...] the original's batch dimensions and, if it holds
  // floats, the original's precision.
  XlaOp Restore(XlaOp result) const;

 private:
  XlaOp original_;
  XlaOp flat_;
  bool ok_ = false;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_MATRIX_BATCH_H_
