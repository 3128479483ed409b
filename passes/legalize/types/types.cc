#include "passes/legalize/types/types.h"

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/element_type.h"
#include "passes/core/pass.h"
#include "passes/core/registry.h"
#include "passes/legalize/types/conversions.h"

namespace hlopipe {
namespace {

struct TypePassRow {
  std::string_view name;
  std::string_view summary;
  bool (*removes)(ElementType);
  absl::Status (*run)(Rewriter&, const Target&);
  bool demotes = false;
};

constexpr TypePassRow kTypePasses[] = {
    {"complex-expander", "Turns complex numbers into pairs of reals.",
     IsComplex, types_internal::SplitComplexNumbers},
    {"int64-expander", "Turns 64-bit integers into exact pairs of words.",
     [](ElementType type) { return IsInteger(type) && BitWidth(type) == 64; },
     types_internal::Split64BitIntegers},
    {"narrow-float-expander", "Holds narrow floats in f32, rounding as before.",
     [](ElementType type) { return IsFloat(type) && BitWidth(type) < 32; },
     types_internal::CarryNarrowTypes},
    {"narrow-integer-expander",
     "Holds narrow integers in 32 bits, wrapping as before.",
     [](ElementType type) { return IsInteger(type) && BitWidth(type) < 32; },
     types_internal::CarryNarrowTypes},
    {"x64-demotion", "Computes in 32 bits what was in 64, and may lose values.",
     [](ElementType type) { return BitWidth(ComponentType(type)) == 64; },
     types_internal::Demote64BitTypes, /*demotes=*/true},
};

class TypePass final : public Pass {
 public:
  explicit TypePass(const TypePassRow& row) : row_(row) {
    for (int i = 0; i < kNumElementTypes; ++i) {
      const auto type = static_cast<ElementType>(i);
      if (!row.removes(type)) continue;
      if (row.demotes) {
        target_.Demote(type);
      } else {
        target_.Remove(type);
      }
    }
    // Few backends have it.
    target_.Remove(Opcode::kMulhi);
  }

  std::string_view name() const override { return row_.name; }
  absl::Status Run(Rewriter& rewriter) const override {
    return row_.run(rewriter, target_);
  }
  bool is_idempotent() const override { return true; }

 private:
  const TypePassRow& row_;
  Target target_;
};

}  // namespace

absl::Status LegalizeTypes(Rewriter& rewriter, const Target& target) {
  HLOPIPE_RETURN_IF_ERROR(types_internal::Demote64BitTypes(rewriter, target));
  HLOPIPE_RETURN_IF_ERROR(
      types_internal::SplitComplexNumbers(rewriter, target));
  HLOPIPE_RETURN_IF_ERROR(types_internal::CarryNarrowTypes(rewriter, target));
  return types_internal::Split64BitIntegers(rewriter, target);
}

void RegisterTypePasses(PassRegistry& registry) {
  for (const TypePassRow& row : kTypePasses) {
    registry.Add(row.name, row.summary, {}, [&row](const PassOptionValues&) {
      return std::make_unique<TypePass>(row);
    });
  }
}

}  // namespace hlopipe
