#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_macros.h"
#include "hlo/eval/evaluator.h"
#include "hlo/ir/clone.h"
#include "hlo/ir/error_site.h"
#include "hlo/text/parser.h"
#include "hlo/text/printer.h"
#include "passes/alias/alias_analysis.h"
#include "passes/alias/leaves.h"
#include "passes/builtin.h"
#include "passes/core/target.h"
#include "passes/memory/memory_plan.h"
#include "passes/memory/simulated_device.h"
#include "passes/testing/checked_run.h"
#include "passes/testing/pass_fixture.h"
#include "passes/testing/random_module.h"
#include "passes/testing/same_values.h"

namespace hlopipe {
namespace {

using enum Opcode;
using ::testing::AllOf;
using ::testing::HasSubstr;

absl::StatusOr<Literal> Simulate(const Module& module, const MemoryPlan& plan,
                                 absl::Span<const Literal> arguments) {
  SimulatedDevice device(module, plan);
  HLOPIPE_RETURN_IF_ERROR(device.Start(arguments));
  while (const Instruction* op = device.Next()) {
    HLOPIPE_ASSIGN_OR_RETURN(const Literal value,
                             EvaluateInstruction(op, device.ReadOperands(op)));
    HLOPIPE_RETURN_IF_ERROR(device.Write(op, value));
  }
  const bool donates =
      !module.config().aliases.empty() || !module.config().donors.empty();
  for (size_t i = 0; i < arguments.size() && !donates; ++i)
    EXPECT_EQ(device.Read(module.entry()->parameter(i)), arguments[i].Dense());
  return device.Read(module.entry()->root());
}

void ExpectInItsPlace(const Instruction* op, const MemoryPlan& plan,
                      const Target& target) {
  SCOPED_TRACE(op->name());
  const auto allocations = plan.AllocationsOf(op);
  for (size_t i = 0; i < allocations.size(); ++i) {
    const auto [number, offset, bytes] = allocations[i];
    const Shape array = LeavesOf(op->shape())[i];
    EXPECT_EQ(number, SpaceOf(array));
    EXPECT_GE(bytes, array.ByteSize());
    for (const MemorySpace& space : target.memory().spaces()) {
      if (space.number != number) continue;
      EXPECT_EQ(offset % space.alignment, 0);
      EXPECT_LE(offset + bytes, space.capacity);
    }
  }
  if (allocations.empty()) return;
  const MemoryNeeds needs = target.memory().NeedsOf(op);
  for (size_t i = 0; i < needs.operands.size(); ++i)
    EXPECT_EQ(SpaceOf(op->operand(i)->shape()), needs.operands[i]);
  if (needs.result) EXPECT_EQ(allocations[0].space, needs.result);
  if (!op->is(kFusion)) return;
  EXPECT_EQ(op->callee()->root()->shape(), op->shape());
  for (size_t i = 0; i < op->num_operands(); ++i)
    EXPECT_EQ(op->callee()->parameter(i)->shape(), op->operand(i)->shape());
}

// `placed` has no hazards, lies where the target wants, and computes from its
// bytes what `original` does.
void ExpectSound(const Module& original, const Module& placed,
                 const Target& target) {
  const absl::StatusOr<MemoryPlan> plan = MemoryPlan::Of(placed, &target);
  ASSERT_TRUE(plan.ok()) << plan.status();
  AliasAnalysis analysis(placed);
  for (const Computation* computation : placed.ComputationsInPostOrder()) {
    EXPECT_TRUE(analysis.Find(computation).empty()) << computation->name();
    for (const Instruction* op : computation->instructions())
      ExpectInItsPlace(op, *plan, target);
  }
  const absl::Status same = CheckSameValues(
      original,
      [&](absl::Span<const Literal> arguments) {
        return Simulate(placed, *plan, arguments);
      },
      Closeness::kExact, /*seed=*/0, /*rounds=*/2);
  EXPECT_TRUE(same.ok() || absl::IsFailedPrecondition(same)) << same;
}

PassRun Place(std::string_view passes, std::string_view hlo,
              const Target& target = {}) {
  PassRun run = RunPasses(passes, hlo, {.target = &target});
  if (run.module != nullptr)
    ExpectSound(*RunPasses("none", hlo).module, *run.module, target);
  EXPECT_FALSE(testing::Test::HasFailure()) << run.text();
  return run;
}

absl::Status ErrorOf(std::string_view passes, std::string_view hlo,
                     const Target& target = {}) {
  return BuiltInPasses()
      .Parse(passes)
      ->Run(*RunPasses("none", hlo).module, {.target = &target})
      .status();
}

// --- Copies.

TEST(CopyInsertionTest, AnUpdateCopiesOnlyWhatIsStillNeeded) {
  const PassRun run = Place("copy-insertion", R"(
    x = f32[4] parameter(0)
    y = f32[1] parameter(1)
    i = s32[] parameter(2)
    u = f32[4] dynamic-update-slice(x, y, i), frontend_attributes={k="v"}
    ROOT v = f32[4] dynamic-update-slice(u, y, i))");
  EXPECT_EQ(run.expression(),
            R"(dynamic-update-slice(dynamic-update-slice{k="v"}()"
            R"(copy{k="v"}(x), y, i), y, i))");
  EXPECT_THAT(run.text(), HasSubstr(R"(hlopipe_stage="buffered")"));
}

constexpr std::string_view kLateReader = R"(
  HloModule m, buffer_donor={ (0, {}) }
  ENTRY main {
    x = f32[4] parameter(0)
    next = f32[4] negate(x)
    late = f32[4] reverse(x), dimensions={0}
    ROOT both = (f32[4], f32[4]) tuple(next, late) })";

TEST(CopyInsertionTest, AReaderGoesFirstInsteadOfGettingACopy) {
  for (const std::string_view passes :
       {"copy-insertion", "hlo-memory-scheduler,copy-insertion"}) {
    const PassRun run = Place(passes, kLateReader);
    EXPECT_EQ(run.module->Count(kCopy), 0);
    const Computation* entry = run.module->entry();
    const MemoryPlan plan = MemoryPlan::Of(*run.module, nullptr).value();
    EXPECT_EQ(plan.AllocationsOf(entry->root()->operand(0)),
              plan.AllocationsOf(entry->parameter(0)));
    EXPECT_EQ(entry->root()->operand(0)->has_control_edges(),
              passes == "copy-insertion");
  }
}

constexpr std::string_view kLoop = R"(
  more {
    s = (s32[], f32[8], f32[8]) parameter(0)
    i = s32[] get-tuple-element(s), index=0
    n = s32[] constant(3)
    ROOT less = pred[] compare(i, n), direction=LT }
  body {
    s = (s32[], f32[8], f32[8]) parameter(0)
    i = s32[] get-tuple-element(s), index=0
    a = f32[8] get-tuple-element(s), index=1
    b = f32[8] get-tuple-element(s), index=2
    one = s32[] constant(1)
    j = s32[] add(i, one)
    c = f32[8] sine(b), frontend_attributes={memory_space="scratchpad"}
    d = f32[8] add(a, b)
    ROOT t = (s32[], f32[8], f32[8]) tuple(j, c, d) }
  ENTRY main {
    x = f32[8] parameter(0)
    zero = s32[] constant(0)
    t = (s32[], f32[8], f32[8]) tuple(zero, x, x)
    ROOT l = (s32[], f32[8], f32[8]) while(t), condition=more, body=body })";

TEST(CopyInsertionTest, ALoopOwnsItsStateAndCopiesOnceToSwapIt) {
  // Three before the loop, and one in it.
  EXPECT_EQ(Place("copy-insertion", kLoop).module->Count(kCopy), 4);
}

TEST(CopyInsertionTest, AnOperandInFlightIsNotOverwritten) {
  const PassRun run = Place("copy-insertion", R"(
    x = f32[4] parameter(0)
    y = f32[1] parameter(1)
    i = s32[] parameter(2)
    n = f32[4] negate(x)
    s = (f32[4], f32[4], u32[]) copy-start(n)
    u = f32[4] dynamic-update-slice(n, y, i)
    d = f32[4] copy-done(s)
    ROOT sum = f32[4] add(u, d))");
  EXPECT_EQ(run.module->Count(kCopy), 0);
  const Instruction* update = run.module->entry()->root()->operand(0);
  EXPECT_THAT(update->control_predecessors(),
              testing::Contains(run.module->entry()->root()->operand(1)));
}

TEST(CopyInsertionTest, AnAsynchronousSumWorksInPlace) {
  EXPECT_EQ(Place("copy-insertion", R"(
    sum {
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      ROOT s = f32[] add(a, b) }
    ENTRY main {
      x = f32[4] parameter(0)
      s = f32[4] all-reduce-start(x), replica_groups={}, to_apply=sum
      ROOT d = f32[4] all-reduce-done(s) })")
                .expression(),
            "all-reduce-done(all-reduce-start(copy(x)))");
}

TEST(CopyInsertionTest, LaterPassesKeepItSafeInOnePipelineOrInTwo) {
  constexpr std::string_view kProgram = R"(
    x = f32[4] parameter(0)
    y = f32[1] parameter(1)
    i = s32[] parameter(2)
    n = f32[4] negate(x)
    twin = f32[4] negate(n)
    ROOT u = f32[4] dynamic-update-slice(twin, y, i))";
  constexpr std::string_view kSafe = "dynamic-update-slice(copy(x), y, i)";
  EXPECT_EQ(Place("copy-insertion,default", kProgram).expression(), kSafe);
  EXPECT_EQ(
      Place("default", Place("copy-insertion", kProgram).text()).expression(),
      kSafe);
}

TEST(CopyInsertionTest, ACopyOfATupleCopiesOnlyWhatMustBe) {
  const PassRun run = Place("copy-insertion", R"(
    x = f32[2,3] parameter(0)
    n = f32[2,3] negate(x)
    t = (f32[2,3], f32[2,3]) tuple(x, n)
    ROOT c = (f32[2,3], f32[2,3]) copy(t))");
  EXPECT_EQ(run.expression(), "tuple(copy(x), negate(x))");
  // A laid-out one may change the order of an array.
  EXPECT_EQ(Place("copy-insertion", R"(
    HloModule m, is_scheduled=true
    ENTRY main {
      x = f32[2,3] parameter(0)
      n = f32[2,3] negate(x)
      s = f32[2,3] sine(x)
      t = (f32[2,3], f32[2,3]) tuple(n, s)
      ROOT c = (f32[2,3]{0,1}, f32[2,3]) copy(t) })")
                .expression(),
            "tuple(copy(negate(x)), sine(x))");
}

TEST(CopyInsertionTest, ItMakesNoCopyThatTheTargetCannotRun) {
  constexpr std::string_view kTwice =
      "x = s64[4] parameter(0) ROOT t = (s64[4], s64[4]) tuple(x, x)";
  // The signature may have a type that the chip lacks.
  Target target;
  target.Remove(ElementType::kS64);
  EXPECT_EQ(Place("place", kTwice, target).expression(),
            "tuple(copy(x), copy(x))");
  target.Remove(kCopy);
  EXPECT_THAT(ErrorOf("place", kTwice, target).message(),
              HasSubstr("must be copied for t, but the target has no copy"));
}

// --- Spaces.

// These opcodes work in its scratchpad.
Target Chip(int64_t capacity, std::initializer_list<Opcode> opcodes = {}) {
  Target target;
  target.memory().Add({.name = "hbm", .number = 0, .alignment = 8});
  target.memory().Add({"scratchpad", 1, capacity, /*alignment=*/16});
  for (const Opcode opcode : opcodes) {
    target.memory().Require(opcode, [](const Instruction* op) {
      MemoryNeeds needs = {.result = 1};
      needs.operands.resize(op->num_operands(), 1);
      return needs;
    });
  }
  return target;
}

constexpr std::string_view kTwoProducts = R"(
  x = f32[16] parameter(0)
  y = f32[16] parameter(1)
  a = f32[16] multiply(x, y), frontend_attributes={k="a"},
    metadata={op_name="dense/mul" source_file="net.py" source_line=7}
  ROOT b = f32[16] multiply(a, y), frontend_attributes={k="b"})";

TEST(SpacesTest, OperandsAreCopiedInAndWhatFitsStays) {
  const PassRun run =
      Place("memory-space-assignment", kTwoProducts, Chip(320, {kMultiply}));
  EXPECT_EQ(run.expression(),
            R"(copy{k="b"}(multiply{k="b"}(multiply{k="a"}()"
            R"(copy{k="a"}(x), copy{k="a"}(y)), copy{k="b"}(y))))");
  EXPECT_THAT(run.text(), HasSubstr("a = f32[16]{0:S(1)} multiply"));
}

TEST(SpacesTest, WhatDoesNotFitIsCopiedOutAndBack) {
  const PassRun run = Place("memory-space-assignment", R"(
    x = f32[16] parameter(0)
    a = f32[16] multiply(x, x)
    b = f32[16] sine(a)
    c = f32[16] multiply(b, x)
    ROOT d = f32[16] add(a, c))",
                            Chip(192, {kMultiply}));
  const Instruction* a = run.module->entry()->root()->operand(0);
  EXPECT_TRUE(a->is(kCopy));
  EXPECT_EQ(SpaceOf(a->shape()), 0);
}

TEST(SpacesTest, AHintPinsAValueEvenIfItsBufferMustLieElsewhere) {
  const PassRun run = Place("memory-space-assignment", kLoop, Chip(32));
  EXPECT_THAT(run.text(), HasSubstr("c = f32[8]{0:S(1)} sine"));
  EXPECT_TRUE(run.module->entry()->root()->shape().has_default_layout());
  EXPECT_THAT(
      Place("memory-space-assignment", R"(
    x = f32[4] parameter(0)
    a = f32[4] sine(x), frontend_attributes={memory_space="hbm"}
    b = f32[4] cosine(a)
    ROOT c = f32[4] negate(b))",
            Chip(1024))
          .text(),
      AllOf(HasSubstr("a = f32[4]{0} "), HasSubstr("b = f32[4]{0:S(1)} ")));
}

TEST(SpacesTest, AHintPinsTheResultOfACallThatOnlyPassesItOn) {
  EXPECT_THAT(Place("memory-space-assignment", R"(
    same { ROOT p = f32[4] parameter(0) }
    ENTRY main {
      x = f32[4] parameter(0)
      c = f32[4] call(x), to_apply=same, frontend_attributes={memory_space="scratchpad"}
      ROOT n = f32[4] negate(c) })",
                    Chip(64))
                  .text(),
              HasSubstr("c = f32[4]{0:S(1)} call"));
}

TEST(SpacesTest, ALoopAndTheWorkInItMayBePinnedToDifferentSpaces) {
  EXPECT_THAT(
      Place(
          "memory-space-assignment",
          absl::StrReplaceAll(
              kLoop,
              {{"scratchpad", "hbm"},
               {"body=body",
                R"(body=body, frontend_attributes={memory_space="scratchpad"})"}}),
          Chip(256))
          .text(),
      AllOf(HasSubstr("c = f32[8]{0} sine"),
            HasSubstr("l = (s32[]{:S(1)}, f32[8]{0:S(1)}, f32[8]{0:S(1)})")));
}

TEST(SpacesTest, NoPolicyForAllKeysMovesAHintToAnotherValue) {
  const Target target = Chip(1024);
  const PassRun run = RunPasses("place", R"(
    x = f32[4] parameter(0)
    a = f32[4] sine(x), frontend_attributes={memory_space="scratchpad"}
    ROOT b = f32[4] cosine(a), frontend_attributes={memory_space="hbm"})",
                                {.policies = "*=union", .target = &target});
  EXPECT_THAT(run.text(), HasSubstr("a = f32[4]{0:S(1)} sine"));
}

TEST(SpacesTest, SpacesThatWereAssignedForAnotherTargetAreAnError) {
  EXPECT_THAT(
      ErrorOf("place", Place("memory-space-assignment", kTwoProducts).text(),
              Chip(1024, {kMultiply}))
          .message(),
      HasSubstr("assigned already, and the target needs others for a"));
}

TEST(SpacesTest, ACompositeIsOneOperationWhoseBodyNeedsNothing) {
  Target target = Chip(256, {kCall, kDot});
  target.KeepComposite("chip.norm");
  target.layouts().Require(kDot, [](const Instruction*) {
    return LayoutNeeds{.operands = {DimVector{0, 1}}};
  });
  const PassRun run = Place("place", R"(
    f {
      p = f32[4,4] parameter(0)
      z = f32[] constant(1)
      wide = f32[4,99] pad(p, z), padding=0_0x0_95
      ROOT d = f32[4,4] dot(wide, wide), lhs_contracting_dims={1}, rhs_contracting_dims={1} }
    ENTRY main {
      x = f32[4,4] parameter(0)
      ROOT y = f32[4,4] call(x), to_apply=f, is_composite=true,
        frontend_attributes={composite.name="chip.norm",composite.attributes={},composite.version="1"} })",
                            target);
  EXPECT_EQ(run.module->Count(kCopy), 2);
  EXPECT_EQ(MemoryPlan::Of(*run.module, &target)->spaces()[0].peak, 128);
}

TEST(SpacesTest, AnUnknownSpaceIsALocatedError) {
  const absl::Status error = ErrorOf("place", R"(
    x = f32[4] parameter(0)
    ROOT a = f32[4] sine(x), frontend_attributes={memory_space="sram"})",
                                     Chip(64));
  EXPECT_THAT(error.message(),
              HasSubstr("a asks for the memory space \"sram\", but the target "
                        "has only hbm, scratchpad"));
  EXPECT_EQ(GetErrorSite(error).instruction_id, 1);
}

TEST(SpacesTest, IfNothingFitsTheErrorShowsThePeakAndItsValues) {
  const absl::Status error =
      ErrorOf("memory-space-assignment", kTwoProducts, Chip(128, {kMultiply}));
  EXPECT_TRUE(absl::IsResourceExhausted(error));
  EXPECT_THAT(
      error.message(),
      AllOf(HasSubstr("needs 192 bytes of scratchpad, and may have 128. "
                      "At its peak, a, 192 bytes are alive:"),
            HasSubstr("64 bytes: a = f32[16] multiply in main, from "
                      "dense/mul, at net.py:7, with {k=\"a\"}")));
}

// --- Rematerialization.

// A step of training in small: each layer's value is needed on the way back.
std::string ThereAndBack(int layers) {
  std::string hlo = "a0 = f32[256] parameter(0)\n";
  for (int i = 1; i <= layers; ++i)
    absl::StrAppend(&hlo, "a", i, " = f32[256] sine(a", i - 1,
                    "), frontend_attributes={pass=\"forward\"}\n");
  absl::StrAppend(&hlo, "g", layers, " = f32[256] negate(a", layers, ")\n");
  for (int i = layers - 1; i >= 0; --i)
    absl::StrAppend(&hlo, "g", i, " = f32[256] multiply(g", i + 1, ", a", i,
                    "), frontend_attributes={pass=\"backward\"}\n");
  return hlo;
}

int64_t BytesOf(const PassRun& run) {
  return MemoryPlan::Of(*run.module, nullptr)->spaces()[0].bytes;
}

TEST(RematerializationTest, ItMeetsALimitAndEachValueKeepsItsOwnHints) {
  const PassRun plain = Place("rematerialization", ThereAndBack(32));
  EXPECT_EQ(plain.module->Count(kSin), 32);
  EXPECT_GT(BytesOf(plain), 32 * 1024);
  const PassRun run = Place("rematerialization{limit=14336}", ThereAndBack(32));
  EXPECT_LE(BytesOf(run), 14336);
  EXPECT_THAT(run.AttributesOf(kSin), testing::Not(HasSubstr("backward")));
  EXPECT_THAT(
      ErrorOf("rematerialization{limit=2048}", ThereAndBack(32)).message(),
      HasSubstr("bytes of main, and may have 2048"));
}

TEST(RematerializationTest, ItKeepsASmallerOperandInsteadOfTheValue) {
  // Nothing can make `small` again, since it comes from other devices.
  constexpr std::string_view kProgram = R"(
    HloModule m, is_scheduled=true
    ENTRY main {
      x = s8[1024] parameter(0)
      small = s8[1024] all-gather(x), dimensions={0}, replica_groups={}
      large = s32[1024] convert(small)
      early = s32[1] slice(large), slice={[3:4]}
      other = s32[1,1024] broadcast(early), dimensions={0}
      piece = s32[1,1] slice(other), slice={[0:1], [5:6]}
      start = s32[] reshape(piece)
      ROOT late = s32[2] dynamic-slice(large, start), dynamic_slice_sizes={2} })";
  EXPECT_GT(BytesOf(Place("rematerialization", kProgram)), 9 * 1024);
  EXPECT_EQ(
      Place("rematerialization{limit=7000}", kProgram).module->Count(kConvert),
      2);
}

// As jax.checkpoint hands saved values to the way back.
TEST(RematerializationTest, ItMakesAValueAgainForABarrier) {
  const PassRun run = Place("rematerialization{limit=7000}", R"(
    HloModule m, is_scheduled=true
    ENTRY main {
      x = s8[1024] parameter(0)
      large = s32[1024] convert(x)
      early = s32[1] slice(large), slice={[3:4]}
      other = s32[1,1024] broadcast(early), dimensions={0}
      piece = s32[1,1] slice(other), slice={[0:1], [5:6]}
      both = (s32[1024], s32[1,1]) tuple(large, piece)
      held = (s32[1024], s32[1,1]) opt-barrier(both)
      saved = s32[1024] get-tuple-element(held), index=0
      ROOT late = s32[2] slice(saved), slice={[7:9]} })");
  EXPECT_EQ(run.module->Count(kConvert), 2);
}

TEST(RematerializationTest, ALimitOutOfReachDoesNotRaiseThePeak) {
  // To make `few` again takes `many`, just when `other` is alive.
  constexpr std::string_view kProgram = R"(
    HloModule m, is_scheduled=true
    ENTRY main {
      x = f32[] parameter(0)
      i = s32[] parameter(1)
      many = f32[1024] broadcast(x), dimensions={}
      few = f32[16] slice(many), slice={[0:16]}
      y = f32[] sine(x)
      other = f32[1024] broadcast(y), dimensions={}
      ROOT z = f32[1024] dynamic-update-slice(other, few, i) })";
  EXPECT_THAT(ErrorOf("rematerialization{limit=1024}", kProgram).message(),
              HasSubstr("4352 bytes are alive"));
}

// --- All of it, on random modules.

// Donates each parameter, and pins some values.
void Stress(Module& module, uint64_t seed) {
  for (size_t i = 0; seed % 2 == 0 && i < module.entry()->parameters().size();
       ++i) {
    if (module.entry()->parameter(i)->shape().is_array())
      module.mutable_config().donors.push_back({static_cast<int64_t>(i)});
  }
  for (const Computation* computation : module.computations()) {
    for (Instruction* op : computation->instructions()) {
      if (seed % 3 != 0 || op->is(kParameter) || op->id() % 11 != 0) continue;
      Annotations annotations = op->annotations();
      annotations.attributes =
          annotations.attributes.With(module.context(), "memory_space",
                                      op->id() % 2 ? "scratchpad" : "hbm");
      module.SetAnnotations(op, annotations);
    }
  }
}

// Returns null if that does not fit.
std::unique_ptr<Module> PlaceChecked(const Module& module,
                                     std::string_view passes,
                                     const Target& target) {
  std::unique_ptr<Module> placed = CloneModule(module);
  const auto changed =
      RunChecked(BuiltInPasses().Parse(passes).value(), *placed,
                 {.numerics = Numerics::kStrict, .target = &target},
                 {.same_values = false});
  if (absl::IsResourceExhausted(changed.status())) return nullptr;
  EXPECT_TRUE(changed.ok()) << changed.status();
  ExpectSound(module, *placed, target);
  EXPECT_FALSE(testing::Test::HasFailure()) << PrintModule(*placed);
  return placed;
}

TEST(PlaceTest, RandomModulesRunFromTheirBytesInASmallScratchpad) {
  int placed = 0;
  for (uint64_t seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const std::unique_ptr<Module> module = RandomModule(seed, {.size = 24});
    Stress(*module, seed);
    const std::string_view passes =
        seed % 5 < 3 ? "place" : "copy-insertion,memory-space-assignment";
    const auto fits = [&](int64_t capacity) {
      const Target target = Chip(capacity, {kDot, kAdd, kDynamicUpdateSlice});
      return PlaceChecked(*module, passes, target) != nullptr;
    };
    placed += fits(256) || fits(1024);
  }
  EXPECT_GT(placed, 120);
}

TEST(PlaceTest, RandomModulesRunFromTheirBytesAfterRematerialization) {
  int recomputed = 0;
  for (uint64_t seed = 0; seed < 100 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const std::unique_ptr<Module> module = RandomModule(seed, {.size = 40});
    Stress(*module, 2 + 6 * seed + 3 * (seed % 2));
    // In the order of its making, much is alive for long.
    module->mutable_config().is_scheduled = true;
    const auto plain = PlaceChecked(*module, "copy-insertion", {});
    const int64_t bytes = MemoryPlan::Of(*plain, nullptr)->spaces()[0].bytes;
    // It does what it can, even if that is not enough.
    Target small;
    small.memory().Add({"main", 0, bytes - bytes / 8, /*alignment=*/64});
    const auto changed = RunChecked(
        BuiltInPasses().Parse("rematerialization").value(), *plain,
        {.target = &small}, {.same_values = false, .fixed_point = false});
    ASSERT_TRUE(changed.ok()) << changed.status();
    ExpectSound(*module, *plain, {});
    recomputed += *changed;
  }
  EXPECT_GT(recomputed, 20);
}

}  // namespace
}  // namespace hlopipe
