#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/input.h"
#include "hlo/ir/module.h"
#include "hlo/stablehlo/round_trip_testing.h"
#include "hlo/text/parser.h"
#include "hlo/verify/verifier.h"

namespace hlopipe {
namespace {

constexpr std::string_view kFiles[] = {
    "annotations", "carried",     "communication", "control",
    "data",        "elementwise", "math"};

std::unique_ptr<Module> ReadFile(std::string_view name) {
  const Input input =
      Input::Read(absl::StrCat("hlo/stablehlo/testdata/", name, ".hlo"))
          .value();
  return ParseModule(input.contents()).value();
}

TEST(RoundTripTest, EveryFormComesBack) {
  for (const std::string_view name : kFiles)
    EXPECT_OK(CheckRoundTrip(*ReadFile(name))) << name;
}

TEST(RoundTripTest, EveryInstructionKeepsItsOwnHintsAndItsPlaceInAnOrder) {
  for (const std::string_view name : kFiles) {
    const std::unique_ptr<Module> module = ReadFile(name);
    Context& context = module->context();
    module->mutable_config().is_scheduled = true;
    for (const Computation* computation : module->computations()) {
      for (Instruction* instruction : computation->instructions()) {
        Annotations annotations = instruction->annotations();
        annotations.attributes =
            annotations.attributes.With(context, "tag", instruction->name());
        annotations.metadata = Metadata::Get(
            context,
            {.op_name = "a@b", .scheduling_name = instruction->name()});
        module->SetAnnotations(instruction, annotations);
        if (instruction->previous() != nullptr &&
            !instruction->is(Opcode::kParameter))
          module->AddControlEdge(instruction->previous(), instruction);
      }
    }
    ASSERT_OK(VerifyModule(*module));
    EXPECT_OK(CheckRoundTrip(*module)) << name;
  }
}

TEST(RoundTripTest, AnyInstructionMayHaveAnotherPrecision) {
  int exported = 0;
  for (const std::string_view name : kFiles) {
    const std::unique_ptr<Module> module = ReadFile(name);
    for (Instruction* instruction : module->entry()->instructions()) {
      const Shape shape = instruction->shape();
      if (instruction->type() != ElementType::kF32) continue;
      module->SetShape(instruction, shape.WithElementType(ElementType::kBF16));
      if (VerifyModule(*module).ok()) {
        const absl::Status status = CheckRoundTrip(*module);
        EXPECT_FALSE(absl::IsInternal(status)) << instruction->name() << status;
        exported += status.ok() ? 1 : 0;
      }
      module->SetShape(instruction, shape);
    }
  }
  EXPECT_GT(exported, 60);
}

TEST(RoundTripTest, WhatIsSaidOfATupleStaysWithItsUsers) {
  for (const std::string_view rest :
       {R"(ROOT r = (f32[], $P) tuple(p, inner), $K, control-predecessors={n})",
        R"(none = () tuple()
              mid = ($P, ()) tuple(inner, none)
              r = (($P, ())) tuple(mid), $K
              ROOT b = (($P, ())) opt-barrier(r))",
        R"(a = $P tuple(p, p), $K
              b = $P tuple(p, p), frontend_attributes={k="other"}
              ROOT r = ($P, $P, $P) tuple(a, b, inner))"}) {
    ASSERT_OK_AND_ASSIGN(const auto module,
                         ParseModule(absl::StrReplaceAll(
                             absl::StrCat(R"(ENTRY main {
              p = f32[] parameter(0)
              n = f32[] negate(p)
              inner = $P tuple(p, p)
              )",
                                          rest, "}"),
                             {{"$P", "(f32[], f32[])"},
                              {"$K", R"(frontend_attributes={k="v"})"}})));
    EXPECT_OK(CheckRoundTrip(*module)) << rest;
  }
}

// It comes back as a plain reshape.
TEST(RoundTripTest, TheCheckSeesADifference) {
  ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(R"(ENTRY main {
    x = f32[4] parameter(0)
    n = s32[] constant(4)
    ROOT y = f32[4] dynamic-reshape(x, n)
  })"));
  EXPECT_ERROR(CheckRoundTrip(*module), "the original has no");
}

}  // namespace
}  // namespace hlopipe
