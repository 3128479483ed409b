// Calls that a backend could make to set up a compiler and to run it.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/api/hlopipe.h"
#include "passes/testing/pass_fixture.h"
#include "tests/released/touch.h"
#include "tools/hlo_opt.h"

namespace hlopipe::released_0_1_0 {

absl::Status EveryKernelCall(KernelContext& ctx) {
  const XlaOp x = ctx.Input(0);
  Touch(ctx.builder(), ctx.op(), ctx.num_inputs(), ctx.num_outputs(),
        ctx.Inputs(), ctx.Inputs(1, 2), ctx.InputShape(0), ctx.OutputType(),
        ctx.OutputType(1), ctx.ConstantInput(0), ctx.ConstantInts(0),
        ctx.TryConstantInput(0), ctx.TryConstant(x), ctx.HasAttr("a"),
        ctx.FunctionAttr("f", {x.shape()}), ctx.ReadVariable(0),
        ctx.Return({x, x}));
  Touch(ctx.Attr<int64_t>("a"), ctx.Attr<float>("a"), ctx.Attr<bool>("a"),
        ctx.Attr<std::string_view>("a"), ctx.Attr<ElementType>("a"),
        ctx.Attr<DimVector>("a"), ctx.Attr<PartialDims>("a"),
        ctx.Attr<Literal>("a"), ctx.Attr<std::vector<float>>("a"));
  HLOPIPE_ASSIGN_OR_RETURN(const int64_t index, ctx.ConstantInt(1));
  HLOPIPE_RETURN_IF_ERROR(ctx.AssignVariable(index, x));
  ctx.SetOutput(0, x);
  return ctx.Return(x);
}

bool EveryPattern(Instruction* root, Rewriter& rewriter) {
  namespace m = match;
  m::Var x;
  const auto is_scalar = [](const Instruction* i) {
    return i->shape().is_scalar();
  };
  const m::Matched matched = m::Match(
      root, m::Op(Opcode::kSelect, m::Both(x, m::Sole(m::Is(Opcode::kCompare))),
                  m::Either(m::AnyConstant(), m::Splat(1)),
                  m::Either(m::Where(is_scalar), m::Any())));
  return matched && rewriter.Replace(x, matched.absorbed());
}

void EveryEmission(Emitter& e, Instruction* x, Computation* reducer) {
  const Literal one = Literal::Scalar(1.0f);
  e.ReportError(Internal("fault"));
  Touch(e.context(), e.status(), e.Emit(x->spec()), e.EmitLike(x, {x}),
        e.Constant(one), e.Splat(one, {2}), e.Splat(x->shape(), 1),
        e.Iota(x->shape(), 0), e.Unary(Opcode::kAbs, x),
        e.Binary(Opcode::kAdd, x, x), e.Compare(Direction::kEq, x, x),
        e.Select(x, x, x), e.Clamp(x, x, x), e.Convert(x, ElementType::kF32),
        e.BitcastConvert(x, ElementType::kF32), e.Broadcast(x, {2}),
        e.Reshape(x, {2}), e.Transpose(x, {0}), e.Reverse(x, {0}),
        e.Slice(x, {SliceDim{0, 1, 1}}), e.SliceInDim(x, 0, {0, 1, 1}),
        e.Pad(x, x, {PaddingDim{0, 1, 0}}), e.Concatenate({x, x}, 0),
        e.BroadcastSequence(x, {2}, {0}), e.DynamicSlice(x, {x}, {1}),
        e.DynamicUpdateSlice(x, x, {x}), e.Reduce(x, x, {0}, reducer),
        e.Tuple({x}), e.GetTupleElement(x, 0));
}

class EveryRewrite : public Pass {
 public:
  std::string_view name() const override { return "every-rewrite"; }
  bool is_idempotent() const override { return true; }

  absl::Status Run(Rewriter& r) const override {
    Computation* c = r.module().entry();
    Instruction* x = c->root();
    r.Begin(x);
    r.Begin(x, "rule");
    Touch(r.root(),
          r.NewComputation("c", {x->shape()},
                           [](Instructions p) { return p[0]; }),
          r.NewReducer(Opcode::kAdd, x->type()), r.Copy(x, {x}),
          r.CopyAs(x, x->spec(), x), r.CopyBody(c, {x}),
          r.CopyBody(c, {x}, x,
                     [](Instruction*, Instructions) {
                       return std::optional<Instruction*>();
                     }),
          r.CopyComputation(c));
    Touch(r.Replace(x), r.ReplaceUnguarded(x, {x}), r.ReplaceElements(x, {0}),
          r.ReplaceOperand(0, x), r.ReplaceCallee(0, c),
          r.ReplaceProperties(x->properties()), r.Merge(x, x), r.Merge(c, c),
          r.EraseIfDead(x), r.EraseIfDead(c));
    r.Schedule(c, {x});
    Touch(r.strict_numerics(), r.layouts_fixed(), r.IsPinned(x),
          r.KeptAttributes(x), r.MayAbsorb(x, {x}), r.MayInline(x),
          r.ShouldStop(), r.call_graph().CallersOf(c),
          r.call_graph().HasSideEffect(x), r.call_graph().HasSideEffect(c),
          r.call_graph().IsSealed(c));
    EveryEmission(r, x, c);
    return WithContext(InvalidArgument(x->name(), x->opcode(), x->shape()),
                       "pass");
  }
};

class EveryHook : public Instrumentation {
 public:
  absl::Status BeforePass(std::string_view pass, const Module&) override {
    return NotFound(pass);
  }
  absl::Status AfterPass(std::string_view pass, const Module&,
                         bool changed) override {
    return changed ? Unimplemented(pass) : ResourceExhausted(pass);
  }
  void AfterFailure(std::string_view, const Module&,
                    const absl::Status&) override {}
  void OnRewrite(std::string_view, std::string_view,
                 const Instruction*) override {}
  void OnChange(const Change& change) override {
    using enum Change::Kind;
    Touch(change.kind, change.result, change.sources, kDerived, kCopied,
          kMerged, kForwarded, kErased);
  }
};

void SetUp(Compiler& compiler) {
  const std::vector<Rule> rules = {{"rule",
                                    {Opcode::kSelect},
                                    EveryPattern,
                                    Rule::kInexact | Rule::kAnyShape}};
  compiler.AddRules("rules", "Summary.", rules);
  Touch(compiler.AddOp("Op(x: T) -> (y: T) [T: type]", EveryKernelCall),
        compiler.SetKernel("Relu", EveryKernelCall));
  compiler.AddInstrumentation([] { return std::make_unique<EveryHook>(); });

  PassRegistry& passes = compiler.passes();
  passes.Add("a", "Summary.", []() -> std::unique_ptr<Pass> {
    return std::make_unique<EveryRewrite>();
  });
  passes.Add("b", "Summary.",
             {{.name = "max", .default_value = 8, .summary = "Summary."}},
             [rules](const PassOptionValues& values) {
               return MakeRulePass(values.at("max") ? "b" : "c", rules);
             });
  passes.AddPipeline("c", "Summary.", "a,b");
  for (const auto& [name, entry] : passes.entries())
    Touch(name, entry.summary, entry.options, entry.factory, entry.pipeline);

  AttributePolicies& policies = compiler.policies();
  for (const Policy policy :
       {Policy::kKeep, Policy::kUnion, Policy::kRoot, Policy::kPin})
    policies.Set("key", policy);
  policies.Inherit(AttributePolicies());
  Touch(policies.Parse("key=pin"), policies.Of("key"));
}

void Load(const Compiler& compiler, const Cancellation& cancellation) {
  const auto hear = [](std::string_view) {};
  const LoadOptions options = {
      .format = "auto",
      .verify = true,
      .allow_unknown = false,
      .warn = hear,
      .graph = {.config = "path",
                .config_contents = "",
                .feeds = {"x"},
                .fetches = {"y"},
                .note = hear,
                .signature = "name",
                .weights = [](size_t, const std::vector<Literal>&) {},
                .lowering = {.module_name = "main",
                             .policies = &compiler.policies(),
                             .variable_value =
                                 [](std::string_view) {
                                   return std::optional<Literal>();
                                 },
                             .min_weight_bytes = 1024,
                             .expansion_limit = 1 << 20}},
      .cancellation = &cancellation};
  Touch(compiler.Load("path"), compiler.Load("path", options),
        compiler.LoadBytes("bytes"),
        compiler.LoadBytes("bytes", options, "name"));
}

void Run(const Compiler& compiler, Module& module) {
  Cancellation cancellation(std::chrono::seconds(1));
  cancellation.Cancel();
  Touch(Cancellation(), Cancellation(Cancellation::Clock::now()),
        cancellation.Check());

  Audit audit(/*keep_events=*/true);
  EveryHook hook;
  const RunOptions options = {.policies = {},
                              .numerics = Numerics::kStrict,
                              .audit = &audit,
                              .instrumentation = {&hook},
                              .rewrite_limit = 1,
                              .fail_on_ill_formed_rewrite = true,
                              .cancellation = &cancellation};
  Pipeline pipeline = compiler.passes().Parse("default", {"cse"}).value();
  pipeline.Add(std::make_unique<EveryRewrite>());
  pipeline.Add(Pipeline());
  pipeline.AddFixedPoint(Pipeline());
  Touch(compiler.Run(module), compiler.Run(module, "cse", options),
        compiler.Run(module, pipeline, options), pipeline.Run(module),
        pipeline.empty(), Numerics::kDefault);

  using enum AuditEvent::Kind;
  for (const AuditEvent& event : audit.events())
    Touch(event.pass, Name(event.kind), event.instruction, event.key,
          event.values);
  Touch(audit.blocked_count(), audit.blocked_by_key(), audit.ToJson(),
        kEliminated, kDead, kOverridden, kUnited, kDuplicated, kBlocked);
}

void PrintInEveryWay(const Module& module) {
  using enum OutputFormat;
  using enum PrintOptions::Style;
  const PrintOptions options = {.metadata = false,
                                .layouts = false,
                                .large_constants = false,
                                .style = kShort,
                                .canonical_names = true};
  for (const OutputFormat format : {kText, kProto, kTextProto, kDot, kHtml})
    Touch(Print(module, format));
  Touch(Print(module), PrintModule(module),
        PrintModule(module, options,
                    [](std::string_view) { return absl::OkStatus(); }),
        PrintComputation(module.entry(), options),
        PrintInstruction(module.entry()->root()), PrintLiteral(Literal()),
        VerifyModule(module), VerifyModule(module, {.unique_names = true}),
        kLong, kCanonical);
}

void TestAndServe(const Compiler& compiler, int argc, char** argv) {
  const PassRun run = RunPasses("cse", "text",
                                {.policies = "key=pin",
                                 .numerics = Numerics::kStrict,
                                 .compare_values = false,
                                 .expect_fixed_point = false,
                                 .registry = &compiler.passes()});
  Touch(run.expression(), run.text(), run.events(),
        run.AttributesOf(Opcode::kAdd), run.changed, run.audit, run.rules,
        Expression(run.module->entry()->root()));
  Touch(HloOptMain(argc, argv, compiler),
        HloOptMain(argc, argv, absl::StatusOr<Compiler>(Compiler())));
}

}  // namespace hlopipe::released_0_1_0
