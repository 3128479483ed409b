#include "compiler/api/hlopipe.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <numbers>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/base/config.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/eval/evaluator.h"
#include "passes/schedule/buffer_assignment.h"
#include "passes/testing/pass_fixture.h"

#ifdef ABSL_HAVE_ADDRESS_SANITIZER
#include <sanitizer/lsan_interface.h>
#endif

namespace hlopipe {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kTwins[] = R"(ENTRY main {
  x = f32[2] parameter(0)
  a = f32[2] tanh(x), frontend_attributes={layer="a"}
  b = f32[2] tanh(x), frontend_attributes={layer="b"}
  ROOT y = f32[2] atan2(a, b)
})";

std::string GraphWith(std::string_view op) {
  return absl::StrCat(R"(
    versions { producer: 2000 }
    node { name: "x" op: "Placeholder"
           attr { key: "dtype" value { type: DT_FLOAT } }
           attr { key: "shape" value { shape {} } } }
    node { name: "y" op: ")",
                      op, R"(" input: "x"
           attr { key: "T" value { type: DT_FLOAT } }
           attr { key: "_XlaFrontendAttributes" value { s: "\n\006\n\001k\022\001v" } } })");
}

std::string Root(const Module& module) {
  return Expression(module.entry()->root());
}

absl::Status LowerScale(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  return ctx.Return(x * ScalarLike(x, ctx.Attr<float>("factor")));
}

class RefuseLoops : public Pass {
 public:
  std::string_view name() const override { return "refuse-loops"; }
  absl::Status Run(Rewriter& rewriter) const override {
    if (rewriter.module().Count(Opcode::kWhile) == 0) return absl::OkStatus();
    return Unimplemented("the board has no loops");
  }
};

class SizeLimit : public Instrumentation {
 public:
  absl::Status AfterPass(std::string_view pass, const Module& module,
                         bool changed) override {
    if (module.instruction_count() <= 1000) return absl::OkStatus();
    return ResourceExhausted("too large for the board");
  }
};

class Log : public Instrumentation {
 public:
  Log(std::string name, std::vector<std::string>& lines)
      : name_(std::move(name)), lines_(lines) {}

  absl::Status BeforePass(std::string_view pass, const Module&) override {
    lines_.push_back(absl::StrCat(name_, " before ", pass));
    return absl::OkStatus();
  }
  absl::Status AfterPass(std::string_view pass, const Module&, bool) override {
    lines_.push_back(absl::StrCat(name_, " after ", pass));
    return absl::OkStatus();
  }

 private:
  const std::string name_;
  std::vector<std::string>& lines_;
};

TEST(Compiler, PrintsWhatItLoadsAgain) {
  const Compiler compiler;
  ASSERT_OK_AND_ASSIGN(const auto module, compiler.LoadBytes(kTwins));
  for (const OutputFormat format :
       {OutputFormat::kText, OutputFormat::kProto, OutputFormat::kTextProto}) {
    ASSERT_OK_AND_ASSIGN(const auto again,
                         compiler.LoadBytes(Print(*module, format).value()));
    EXPECT_EQ(PrintComputation(again->entry()),
              PrintComputation(module->entry()));
  }
  EXPECT_THAT(Print(*module, OutputFormat::kDot).value(), HasSubstr("digraph"));
  EXPECT_THAT(Print(*module, OutputFormat::kHtml).value(), HasSubstr("<html"));
}

// A module with a field that only a proto can hold.
std::unique_ptr<Module> ModuleWithDeviceType() {
  const auto module = Compiler().LoadBytes(kTwins).value();
  const std::string proto = Print(*module, OutputFormat::kTextProto).value();
  return Compiler().LoadBytes(proto + R"(device_type: "gpu")").value();
}

TEST(Warnings, ReachOneHandlerFromReadingAndPrinting) {
  std::vector<std::string> warnings;
  const WarningHandler warn = [&](std::string_view message) {
    warnings.emplace_back(message);
  };
  ASSERT_OK(Compiler().LoadBytes(kTwins,
                                 {.warn = warn, .graph = {.fetches = {"y"}}}));
  const auto module = ModuleWithDeviceType();
  EXPECT_OK(Print(*module, OutputFormat::kText, {.warn = warn}));
  EXPECT_OK(Print(*module, OutputFormat::kProto, {.warn = warn}));
  EXPECT_OK(
      Print(*module, OutputFormat::kDot, {.color_by = "layre", .warn = warn}));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("do not apply"),
                                    HasSubstr("device_type is left out"),
                                    HasSubstr("layre")));
}

TEST(Warnings, GoToStandardErrorUnlessSilenced) {
  const auto module = ModuleWithDeviceType();
  testing::internal::CaptureStderr();
  EXPECT_OK(Print(*module));
  EXPECT_OK(Print(*module, OutputFormat::kText, {.warn = nullptr}));
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "hlopipe: warning: device_type is left out: HLO text has no syntax "
            "for it\n");
}

absl::StatusOr<double> FirstElement(const Module& module) {
  HLOPIPE_ASSIGN_OR_RETURN(
      const Literal result,
      EvaluateModule(module, {Literal::Vector<float>({1, 2})}));
  return result.GetDouble(0);
}

absl::StatusOr<int64_t> PlaceTemporaries(const Module& module,
                                         std::vector<std::string>& places) {
  const auto place = [&](const Instruction* value, int64_t offset) {
    places.push_back(absl::StrCat(value->name(), "@", offset));
  };
  HLOPIPE_ASSIGN_OR_RETURN(const auto assignment,
                           BufferAssignment::Of(module, /*alignment=*/64));
  const Frame& frame = assignment.FrameOf(module.entry());
  for (size_t i = 0; i < frame.offsets.size(); ++i) {
    const Buffer& buffer = frame.liveness.buffers()[i];
    if (buffer.kind == Buffer::Kind::kTemporary)
      place(buffer.definition, frame.offsets[i]);
  }
  return frame.bytes;
}

TEST(Compiler, ItsModulesCanBeEvaluatedAndGivenMemory) {
  ASSERT_OK_AND_ASSIGN(const auto module, Compiler().LoadBytes(kTwins));
  EXPECT_NEAR(FirstElement(*module).value(), std::numbers::pi / 4, 1e-6);
  std::vector<std::string> places;
  EXPECT_EQ(PlaceTemporaries(*module, places).value(), 128);
  EXPECT_THAT(places, ElementsAre("a@0", "b@64"));
}

TEST(Compiler, ErrorsNameThePlace) {
  const Compiler compiler;
  EXPECT_ERROR(compiler.LoadBytes("ENTRY e { x = f32[] }", {}, "mine"),
               "mine:1:");
  EXPECT_ERROR(compiler.Load("no/such/file"), "no/such/file");
  ASSERT_OK_AND_ASSIGN(const auto module, compiler.LoadBytes(kTwins));
  EXPECT_ERROR(compiler.Run(*module, "algsimpl"), "unknown pass 'algsimpl'");
}

TEST(Compiler, AModuleOutlivesItsCompilerAndItsBytes) {
  ASSERT_OK_AND_ASSIGN(const auto module,
                       Compiler().LoadBytes(GraphWith("Neg")));
  EXPECT_THAT(Root(*module), HasSubstr(R"(negate{k="v"}(x)"));
}

TEST(Compiler, AnAddedOpGetsItsHintsAndStaysWithItsCompiler) {
  Compiler compiler;
  ASSERT_OK(compiler.AddOp(
      "Scale(x: T) -> (y: T) [T: type{floats}, factor: float = 2]",
      LowerScale));
  ASSERT_OK_AND_ASSIGN(const auto module,
                       compiler.LoadBytes(GraphWith("Scale")));
  EXPECT_THAT(Root(*module), HasSubstr(R"(multiply{k="v"}(x)"));
  EXPECT_THAT(Root(*module), HasSubstr(R"(2{k="v"})"));
  EXPECT_OK(compiler.LoadBytes(GraphWith("Neg")));
  EXPECT_ERROR(Compiler().LoadBytes(GraphWith("Scale")), "Scale");
}

TEST(Compiler, AKernelTakesThePlaceOfABuiltInOne) {
  Compiler compiler;
  ASSERT_OK(compiler.SetKernel(
      "Neg", [](KernelContext& ctx) { return ctx.Return(Abs(ctx.Input(0))); }));
  EXPECT_THAT(Root(*compiler.LoadBytes(GraphWith("Neg")).value()),
              HasSubstr("abs"));
  EXPECT_THAT(Root(*Compiler().LoadBytes(GraphWith("Neg")).value()),
              HasSubstr("negate"));
}

TEST(Compiler, RefusesBadOps) {
  Compiler compiler;
  EXPECT_ERROR(compiler.AddOp("Scale(x: T", LowerScale), "expected");
  EXPECT_ERROR(compiler.AddOp("Neg(x: float) -> (y: float)", LowerScale),
               "registered already");
  EXPECT_ERROR(compiler.SetKernel("Nge", LowerScale), "Nge");
  EXPECT_ERROR(compiler.SetKernel("Neg", nullptr), "empty");
  EXPECT_ERROR(compiler.AddOp("Scale(x: float) -> (y: float)", nullptr),
               "empty");
  EXPECT_OK(compiler.AddOp("Scale(x: float) -> (y: float)", LowerScale));
}

TEST(Compiler, TheRunsPoliciesWinKeyByKey) {
  const auto tanhs_left = [](std::string_view compilers,
                             std::string_view runs) {
    Compiler compiler;
    RunOptions options;
    EXPECT_OK(compiler.policies().Parse(compilers));
    EXPECT_OK(options.policies.Parse(runs));
    const auto module = compiler.LoadBytes(kTwins).value();
    EXPECT_OK(compiler.Run(*module, "cse", options));
    return module->Count(Opcode::kTanh);
  };
  EXPECT_EQ(tanhs_left("", ""), 2);
  EXPECT_EQ(tanhs_left("layer=union", ""), 1);
  EXPECT_EQ(tanhs_left("layer=union", "other=pin,*=keep"), 1);
  EXPECT_EQ(tanhs_left("layer=union", "layer=keep"), 2);
  EXPECT_EQ(tanhs_left("*=root", ""), 1);
  EXPECT_EQ(tanhs_left("*=root", "*=keep"), 2);
}

TEST(Compiler, ItsPoliciesReachTheLowering) {
  const std::string graph = GraphWith("F") + R"(
    library { function {
      signature { name: "F" attr { name: "T" type: "type" }
                  input_arg { name: "a" type_attr: "T" } output_arg { name: "b" type_attr: "T" } }
      ret { key: "b" value: "a" } } })";
  Compiler compiler;
  EXPECT_EQ(compiler.LoadBytes(graph).value()->Count(Opcode::kCall), 0);
  compiler.policies().Set("k", Policy::kPin);
  EXPECT_EQ(compiler.LoadBytes(graph).value()->Count(Opcode::kCall), 1);
}

TEST(Compiler, RunsAnAddedPass) {
  Compiler compiler;
  compiler.passes().Add("refuse-loops", "Fails on a loop.",
                        []() -> std::unique_ptr<Pass> {
                          return std::make_unique<RefuseLoops>();
                        });
  ASSERT_OK_AND_ASSIGN(const auto module, compiler.LoadBytes(R"(
    go { ROOT p = pred[] parameter(0) }
    ENTRY main {
      p = pred[] parameter(0)
      ROOT w = pred[] while(p), condition=go, body=go
    })"));
  EXPECT_ERROR(compiler.Run(*module, "refuse-loops"),
               "pass refuse-loops: the board has no loops");
}

TEST(Compiler, AHookCanEndTheRun) {
  Compiler compiler;
  compiler.AddInstrumentation([] { return std::make_unique<SizeLimit>(); });
  std::string text = "ENTRY main {";
  for (int i = 0; i <= 1000; ++i)
    absl::StrAppend(&text, "p", i, " = f32[] parameter(", i, ")\n");
  EXPECT_OK(compiler.Run(*compiler.LoadBytes(kTwins).value()));
  EXPECT_ERROR(compiler.Run(*compiler.LoadBytes(text + "}").value()),
               "too large for the board");
}

absl::StatusOr<Shape> QuarterOf(Context& context, Shape matrix) {
  HLOPIPE_ASSIGN_OR_RETURN(const DeviceList all, DeviceList::Iota({4}));
  HLOPIPE_ASSIGN_OR_RETURN(const Sharding rows,
                           Sharding::Tiled(context, {4, 1}, all));
  const Shape quarter = rows.ShardShape(matrix);
  return quarter;
}

TEST(Placement, AShardingGivesTheShapeOfAShard) {
  Context context;
  const Shape matrix = Shape::Array(context, ElementType::kF32, {8, 3});
  EXPECT_EQ(QuarterOf(context, matrix).value(), matrix.WithDims({2, 3}));
}

TEST(Compiler, HooksNest) {
  std::vector<std::string> lines;
  Compiler compiler;
  compiler.AddInstrumentation(
      [&] { return std::make_unique<Log>("compiler's", lines); });
  Log log("run's", lines);
  EXPECT_OK(compiler.Run(*compiler.LoadBytes(kTwins).value(), "dce",
                         {.instrumentation = {&log}}));
  EXPECT_THAT(lines, ElementsAre("run's before dce", "compiler's before dce",
                                 "compiler's after dce", "run's after dce"));
}

TEST(Compiler, AFailedAllocationEmptiesTheModuleAndNoOther) {
  class AsksTooMuch : public Instrumentation {
    absl::Status BeforePass(std::string_view, const Module&) override {
      std::ignore = std::allocator<int>().allocate(SIZE_MAX);
      return absl::OkStatus();
    }
  } hook;
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
  const __lsan::ScopedDisabler leaks_are_expected;
#endif
  const Compiler compiler;
  ASSERT_OK_AND_ASSIGN(const auto lost, compiler.LoadBytes(kTwins));
  ASSERT_OK_AND_ASSIGN(const auto other, compiler.LoadBytes(kTwins));
  EXPECT_ERROR(compiler.Run(*lost, "cse", {.instrumentation = {&hook}}),
               "out of memory");
  EXPECT_EQ(lost->entry(), nullptr);
  EXPECT_ERROR(compiler.Run(*lost), "lost when memory ran out");
  EXPECT_ERROR(Print(*lost), "lost when memory ran out");
  EXPECT_OK(compiler.Run(*other));
}

}  // namespace
}  // namespace hlopipe
