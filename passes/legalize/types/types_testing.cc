#include "passes/legalize/types/types_testing.h"

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <random>
#include <string_view>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/arguments.h"
#include "hlo/eval/evaluator.h"
#include "passes/builtin.h"
#include "passes/core/rules.h"
#include "passes/legalize/types/types.h"

namespace hlopipe::types_internal {
namespace {

class TypesPass : public Pass {
  std::string_view name() const override { return "types"; }
  absl::Status Run(Rewriter& rewriter) const override {
    return LegalizeTypes(rewriter, *rewriter.target());
  }
};

// Of any length, and often near a power of two or made of runs of bits.
int64_t AnyInteger(std::mt19937_64& random) {
  uint64_t bits = random();
  switch (random() % 4) {
    case 0:
      bits = (uint64_t{1} << bits % 64) + random() % 3 - 1;
      break;
    case 1:
      bits = (~uint64_t{0} << bits % 64) ^ (uint64_t{1} << random() % 64);
      [[fallthrough]];
    case 2:
      bits >>= random() % 64;
      break;
    default:
      if (random() % 2 == 0) bits %= 70;
  }
  return static_cast<int64_t>(random() % 3 == 0 ? -bits : bits);
}

// Of any size, and often a tie of some narrower type, or next to one.
double AnyFloat(std::mt19937_64& random) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double specials[] = {0, kInfinity, std::nan(""), 1, 0x1p63, 0x1p64};
  const int reach = random() % 4 == 0 ? 140 : random() % 2 == 0 ? 66 : 18;
  const auto digits = static_cast<int>(1 + random() % 13);
  double size = 1 + std::ldexp(random() >> (64 - digits), -digits);
  if (random() % 2 == 0)
    size += std::ldexp(random() % 3 - 1.0, -20 - digits * 2);
  size = std::ldexp(size, static_cast<int>(random() % (2 * reach)) - reach);
  if (random() % 12 == 0) size = specials[random() % std::size(specials)];
  return random() % 2 == 0 || std::isnan(size) ? size : -size;
}

Literal AnyArray(Shape shape, bool is_awkward, std::mt19937_64& random) {
  return GenerateArray(shape, [&](Literal& parts, int64_t i) {
    if (parts.type() == ElementType::kPred) {
      parts.SetInt(i, random() % 2 == 0 ? 0 : 1);
    } else if (!IsFloat(parts.type())) {
      parts.SetInt(i, AnyInteger(random));
    } else {
      parts.SetDouble(
          i, is_awkward ? AnyFloat(random) : (random() % 65 - 32.0) / 8);
    }
  });
}

}  // namespace

Target Without(std::initializer_list<ElementType> types) {
  Target target;
  for (const ElementType type : types) target.Remove(type);
  return target;
}

const PassRegistry& TestPasses() {
  static const absl::NoDestructor<PassRegistry> kPasses([] {
    PassRegistry registry = BuiltInPasses();
    registry.Add("types", "", {}, [](const PassOptionValues&) {
      return std::make_unique<TypesPass>();
    });
    registry.Add("widen", "", {}, [](const PassOptionValues&) {
      const auto widen = [](Instruction* root, Rewriter& rewriter) {
        return ComputeInWiderType(root, rewriter, *rewriter.target());
      };
      return MakeRulePass("widen", {{"widen", {}, widen, Rule::kAnyShape}});
    });
    return registry;
  }());
  return *kPasses;
}

PassRun Legalize(const Target& target, std::string_view hlo,
                 std::string_view pass) {
  PassRunOptions options = {.compare_values = false, .registry = &TestPasses()};
  options.target = &target;
  PassRun run = RunPasses(pass, hlo, options);
  if (run.module == nullptr) return run;
  for (const Computation* computation : run.module->computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      EXPECT_TRUE(target.IsLegal(instruction))
          << instruction->name() << " is illegal in " << run.text();
      EXPECT_TRUE(instruction->num_uses() > 0 || instruction->is_root() ||
                  instruction->is(Opcode::kParameter) ||
                  instruction->has_control_edges() ||
                  instruction->has_own_side_effect())
          << instruction->name() << " is dead in " << run.text();
    }
  }
  return run;
}

Literal Evaluate(const Module& module, absl::Span<const Literal> arguments) {
  const absl::StatusOr<Literal> result = EvaluateModule(module, arguments);
  EXPECT_OK(result.status());
  return result.value_or(Literal());
}

Literal Evaluate(std::string_view hlo, absl::Span<const Literal> arguments) {
  const PassRun run = RunPasses("none", hlo, {.registry = &TestPasses()});
  return run.module == nullptr ? Literal() : Evaluate(*run.module, arguments);
}

PassRun ExpectSameValues(const Target& target, std::string_view hlo,
                         Closeness closeness, std::string_view pass) {
  SCOPED_TRACE(hlo);
  PassRun run = Legalize(target, hlo, pass);
  if (run.module == nullptr) return run;
  std::mt19937_64 random(hlo.size());
  for (int round = 0; round < 2; ++round) {
    const bool is_awkward = round == 0 && closeness == Closeness::kExact;
    const std::vector<Literal> arguments = *MakeArguments(
        run.module->entry(),
        [&](Shape shape) { return AnyArray(shape, is_awkward, random); });
    EXPECT_OK(CheckClose(Evaluate(hlo, arguments),
                         Evaluate(*run.module, arguments), closeness));
  }
  return run;
}

}  // namespace hlopipe::types_internal
