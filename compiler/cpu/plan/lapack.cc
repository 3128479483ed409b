#include "compiler/cpu/plan/lapack.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "compiler/cpu/plan/plan.h"
#include "compiler/cpu/runtime/runtime.h"

namespace hlopipe::cpu_internal {
namespace {

using cpu_runtime::Factorizations;
using enum Factorizations::Routine;

// An array is a letter for its type, and one for each dimension after those of
// the batch. The type is the call's (T), its real (R) or complex (C) kin, or
// s32 (I). k is min(m, n), and p is n - 1. A result that is a digit starts as
// that operand. An option has the letters that it may be, or is any number.
struct Signature {
  std::string_view types;  // LAPACK's letters for them.
  std::string_view name;
  std::optional<Factorizations::Routine> routine;  // BLAS has the one without.
  std::string_view operands, results, options;
};

constexpr std::string_view kTypeLetters = "sdcz";  // In the order of Number.
constexpr Signature kSignatures[] = {
    {"sd", "gees", kGees, "Tnn", "0 Tnn Tn Tn I I", "mode=VN sort=N"},
    {"cz", "gees", kGees, "Tnn", "0 Tnn Tn I I", "mode=VN sort=N"},
    {"sd", "geev", kGeev, "Tnn", "Tn Tn Cnn Cnn I",
     "compute_left=VN compute_right=VN"},
    {"cz", "geev", kGeev, "Tnn", "Tn Tnn Tnn I",
     "compute_left=VN compute_right=VN"},
    {"sdcz", "gehrd", kGehrd, "Tnn", "0 Tp I", "low high"},
    {"sdcz", "geqp3", kGeqp3, "Tmn In", "0 1 Tk", ""},
    {"sdcz", "geqrf", kGeqrf, "Tmn", "0 Tk", ""},
    {"sdcz", "gesdd", kGesdd, "Tmn", "0 Rk Tma Tbn I", "mode=ASN"},
    {"sdcz", "gesvd", kGesvd, "Tmn", "0 Rk Tma Tbn I", "mode=ASN"},
    {"sdcz", "getrf", kGetrf, "Tmn", "0 Ik I", ""},
    {"sdcz", "gtsv", kGtsv, "Tn Tn Tn Tnr", "0 1 2 3 I", ""},
    {"cz", "heevd", kSyevd, "Tnn", "0 Rn I", "mode=VN uplo=LU"},
    {"cz", "hetrd", kSytrd, "Tnn", "0 Rn Rp Tp I", "uplo=LU"},
    {"sd", "orgqr", kOrgqr, "Tmn Tr", "0", ""},
    {"sd", "ormqr", kOrmqr, "Tab Tr Tmn", "2", "left transpose"},
    {"sdcz", "potrf", kPotrf, "Tnn", "0 I", "uplo=LU"},
    {"sd", "syevd", kSyevd, "Tnn", "0 Rn I", "mode=VN uplo=LU"},
    {"sd", "sytrd", kSytrd, "Tnn", "0 Rn Rp Tp I", "uplo=LU"},
    {"sdcz", "trsm", std::nullopt, "Taa Tmn", "1",
     "side=LR uplo=LU diag=UN trans_x=NTC"},
    {"cz", "ungqr", kOrgqr, "Tmn Tr", "0", ""},
    {"cz", "unmqr", kOrmqr, "Tab Tr Tmn", "2", "left transpose"},
};

struct Callee {
  const Signature* signature;
  std::string_view types;
};
using Callees = absl::flat_hash_map<std::string, Callee>;

const Callees& CalleesByTarget() {
  static const absl::NoDestructor<Callees> kCallees([] {
    Callees callees;
    for (const Signature& signature : kSignatures) {
      for (size_t i = 0; i < signature.types.size(); ++i) {
        const std::string_view type = signature.types.substr(i, 1);
        callees[absl::StrCat("lapack_", type, signature.name, "_ffi")] = {
            &signature, type};
      }
      if (signature.routine == kGeqrf)
        callees["Qr"] = {&signature, kTypeLetters};
      if (signature.routine == kOrgqr)
        callees["ProductOfElementaryHouseholderReflectors"] = {&signature,
                                                               kTypeLetters};
    }
    return callees;
  }());
  return *kCallees;
}

std::vector<std::string_view> Words(std::string_view text) {
  return absl::StrSplit(text, ' ', absl::SkipEmpty());
}

// From a config such as `{left = true, uplo = 76 : ui8}`.
std::optional<int64_t> OptionIn(std::string_view config,
                                std::string_view name) {
  for (const std::string_view entry :
       absl::StrSplit(config, absl::ByAnyChar("{,}"))) {
    const std::vector<std::string_view> words =
        absl::StrSplit(entry, absl::ByAnyChar(" =:"), absl::SkipEmpty());
    if (words.size() < 2 || words[0] != name) continue;
    if (int64_t number = 0; absl::SimpleAtoi(words[1], &number)) return number;
    if (bool truth = false; absl::SimpleAtob(words[1], &truth)) return truth;
  }
  return std::nullopt;
}

// Holds a call to a signature, and describes it for the runtime.
class Matcher {
 public:
  Matcher(const Instruction* call, const Signature& signature,
          cpu_runtime::Number number)
      : call_(call), signature_(signature), description_{.number = number} {}

  std::optional<LibraryCall> Match() {
    if (!MatchArrays() || !MatchOptions() || !SizesAgree()) return std::nullopt;
    if (!signature_.routine) return Solve();
    description_.routine = *signature_.routine;
    LibraryCall call = LibraryCall::Of("hlopipe_cpu_factor", description_);
    call.takes_list = true;
    return call;
  }

 private:
  int64_t Size(char letter) const {
    if (letter == 'k') return std::min(Size('m'), Size('n'));
    if (letter == 'p') return std::max<int64_t>(Size('n') - 1, 0);
    return sizes_.at(letter);
  }

  ElementType TypeNamed(char letter) const {
    using enum ElementType;
    const ElementType type = call_->operand(0)->type();
    if (letter == 'R') return ComponentType(type);
    if (letter == 'C') return type == kF32 ? kC64 : kC128;
    return letter == 'I' ? kS32 : type;
  }

  bool MatchArray(Shape shape, std::string_view form, int64_t start) {
    const std::string_view letters = form.substr(1);
    if (shape.type() != TypeNamed(form[0]) ||
        shape.dims().size() != batch_.size() + letters.size() ||
        shape.dims().first(batch_.size()) != batch_)
      return false;
    const Dims dims = shape.dims().last(letters.size());
    for (size_t i = 0; i < dims.size(); ++i) {
      sizes_.try_emplace(letters[i], dims[i]);
      if (dims[i] != Size(letters[i]) || dims[i] > kMaxLibrarySize)
        return false;
    }
    description_.arrays[array_count_++] = {dims.empty() ? 1 : dims[0],
                                           dims.size() < 2 ? 1 : dims[1],
                                           ByteWidth(shape.type()), start};
    return true;
  }

  bool MatchArrays() {
    const std::vector<std::string_view> operands = Words(signature_.operands),
                                        results = Words(signature_.results);
    const std::vector<Shape> leaves = LeavesOf(call_->shape());
    const Dims dims = call_->operand(0)->shape().dims();
    const size_t own_rank = operands[0].size() - 1;
    if (call_->num_operands() != operands.size() ||
        leaves.size() != results.size() || dims.size() < own_rank)
      return false;
    batch_ = dims.first(dims.size() - own_rank);
    description_.batch = CheckedElementCount(batch_);
    description_.operand_count = std::ssize(operands);
    description_.result_count = std::ssize(results);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!MatchArray(call_->operand(i)->shape(), operands[i], i)) return false;
    }
    for (size_t i = 0; i < results.size(); ++i) {
      const char first = results[i][0];
      const int64_t start = absl::ascii_isdigit(first) ? first - '0' : -1;
      if (!MatchArray(leaves[i], start < 0 ? results[i] : operands[start],
                      start))
        return false;
    }
    return true;
  }

  bool MatchOptions() {
    int64_t* next = description_.options;
    for (const std::string_view option : Words(signature_.options)) {
      const auto [name, letters] =
          std::pair<std::string_view, std::string_view>(
              absl::StrSplit(option, '='));
      const std::optional<int64_t> value =
          OptionIn(call_->Get(field::kBackendConfig), name);
      if (!value ||
          (!letters.empty() && !absl::c_linear_search(letters, *value)))
        return false;
      *next++ = *value;
    }
    return true;
  }

  // What the letters of a signature cannot say.
  bool SizesAgree() const {
    const int64_t* options = description_.options;
    if (!signature_.routine)
      return Size('a') == Size(options[0] == 'L' ? 'm' : 'n');
    switch (*signature_.routine) {
      case kGehrd:
        return options[0] >= 1 &&
               options[0] <= std::max<int64_t>(Size('n'), 1) &&
               options[1] >= std::min(options[0], Size('n')) &&
               options[1] <= Size('n');
      case kGesdd:
      case kGesvd:
        return options[0] == 'N' ||
               (Size('a') == Size(options[0] == 'A' ? 'm' : 'k') &&
                Size('b') == Size(options[0] == 'A' ? 'n' : 'k'));
      case kOrgqr:
        return Size('m') >= Size('n') && Size('n') >= Size('r');
      case kOrmqr:
        return Size('a') == Size(options[0] ? 'm' : 'n') &&
               Size('r') <= std::min(Size('a'), Size('b'));
      default:
        return true;
    }
  }

  LibraryCall Solve() const {
    const auto [side, triangle, diagonal, transpose] = description_.options;
    return LibraryCall::Of(
        "hlopipe_cpu_solve",
        cpu_runtime::Triangles{
            .number = description_.number,
            .batch = description_.batch,
            .rows = Size('m'),
            .columns = Size('n'),
            .lower = triangle == 'L',
            .left_side = side == 'L',
            .unit_diagonal = diagonal == 'U',
            .transposed = transpose != 'N',
            .conjugated =
                transpose == 'C' && IsComplex(call_->operand(0)->type())});
  }

  const Instruction* call_;
  const Signature& signature_;
  Factorizations description_;
  int array_count_ = 0;
  Dims batch_;
  absl::flat_hash_map<char, int64_t> sizes_;
};

}  // namespace

std::vector<std::string> LapackTargets() {
  std::vector<std::string> targets;
  for (const auto& [target, callee] : CalleesByTarget())
    targets.push_back(target);
  return targets;
}

bool HasLapackTarget(const Instruction* instruction) {
  return instruction->is(Opcode::kCustomCall) &&
         CalleesByTarget().contains(instruction->Get(field::kCustomCallTarget));
}

std::optional<LibraryCall> AsLapackCall(const Instruction* call) {
  if (!HasLapackTarget(call) || call->num_operands() == 0) return std::nullopt;
  const Callee callee =
      CalleesByTarget().at(call->Get(field::kCustomCallTarget));
  const auto number = NumberOf(call->operand(0)->type());
  if (!number || !absl::c_linear_search(
                     callee.types, kTypeLetters[static_cast<size_t>(*number)]))
    return std::nullopt;
  return Matcher(call, *callee.signature, *number).Match();
}

bool GivesOnlySingularValues(const Instruction* call) {
  if (!AsLapackCall(call)) return false;
  const auto routine = CalleesByTarget()
                           .at(call->Get(field::kCustomCallTarget))
                           .signature->routine;
  return (routine == kGesdd || routine == kGesvd) &&
         OptionIn(call->Get(field::kBackendConfig), "mode") == 'N';
}

}  // namespace hlopipe::cpu_internal
