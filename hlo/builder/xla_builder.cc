#include "hlo/builder/xla_builder.h"

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/clone.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"

namespace hlopipe {
namespace internal {

struct SharedModule {
  explicit SharedModule(std::string_view name)
      : module(std::make_unique<Module>(name)), context(module->context()) {}

  std::unique_ptr<Module> module;  // Null once it is given away.
  Context& context;
  absl::flat_hash_set<const Computation*> with_side_effect;
  absl::flat_hash_map<std::pair<Opcode, ElementType>, Computation*> scalar;
};

}  // namespace internal

namespace {

void EraseUncalled(Module& module) {
  const std::vector<Computation*> order = module.ComputationsInPostOrder();
  for (auto it = order.rbegin(); it != order.rend(); ++it) {
    if (*it != module.entry() && (*it)->num_callers() == 0) module.Erase(*it);
  }
}

bool CallsSideEffect(const Computation* start) {
  std::vector<const Computation*> stack = {start};
  absl::flat_hash_set<const Computation*> seen;
  while (!stack.empty()) {
    const Computation* computation = stack.back();
    stack.pop_back();
    for (const Instruction* instruction : computation->instructions()) {
      if (instruction->has_own_side_effect()) return true;
      for (const Computation* callee : instruction->callees()) {
        if (seen.insert(callee).second) stack.push_back(callee);
      }
    }
  }
  return false;
}

}  // namespace

Computation* XlaComputation::computation() const {
  return shared_ == nullptr || shared_->module != nullptr ? computation_
                                                          : nullptr;
}

absl::StatusOr<std::unique_ptr<Module>> XlaComputation::ToModule() const {
  if (IsNull()) return InvalidArgument("the computation is null");
  auto module = std::make_unique<Module>(computation_->name());
  module->SetEntry(ImportComputation(*module, computation_));
  return module;
}

XlaBuilder::XlaBuilder(std::string_view name)
    : XlaBuilder(std::make_shared<internal::SharedModule>(name), name,
                 nullptr) {
  const std::string_view valid = computation_->name();
  module().SetName(valid.substr(0, valid.rfind('.')));
}

XlaBuilder::XlaBuilder(std::shared_ptr<internal::SharedModule> shared,
                       std::string_view name, XlaBuilder* parent)
    : Emitter(shared->context),
      emitter_(*this),
      shared_(std::move(shared)),
      parent_(parent) {
  if (shared_->module != nullptr)
    computation_ = module().AddComputation(module().FreshName(name));
}

XlaBuilder::XlaBuilder(Emitter& host)
    : Emitter(host.context()), emitter_(host) {}

XlaBuilder::~XlaBuilder() = default;

std::unique_ptr<XlaBuilder> XlaBuilder::CreateSubBuilder(
    std::string_view name) {
  // A host takes computations only whole, so this one gets a module of its own.
  if (is_hosted()) {
    return std::unique_ptr<XlaBuilder>(new XlaBuilder(
        std::make_shared<internal::SharedModule>(name), name, this));
  }
  std::unique_ptr<XlaBuilder> sub(new XlaBuilder(shared_, name, this));
  sub->annotations_ = annotations_;
  sub->ClearSharding();
  return sub;
}

Module& XlaBuilder::module() const { return *shared_->module; }

absl::StatusOr<AttributeSet> XlaBuilder::MakeAttributes(
    AttributeEntries entries) const {
  for (const auto& [key, value] : entries) {
    if (!IsValidAttributeKey(key)) {
      return InvalidArgument("'", absl::CEscape(key),
                             "' is not a valid key of a frontend attribute");
    }
  }
  return AttributeSet::Get(context(), entries);
}

void XlaBuilder::SetFrontendAttributes(AttributeEntries entries) {
  ClearFrontendAttributes();
  MergeFrontendAttributes(entries);
}

void XlaBuilder::MergeFrontendAttributes(AttributeSet attributes) {
  SetFrontendAttributes(
      frontend_attributes().OverlaidWith(context(), attributes));
}

void XlaBuilder::MergeFrontendAttributes(AttributeEntries entries) {
  const absl::StatusOr<AttributeSet> attributes = MakeAttributes(entries);
  if (attributes.ok()) MergeFrontendAttributes(*attributes);
  emitter_.ReportError(attributes.status());
}

void XlaBuilder::SetOpMetadata(const OpMetadata& metadata) {
  annotations_.metadata = Metadata::Get(context(), metadata);
}

absl::Status XlaBuilder::SetInstructionFrontendAttribute(
    XlaOp op, std::string_view key, std::string_view value) {
  HLOPIPE_RETURN_IF_ERROR(CheckOwnsModule("annotate an instruction"));
  HLOPIPE_RETURN_IF_ERROR(CheckOperand(op));
  HLOPIPE_ASSIGN_OR_RETURN(const AttributeSet added,
                           MakeAttributes({{key, value}}));
  Annotations annotations = op.instruction()->annotations();
  annotations.attributes =
      annotations.attributes.OverlaidWith(context(), added);
  module().SetAnnotations(op.instruction(), annotations);
  return absl::OkStatus();
}

absl::Status XlaBuilder::SetInstructionSharding(XlaOp op, Sharding sharding) {
  HLOPIPE_RETURN_IF_ERROR(CheckOwnsModule("annotate an instruction"));
  HLOPIPE_RETURN_IF_ERROR(CheckOperand(op));
  if (!sharding.Suits(op.shape())) {
    return InvalidArgument("the sharding ", sharding, " does not suit ",
                           op.shape());
  }
  Annotations annotations = op.instruction()->annotations();
  annotations.sharding = sharding;
  module().SetAnnotations(op.instruction(), annotations);
  return absl::OkStatus();
}

XlaOp XlaBuilder::ReportError(const absl::Status& error) {
  emitter_.ReportError(error.ok() ? Internal("an error without a cause")
                                  : error);
  if (!is_hosted() && (built_ || shared_->module == nullptr))
    return {this, nullptr};
  if (stand_in_ == nullptr || stand_in_->is_erased())
    stand_in_ = emitter_.Constant(Literal::Scalar(false));
  return {this, stand_in_};
}

XlaOp XlaBuilder::ReportErrorOrReturn(
    absl::FunctionRef<absl::StatusOr<XlaOp>()> make) {
  if (absl::Status open = CheckOpen(); !open.ok()) return ReportError(open);
  const absl::StatusOr<XlaOp> result = make();
  return result.ok() ? *result : ReportError(result.status());
}

absl::StatusOr<Shape> XlaBuilder::GetShape(XlaOp op) const {
  HLOPIPE_RETURN_IF_ERROR(first_error());
  HLOPIPE_RETURN_IF_ERROR(CheckOperand(op));
  return op.shape();
}

absl::Status XlaBuilder::CheckOpen() const {
  HLOPIPE_RETURN_IF_ERROR(first_error());
  if (is_hosted()) {
    if (annotations_ != Annotations())
      return CheckOwnsModule("annotate an instruction");
  } else if (built_ || shared_->module == nullptr) {
    return InvalidArgument("the builder has been built already");
  }
  return absl::OkStatus();
}

absl::Status XlaBuilder::CheckOwnsModule(std::string_view action) const {
  if (!is_hosted()) return CheckOpen();
  return InvalidArgument("the builder of a rewrite cannot ", action);
}

absl::Status XlaBuilder::CheckOperand(XlaOp op) const {
  if (!op.valid()) return InvalidArgument("an operand is not initialized");
  if (op.builder() != this)
    return InvalidArgument("an operand belongs to another builder");
  if (op.instruction()->is_erased())
    return InvalidArgument("an operand has been removed as unused");
  return absl::OkStatus();
}

Instruction* XlaBuilder::Add(const InstructionSpec& spec) {
  Instruction* added = module().AddInstruction(computation_, spec);
  Annotations annotations = annotations_;
  if (!annotations.sharding.empty() && !annotations.sharding.Suits(spec.shape))
    annotations.sharding = {};
  module().SetAnnotations(added, annotations);
  if (HasSideEffect(added)) shared_->with_side_effect.insert(computation_);
  return added;
}

bool XlaBuilder::HasSideEffect(const Instruction* instruction) const {
  return instruction->has_own_side_effect() ||
         absl::c_any_of(instruction->callees(), [&](const Computation* callee) {
           return shared_->with_side_effect.contains(callee);
         });
}

XlaOp XlaBuilder::EmitWith(
    XlaOps operands,
    absl::FunctionRef<Instruction*(Emitter&, Instructions)> emit) {
  return ReportErrorOrReturn([&]() -> absl::StatusOr<XlaOp> {
    absl::InlinedVector<Instruction*, 8> instructions;
    for (XlaOp operand : operands) {
      HLOPIPE_RETURN_IF_ERROR(CheckOperand(operand));
      instructions.push_back(operand.instruction());
    }
    Instruction* result = emit(emitter_, instructions);
    HLOPIPE_RETURN_IF_ERROR(first_error());
    return XlaOp(this, result);
  });
}

absl::StatusOr<Computation*> XlaBuilder::Adopt(const XlaComputation& callee) {
  if (callee.shared_ == shared_) return callee.computation_;
  Computation* copy = ImportComputation(module(), callee.computation_);
  if (CallsSideEffect(copy)) shared_->with_side_effect.insert(copy);
  return copy;
}

XlaOp XlaBuilder::AddInstruction(
    Opcode opcode, XlaOps operands, Properties properties, Shape shape,
    absl::Span<const XlaComputation* const> callees) {
  return EmitWith(operands, [&](Emitter& emitter, Instructions instructions) {
    const auto fail = [&](const absl::Status& error) {
      return ReportError(WithContext(error, Name(opcode))).instruction();
    };
    if (callees.size() > kMaxCallees)
      return fail(InvalidArgument("too many computations"));
    absl::InlinedVector<Computation*, 2> adopted;
    for (const XlaComputation* callee : callees) {
      if (callee->IsNull())
        return fail(InvalidArgument("a called computation is null"));
      const absl::StatusOr<Computation*> own = Adopt(*callee);
      if (!own.ok()) return fail(own.status());
      adopted.push_back(*own);
    }
    if (shape && &shape.context() != &context())
      shape = Import(context(), shape);
    return emitter.Emit({opcode, shape, instructions, properties, adopted});
  });
}

XlaOp XlaBuilder::AddParameter(int64_t number, Shape shape,
                               std::string_view name) {
  return ReportErrorOrReturn([&]() -> absl::StatusOr<XlaOp> {
    HLOPIPE_RETURN_IF_ERROR(CheckOwnsModule("add a parameter"));
    if (!shape) return InvalidArgument("parameter ", number, " has no shape");
    if (number < 0 || parameters_.contains(number))
      return InvalidArgument("parameter ", number, " is negative or taken");
    // XLA refuses a module in which a parameter that is a tuple has attributes.
    Annotations annotations = annotations_;
    if (shape.is_tuple()) annotations.attributes = {};
    XlaScopedAnnotationsAssignment scope(this, annotations);
    const XlaOp parameter = AddInstruction(
        Opcode::kParameter, {},
        Properties::Of(context(), field::kParameterNumber, number), shape);
    if (!name.empty())
      module().SetName(parameter.instruction(), module().FreshName(name));
    parameters_[number] = parameter.instruction();
    return parameter;
  });
}

XlaComputation XlaBuilder::MakeComputation(std::string_view name,
                                           absl::Span<const Shape> parameters,
                                           Body body) {
  if (!first_error().ok()) return {};
  const std::unique_ptr<XlaBuilder> sub = CreateSubBuilder(name);
  std::vector<XlaOp> arguments;
  for (Shape shape : parameters)
    arguments.push_back(sub->AddParameter(arguments.size(), shape, {}));
  if (!sub->first_error().ok()) return sub->BuildAndNoteError();
  const XlaOp root = body(arguments, sub.get());
  sub->RemoveUnused(root);
  return sub->BuildAndNoteError(root);
}

XlaComputation XlaBuilder::ScalarComputation(Opcode opcode, ElementType type) {
  if (is_hosted()) {
    return MakeComputation(absl::StrCat(opcode, "_", type),
                           {MakeShape(type), MakeShape(type)},
                           [&](XlaOps parameters, XlaBuilder* sub) {
                             return sub->AddInstruction(opcode, parameters);
                           });
  }
  if (!CheckOpen().ok()) return {};
  const auto known = shared_->scalar.find({opcode, type});
  if (known != shared_->scalar.end()) return {shared_, known->second};
  XlaBuilder sub(shared_, absl::StrCat(opcode, "_", type), this);
  const XlaOp x = sub.AddParameter(0, MakeShape(type), "x");
  const XlaOp y = sub.AddParameter(1, MakeShape(type), "y");
  XlaComputation result =
      sub.BuildAndNoteError(sub.AddInstruction(opcode, {x, y}));
  if (!result.IsNull()) shared_->scalar[{opcode, type}] = result.computation_;
  return result;
}

void XlaBuilder::RemoveUnused(XlaOp root) {
  // A host drops what is unused by itself.
  if (is_hosted() || !CheckOpen().ok()) return;
  for (Instruction* instruction = computation_->last(); instruction != nullptr;
       instruction = instruction->previous()) {
    if (instruction->num_uses() == 0 && instruction != root.instruction() &&
        !instruction->is(Opcode::kParameter) && !HasSideEffect(instruction))
      module().Erase(instruction);
  }
}

absl::Status XlaBuilder::Finish(XlaOp root) {
  HLOPIPE_RETURN_IF_ERROR(CheckOwnsModule("be built"));
  if (root.builder() == nullptr) {
    if (computation_->last() == nullptr)
      return InvalidArgument("the computation is empty");
    root = {this, computation_->last()};
  }
  HLOPIPE_RETURN_IF_ERROR(CheckOperand(root));
  std::vector<Instruction*> parameters;
  for (int64_t i = 0; i < std::ssize(parameters_); ++i) {
    const auto found = parameters_.find(i);
    if (found == parameters_.end())
      return InvalidArgument("parameter ", i, " is missing");
    parameters.push_back(found->second);
  }
  module().SetParameters(computation_, parameters);
  module().SetRoot(computation_, root.instruction());
  built_ = true;
  return absl::OkStatus();
}

absl::StatusOr<XlaComputation> XlaBuilder::Build(XlaOp root) {
  HLOPIPE_RETURN_IF_ERROR(Finish(root));
  return XlaComputation(shared_, computation_);
}

XlaComputation XlaBuilder::BuildAndNoteError(XlaOp root) {
  absl::StatusOr<XlaComputation> result = Build(root);
  if (result.ok()) return *std::move(result);
  (parent_ != nullptr ? parent_ : this)->ReportError(result.status());
  return {};
}

absl::StatusOr<std::unique_ptr<Module>> XlaBuilder::BuildModule(XlaOp root) {
  HLOPIPE_RETURN_IF_ERROR(Finish(root));
  module().SetEntry(computation_);
  EraseUncalled(module());
  return std::move(shared_->module);
}

XlaScopedFrontendAttributesAssignment::XlaScopedFrontendAttributesAssignment(
    XlaBuilder* builder, std::optional<AttributeSet> attributes)
    : builder_(builder) {
  if (!attributes) return;
  saved_ = builder->frontend_attributes();
  builder->MergeFrontendAttributes(*attributes);
}

XlaScopedFrontendAttributesAssignment::XlaScopedFrontendAttributesAssignment(
    XlaBuilder* builder, std::initializer_list<AttributeSet::Entry> entries)
    : builder_(builder), saved_(builder->frontend_attributes()) {
  builder->MergeFrontendAttributes(XlaBuilder::AttributeEntries(entries));
}

XlaScopedFrontendAttributesAssignment::
    ~XlaScopedFrontendAttributesAssignment() {
  if (saved_) builder_->SetFrontendAttributes(*saved_);
}

XlaScopedOpMetadataAssignment::XlaScopedOpMetadataAssignment(
    XlaBuilder* builder, const OpMetadata& metadata)
    : builder_(builder), saved_(builder->annotations().metadata) {
  builder->SetOpMetadata(metadata);
}

XlaScopedOpMetadataAssignment::~XlaScopedOpMetadataAssignment() {
  Annotations annotations = builder_->annotations();
  annotations.metadata = saved_;
  builder_->SetAnnotations(annotations);
}

}  // namespace hlopipe
