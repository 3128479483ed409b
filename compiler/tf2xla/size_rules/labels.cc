#include "compiler/tf2xla/size_rules/labels.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "compiler/tf2xla/size_rules/padded_ops.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/decompose/arithmetic.h"

namespace hlopipe::size_rules {
namespace {

bool IsRun(char label) { return label == '*' || label == '~' || label == '_'; }
bool IsStatic(char label) { return label == '.' || label == '_'; }

// The dimensions that one label of a pattern stands for.
struct Piece {
  char label;
  int64_t first;
  int64_t count;
};

struct Operand {
  int index;
  // Without data if it is a variable, or if its values are the sizes.
  PaddedArray array;
  bool holds_sizes = false;
  std::vector<Piece> pieces;
};

class Labels {
 public:
  explicit Labels(const DynamicContext& ctx) : ctx_(ctx) {}

  // Divides dimensions among the labels. The last run takes what is left, and
  // one before it is as long as it has been so far. Empty if they do not fit.
  std::vector<Piece> Divide(std::string_view labels, int64_t rank) {
    const size_t last_run = labels.find_last_of("*~_");
    std::vector<Piece> pieces;
    int64_t first = 0;
    for (size_t i = 0; i < labels.size(); ++i) {
      const int64_t after = labels.size() - 1 - i;
      const int64_t count = !IsRun(labels[i]) ? 1
                            : i == last_run   ? rank - first - after
                                              : std::ssize(sizes_[labels[i]]);
      if (count < 0) return {};
      pieces.push_back({labels[i], first, count});
      first += count;
    }
    return first == rank ? pieces : std::vector<Piece>();
  }

  absl::Status Learn(Operand& operand, std::string_view labels) {
    const SizeSpan all = operand.array.sizes;
    operand.pieces = Divide(labels, all.size());
    if (operand.pieces.empty() && !(labels.empty() && all.empty())) {
      return InvalidArgument("input ", operand.index, ", ", ToString(all),
                             ", has the wrong rank");
    }
    for (const Piece& piece : operand.pieces) {
      const SizeSpan own = all.subspan(piece.first, piece.count);
      if (IsStatic(piece.label)) {
        if (AnyIsDynamic(own)) return NotStatic(operand, piece);
        continue;
      }
      Sizes& known = sizes_[piece.label];
      if (known.empty()) {
        known.assign(own.begin(), own.end());
      } else if (!all.empty()) {
        HLOPIPE_ASSIGN_OR_RETURN(known, piece.label == '~'
                                            ? BroadcastSizes(ctx_, known, own)
                                            : CommonSizes(known, own));
      }
    }
    return absl::OkStatus();
  }

  // The input for the kernel. `is_zeroed` tells which labels get zero padding.
  template <typename Predicate>
  XlaOp AtBounds(const Operand& operand, Predicate is_zeroed) {
    PaddedArray array = operand.array;
    DimVector zeroed;
    for (const Piece& piece : operand.pieces) {
      if (IsStatic(piece.label)) continue;
      const SizeSpan shared = SizeSpan(sizes_[piece.label]).last(piece.count);
      Sizes sizes = array.sizes;
      for (int64_t i = 0; i < piece.count; ++i) {
        Size& size = sizes[piece.first + i];
        if (piece.label != '~' || size.is_dynamic || size.bound != 1)
          size = shared[i];
        if (is_zeroed(piece.label)) zeroed.push_back(piece.first + i);
      }
      if (!operand.holds_sizes) {
        array.data = piece.label == '~' ? Stretched(ctx_, array, sizes)
                                        : Fitted(array, sizes);
      }
      array.sizes = sizes;
    }
    if (operand.holds_sizes)
      return BoundsInput(ctx_, operand.index, array.sizes);
    return Masked(array, IntLike(array.data, 0), zeroed);
  }

  absl::StatusOr<PaddedArray> Sized(XlaOp output, std::string_view labels) {
    PaddedArray array = ctx_.Unpack(output);
    const std::vector<Piece> pieces = Divide(labels, array.rank());
    if (pieces.empty() && array.rank() > 0)
      return Internal("the output ", output.shape(), " is no '", labels, "'");
    for (const Piece& piece : pieces) {
      if (IsStatic(piece.label)) continue;
      const Sizes& sizes = sizes_[piece.label];
      if (sizes.size() != piece.count)
        return InvalidArgument("the inputs' shapes do not suit each other");
      absl::c_copy(sizes, array.sizes.begin() + piece.first);
    }
    return array;
  }

 private:
  static absl::Status NotStatic(const Operand& operand, const Piece& piece) {
    int64_t d = piece.first;
    while (!operand.array.sizes[d].is_dynamic) ++d;
    return DynamicContext::RefuseSize(operand.index, operand.array.sizes, d);
  }

  const DynamicContext& ctx_;
  absl::flat_hash_map<char, Sizes> sizes_;
};

absl::StatusOr<Operand> ReadOperand(const DynamicContext& ctx, int i,
                                    std::string_view& labels,
                                    DynamicContext::Replacements given) {
  Operand operand = {.index = i};
  const auto prepared =
      absl::c_find_if(given, [&](const auto& x) { return x.first == i; });
  if (prepared != given.end()) {
    operand.array = ctx.Unpack(prepared->second);
  } else if (absl::ConsumePrefix(&labels, "[")) {
    labels.remove_suffix(1);
    operand.holds_sizes = true;
    HLOPIPE_ASSIGN_OR_RETURN(operand.array.sizes,
                             SizesInput(ctx, i, "the shape"));
  } else {
    HLOPIPE_ASSIGN_OR_RETURN(operand.array, ctx.InputOrVariable(i));
    if (ctx.IsVariable(i)) operand.array.data = {};
  }
  return operand;
}

}  // namespace

absl::Status RunLabelled(const DynamicContext& ctx, std::string_view pattern,
                         DynamicContext::Replacements given, Zeroed zeroed) {
  auto [left, right] = std::pair<std::string_view, std::string_view>(
      absl::StrSplit(pattern, "->"));
  const bool repeats = absl::ConsumeSuffix(&left, "+");
  std::vector<std::string_view> inputs = absl::StrSplit(left, ',');
  std::vector<std::string_view> outputs = absl::StrSplit(right, ',');
  inputs.resize(ctx.node().num_inputs(), repeats ? inputs.back() : "_");
  outputs.resize(ctx.node().num_outputs(), "_");

  Labels labels(ctx);
  std::vector<Operand> operands;
  for (int i = 0; i < inputs.size(); ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(operands.emplace_back(),
                             ReadOperand(ctx, i, inputs[i], given));
    HLOPIPE_RETURN_IF_ERROR(labels.Learn(operands.back(), inputs[i]));
  }
  const auto is_zeroed = [&](char label) {
    return zeroed == Zeroed::kAllPadding ||
           absl::c_any_of(outputs, [&](std::string_view output) {
             return !absl::StrContains(output, label);
           });
  };
  std::vector<std::pair<int, XlaOp>> at_bounds;
  for (const Operand& operand : operands) {
    if (operand.holds_sizes || operand.array.data.valid())
      at_bounds.emplace_back(operand.index,
                             labels.AtBounds(operand, is_zeroed));
  }
  HLOPIPE_ASSIGN_OR_RETURN(const auto results, ctx.RunKernel(at_bounds));
  // An update gives its variable back, whose size is static.
  if (ctx.IsVariable(0) && right.empty()) return absl::OkStatus();
  for (int i = 0; i < results.size(); ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(const PaddedArray output,
                             labels.Sized(results[i], outputs[i]));
    ctx.SetOutput(i, output);
  }
  return absl::OkStatus();
}

KernelRegistry::SizeRule Labelled(std::string pattern, Zeroed zeroed) {
  return [pattern = std::move(pattern), zeroed](DynamicContext& ctx) {
    return RunLabelled(ctx, pattern, {}, zeroed);
  };
}

}  // namespace hlopipe::size_rules
