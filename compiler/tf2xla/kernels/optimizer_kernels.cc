// The steps of optimizers, which update a variable and its slots.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/formulas.h"
#include "compiler/tf2xla/size_rules/padded_ops.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/checks.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/shape.h"

namespace hlopipe::kernels {
namespace {

// What a formula works on.
struct Step {
  // False if the op has no such attribute.
  bool Flag(std::string_view name) const {
    return ctx.HasAttr(name) && ctx.Attr<bool>(name);
  }
  template <size_t kCount>
  std::array<XlaOp, kCount> Arguments() const {
    std::array<XlaOp, kCount> first;
    absl::c_copy_n(arguments, kCount, first.begin());
    return first;
  }

  const KernelContext& ctx;
  // The variable and then its slots. The formula replaces them.
  std::vector<XlaOp> state;
  // The other inputs in the op's order, but for the indices of a sparse step.
  std::vector<XlaOp> arguments;
};

// Two forms of a moving average, which differ on infinities. Each optimizer has
// the one that TensorFlow uses for it.
XlaOp Decayed(XlaOp average, XlaOp sample, XlaOp decay) {
  return average + (sample - average) * (1 - decay);
}

XlaOp Blended(XlaOp average, XlaOp sample, XlaOp decay) {
  return average * decay + sample * (1 - decay);
}

// If `l1` is positive, moves `x` toward zero by `l1 * scale`, and not past it.
XlaOp Shrunk(XlaOp x, XlaOp l1, XlaOp scale) {
  return Select(Gt(l1, 0),
                Sign(WithoutNegativeZero(x)) * Max(Abs(x) - l1 * scale, 0), x);
}

XlaOp ProximalStep(XlaOp x, XlaOp gradient, XlaOp rate, XlaOp l1, XlaOp l2) {
  return Shrunk(x - rate * gradient, l1, rate) / (rate * l2 + 1);
}

void GradientDescent(Step& step) {
  const auto [rate, gradient] = step.Arguments<2>();
  step.state[0] = step.state[0] - rate * gradient;
}

void ProximalGradientDescent(Step& step) {
  const auto [rate, l1, l2, gradient] = step.Arguments<4>();
  step.state[0] = ProximalStep(step.state[0], gradient, rate, l1, l2);
}

void Momentum(Step& step) {
  const auto [rate, gradient, momentum] = step.Arguments<3>();
  const XlaOp velocity = step.state[1] * momentum + gradient;
  const XlaOp change =
      step.Flag("use_nesterov") ? velocity * momentum + gradient : velocity;
  step.state = {step.state[0] - change * rate, velocity};
}

void KerasMomentum(Step& step) {
  const auto [rate, gradient, momentum] = step.Arguments<3>();
  const XlaOp descent = gradient * rate;
  const XlaOp velocity = step.state[1] * momentum - descent;
  const XlaOp change =
      step.Flag("use_nesterov") ? velocity * momentum - descent : velocity;
  step.state = {step.state[0] + change, velocity};
}

// The second version has an epsilon before the gradient.
void Adagrad(Step& step) {
  const XlaOp gradient = step.arguments.back();
  if (step.Flag("update_slots"))
    step.state[1] = step.state[1] + Square(gradient);
  XlaOp norm = Sqrt(step.state[1]);
  if (step.arguments.size() == 3) norm = norm + step.arguments[1];
  step.state[0] = step.state[0] - step.arguments[0] * gradient / norm;
}

void ProximalAdagrad(Step& step) {
  const auto [rate, l1, l2, gradient] = step.Arguments<4>();
  const XlaOp squares = step.state[1] + Square(gradient);
  step.state = {
      ProximalStep(step.state[0], gradient, rate * Rsqrt(squares), l1, l2),
      squares};
}

void AdagradDualAveraging(Step& step) {
  const auto [gradient, rate, l1, l2, global_step] = step.Arguments<5>();
  const XlaOp count = ConvertElementType(global_step, rate.type());
  const XlaOp sum = step.state[1] + gradient;
  const XlaOp squares = step.state[2] + Square(gradient);
  step.state = {
      -rate * Shrunk(sum, l1, count) / (l2 * count * rate + Sqrt(squares)), sum,
      squares};
}

void Adadelta(Step& step) {
  const auto [rate, decay, epsilon, gradient] = step.Arguments<4>();
  const XlaOp squares = Blended(step.state[1], Square(gradient), decay);
  const XlaOp change =
      Sqrt(step.state[2] + epsilon) * Rsqrt(squares + epsilon) * gradient;
  step.state = {step.state[0] - change * rate, squares,
                Blended(step.state[2], Square(change), decay)};
}

// With a third slot, which keeps the largest second moment, it is AMSGrad.
void Adam(Step& step) {
  const auto [power1, power2, rate, beta1, beta2, epsilon, gradient] =
      step.Arguments<7>();
  std::vector<XlaOp>& state = step.state;
  state[1] = Decayed(state[1], gradient, beta1);
  state[2] = Decayed(state[2], Square(gradient), beta2);
  if (state.size() == 4) state[3] = RaisedTo(state[3], state[2]);
  const XlaOp direction =
      step.Flag("use_nesterov") ? Decayed(state[1], gradient, beta1) : state[1];
  const XlaOp corrected_rate = rate * Sqrt(1 - power2) / (1 - power1);
  state[0] =
      state[0] - direction * corrected_rate / (Sqrt(state.back()) + epsilon);
}

void AdaMax(Step& step) {
  const auto [power1, rate, beta1, beta2, epsilon, gradient] =
      step.Arguments<6>();
  const XlaOp mean = Decayed(step.state[1], gradient, beta1);
  const XlaOp norm = RaisedTo(beta2 * step.state[2], Abs(gradient));
  step.state = {step.state[0] - rate / (1 - power1) * (mean / (norm + epsilon)),
                mean, norm};
}

// The centered form has the mean gradient before the other slots.
void RmsProp(Step& step) {
  const auto [rate, decay, momentum, epsilon, gradient] = step.Arguments<5>();
  std::vector<XlaOp>& state = step.state;
  XlaOp& squares = state[state.size() - 2];
  squares = Decayed(squares, Square(gradient), decay);
  XlaOp variance = squares;
  if (state.size() == 4) {
    state[1] = Decayed(state[1], gradient, decay);
    variance = squares - Square(state[1]);
  }
  state.back() =
      state.back() * momentum + gradient * rate * Rsqrt(variance + epsilon);
  state[0] = state[0] - state.back();
}

void SignStep(Step& step, XlaOp (*scale)(XlaOp base, XlaOp agreement)) {
  const auto [rate, base, sign_decay, beta, gradient] = step.Arguments<5>();
  const XlaOp mean = Blended(step.state[1], gradient, beta);
  const XlaOp agreement = sign_decay * Sign(gradient) * Sign(mean);
  step.state = {step.state[0] - rate * scale(base, agreement) * gradient, mean};
}

void AddSign(Step& step) {
  SignStep(step, [](XlaOp base, XlaOp agreement) { return base + agreement; });
}

void PowerSign(Step& step) {
  SignStep(step, [](XlaOp log_base, XlaOp agreement) {
    return Exp(log_base * agreement);
  });
}

// The second version has a shrinkage before the last argument.
void Ftrl(Step& step) {
  const auto [gradient, rate, l1, l2] = step.Arguments<4>();
  const XlaOp x = step.state[0];
  const XlaOp power = -step.arguments.back();
  const XlaOp squares = step.state[1] + Square(gradient);
  const auto raised = [&](XlaOp base) {
    return Select(Eq(power, 0.5), Sqrt(base), Pow(base, power));
  };
  const XlaOp norm = raised(squares);
  const XlaOp growth = (norm - raised(step.state[1])) * x;
  const XlaOp pull = step.arguments.size() == 6
                         ? gradient + step.arguments[4] * 2 * x
                         : gradient;
  const bool scaled = step.Flag("multiply_linear_by_lr");
  const XlaOp linear =
      step.state[2] + (scaled ? pull * rate - growth : pull - growth / rate);
  const XlaOp quadratic = scaled ? norm + l2 * 2 * rate : norm / rate + l2 * 2;
  const XlaOp threshold = scaled ? l1 * rate : l1;
  const XlaOp optimum = (Sign(linear) * threshold - linear) / quadratic;
  step.state = {Select(Gt(Abs(linear), threshold), optimum, 0), squares,
                linear};
}

struct Optimizer {
  std::string_view name;
  void (*formula)(Step&);
  int num_variables;
  // Its place among the arguments. The others are scalars.
  int gradient;
  bool has_reference_form = false;
  bool has_sparse_form = false;
};

constexpr Optimizer kOptimizers[] = {
    {"AdaMax", AdaMax, 3, 5},
    {"Adadelta", Adadelta, 3, 3},
    {"Adagrad", Adagrad, 2, 1, true, true},
    {"AdagradDA", AdagradDualAveraging, 3, 0},
    {"AdagradV2", Adagrad, 2, 2, false, true},
    {"Adam", Adam, 3, 6, true},
    {"AdamWithAmsgrad", Adam, 4, 6},
    {"AddSign", AddSign, 2, 4},
    {"CenteredRMSProp", RmsProp, 4, 4},
    {"Ftrl", Ftrl, 3, 0},
    {"FtrlV2", Ftrl, 3, 0},
    {"GradientDescent", GradientDescent, 1, 1, true},
    {"KerasMomentum", KerasMomentum, 2, 1, false, true},
    {"Momentum", Momentum, 2, 1, true, true},
    {"PowerSign", PowerSign, 2, 4},
    {"ProximalAdagrad", ProximalAdagrad, 2, 3},
    {"ProximalGradientDescent", ProximalGradientDescent, 1, 3},
    {"RMSProp", RmsProp, 3, 4, true},
};

absl::StatusOr<std::vector<XlaOp>> ReadState(const KernelContext& ctx,
                                             const Optimizer& optimizer) {
  std::vector<XlaOp> state;
  for (int i = 0; i < optimizer.num_variables; ++i) {
    HLOPIPE_ASSIGN_OR_RETURN(state.emplace_back(), ctx.ReadVariable(i));
    HLOPIPE_RETURN_IF_ERROR(
        ExpectDims(state[i], state[0].dims(), "every slot"));
  }
  return state;
}

absl::Status CheckArguments(XlaOps arguments, const Optimizer& optimizer,
                            Dims gradient_dims) {
  for (int i = 0; i < arguments.size(); ++i) {
    HLOPIPE_RETURN_IF_ERROR(
        i == optimizer.gradient
            ? ExpectDims(arguments[i], gradient_dims, "the gradient")
            : ExpectRank(arguments[i], 0, "every hyperparameter"));
  }
  return absl::OkStatus();
}

absl::Status WriteState(const KernelContext& ctx, XlaOps state) {
  for (int i = 0; i < state.size(); ++i)
    HLOPIPE_RETURN_IF_ERROR(ctx.AssignVariable(i, state[i]));
  return ctx.Return(state.first(ctx.num_outputs()));
}

absl::Status LowerDenseStep(const KernelContext& ctx,
                            const Optimizer& optimizer) {
  Step step{.ctx = ctx, .arguments = ctx.Inputs(optimizer.num_variables)};
  HLOPIPE_ASSIGN_OR_RETURN(step.state, ReadState(ctx, optimizer));
  HLOPIPE_RETURN_IF_ERROR(
      CheckArguments(step.arguments, optimizer, step.state[0].dims()));
  optimizer.formula(step);
  return WriteState(ctx, step.state);
}

// The starts of row `index` of an array of that rank.
std::vector<XlaOp> RowStarts(XlaOp index, int64_t rank) {
  std::vector<XlaOp> starts(rank, IntLike(index, 0));
  starts[0] = index;
  return starts;
}

XlaOp Row(XlaOp x, XlaOp index) {
  return DynamicSlice(x, RowStarts(index, x.rank()),
                      JoinDims({{1}, x.dims().subspan(1)}));
}

// `values` are the state, the arguments and the indices.
std::vector<XlaOp> StepOneRow(const KernelContext& ctx,
                              const Optimizer& optimizer, XlaOp i,
                              XlaOps values) {
  const XlaOp index = Reshape(Row(values.back(), i), {});
  Step step{.ctx = ctx,
            .arguments = {values.begin() + optimizer.num_variables,
                          values.end() - 1}};
  step.arguments[optimizer.gradient] =
      Row(step.arguments[optimizer.gradient], i);
  for (const XlaOp variable : values.first(optimizer.num_variables))
    step.state.push_back(Row(variable, index));
  optimizer.formula(step);
  std::vector<XlaOp> next(values.begin(), values.end());
  for (int v = 0; v < optimizer.num_variables; ++v)
    next[v] = DynamicUpdateSlice(values[v], step.state[v],
                                 RowStarts(index, values[v].rank()));
  return next;
}

// A loop, because a row that is named twice takes two steps. It runs over the
// first `count` indices if that is valid, and otherwise over all.
absl::Status StepRows(const KernelContext& ctx, const Optimizer& optimizer,
                      std::vector<XlaOp> arguments, XlaOp count) {
  HLOPIPE_ASSIGN_OR_RETURN(std::vector<XlaOp> values,
                           ReadState(ctx, optimizer));
  const XlaOp indices = arguments[optimizer.gradient + 1];
  arguments.erase(arguments.begin() + optimizer.gradient + 1);
  HLOPIPE_RETURN_IF_ERROR(ExpectMinRank(values[0], 1, "the variable"));
  HLOPIPE_RETURN_IF_ERROR(ExpectRank(indices, 1, "indices"));
  HLOPIPE_RETURN_IF_ERROR(
      CheckArguments(arguments, optimizer,
                     JoinDims({indices.dims(), values[0].dims().subspan(1)})));
  if (indices.dim(0) == 0) return absl::OkStatus();
  values.insert(values.end(), arguments.begin(), arguments.end());
  values.push_back(indices);
  const auto step = [&](XlaOp i, XlaOps current, XlaBuilder*) {
    return StepOneRow(ctx, optimizer, i, current);
  };
  if (!count.valid()) {
    values = ForEachIndex(indices.dim(0), indices.type(), step, values,
                          "sparse_step", ctx.builder());
  } else {
    values.insert(values.end(), {count, IntLike(count, 0)});
    values = WhileLoopHelper(
        [](XlaOps now, XlaBuilder*) { return Lt(now.back(), now.end()[-2]); },
        [&](XlaOps now, XlaBuilder* body) {
          auto next = step(now.back(), now.first(now.size() - 2), body);
          next.insert(next.end(), {now.end()[-2], now.back() + 1});
          return next;
        },
        values, "sparse_step", ctx.builder());
  }
  return WriteState(ctx, XlaOps(values).first(optimizer.num_variables));
}

absl::Status LowerSparseStep(const KernelContext& ctx,
                             const Optimizer& optimizer) {
  return StepRows(ctx, optimizer, ctx.Inputs(optimizer.num_variables), {});
}

// For a number of rows that values decide, as after Unique.
absl::Status SparseStepRule(const internal::DynamicContext& ctx,
                            const Optimizer& optimizer) {
  const int first = optimizer.num_variables;
  HLOPIPE_ASSIGN_OR_RETURN(internal::PaddedArray rows, ctx.InputOrVariable(0));
  const internal::PaddedArray gradient = ctx.Input(first + optimizer.gradient);
  const internal::PaddedArray indices =
      ctx.Input(first + optimizer.gradient + 1);
  HLOPIPE_RETURN_IF_ERROR(size_rules::ExpectMinRank(rows, 1, "the variable"));
  HLOPIPE_RETURN_IF_ERROR(size_rules::ExpectRank(indices, 1, "indices"));
  rows.sizes[0] = indices.sizes[0];
  HLOPIPE_RETURN_IF_ERROR(
      size_rules::CommonSizes(rows.sizes, gradient.sizes).status());
  std::vector<XlaOp> arguments =
      ctx.node().Inputs(first, first + optimizer.gradient);
  arguments.push_back(size_rules::Fitted(gradient, rows.sizes));
  arguments.push_back(indices.data);
  for (const XlaOp later : ctx.node().Inputs(first + optimizer.gradient + 2))
    arguments.push_back(later);
  return StepRows(ctx.node(), optimizer, arguments, rows.sizes[0].value);
}

}  // namespace

void AddOptimizerKernels(KernelRegistry& kernels) {
  for (const Optimizer& optimizer : kOptimizers) {
    const Kernel dense = [&optimizer](KernelContext& ctx) {
      return LowerDenseStep(ctx, optimizer);
    };
    kernels.Add(absl::StrCat("ResourceApply", optimizer.name), dense);
    if (optimizer.has_reference_form)
      kernels.Add(absl::StrCat("Apply", optimizer.name), dense);
    if (optimizer.has_sparse_form) {
      const std::string op =
          absl::StrCat("ResourceSparseApply", optimizer.name);
      kernels.Add(op, [&optimizer](KernelContext& ctx) {
        return LowerSparseStep(ctx, optimizer);
      });
      kernels.AddSizeRule({op}, [&optimizer](internal::DynamicContext& ctx) {
        return SparseStepRule(ctx, optimizer);
      });
    }
  }
}

}  // namespace hlopipe::kernels
