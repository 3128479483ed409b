#include "hlo/stablehlo/importer.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/cancellation.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/error_site.h"
#include "hlo/ir/module.h"
#include "hlo/mlir/text/printer.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/attribute_reader.h"
#include "hlo/stablehlo/carried.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/module_attributes.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/op_import.h"
#include "hlo/stablehlo/signature.h"
#include "hlo/verify/verifier.h"
#include "hlo/verify/xla_constraints.h"

namespace hlopipe::stablehlo_internal {
namespace {

constexpr size_t kStepsBetweenChecks = 4096;
// Each level of calls could double the shapes that a function is called with.
constexpr size_t kMaxRepeatedWork = size_t{1} << 20;
// Attributes share their parts, so a few bytes can stand for any amount of
// text.
constexpr size_t kPrintableBytes = size_t{1} << 24;
constexpr size_t kPrintableBytesPerInputByte = 64;

bool IsFunction(const mir::Op& op) { return op.name->text == "func.func"; }

bool IsTerminator(const mir::Op& op) {
  return op.next == nullptr && op.name->text.ends_with(".return");
}

std::string_view TextOf(const mir::Op& op, std::string_view name) {
  const Attr found = op.Find(name);
  return found != nullptr ? found->text : "";
}

std::string_view NameOf(const Body& body) {
  if (!body.name.empty()) return body.name;
  if (body.is_function()) return TextOf(*body.owner, "sym_name");
  const std::string_view op = body.owner->name->text;
  return op.substr(op.rfind('.') + 1);
}

// Whether an instruction of it has `scope`, the hints of its function.
bool HasWork(const Computation* computation, AttributeSet scope) {
  for (const Instruction* instruction : computation->instructions()) {
    if (!instruction->is(Opcode::kParameter) &&
        instruction->attributes().Find(scope.begin()->key.view()))
      return true;
  }
  return false;
}

void ReportAllEliminated(AnnotationReader& annotations, const mir::Op& op) {
  annotations.ReportEliminated(op.attributes, op);
  if (const Attr arguments = op.Find("arg_attrs")) {
    for (const Attr argument : arguments->items)
      annotations.ReportEliminated(argument->fields, op);
  }
  for (const mir::Block& region : op.regions) {
    for (const mir::Op* inner = region.first; inner != nullptr;
         inner = inner->next)
      ReportAllEliminated(annotations, *inner);
  }
}

}  // namespace

Importer::Importer(const mir::Tree& tree, size_t input_size,
                   const ReadStableHloOptions& options, Locate locate)
    : tree_(tree),
      options_(options),
      locate_(locate),
      entry_builder_("main"),
      module_(entry_builder_.module()),
      types_(tree, module_.context()),
      annotations_(tree, module_, options),
      plumbing_(module_),
      sizes_(tree),
      forms_(tree.num_names()),
      values_(tree.num_values()),
      printable_bytes_(kPrintableBytes +
                       kPrintableBytesPerInputByte * input_size) {
  sources_.reserve(tree.num_values());
}

absl::StatusOr<std::unique_ptr<Module>> Importer::Run() {
  HLOPIPE_ASSIGN_OR_RETURN(const mir::Op* main, FindMain());
  HLOPIPE_RETURN_IF_ERROR(Enter({.owner = main}));
  for (size_t steps = 0; !stack_.empty(); ++steps) {
    if (steps % kStepsBetweenChecks == 0)
      HLOPIPE_RETURN_IF_ERROR(CheckCancellation(options_.cancellation));
    HLOPIPE_RETURN_IF_ERROR(Step(stack_.back()));
  }
  if (options_.on_eliminated) ReportUncalled();
  SweepSizes();
  HLOPIPE_ASSIGN_OR_RETURN(std::unique_ptr<Module> module,
                           entry_builder_.BuildModule(entry_root_));
  plumbing_.Sweep();
  HLOPIPE_RETURN_IF_ERROR(Verify());
  return module;
}

// The function of that name, or else the only public one.
absl::StatusOr<const mir::Op*> Importer::FindMain() {
  const mir::Op& module = *tree_.module();
  const mir::Op* last_public = nullptr;
  int num_public = 0;
  for (const mir::Op* op = module.regions.empty() ? nullptr
                                                  : module.regions[0].first;
       op != nullptr; op = op->next) {
    const std::string_view name = TextOf(*op, "sym_name");
    if (!IsFunction(*op) && FormOf(op->name) == nullptr)
      return locate_(Unimplemented("hlopipe does not know this op"), *op);
    if (name.empty())
      return locate_(InvalidArgument("must be inside a function"), *op);
    if (!symbols_.emplace(name, op).second)
      return locate_(InvalidArgument("@", name, " is defined twice"), *op);
    if (const absl::Status status = annotations_.shardy().AddMesh(*op);
        !status.ok())
      return locate_(status, *op);
    if (IsFunction(*op) && TextOf(*op, "sym_visibility") != "private") {
      last_public = op;
      ++num_public;
    }
  }
  const mir::Op* main = FindSymbol("main");
  if (main != nullptr && IsFunction(*main)) return main;
  if (num_public == 1) return last_public;
  return locate_(InvalidArgument("there is no function @main, and ", num_public,
                                 " others are public"),
                 module);
}

const mir::Op* Importer::FindSymbol(std::string_view name) const {
  const auto found = symbols_.find(name);
  return found != symbols_.end() ? found->second : nullptr;
}

const Form* Importer::FormOf(const mir::OpName* name) {
  const Form*& form = forms_[name->id];
  if (form == nullptr) form = FormToRead(name->text);
  return form;
}

const Form* Importer::FormOf(const mir::Op& op) {
  const Form* form = FormOf(op.name);
  if (form == nullptr) return nullptr;
  const Form* meant = nullptr;
  if (form->opcode == Opcode::kCall) meant = ChloFormOfComposite(op);
  if (form->opcode == Opcode::kCustomCall) meant = DynamicFormOfCustomCall(op);
  return meant != nullptr && !HasCarried(op.attributes) ? meant : form;
}

absl::Status Importer::Step(Frame& frame) {
  if (frame.op == nullptr)
    return locate_(InvalidArgument("a block does not end in a return"),
                   *frame.body.owner);
  const mir::Op& op = *frame.op;
  if (frame.is_repeated) repeated_work_ += 1 + op.operands.size();
  if (IsTerminator(op)) return Leave();
  if (frame.callees.size() < frame.bodies.size())
    return Enter(frame.bodies[frame.callees.size()]);
  const Form* form = FormOf(op);
  if (form == nullptr)
    return locate_(Unimplemented("hlopipe does not know this op"), op);

  OpImport import(*this, frame, *form);
  if (!frame.is_planned && (!op.regions.empty() || form->plan != PlanRegions)) {
    frame.is_planned = true;
    import.Plan();
    if (!frame.bodies.empty() || !import.ok()) return Finish(frame, op);
  }
  import.Read();
  frame.op = op.next;
  frame.is_planned = false;
  frame.bodies.clear();
  frame.callees.clear();
  return Finish(frame, op);
}

absl::Status Importer::Enter(Body body) {
  Frame* const caller = stack_.empty() ? nullptr : &stack_.back();
  const mir::Op& owner = *body.owner;
  if (body.is_function() && (!IsFunction(owner) || owner.regions.empty() ||
                             body.block().first == nullptr))
    return locate_(InvalidArgument("@", TextOf(owner, "sym_name"),
                                   " is no function with a body"),
                   caller != nullptr ? *caller->op : owner);
  if (body.manual == shardy::ManualRegion())
    body.manual = annotations_.shardy().region();
  if (body.is_function() && caller != nullptr) {
    if (in_progress_.contains(&owner))
      return locate_(Unimplemented("the call of @", NameOf(body),
                                   " is recursive, which HLO does not allow"),
                     *caller->op);
    body.given = ArgumentShapes(*this, *caller, body);
    HLOPIPE_RETURN_IF_ERROR(Finish(*caller, owner));
    if (const auto known =
            instances_.find({&owner, body.given, body.known, body.manual});
        known != instances_.end()) {
      caller->callees.push_back(known->second);
      return absl::OkStatus();
    }
    if (repeated_work_ > kMaxRepeatedWork)
      return locate_(
          ResourceExhausted("functions are called with too many shapes"),
          *caller->op);
  }

  Frame& frame = stack_.emplace_back();
  frame.op = body.block().first;
  if (caller != nullptr)
    frame.owned_builder = entry_builder_.CreateSubBuilder(NameOf(body));
  frame.builder =
      caller != nullptr ? frame.owned_builder.get() : &entry_builder_;
  frame.body = std::move(body);
  annotations_.shardy().MoveTo(frame.body.manual, caller == nullptr);
  if (frame.body.is_function()) {
    in_progress_.insert(&owner);
    frame.is_repeated = !called_.insert(&owner).second;
    annotations_.shardy().CheckSignature({owner.attributes, frame.builder});
    frame.scope = annotations_.Hints({owner.attributes, frame.builder});
  } else {
    frame.is_repeated = caller->is_repeated;
    frame.scope = caller->scope;
  }
  if (caller == nullptr) frame.body.given = GivenArguments(*this, frame);
  ReadParameters(*this, frame, caller);
  HLOPIPE_RETURN_IF_ERROR(Finish(frame, owner));
  if (caller == nullptr)
    unsized_arguments_ = DescribeUnsizedArguments(*this, frame);
  return absl::OkStatus();
}

absl::Status Importer::Leave() {
  Frame& frame = stack_.back();
  const mir::Op& owner = *frame.body.owner;
  const XlaOp root = ReadRoot(*this, frame);
  HLOPIPE_RETURN_IF_ERROR(Finish(frame, *frame.op));
  if (stack_.size() == 1) {
    entry_root_ = root;
    ReadModuleAttributes(*this, frame, root);
    HLOPIPE_RETURN_IF_ERROR(Finish(frame, *tree_.module()));
  } else {
    HLOPIPE_ASSIGN_OR_RETURN(XlaComputation built, frame.builder->Build(root));
    if (frame.body.is_function())
      instances_[{&owner, frame.body.given, frame.body.known,
                  frame.body.manual}] = built;
    stack_[stack_.size() - 2].callees.push_back(std::move(built));
  }
  if (frame.body.is_function()) {
    in_progress_.erase(&owner);
    if (!frame.scope.empty() &&
        !HasWork(frame.builder->computation(), frame.scope))
      annotations_.ReportEliminated(owner.attributes, owner);
  }
  for (const auto& [value, outer] : std::views::reverse(frame.shadowed))
    values_[value] = outer;
  stack_.pop_back();
  if (!stack_.empty())
    annotations_.shardy().MoveTo(stack_.back().body.manual, stack_.size() == 1);
  return absl::OkStatus();
}

absl::Status Importer::Finish(const Frame& frame, const mir::Op& op) {
  while (sources_.size() < module_.instruction_id_limit())
    sources_.push_back(&op);
  const absl::Status& error = frame.builder->first_error();
  if (error.ok()) return absl::OkStatus();
  if (unsized_arguments_.empty()) return locate_(error, op);
  return locate_(
      WithContext(error, absl::StrCat("the sizes of ", unsized_arguments_,
                                      " must be given, as by --feed")),
      op);
}

void Importer::SweepSizes() {
  absl::flat_hash_set<std::pair<const mir::Op*, AttributeSet>> reported;
  std::vector<const Computation*> callees;
  const auto report = [&](const Instruction* gone) {
    const mir::Op& op = *sources_[gone->id()];
    if (!gone->attributes().empty() &&
        reported.emplace(&op, gone->attributes()).second)
      annotations_.ReportEliminated(gone->attributes(), op);
    callees.insert(callees.end(), gone->callees().begin(),
                   gone->callees().end());
  };
  sizes_.Sweep(entry_root_, report);

  // A computation goes with its last caller, and so may those that it calls.
  absl::flat_hash_map<const Computation*, size_t> dead_callers;
  absl::flat_hash_set<const Computation*> dead;
  while (!callees.empty()) {
    const Computation* callee = callees.back();
    callees.pop_back();
    if (callee->num_callers() > dead_callers[callee] ||
        !dead.insert(callee).second)
      continue;
    for (const Instruction* instruction : callee->instructions()) {
      report(instruction);
      for (const Computation* inner : instruction->callees())
        ++dead_callers[inner];
    }
  }
}

void Importer::ReportUncalled() {
  for (const mir::Op* op = tree_.module()->regions[0].first; op != nullptr;
       op = op->next) {
    if (!called_.contains(op)) ReportAllEliminated(annotations_, *op);
  }
}

absl::Status Importer::Verify() const {
  absl::Status status =
      options_.verify ? options_.verify(module_) : VerifyModule(module_);
  if (status.ok() && !options_.verify) status = CheckXlaConstraints(module_);
  if (status.ok()) return status;
  const std::optional<uint32_t> id = GetErrorSite(status).instruction_id;
  return locate_(status, id ? *sources_[*id] : *tree_.module());
}

// --- Attributes.

absl::StatusOr<std::string_view> Importer::Printed(Attr attribute) {
  std::string_view& known = printed_[attribute->id];
  if (!known.empty()) return known;
  HLOPIPE_ASSIGN_OR_RETURN(const std::string text,
                           mir::PrintAttributeText(attribute));
  if (text.size() > printable_bytes_)
    return ResourceExhausted("the attributes so far are too long as text");
  printable_bytes_ -= text.size();
  return known = module_.context().InternString(text).view();
}

// --- Values.

Instruction* Importer::ConstantBehind(mir::Value value) const {
  Instruction* bound = values_[value];
  for (const Frame& frame : std::views::reverse(stack_)) {
    if (bound == nullptr) break;
    if (bound->parent() == frame.builder->computation()) {
      if (bound->is(Opcode::kConstant)) return bound;
      const auto outside = std::ranges::find(
          frame.shadowed, value, &std::pair<mir::Value, Instruction*>::first);
      bound = outside != frame.shadowed.end() ? outside->second : nullptr;
    }
    if (frame.body.is_function()) break;
  }
  return nullptr;
}

XlaOp Importer::ValueFromOutside(Frame& frame, mir::Value value) {
  Instruction* outer = values_[value];
  if (outer == nullptr)
    return frame.builder->ReportError(
        InvalidArgument("uses the result of an op that is marked ",
                        carried::kAdapter, " or ", carried::kContinued));
  if (const std::optional<Literal> size =
          sizes_.is_symbolic() && !outer->is(Opcode::kConstant)
              ? sizes_.Known({frame.builder, outer})
              : std::nullopt) {
    const XlaOp constant = AddConstant(frame, *size);
    module_.SetAnnotations(constant.instruction(), outer->annotations());
    Shadow(frame, value, constant.instruction());
    return constant;
  }
  outer = ConstantBehind(value);
  if (outer == nullptr)
    return frame.builder->ReportError(
        Unimplemented("in a region of ", frame.body.owner->name->text,
                      ", HLO allows only constants from outside"));
  Instruction* copy =
      module_.AddInstruction(frame.builder->computation(), outer->spec());
  module_.SetAnnotations(copy, outer->annotations());
  plumbing_.Release(outer);
  Shadow(frame, value, copy);
  return {frame.builder, copy};
}

XlaOp Importer::AddConstant(Frame& frame, const Literal& literal) {
  const XlaOp constant =
      frame.builder->EmitWith({}, [&](Emitter& emitter, Instructions) {
        return emitter.Constant(literal);
      });
  sizes_.Release(constant);
  return constant;
}

void Importer::Shadow(Frame& frame, mir::Value value,
                      Instruction* instruction) {
  frame.shadowed.emplace_back(value,
                              std::exchange(values_[value], instruction));
}

void Importer::UnpackOne(XlaOp whole, bool may_stay_whole, ValueSpan values,
                         XlaOpList& parts) {
  if (parts.size() > values.size()) return;
  const bool stays_whole =
      may_stay_whole && parts.size() < values.size() &&
      tree_.TypeOf(values[parts.size()])->kind == mir::Type::Kind::kTuple;
  if (!whole.shape().is_tuple() || stays_whole) return parts.push_back(whole);
  for (int64_t i = 0; i < std::ssize(whole.shape().elements()); ++i)
    UnpackOne(plumbing_.Element(whole, i), true, values, parts);
}

XlaOpList Importer::Unpack(Frame& frame, XlaOps tuples, ValueSpan values) {
  XlaOpList parts;
  for (const XlaOp tuple : tuples)
    UnpackOne(tuple, tuples.size() != 1 || values.size() == 1, values, parts);
  if (parts.size() != values.size()) {
    ShapeList shapes;
    for (const XlaOp tuple : tuples) shapes.push_back(tuple.shape());
    parts.assign(values.size(), frame.builder->ReportError(InvalidArgument(
                                    "has ", values.size(), " values for ",
                                    OneOrTuple(module_.context(), shapes))));
  }
  return parts;
}

Shape Importer::ShapeOf(Frame& frame, mir::Value value) {
  const absl::StatusOr<Shape> shape = types_.Of(tree_.TypeOf(value));
  return shape.ok() ? *shape
                    : frame.builder->ReportError(shape.status()).shape();
}

}  // namespace hlopipe::stablehlo_internal
