#include "compiler/tf2xla/loop.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/tf2xla/form.h"
#include "compiler/tf2xla/growth.h"
#include "compiler/tf2xla/loop_plan.h"
#include "compiler/tf2xla/trend.h"
#include "compiler/tf2xla/trip_count.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"

namespace hlopipe::internal {
namespace {

using Kind = Form::Kind;

// Changes may take an attempt for each variable that they pass through.
constexpr int kMaxAttempts = 32;
// Numbers in a list count as unknown if so many attempts fail only for them.
constexpr int kMaxStalls = 2;
// A size that has grown by more, and not in steps, may overflow in the body.
constexpr double kSoaring = 1 << 15;
constexpr double kMaxCount = std::numeric_limits<int32_t>::max();

bool IsCounter(const Form& form) {
  return form.is(Kind::kArray) && form.sizes.empty() &&
         (form.type == ElementType::kS32 || form.type == ElementType::kS64);
}

bool IsCounter(const Value& value) {
  const auto* array = std::get_if<XlaOp>(&value);
  return array != nullptr && array->rank() == 0 &&
         IsCounter(Form{Kind::kArray, array->type()});
}

// The numbers of a variable that have a Trend.
std::vector<Range>& NumbersOf(Form& form) {
  if (!IsCounter(form)) return form.sizes;
  form.values.resize(1);
  return form.values;
}

Trend::Start StartOf(const Form& form, Range initial) {
  if (!IsCounter(form)) return {initial, {0, form.traits.max_length}, true};
  const double limit = form.type == ElementType::kS32 ? 0x1p31 : 0x1p52;
  return {initial, {-limit, limit - 1}};
}

// `wider`, without what it knows of the numbers that are not as in `before`.
Form WithoutChangedValues(Form wider, const Form& before) {
  if (wider.values != before.values) wider.values.clear();
  for (size_t i = 0; i < std::min(wider.parts.size(), before.parts.size()); ++i)
    wider.parts[i] =
        WithoutChangedValues(std::move(wider.parts[i]), before.parts[i]);
  return wider;
}

// Lowers the condition and the body once, for the forms that a plan predicts.
class Attempt {
 public:
  Attempt(Region& outer, const LoopSpec& spec, LoopPlan& plan, int number)
      : outer_(outer),
        spec_(spec),
        plan_(plan),
        number_(number),
        slots_(std::make_shared<Slots>()),
        condition_(outer.AddChild(absl::StrCat(spec.name, "_condition"), slots_,
                                  spec.plumbing)),
        body_(outer.AddChild(absl::StrCat(spec.name, "_body"), slots_,
                             spec.plumbing)) {
    condition_.SetLoopBody(body_);
    for (Region* region : {&condition_, &body_})
      region->OnFirstUse([this](Resource& used) { CarryResource(used); });
  }
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  // The regions outlive this.
  ~Attempt() {
    for (Region* region : {&condition_, &body_}) region->OnFirstUse(nullptr);
  }

  // Whether the forms hold. If not, it improves the plan.
  absl::StatusOr<bool> Run(LoopCondition condition, LoopBody body) {
    Values in_condition;
    Values in_body;
    for (const LoopSpec::Variable& given : spec_.variables) {
      const Variable& variable = Carry(given.initial, given.name);
      in_condition.push_back(variable.in_condition);
      in_body.push_back(variable.in_body);
    }
    HLOPIPE_RETURN_IF_ERROR(FirstError());
    HLOPIPE_ASSIGN_OR_RETURN(predicate_, condition(in_condition, condition_));
    predicate_ = condition_.Capture(predicate_);
    HLOPIPE_RETURN_IF_ERROR(FirstError());
    if (!condition_.written().empty()) {
      return Unimplemented("the loop's condition writes ",
                           Describe(condition_.written().front()));
    }
    // A plan from an earlier lowering may be out of date, which shows already.
    if (number_ == 0 && std::isfinite(plan_.trips.high)) {
      const Range trips = CountTrips();
      if (std::isfinite(trips.high) && trips.high > plan_.trips.high) {
        plan_.trips = trips;
        return false;
      }
    }
    HLOPIPE_ASSIGN_OR_RETURN(Values next, body(in_body, body_));
    for (size_t i = 0; i < variables_.size(); ++i) {
      Variable& variable = variables_[i];
      variable.next =
          i < next.size() ? std::move(next[i]) : body_.Read(*variable.resource);
    }
    HLOPIPE_RETURN_IF_ERROR(FirstError());
    HLOPIPE_RETURN_IF_ERROR(Measure());
    return Check();
  }

  // Gives the values of the spec's variables after the loop.
  absl::StatusOr<Values> Finish() {
    const Annotations annotations = outer_.builder().annotations();
    XlaScopedAnnotationsAssignment around(&outer_.builder(), spec_.plumbing);
    next_.resize(slots_->operands.size());
    FindFinalRanges();
    const std::vector<XlaOp> after = Emit(annotations);
    HLOPIPE_RETURN_IF_ERROR(outer_.builder().first_error());
    Values results;
    for (const Variable& variable : variables_) {
      const bool changes =
          variable.form != variable.initial_form ||
          absl::c_any_of(variable.slots, [&](int i) { return Changes(i); });
      Value value = changes ? Result(variable, after) : variable.initial;
      if (variable.resource == nullptr) {
        results.push_back(std::move(value));
      } else if (changes && body_.HasWritten(*variable.resource)) {
        if (std::holds_alternative<Undefined>(variable.initial))
          variable.resource->may_be_unassigned = true;
        outer_.Write(*variable.resource, std::move(value));
      }
    }
    HLOPIPE_RETURN_IF_ERROR(outer_.builder().first_error());
    return results;
  }

  // After an error: gives room to the sizes that may grow, and tells whether
  // there are any. `v[-1]` under `if i > 0` fails while `v` is taken to be
  // empty.
  bool ProbeSizes() {
    bool has_any = false;
    for (size_t i = 0; i < spec_.variables.size(); ++i) {
      const Variable& variable = variables_[i];
      if (!variable.form.is(Kind::kArray)) continue;
      const PartialDims& declared = spec_.variables[i].declared_dims;
      for (size_t d = 0; d < variable.form.sizes.size(); ++d) {
        if (declared && d < declared->size() && (*declared)[d] >= 0) continue;
        variable.numbers[d].trend->Probe(variable.numbers[d].start);
        has_any = true;
      }
    }
    return has_any;
  }

  // The error for a size that is given room without end, if there is one.
  const absl::Status& endless_growth() const { return endless_growth_; }
  // Whether the condition and the body have been lowered.
  bool is_measured() const { return is_measured_; }
  absl::Status Unsettled() const {
    if (unsettled_.empty())
      return Unimplemented("no bounds are found for the loop's variables");
    return Unimplemented(unsettled_,
                         " holds elements that grow from one iteration to the "
                         "next; give them one shape, as with tf.pad");
  }

 private:
  // The value of a counter, the length of a list or a size of an array.
  struct Number {
    Trend* trend;
    Trend::Start start;
    Trend::Limits limits;
    // Which of the variable's leaves holds it, unless it is a constant.
    std::optional<int> leaf;
    Trend::Outcome outcome;
    Range final;
  };
  struct Variable {
    std::string name;
    Resource* resource = nullptr;
    LoopPlan::Variable* plan = nullptr;
    Value initial;
    Form initial_form;
    // That of the loop's state.
    Form form;
    std::vector<Number> numbers;
    std::vector<int> slots;  // One for each leaf.
    Value in_condition;
    Value in_body;
    Value next;
    Form next_form;
  };

  absl::Status FirstError() const {
    for (const Region* region : {&outer_, &condition_, &body_})
      HLOPIPE_RETURN_IF_ERROR(region->builder().first_error());
    return absl::OkStatus();
  }

  bool Changes(int slot) const { return next_[slot].valid(); }

  // --- Before the regions are lowered.

  void Predict(Variable& variable) {
    LoopPlan::Variable& plan = *variable.plan;
    std::optional<Form> form = Join(variable.initial_form, plan.form);
    if (!form) plan = {};
    variable.form = form.value_or(variable.initial_form);
    Form first =
        variable.initial_form.is_open() ? variable.form : variable.initial_form;
    variable.form.values.clear();
    std::vector<Range>& numbers = NumbersOf(variable.form);
    plan.trends.resize(numbers.size());
    int leaf = variable.form.is(Kind::kArray) && !IsCounter(variable.form);
    for (size_t i = 0; i < numbers.size(); ++i) {
      Number& number = variable.numbers.emplace_back(
          Number{&plan.trends[i], StartOf(variable.form, NumbersOf(first)[i])});
      if (number_ == 0) number.trend->Restart();
      number.limits = number.trend->Predict(number.start, plan_.trips);
      numbers[i] = number.limits.overall;
      if (!numbers[i].is_exact()) number.leaf = leaf++;
    }
  }

  // In the condition a counter has no limits, or those would decide the very
  // comparison that they follow from.
  Value Inside(const Variable& variable, Region& region) {
    Leaves leaves;
    for (const int slot : variable.slots) leaves.push_back(region.Slot(slot));
    const bool is_body = &region == &body_;
    if (is_body || !IsCounter(variable.form))
      AssumeRanges(variable.form, leaves, region);
    for (const Number& number : variable.numbers) {
      if (is_body && number.leaf)
        region.Assume(leaves[*number.leaf], {number.limits.in_body});
    }
    XlaScopedAnnotationsAssignment scope(&region.builder(), spec_.plumbing);
    return FromLeaves(variable.form, leaves, region);
  }

  Variable& Carry(const Value& initial, std::string name) {
    XlaScopedAnnotationsAssignment scope(&outer_.builder(), spec_.plumbing);
    Variable& variable = variables_.emplace_back();
    variable.plan = &plan_.variables[name];
    variable.name = std::move(name);
    variable.initial = initial;
    variable.initial_form = FormOf(initial, outer_);
    Predict(variable);
    for (const XlaOp leaf : ToLeaves(initial, variable.form, outer_))
      variable.slots.push_back(slots_->Add(outer_.Capture(leaf)));
    variable.in_condition = Inside(variable, condition_);
    variable.in_body = Inside(variable, body_);
    for (const Number& number : variable.numbers) {
      const bool has_soared =
          !number.trend->step() &&
          number.limits.overall.high - number.start.initial.high > kSoaring;
      if (number.start.is_size && (number.trend->is_probing() || has_soared))
        endless_growth_ = Endless(variable);
    }
    return variable;
  }

  void CarryResource(Resource& resource) {
    std::string name = Describe(&resource);
    if (const int earlier = resources_named_[name]++; earlier > 0)
      absl::StrAppend(&name, " (", earlier + 1, ")");
    Variable& variable = Carry(outer_.Read(resource), std::move(name));
    variable.resource = &resource;
    condition_.SetState(resource, variable.in_condition);
    body_.SetState(resource, variable.in_body);
  }

  // --- After they are.

  // Most loops make nothing of the limits of their counters. Those that nobody
  // has asked for are taken back, and need not hold.
  void RetractUnusedLimits() {
    for (Variable& variable : variables_) {
      if (!IsCounter(variable.form)) continue;
      const XlaOp counter = body_.Slot(variable.slots[0]);
      if (body_.ranges().HasUsed(counter)) continue;
      variable.numbers[0].limits = {};
      body_.Assume(counter, {Range()});
    }
  }

  absl::Status Measure() {
    for (Variable& variable : variables_) {
      if (!IsCounter(variable.next))
        variable.next_form = FormOf(variable.next, body_);
    }
    RetractUnusedLimits();
    for (Variable& variable : variables_) {
      if (IsCounter(variable.next))
        variable.next_form = FormOf(variable.next, body_);
      HLOPIPE_RETURN_IF_ERROR(SetNext(variable));
    }
    is_measured_ = true;
    return FirstError();
  }

  absl::Status SetNext(Variable& variable) {
    if (!Join(variable.form, variable.next_form)) {
      return InvalidArgument(variable.name, " is ", variable.form.ToString(),
                             " before an iteration and ",
                             variable.next_form.ToString(), " after it");
    }
    if (variable.form.is_open()) return absl::OkStatus();
    Leaves leaves = ToLeaves(variable.next, variable.form, body_);
    for (XlaOp& leaf : leaves) leaf = body_.Capture(leaf);
    HLOPIPE_RETURN_IF_ERROR(FirstError());
    next_.resize(slots_->operands.size());
    for (size_t i = 0; i < leaves.size(); ++i) {
      const int slot = variable.slots[i];
      if (!leaves[i].IsIdenticalTo(body_.Slot(slot))) next_[slot] = leaves[i];
    }
    if (variable.next_form.is_open()) variable.next_form = variable.form;
    for (size_t i = 0; i < variable.numbers.size(); ++i) {
      Number& number = variable.numbers[i];
      number.outcome.next = NumbersOf(variable.next_form)[i];
      if (!number.leaf) continue;
      const XlaOp before = body_.Slot(variable.slots[*number.leaf]);
      const XlaOp after = leaves[*number.leaf];
      number.outcome.step = body_.ranges().Offset(after, before);
      if (!number.outcome.step)
        number.outcome.growth = ProveGrowth(after, before, body_.ranges());
    }
    return absl::OkStatus();
  }

  // By the steps of this attempt, or until it has any, by those of the plan.
  Range CountTrips() const {
    std::vector<LoopScalar> scalars;
    const auto add = [&](int slot, std::optional<Range> step) {
      LoopScalar& scalar = scalars.emplace_back(LoopScalar{
          slots_->operands[slot], condition_.Slot(slot), {}, {}, step});
      if (!is_measured_) return;
      scalar.in_body = body_.Slot(slot);
      scalar.next = Changes(slot) ? next_[slot] : scalar.in_body;
    };
    for (const Variable& variable : variables_) {
      if (variable.form.type == ElementType::kPred &&
          variable.form.sizes.empty())
        add(variable.slots[0], std::nullopt);
      for (const Number& number : variable.numbers) {
        if (!number.leaf) continue;
        add(variable.slots[*number.leaf],
            is_measured_ ? number.outcome.step : number.trend->step());
      }
    }
    return TripCount(predicate_, scalars, outer_.ranges());
  }

  absl::Status Endless(const Variable& variable) const {
    const bool is_list = variable.form.is(Kind::kList);
    const std::string what = absl::StrCat(
        variable.name, is_list ? " is a list that" : "", " grows in the loop");
    if (std::isfinite(plan_.trips.high)) {
      return Unimplemented(what, ", and no bound is found for it; cut it off ",
                           "in each iteration, as with x[:100]");
    }
    return Unimplemented(
        what, ", and the number of iterations has no bound at compile time; ",
        kGiveTheLoopABound);
  }

  // Whether its elements, or all that is not a number, fit the state's form.
  bool KeepsItsParts(Variable& variable) const {
    Form wider = *Join(variable.form, variable.next_form);
    if (plan_.stalls >= kMaxStalls)
      wider = WithoutChangedValues(std::move(wider), variable.form);
    variable.plan->form = wider;
    return wider.kind == variable.form.kind &&
           wider.parts == variable.form.parts &&
           wider.traits == variable.form.traits;
  }

  absl::StatusOr<bool> Check() {
    plan_.trips = CountTrips();
    bool numbers_hold = true;
    for (Variable& variable : variables_) {
      if (!KeepsItsParts(variable)) unsettled_ = variable.name;
      for (const Number& number : variable.numbers) {
        numbers_hold &= number.trend->Observe(number.start, number.limits,
                                              number.outcome, plan_.trips);
        if (number.trend->is_unbounded()) return Endless(variable);
      }
    }
    if (numbers_hold && !unsettled_.empty()) ++plan_.stalls;
    return numbers_hold && unsettled_.empty();
  }

  // --- Once the forms hold.

  void FindFinalRanges() {
    std::vector<const Variable*> counters;
    for (Variable& variable : variables_) {
      for (Number& number : variable.numbers) {
        number.final = Trend::Final(number.start, number.limits, number.outcome,
                                    plan_.trips);
      }
      if (IsCounter(variable.form) && variable.numbers[0].outcome.step)
        counters.push_back(&variable);
    }
    if (plan_.trips.low < 1) return;
    for (Variable& variable : variables_) {
      if (!variable.form.is(Kind::kList)) continue;
      for (const Variable* counter : counters)
        RaiseToLastWrite(variable, *counter);
    }
  }

  // A list that grows to fit a write at the counter is at least as long as the
  // last write needs. So a fixed number of iterations gives it a fixed length.
  void RaiseToLastWrite(Variable& list, const Variable& counter) const {
    Number& length = list.numbers[0];
    if (!length.leaf || !Changes(list.slots[0])) return;
    const Instruction* next = next_[list.slots[0]].instruction();
    if (!next->is(Opcode::kMaximum)) return;
    const std::optional<Range> offset = body_.ranges().Offset(
        {&body_.builder(), next->operand(1)}, body_.Slot(counter.slots[0]));
    if (!offset) return;
    const Number& index = counter.numbers[0];
    const double last = index.final.low - index.outcome.step->high;
    length.final.low =
        std::clamp(last + offset->low, length.final.low, length.final.high);
  }

  // Gives, for each slot, its value after the loop.
  std::vector<XlaOp> Emit(const Annotations& annotations) {
    const int count = slots_->operands.size();
    // What these tuples don't need is not passed around.
    std::vector<XlaOp> changed;
    for (int slot = 0; slot < count; ++slot) {
      if (Changes(slot)) changed.push_back(next_[slot]);
    }
    body_.builder().RemoveUnused(Tuple(&body_.builder(), changed));
    condition_.builder().RemoveUnused(
        Tuple(&condition_.builder(), {predicate_}));

    std::vector<int> kept;
    std::vector<XlaOp> initial;
    std::vector<XlaOp> next;
    for (int slot = 0; slot < count; ++slot) {
      if (!Changes(slot) && !body_.Uses(slot) && !condition_.Uses(slot))
        continue;
      kept.push_back(slot);
      initial.push_back(slots_->operands[slot]);
      next.push_back(Changes(slot) ? next_[slot] : body_.Slot(slot));
    }
    const XlaComputation condition = condition_.Close(predicate_, kept);
    const XlaComputation body =
        body_.Close(Tuple(&body_.builder(), next), kept);

    XlaBuilder* builder = &outer_.builder();
    XlaOp state = Tuple(builder, initial);
    {
      XlaScopedAnnotationsAssignment own(builder, annotations);
      state = While(condition, body, state);
    }
    std::vector<XlaOp> results = slots_->operands;
    for (size_t i = 0; i < kept.size(); ++i) {
      if (Changes(kept[i])) results[kept[i]] = GetTupleElement(state, i);
    }
    return results;
  }

  // The same number, in terms of its initial value. So a loop around this one
  // can tell how it changes there.
  XlaOp FromItsStart(XlaOp result, const Number& number, int slot) const {
    const Range initial = number.start.initial;
    if (!Changes(slot) || initial.is_exact() ||
        !std::isfinite(initial.high - initial.low))
      return result;
    const XlaOp start = slots_->operands[slot];
    if (number.outcome.step && std::isfinite(plan_.trips.high)) {
      const XlaOp added = result - start;
      outer_.ranges().Assume(added,
                             Trend::Total(*number.outcome.step, plan_.trips));
      return start + added;
    }
    if (!number.outcome.growth) return result;
    const Growth all = number.outcome.growth->Within(plan_.trips.high);
    // The arithmetic below must not wrap.
    if (all.Of(std::max(initial.high, 1.0)) > kMaxCount) return result;
    const auto constant = [&](double value) {
      return IntConstant(&outer_.builder(), start.type(),
                         static_cast<int64_t>(std::max(value, -kMaxCount)));
    };
    return Min(result, Max(start * constant(all.factor) + constant(all.offset),
                           constant(all.floor)));
  }

  Value Result(const Variable& variable, const std::vector<XlaOp>& after) {
    Form form = variable.form;
    for (size_t i = 0; i < variable.numbers.size(); ++i)
      NumbersOf(form)[i] = variable.numbers[i].final;
    if (!IsCounter(form))
      form.values = Join(variable.initial_form, variable.next_form)->values;
    const std::vector<Range> values = std::exchange(form.values, {});
    Leaves leaves;
    for (const int slot : variable.slots) leaves.push_back(after[slot]);
    for (const Number& number : variable.numbers) {
      if (!number.leaf) continue;
      XlaOp& leaf = leaves[*number.leaf];
      leaf = FromItsStart(leaf, number, variable.slots[*number.leaf]);
    }
    leaves = Reform(variable.form, leaves, form, outer_);
    AssumeRanges(form, leaves, outer_);
    if (!values.empty()) outer_.Assume(leaves[0], values);
    return FromLeaves(form, leaves, outer_);
  }

  Region& outer_;
  const LoopSpec& spec_;
  LoopPlan& plan_;
  const int number_;
  const std::shared_ptr<Slots> slots_;
  Region& condition_;
  Region& body_;
  std::deque<Variable> variables_;
  absl::flat_hash_map<std::string, int> resources_named_;
  XlaOp predicate_;
  std::vector<XlaOp> next_;  // By slot; invalid for one that does not change.
  bool is_measured_ = false;
  absl::Status endless_growth_;
  std::string unsettled_;  // A variable whose parts have changed.
};

absl::StatusOr<Values> LowerByPlan(HintLedger& ledger, Region& outer,
                                   const LoopSpec& spec, LoopPlan& plan,
                                   LoopCondition condition, LoopBody body) {
  plan.stalls = 0;
  // The error that the last attempt has given the sizes room for.
  absl::Status probed_for;
  for (int number = 0;; ++number) {
    const HintLedger::Mark mark = ledger.Now();
    Attempt attempt(outer, spec, plan, number);
    const absl::StatusOr<bool> holds = attempt.Run(condition, body);
    if (holds.ok()) {
      if (*holds) return attempt.Finish();
    } else if (absl::IsCancelled(holds.status())) {
      return holds.status();
    } else if (!probed_for.ok() && !attempt.is_measured()) {
      return probed_for;
    } else if (!attempt.endless_growth().ok()) {
      // Whatever else fails at such sizes is a consequence.
      return attempt.endless_growth();
    } else if (attempt.is_measured() || std::exchange(plan.has_probed, true) ||
               !attempt.ProbeSizes()) {
      return holds.status();
    }
    probed_for = holds.status();
    if (number == kMaxAttempts) return attempt.Unsettled();
    ledger.Retract(mark);
  }
}

}  // namespace

absl::StatusOr<Values> LowerLoop(Lowering& lowering, Region& outer,
                                 const LoopSpec& spec, LoopCondition condition,
                                 LoopBody body) {
  // Only what is inside a loop is lowered again, and has use for its plan.
  LoopPlans outermost;
  LoopPlans*& plans = lowering.loop_plans();
  LoopPlans* const around = plans;
  if (around == nullptr) plans = &outermost;
  absl::StatusOr<Values> results = LowerByPlan(
      lowering.ledger(), outer, spec, plans->loops[spec.name], condition, body);
  plans = around;
  return results;
}

}  // namespace hlopipe::internal
