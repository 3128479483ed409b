// Reads and writes neighbouring diagonals of matrices, [batch..., rows,
// columns].
//
//     // The three diagonals of tridiagonal 4x4 matrices, as [batch..., 3, 4].
//     DiagonalBand band = {.low = -1, .high = 1, .rows = 4, .columns = 4};
//     XlaOp packed = PackDiagonals(matrices, band, ScalarLike(matrices, 0));

#ifndef HLOPIPE_HLO_DECOMPOSE_DIAGONAL_BANDS_H_
#define HLOPIPE_HLO_DECOMPOSE_DIAGONAL_BANDS_H_

#include <cstdint>

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// Diagonal d has the elements whose column is d past their row. Packed, the
// diagonals are rows of one length, the highest first: [batch..., count,
// length], or [batch..., length] if there is one.
struct DiagonalBand {
  int64_t count() const { return high - low + 1; }
  // That of the longest diagonal.
  int64_t length() const;

  // The first and the last diagonal.
  int64_t low = 0;
  int64_t high = 0;
  // Whether a short diagonal above the main one, or below it, stands at the
  // right end of its packed row instead of the left.
  bool upper_at_right = false;
  bool lower_at_right = false;
  // The size of the matrices.
  int64_t rows = 0;
  int64_t columns = 0;
};

// The scalar `padding` fills up the short diagonals.
XlaOp PackDiagonals(XlaOp matrices, const DiagonalBand& band, XlaOp padding);

// Matrices with the `packed` diagonals, and elsewhere what `others` has, which
// is a scalar or such matrices.
XlaOp UnpackDiagonals(XlaOp packed, const DiagonalBand& band, Dims batch,
                      XlaOp others);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_DIAGONAL_BANDS_H_
