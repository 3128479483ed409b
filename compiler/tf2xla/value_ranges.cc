#include "compiler/tf2xla/value_ranges.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "compiler/tf2xla/number_facts.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcode.h"

namespace hlopipe::internal {
namespace {

using Sources = absl::InlinedVector<Instruction*, 3>;

// An array up to this size has a fact for each element, as a shape needs. Any
// other has one for all.
constexpr int64_t kMaxSmallCount = 64;
// Larger constants are not read.
constexpr int64_t kMaxConstantCount = 1 << 20;

bool IsSmall(const Instruction* x) {
  return !x->shape().is_dynamic() &&
         x->shape().element_count() <= kMaxSmallCount;
}

bool IsSmallAndWhole(const Instruction* x) {
  return IsSmall(x) &&
         (IsInteger(x->type()) || x->type() == ElementType::kPred);
}

bool IsReal(const Instruction* x) {
  return x->shape().is_array() && !IsComplex(x->type());
}

// The opcode by which a reducer combines two elements; kParameter if it takes
// one of them.
std::optional<Opcode> CombinerOf(const Instruction* x) {
  const Computation* reducer = x->callees()[0];
  const Instruction* root = reducer->root();
  if (root->is(Opcode::kParameter)) return Opcode::kParameter;
  if (reducer->size() != 3 || root->operands().size() != 2 ||
      root->operand(0) == root->operand(1) ||
      !FactAlgebra::Knows(root->opcode()) || root->is(Opcode::kCompare))
    return std::nullopt;
  return root->opcode();
}

// Whether result `i` of a reduction of several arrays is an element of operand
// `i` or its initial value, as in an argmax.
bool Chooses(const Instruction* reduce, int64_t i) {
  const Instruction* root = reduce->callees()[0]->root();
  if (!root->is(Opcode::kTuple) || !root->operand(i)->is(Opcode::kSelect))
    return false;
  const int64_t count = root->operands().size();
  return absl::c_all_of(root->operand(i)->operands().subspan(1),
                        [&](const Instruction* x) {
                          return x->is(Opcode::kParameter) &&
                                 x->Get(field::kParameterNumber) % count == i;
                        });
}

// The arrays that each element of `x` is taken from, if it computes none.
Sources DonorsOf(const Instruction* x) {
  const auto operands = x->operands();
  switch (x->opcode()) {
    case Opcode::kConcatenate:
    case Opcode::kPad:
      return Sources(operands.begin(), operands.end());
    case Opcode::kDynamicUpdateSlice:
      return {operands[0], operands[1]};
    case Opcode::kScatter:
      if (CombinerOf(x) != Opcode::kParameter) return {};
      return {operands[0], operands[2]};
    case Opcode::kSetDimensionSize:
    case Opcode::kSort:
      return {operands[0]};
    case Opcode::kGetTupleElement: {
      const Instruction* tuple = operands[0];
      const int64_t i = x->Get(field::kTupleIndex);
      if (tuple->is(Opcode::kSort) || tuple->is(Opcode::kTuple) ||
          (tuple->is(Opcode::kTopK) && i == 0))
        return {tuple->operand(i)};
      if (!tuple->is(Opcode::kReduce) || !Chooses(tuple, i)) return {};
      return {tuple->operand(i),
              tuple->operand(tuple->operands().size() / 2 + i)};
    }
    default:
      if (!RearrangesOperand(x->opcode())) return {};
      return {operands[0]};
  }
}

bool Accumulates(const Instruction* x) {
  return (x->is(Opcode::kReduce) || x->is(Opcode::kReduceWindow) ||
          x->is(Opcode::kScatter)) &&
         CombinerOf(x).has_value();
}

// How many elements at most an accumulation adds to the first.
int64_t TermCount(const Instruction* x) {
  if (x->is(Opcode::kScatter)) return x->operand(2)->shape().element_count();
  const Shape input = x->operand(0)->shape();
  if (x->is(Opcode::kReduce))
    return CheckedElementCount(Pick(input.dims(), x->dimensions()));
  DimVector window;
  for (const WindowDim& dim : x->Get(field::kWindow))
    window.push_back(dim.size);
  return CheckedElementCount(window);
}

}  // namespace

class ValueRanges::Analysis {
 public:
  using Facts = absl::InlinedVector<Fact, 1>;

  explicit Analysis(ConstantEvaluator& constants) : constants_(constants) {}

  const Facts& Of(XlaOp array) {
    builder_ = array.builder();
    std::vector<Instruction*> stack = {array.instruction()};
    while (!stack.empty()) {
      Instruction* top = stack.back();
      if (!facts_.contains(top) && !ReadConstant(top)) {
        const Sources sources = SourcesOf(top);
        const size_t depth = stack.size();
        for (Instruction* source : sources) {
          if (!facts_.contains(source)) stack.push_back(source);
        }
        if (stack.size() > depth) continue;
        facts_.emplace(top, Derive(top, sources));
        ApplyAssumption(top);
      }
      stack.pop_back();
    }
    return facts_.at(array.instruction());
  }

  // An empty array counts as zeros.
  Range HullOf(const Instruction* x) const {
    const Facts& facts = facts_.at(x);
    Range hull = facts.empty() ? Range{0, 0} : facts[0].range;
    for (const Fact& fact : facts) hull = Hull(hull, fact.range);
    return hull;
  }

  void Assume(const Instruction* x, std::vector<Range> ranges) {
    assumed_[x] = std::move(ranges);
    if (HasUsed(x)) ApplyAssumption(x);
  }

  bool HasUsed(const Instruction* x) const { return facts_.contains(x); }
  const FactAlgebra& algebra() const { return algebra_; }

 private:
  void ApplyAssumption(const Instruction* x) {
    const auto assumed = assumed_.extract(x);
    if (assumed.empty()) return;
    const std::vector<Range>& ranges = assumed.mapped();
    Facts& facts = facts_.at(x);
    for (size_t i = 0; i < facts.size(); ++i) {
      const Range range =
          Intersection(ranges[ranges.size() == 1 ? 0 : i], facts[i].range);
      if (range != facts[i].range) facts[i] = algebra_.Fresh(range, x->type());
    }
  }

  const Fact& At(const Instruction* x, int64_t i) const {
    const Facts& facts = facts_.at(x);
    return facts[facts.size() == 1 ? 0 : i];
  }

  static int64_t NumFacts(const Instruction* x) {
    return IsSmall(x) ? x->shape().element_count() : 1;
  }

  Facts Fresh(const Instruction* x, Range range) {
    Facts facts;
    for (int64_t i = 0; i < NumFacts(x); ++i)
      facts.push_back(
          algebra_.Fresh(range, IsReal(x) ? x->type() : ElementType::kF64));
    return facts;
  }

  bool ReadConstant(Instruction* x) {
    const int64_t count = x->shape().element_count();
    if (!IsReal(x) || x->is(Opcode::kIota) || x->is(Opcode::kBroadcast) ||
        x->shape().is_dynamic() ||
        count > (IsFloat(x->type()) ? kMaxSmallCount : kMaxConstantCount) ||
        !constants_.IsConstant({builder_, x}))
      return false;
    const absl::StatusOr<Literal> value = constants_.Evaluate({builder_, x});
    if (!value.ok()) return false;
    const auto exactly = [&](int64_t i) {
      return Range{value->GetDouble(i), value->GetDouble(i)};
    };
    Facts facts;
    if (IsSmall(x)) {
      for (int64_t i = 0; i < count; ++i)
        facts.push_back(algebra_.Fresh(exactly(i), x->type()));
    } else {
      Range hull = exactly(0);
      for (int64_t i = 1; i < count; ++i) hull = Hull(hull, exactly(i));
      facts = Fresh(x, hull);
    }
    facts_.emplace(x, std::move(facts));
    return true;
  }

  // What a region's parameter captures, or else `x` itself.
  Instruction* Outer(Instruction* x) {
    if (!x->is(Opcode::kParameter)) return x;
    const auto path = constants_.Dependence({builder_, x});
    return path.size() > 1 ? const_cast<Instruction*>(path[1]) : x;
  }

  // The instruction that gave the operand of a get-dimension-size that size.
  Instruction* OwnerOfSize(const Instruction* get) {
    Instruction* x = Outer(get->operand(0));
    while (x->is(Opcode::kSetDimensionSize) &&
           x->dimensions() != get->dimensions())
      x = Outer(x->operand(0));
    return x;
  }

  // Those whose facts Derive reads. None if nothing follows from the operands.
  Sources SourcesOf(Instruction* x) {
    if (!IsReal(x) || x->shape().is_empty_array()) return {};
    if (Instruction* outer = Outer(x); outer != x) return {outer};
    if (x->is(Opcode::kGetDimensionSize)) {
      const Instruction* owner = OwnerOfSize(x);
      if (!owner->is(Opcode::kSetDimensionSize)) return {};
      return {owner->operand(1)};
    }
    if (x->is(Opcode::kGetTupleElement)) return DonorsOf(x);
    if (!absl::c_all_of(x->operands(), IsReal) ||
        (x->is(Opcode::kCompare) && IsFloat(x->operand(0)->type())))
      return {};
    if (!FactAlgebra::Knows(x->opcode()) && !Accumulates(x) &&
        DonorsOf(x).empty())
      return {};
    return Sources(x->operands().begin(), x->operands().end());
  }

  Facts Derive(Instruction* x, const Sources& sources) {
    if (x->is(Opcode::kGetDimensionSize)) return {SizeOf(x, sources)};
    if (sources.empty()) return Fresh(x, OwnRange(x));
    if (x->is(Opcode::kParameter)) {
      return NumFacts(x) == NumFacts(sources[0]) ? facts_.at(sources[0])
                                                 : Fresh(x, HullOf(sources[0]));
    }
    if (FactAlgebra::Knows(x->opcode())) return Elementwise(x);
    const Sources donors = DonorsOf(x);
    if (donors.empty()) return Accumulated(x);
    if (std::optional<Facts> moved = Moved(x, donors)) return *std::move(moved);
    std::optional<Range> hull;
    for (const Instruction* donor : donors) {
      if (!donor->shape().is_empty_array())
        hull = Hull(hull.value_or(HullOf(donor)), HullOf(donor));
    }
    return Fresh(x, hull.value_or(Range()));
  }

  static Range OwnRange(const Instruction* x) {
    if (x->shape().is_empty_array()) return {};
    if (x->is(Opcode::kIota)) {
      const double last = x->shape().dim(x->Get(field::kIotaDimension)) - 1;
      return BitWidth(x->type()) >= 32 ? Range{0, last} : Range();
    }
    if (x->is(Opcode::kGetTupleElement) && x->operand(0)->is(Opcode::kTopK))
      return {0, x->operand(0)->operand(0)->shape().dims().back() - 1.0};
    return {};
  }

  Fact SizeOf(const Instruction* get, const Sources& sources) {
    const int64_t dimension = get->dimensions()[0];
    const Range possible = {0, 1.0 * get->operand(0)->shape().dim(dimension)};
    if (sources.empty()) {
      return algebra_.Named({static_cast<int64_t>(get->opcode()),
                             OwnerOfSize(get)->id(), dimension},
                            possible, get->type());
    }
    const Fact& size = At(sources[0], 0);
    return {Intersection(size.range, possible), size.form};
  }

  Facts Elementwise(const Instruction* x) {
    Facts facts;
    for (int64_t i = 0; i < NumFacts(x); ++i) {
      Facts operands;
      for (const Instruction* operand : x->operands()) {
        operands.push_back(
            NumFacts(operand) > NumFacts(x)
                ? algebra_.Fresh(HullOf(operand), operand->type())
                : At(operand, i));
      }
      Fact& fact = facts.emplace_back(algebra_.Apply(x, operands));
      if (x->is(Opcode::kSelect) && IsSigned(x->type()) && IsSmall(x))
        fact.range = Intersection(fact.range, BySign(x, i));
    }
    return facts;
  }

  // A select often corrects its last operand where that is negative, as in a
  // floor modulus. This looks at the two cases apart.
  Range BySign(const Instruction* select, int64_t i) {
    const Instruction* pivot = select->operand(2);
    const Range whole = At(pivot, i).range;
    if (whole.low >= 0 || whole.high < 0) return {};
    const auto given = [&](Range part) {
      constexpr int kDepth = 4;
      return Given(pivot, algebra_.Fresh(part, pivot->type()), select, i,
                   kDepth)
          .range;
    };
    return Hull(given({whole.low, -1}), given({0, whole.high}));
  }

  // Element `i` of `x`, if that of `pivot` is `assumed`.
  Fact Given(const Instruction* pivot, const Fact& assumed,
             const Instruction* x, int64_t i, int depth) {
    if (x == pivot) return assumed;
    const auto is_known = [&](const Instruction* operand) {
      return facts_.contains(operand) && IsSmall(operand);
    };
    if (depth == 0 || !FactAlgebra::Knows(x->opcode()) ||
        !absl::c_all_of(x->operands(), is_known))
      return facts_.contains(x) ? At(x, i) : algebra_.Fresh({}, x->type());
    Facts operands;
    for (const Instruction* operand : x->operands())
      operands.push_back(Given(pivot, assumed, operand, i, depth - 1));
    return algebra_.Apply(x, operands);
  }

  // Follows each element, by evaluating `x` on the numbers of its donors' ones.
  std::optional<Facts> Moved(const Instruction* x, const Sources& donors) {
    if (!IsSmall(x) || !absl::c_all_of(donors, IsSmall) ||
        x->is(Opcode::kSort) || x->is(Opcode::kGetTupleElement))
      return std::nullopt;
    const Facts& first = facts_.at(donors[0]);
    if (x->is(Opcode::kReshape)) return first;
    if (x->is(Opcode::kBroadcast) && first.size() == 1)
      return Facts(NumFacts(x), first[0]);
    if (BitWidth(x->type()) < 32) return std::nullopt;
    std::vector<const Fact*> numbered;
    std::vector<Literal> operands;
    for (int k = 0; k < x->operands().size(); ++k) {
      const Instruction* operand = x->operand(k);
      if (!IsSmall(operand)) return std::nullopt;
      const bool is_donor =
          x->is(Opcode::kScatter) ? k != 1 : k < std::ssize(donors);
      Literal& value = operands.emplace_back(
          Literal::Uninitialized(operand->type(), operand->shape().dims()));
      for (int64_t i = 0; i < NumFacts(operand); ++i) {
        const Fact& fact = At(operand, i);
        if (!is_donor && !fact.form.terms.empty()) return std::nullopt;
        value.SetInt(i, is_donor ? std::ssize(numbered) : fact.form.constant);
        if (is_donor) numbered.push_back(&fact);
      }
    }
    const absl::StatusOr<Literal> places = EvaluateInstruction(x, operands);
    if (!places.ok()) return std::nullopt;
    Facts facts;
    for (const int64_t place : places->ToInts())
      facts.push_back(*numbered[place]);
    return facts;
  }

  Facts Accumulated(const Instruction* x) {
    const Opcode opcode = *CombinerOf(x);
    const ElementType type = x->type();
    const bool scatters = x->is(Opcode::kScatter);
    const Instruction* start = x->operand(scatters ? 0 : 1);
    const Instruction* terms = x->operand(scatters ? 2 : 0);
    if (x->is(Opcode::kReduce) && NumFacts(x) == 1 && IsSmall(x) &&
        IsSmall(terms) && opcode != Opcode::kParameter) {
      Fact total = At(start, 0);
      for (const Fact& term : facts_.at(terms))
        total = algebra_.Apply(opcode, type, total, term);
      return {total};
    }
    if (opcode == Opcode::kMaximum || opcode == Opcode::kMinimum) {
      const Fact once =
          algebra_.Apply(opcode, type, algebra_.Fresh(HullOf(start), type),
                         algebra_.Fresh(HullOf(terms), type));
      const bool has_a_term = x->is(Opcode::kReduce) && TermCount(x) > 0 &&
                              !terms->shape().is_dynamic();
      return Fresh(x,
                   has_a_term ? once.range : Hull(once.range, HullOf(start)));
    }
    if (opcode != Opcode::kAdd || TermCount(x) < 0) return Fresh(x, {});
    // A window's padding is its initial value, which is then added many times.
    const Range term =
        Hull(HullOf(terms), scatters ? Range{0, 0} : HullOf(start));
    const Fact added =
        algebra_.Apply(Opcode::kMultiply, type, algebra_.Fresh(term, type),
                       algebra_.Fresh({0, 1.0 * TermCount(x)}, type));
    return Fresh(x, algebra_
                        .Apply(Opcode::kAdd, type, added,
                               algebra_.Fresh(HullOf(start), type))
                        .range);
  }

  ConstantEvaluator& constants_;
  XlaBuilder* builder_ = nullptr;  // That of the op that was asked for.
  FactAlgebra algebra_;
  absl::node_hash_map<const Instruction*, Facts> facts_;
  // For arrays that have no facts yet.
  absl::flat_hash_map<const Instruction*, std::vector<Range>> assumed_;
};

ValueRanges::ValueRanges(ConstantEvaluator& constants)
    : analysis_(std::make_unique<Analysis>(constants)) {}
ValueRanges::~ValueRanges() = default;

Range ValueRanges::Of(XlaOp array) {
  analysis_->Of(array);
  return analysis_->HullOf(array.instruction());
}

std::vector<Range> ValueRanges::OfEach(XlaOp array) {
  if (!IsSmallAndWhole(array.instruction())) return {};
  std::vector<Range> ranges;
  for (const Fact& fact : analysis_->Of(array)) ranges.push_back(fact.range);
  return ranges;
}

std::optional<Range> ValueRanges::Offset(XlaOp sum, XlaOp base) {
  return analysis_->algebra().Offset(analysis_->Of(sum)[0],
                                     analysis_->Of(base)[0]);
}

bool ValueRanges::AreEqual(XlaOp a, XlaOp b) {
  return a.IsIdenticalTo(b) ||
         analysis_->Of(a)[0].form == analysis_->Of(b)[0].form;
}

std::optional<Literal> ValueRanges::TryExact(XlaOp array) {
  if (!IsSmallAndWhole(array.instruction())) return std::nullopt;
  const std::vector<Range> ranges = OfEach(array);
  Literal value = Literal::Uninitialized(array.type(), array.dims());
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (!ranges[i].is_exact()) return std::nullopt;
    value.SetInt(i, static_cast<int64_t>(ranges[i].low));
  }
  return value;
}

void ValueRanges::Assume(XlaOp array, Range range) {
  analysis_->Assume(array.instruction(), {range});
}

void ValueRanges::AssumeEach(XlaOp array, std::vector<Range> ranges) {
  analysis_->Assume(array.instruction(), std::move(ranges));
}

bool ValueRanges::HasUsed(XlaOp array) const {
  return analysis_->HasUsed(array.instruction());
}

}  // namespace hlopipe::internal
