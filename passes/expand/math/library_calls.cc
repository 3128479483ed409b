// The custom calls in which JAX asks for linear algebra: XLA's own, and those
// of its CPU lowering to LAPACK. A call with other operands, results or options
// than those is left as it is.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/factorizations.h"
#include "hlo/decompose/jacobi.h"
#include "hlo/decompose/matrices.h"
#include "hlo/decompose/reductions.h"
#include "hlo/ir/dim_lists.h"
#include "passes/builder/rewrite_builder.h"
#include "passes/core/rewriter.h"
#include "passes/expand/math/families.h"

namespace hlopipe::math_expansions {
namespace {

using enum ElementType;

// A call whose first operand, `a`, is a batch of matrices.
struct MatrixCall {
  int64_t batch_rank() const { return a.rank() - 2; }
  Dims batch() const { return a.dims().first(batch_rank()); }
  int64_t rows() const { return a.dim(batch_rank()); }
  int64_t columns() const { return a.dims().back(); }
  bool is_square() const { return rows() == columns(); }

  // The letter of a LAPACK option, as in `{uplo = 76 : ui8}`, or 0 unless it is
  // one of `letters`.
  char Option(std::string_view name, std::string_view letters) const {
    for (const std::string_view entry :
         absl::StrSplit(config, absl::ByAnyChar("{,}"))) {
      const std::vector<std::string_view> words =
          absl::StrSplit(entry, absl::ByAnyChar(" =:"), absl::SkipEmpty());
      int code = 0;
      if (words.size() >= 2 && words[0] == name &&
          absl::SimpleAtoi(words[1], &code) &&
          absl::c_linear_search(letters, code))
        return static_cast<char>(code);
    }
    return 0;
  }

  // LAPACK's `info` for each matrix.
  XlaOp Success() const { return Broadcast(Zero(a.builder(), kS32), batch()); }

  std::string_view config;
  Shape result;
  XlaOp a;
  XlaOp second;  // If it has two operands.
};

// Empty for a call that is not understood.
using Results = std::vector<XlaOp>;

// `info` is 1 for any matrix that is not positive definite.
Results Potrf(const MatrixCall& call) {
  const char triangle = call.Option("uplo", "LU");
  if (triangle == 0 || !call.is_square()) return {};
  const XlaOp factors = Cholesky(call.a, /*lower=*/triangle == 'L');
  const int64_t first = call.batch_rank();
  const XlaOp rows = IndicesLike(call.a, first);
  const XlaOp written =
      Compare(rows, IndicesLike(call.a, first + 1),
              triangle == 'L' ? Direction::kGe : Direction::kLe);
  const XlaOp failed = written & IsNan(factors);
  return {Select(written, factors, call.a),
          ConvertElementType(MaxOver(failed, {first, first + 1}), kS32)};
}

Results Trsm(const MatrixCall& call) {
  const char side = call.Option("side", "LR");
  const char triangle = call.Option("uplo", "LU");
  const char diagonal = call.Option("diag", "UN");
  const char transpose = call.Option("trans_x", "NTC");
  const XlaOp b = call.second;
  if (side == 0 || triangle == 0 || diagonal == 0 || transpose == 0 ||
      !call.is_square() || b.rank() != call.a.rank() ||
      b.dim(call.batch_rank() + (side == 'R')) != call.rows())
    return {};
  const TransposeKind if_transposed =
      transpose == 'T' ? TransposeKind::kTranspose : TransposeKind::kAdjoint;
  return {
      TriangularSolve(call.a, b, side == 'L', triangle == 'L', diagonal == 'U',
                      transpose == 'N' ? TransposeKind::kNone : if_transposed)};
}

Results LuDecomposition(const MatrixCall& call) {
  const LuFactors lu = FactorLu(call.a);
  return {lu.packed, lu.pivots, lu.permutation};
}

// Rows count from 1, and `info` is the first that has a zero pivot.
Results Getrf(const MatrixCall& call) {
  const LuFactors lu = FactorLu(call.a);
  const int64_t first = call.batch_rank();
  const XlaOp is_zero = Eq(lu.packed, 0);
  const XlaOp is_singular = is_zero & OnDiagonal(lu.packed);
  const XlaOp none = MaxValue(call.a.builder(), kS32);
  const XlaOp row =
      MinOver(Select(is_singular, IndicesLike(lu.packed, first) + 1, none),
              {first, first + 1});
  return {lu.packed, lu.pivots + 1, Select(Eq(row, none), 0, row)};
}

Results Qr(const MatrixCall& call) {
  const auto [packed, taus] = FactorIntoReflectors(call.a);
  return {packed, taus};
}

Results ProductOfReflectors(const MatrixCall& call) {
  const XlaOp taus = call.second;
  if (taus.rank() != call.batch_rank() + 1 ||
      taus.dims().back() > std::min(call.rows(), call.columns()))
    return {};
  return {MultiplyReflectors({call.a, taus}, call.columns())};
}

Results VectorsAndValues(XlaOp a, bool lower) {
  const auto [values, vectors] = FactorHermitian(lower ? a : Adjoints(a));
  return {vectors, values};
}

// The options are "lower,sort,iterations,tolerance". Sorted values at full
// precision satisfy the last three, whatever they are.
Results Eigh(const MatrixCall& call) {
  const std::vector<std::string_view> options =
      absl::StrSplit(call.config, ',');
  int lower = 0;
  if (options.size() != 4 || !absl::SimpleAtoi(options[0], &lower) ||
      !call.is_square())
    return {};
  return VectorsAndValues(call.a, lower != 0);
}

Results Syevd(const MatrixCall& call) {
  const char triangle = call.Option("uplo", "LU");
  if (triangle == 0 || !call.is_square()) return {};
  Results results = VectorsAndValues(call.a, triangle == 'L');
  results.push_back(call.Success());
  return results;
}

// The first result is scratch space, and so are U and V* in the mode N.
Results Gesdd(const MatrixCall& call) {
  const char mode = call.Option("mode", "ASN");
  if (mode == 0 || !call.result.is_tuple() ||
      call.result.elements().size() != 5)
    return {};
  const auto [values, u, v] = FactorSingular(
      call.a, mode == 'A' ? SingularVectors::kFull : SingularVectors::kThin);
  if (mode != 'N') return {call.a, values, u, Adjoints(v), call.Success()};
  const Shape left = call.result.element(2);
  const Shape right = call.result.element(3);
  if (!left.is_array() || !right.is_array()) return {};
  XlaBuilder* builder = call.a.builder();
  return {call.a, values, Zeros(builder, left), Zeros(builder, right),
          call.Success()};
}

struct Routine {
  std::string_view rule;
  std::vector<std::string_view> names;
  size_t num_operands;
  Results (*expand)(const MatrixCall&);
};

// With `?` for the letter of the element type, which the operands tell.
std::string RoutineName(std::string_view target) {
  constexpr std::string_view kPrefix = "lapack_";
  std::string name(target);
  if (name.starts_with(kPrefix) && name.size() > kPrefix.size())
    name[kPrefix.size()] = '?';
  return name;
}

bool Calls(const Instruction* root, const Routine& routine) {
  if (!absl::c_linear_search(
          routine.names, RoutineName(root->Get(field::kCustomCallTarget))) ||
      root->num_operands() != routine.num_operands ||
      root->Get(field::kHasSideEffect) || !HasStaticSizes(root))
    return false;
  const Shape a = root->operand(0)->shape();
  if (!(IsFloat(a.type()) || IsComplex(a.type())) || a.rank() < 2) return false;
  const int64_t batch_rank = a.rank() - 2;
  return absl::c_all_of(root->operands(), [&](const Instruction* operand) {
    const Shape shape = operand->shape();
    return shape.type() == a.type() && shape.rank() > batch_rank &&
           shape.dims().first(batch_rank) == a.dims().first(batch_rank);
  });
}

// Null unless the routine gives what the call declares.
Instruction* Emit(const Routine& routine, Instruction* root,
                  Rewriter& rewriter) {
  RewriteBuilder builder(rewriter);
  const std::vector<XlaOp> operands = builder.Operands();
  const Results results =
      routine.expand({root->Get(field::kBackendConfig), root->shape(),
                      operands.front(), operands.back()});
  if (results.empty()) return nullptr;
  const XlaOp value = root->shape().is_tuple() || results.size() > 1
                          ? Tuple(&builder, results)
                          : results[0];
  return Compatible(value.shape(), root->shape()) ? value.instruction()
                                                  : nullptr;
}

// JAX tells partitioners how to split the call by two hints, which would be
// untrue of its parts. They go only if nothing else holds the call in place.
bool DropSplittingHints(Instruction* root, Rewriter& rewriter) {
  constexpr std::string_view kKeys[] = {"num_batch_dims",
                                        "xla.sdy.sharding_rule"};
  AttributeSet pinned =
      rewriter.pass_context().ledger().Pinned(root->attributes());
  for (const std::string_view key : kKeys)
    pinned = pinned.Without(rewriter.context(), key);
  if (!pinned.empty() || root->has_control_edges() || rewriter.layouts_fixed())
    return false;
  bool dropped = false;
  for (const std::string_view key : kKeys) {
    if (root->attributes().Find(key)) dropped |= rewriter.RemoveHint(root, key);
  }
  return dropped;
}

Rule CallExpansion(const Routine& routine) {
  const auto apply = [routine](Instruction* root, Rewriter& rewriter) {
    if (!Calls(root, routine)) return false;
    Instruction* value = Emit(routine, root, rewriter);
    if (value == nullptr) return false;
    // A decision undoes what is tentative.
    if (DropSplittingHints(root, rewriter))
      value = Emit(routine, root, rewriter);
    return rewriter.ReplaceUnguarded(value);
  };
  return {routine.rule,
          {Opcode::kCustomCall},
          apply,
          Rule::kInexact | Rule::kAnyShape};
}

}  // namespace

std::vector<Rule> CholeskyCallExpansions() {
  return {CallExpansion({"expand-potrf", {"lapack_?potrf_ffi"}, 1, Potrf})};
}

std::vector<Rule> TriangularSolveCallExpansions() {
  return {CallExpansion({"expand-trsm", {"lapack_?trsm_ffi"}, 2, Trsm})};
}

std::vector<Rule> LuCallExpansions() {
  return {CallExpansion({"expand-lu", {"LuDecomposition"}, 1, LuDecomposition}),
          CallExpansion({"expand-getrf", {"lapack_?getrf_ffi"}, 1, Getrf})};
}

std::vector<Rule> QrCallExpansions() {
  return {CallExpansion({"expand-qr", {"Qr", "lapack_?geqrf_ffi"}, 1, Qr}),
          CallExpansion({"expand-reflectors",
                         {"ProductOfElementaryHouseholderReflectors",
                          "lapack_?orgqr_ffi", "lapack_?ungqr_ffi"},
                         2,
                         ProductOfReflectors})};
}

std::vector<Rule> EighCallExpansions() {
  return {CallExpansion({"expand-eigh", {"Eigh"}, 1, Eigh}),
          CallExpansion({"expand-syevd",
                         {"lapack_?syevd_ffi", "lapack_?heevd_ffi"},
                         1,
                         Syevd})};
}

std::vector<Rule> SvdCallExpansions() {
  return {CallExpansion(
      {"expand-gesdd", {"lapack_?gesdd_ffi", "lapack_?gesvd_ffi"}, 1, Gesdd})};
}

}  // namespace hlopipe::math_expansions
