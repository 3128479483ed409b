// Small operations on batches of matrices, [batch..., rows, columns].
//
//     XlaOp traces = SumOver(Diagonals(matrices), {matrices.rank() - 2});

#ifndef HLOPIPE_HLO_DECOMPOSE_MATRICES_H_
#define HLOPIPE_HLO_DECOMPOSE_MATRICES_H_

#include <cstdint>

#include "hlo/builder/xla_builder.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// The conjugate transposes.
XlaOp Adjoints(XlaOp matrices);
// A predicate in the matrices' dimensions that holds on their main diagonals.
XlaOp OnDiagonal(XlaOp matrices);
// The main diagonals, [batch..., rows], with zeros for the rows that they do
// not reach. It is a masked sum; diagonal_bands.h has a form that only moves
// data.
XlaOp Diagonals(XlaOp matrices);
// [batch..., size, size], with the prototype's element type.
XlaOp IdentityMatrices(XlaOp prototype, Dims batch, int64_t size);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_DECOMPOSE_MATRICES_H_
