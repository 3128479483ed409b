#include "hlo/verify/verifier.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/context.h"
#include "hlo/ir/error_site.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/module_config.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/verify/operation.h"
#include "hlo/verify/shape_inference.h"

namespace hlopipe {
namespace {

using verify_internal::Matches;
using verify_internal::Types;

absl::Status At(const Instruction* instruction, const absl::Status& error) {
  const std::string_view opcode = instruction->is(Opcode::kUnknown)
                                      ? instruction->Get(field::kUnknownOpcode)
                                      : Name(instruction->opcode());
  return AtInstruction(
      WithContext(error, absl::StrCat(opcode, " '", instruction->name(), "'")),
      instruction);
}

// Arithmetic may round to another precision; what only passes values on may
// not.
Types ResultTypes(Opcode opcode) {
  // An update may be rounded, but not the array that it goes into.
  return AllowsMixedPrecision(opcode) && opcode != Opcode::kDynamicUpdateSlice
             ? Types::kAnyPrecision
             : Types::kSame;
}

absl::Status CheckShape(Context& context, const Instruction* instruction) {
  const Shape declared = instruction->shape();
  if (!declared) return InvalidArgument("has no shape");
  HLOPIPE_RETURN_IF_ERROR(declared.Validate());
  HLOPIPE_ASSIGN_OR_RETURN(const Shape inferred,
                           InferShape(context, instruction->spec()));
  if (Compatible(declared, inferred) ||
      Matches(declared, inferred, ResultTypes(instruction->opcode())))
    return absl::OkStatus();
  return InvalidArgument("is declared as ", declared, ", but yields ",
                         inferred);
}

absl::Status CheckField(const Instruction* instruction, Field field) {
  const FieldInfo& info = Info(field);
  const auto is_it = [&](const FieldUse& use) { return use.field == field; };
  if (!absl::c_any_of(Info(instruction->opcode()).fields, is_it) &&
      !absl::c_linear_search(kCommonFields, field))
    return InvalidArgument("does not take the attribute '", info.name, "'");
  const auto is_named = [&](int64_t value) {
    return value >= 0 && value < std::ssize(info.enum_names);
  };
  if ((info.kind == FieldKind::kEnum &&
       !is_named(instruction->Get(KeyOf<int64_t>(field)))) ||
      (info.kind == FieldKind::kEnums &&
       !absl::c_all_of(instruction->Get(KeyOf<Dims>(field)), is_named)))
    return InvalidArgument("the attribute '", info.name,
                           "' has an unknown value");
  return absl::OkStatus();
}

absl::Status CheckKeys(AttributeSet attributes) {
  for (const Attribute& attribute : attributes) {
    if (!IsValidAttributeKey(attribute.key.view()))
      return InvalidArgument("\"", absl::CEscape(attribute.key.view()),
                             "\" is not a valid key for a frontend attribute");
  }
  return absl::OkStatus();
}

// Ids count from 1, and 0 means none.
absl::Status CheckId(std::string_view kind, int32_t id, size_t count) {
  if (id >= 0 && std::cmp_less_equal(id, count)) return absl::OkStatus();
  return InvalidArgument(kind, " ", id, " is not among the module's ", count);
}

absl::Status CheckStackFrames(const StackFrameIndex& index) {
  for (const StackFrameIndex::Location& location : index.locations) {
    HLOPIPE_RETURN_IF_ERROR(
        CheckId("file name", location.file_name_id, index.file_names.size()));
    HLOPIPE_RETURN_IF_ERROR(CheckId("function name", location.function_name_id,
                                    index.function_names.size()));
  }
  for (const StackFrameIndex::Frame& frame : index.frames) {
    HLOPIPE_RETURN_IF_ERROR(
        CheckId("file location", frame.location_id, index.locations.size()));
    HLOPIPE_RETURN_IF_ERROR(
        CheckId("stack frame", frame.parent_frame_id, index.frames.size()));
  }
  return absl::OkStatus();
}

absl::Status CheckEntryLayout(const Computation* entry,
                              const ProgramShape& layout) {
  if (layout.parameters.size() != entry->parameters().size())
    return InvalidArgument("entry_computation_layout has ",
                           layout.parameters.size(),
                           " parameters, but computation ", entry->name(),
                           " has ", entry->parameters().size());
  const auto check = [](const Instruction* instruction, Shape shape) {
    if (shape && shape.Validate().ok() && Matches(instruction->shape(), shape))
      return absl::OkStatus();
    return At(instruction,
              InvalidArgument("is ", instruction->shape(),
                              ", but entry_computation_layout says ", shape));
  };
  for (size_t i = 0; i < layout.parameters.size(); ++i)
    HLOPIPE_RETURN_IF_ERROR(check(entry->parameter(i), layout.parameters[i]));
  return check(entry->root(), layout.result);
}

absl::Status CheckUniqueNames(absl::Span<Computation* const> computations) {
  absl::flat_hash_set<std::string_view> computation_names;
  for (const Computation* computation : computations) {
    if (!computation_names.insert(computation->name()).second)
      return InvalidArgument("two computations are named ",
                             computation->name());
    absl::flat_hash_set<std::string_view> names;
    for (const Instruction* instruction : computation->instructions()) {
      if (!names.insert(instruction->name()).second)
        return At(instruction,
                  InvalidArgument("an earlier instruction has the same name"));
    }
  }
  return absl::OkStatus();
}

// What callers rely on: the root and the list of parameters.
absl::Status CheckSignature(const Computation* computation) {
  const auto is_member = [&](const Instruction* instruction) {
    return instruction != nullptr && !instruction->is_erased() &&
           instruction->parent() == computation;
  };
  if (!is_member(computation->root()))
    return InvalidArgument("computation ", computation->name(), " has no root");
  for (int64_t i = 0; i < std::ssize(computation->parameters()); ++i) {
    const Instruction* parameter = computation->parameter(i);
    if (!is_member(parameter) || !parameter->is(Opcode::kParameter))
      return InvalidArgument("computation ", computation->name(),
                             " has no parameter ", i);
    const int64_t number = parameter->Get(field::kParameterNumber);
    if (number != i)
      return At(
          parameter,
          InvalidArgument(
              "has number ", number, " where ", i,
              " is due: parameters count from 0, without gaps or repeats"));
  }
  return absl::OkStatus();
}

class Verifier {
 public:
  explicit Verifier(const Module& module)
      : module_(module),
        defined_(module.instruction_id_limit()),
        done_(module.computation_id_limit()) {}

  // Callees must be given before their callers.
  absl::Status CheckComputation(const Computation* computation) {
    if (computation->is_erased())
      return absl::OkStatus();  // Its caller is at fault.
    HLOPIPE_RETURN_IF_ERROR(CheckSignature(computation));
    for (const Instruction* instruction : computation->instructions()) {
      if (absl::Status status = CheckInstruction(instruction); !status.ok())
        return At(instruction, status);
      defined_[instruction->id()] = true;
    }
    done_[computation->id()] = true;
    return absl::OkStatus();
  }

 private:
  absl::Status CheckInstruction(const Instruction* instruction) {
    HLOPIPE_RETURN_IF_ERROR(CheckLinks(instruction));
    if (instruction->is(Opcode::kParameter)) {
      const auto listed = instruction->parent()->parameters();
      const int64_t number = instruction->Get(field::kParameterNumber);
      if (number < 0 || number >= std::ssize(listed) ||
          listed[number] != instruction)
        return InvalidArgument("is not parameter ", number, " of computation ",
                               instruction->parent()->name());
    }
    if (!instruction->properties().empty()) {
      for (Field field : instruction->properties().fields())
        HLOPIPE_RETURN_IF_ERROR(CheckField(instruction, field));
    }
    HLOPIPE_RETURN_IF_ERROR(CheckShape(module_.context(), instruction));
    return CheckAnnotations(instruction);
  }

  // Null if `user` may depend on `value`.
  const char* WhyUnavailable(const Instruction* value,
                             const Instruction* user) const {
    if (value->parent() != user->parent())
      return "belongs to another computation";
    if (defined_[value->id()]) return nullptr;
    return value->is_erased() ? "was erased" : "does not come before its user";
  }

  absl::Status CheckLinks(const Instruction* instruction) const {
    for (size_t i = 0; i < instruction->num_operands(); ++i) {
      const Instruction* operand = instruction->operand(i);
      if (const char* reason = WhyUnavailable(operand, instruction))
        return AtOperand(
            InvalidArgument("operand ", i, " (", operand->name(), ") ", reason),
            i);
    }
    if (instruction->has_control_edges()) {
      for (const Instruction* predecessor :
           instruction->control_predecessors()) {
        if (const char* reason = WhyUnavailable(predecessor, instruction))
          return InvalidArgument("control predecessor ", predecessor->name(),
                                 " ", reason);
      }
    }
    for (const Computation* callee : instruction->callees()) {
      if (callee->is_erased())
        return InvalidArgument("computation ", callee->name(), " was erased");
      if (!done_[callee->id()])
        return InvalidArgument("the call of computation ", callee->name(),
                               " is recursive");
    }
    return absl::OkStatus();
  }

  absl::Status CheckAnnotations(const Instruction* instruction) {
    const auto& [metadata, attributes, sharding] = instruction->annotations();
    // An outfeed yields a token, but has the sharding of its data.
    if (!sharding.empty() && !instruction->shape().is_token() &&
        !sharding.Suits(instruction->shape()))
      return InvalidArgument("sharding ", sharding, " does not suit ",
                             instruction->shape());
    if (!attributes.empty() && checked_attributes_.insert(attributes).second)
      HLOPIPE_RETURN_IF_ERROR(CheckKeys(attributes));
    // XLA writes ids without the table when it is asked for short text.
    const size_t frames = module_.config().stack_frames.frames.size();
    if (frames == 0 || metadata.empty()) return absl::OkStatus();
    return CheckId("stack frame", metadata.fields().stack_frame_id, frames);
  }

  const Module& module_;
  std::vector<bool> defined_;  // By instruction id.
  std::vector<bool> done_;     // By computation id.
  absl::flat_hash_set<AttributeSet> checked_attributes_;
};

}  // namespace

absl::Status VerifyModule(const Module& module, const VerifyOptions& options) {
  const Computation* entry = module.entry();
  if (entry == nullptr || entry->is_erased() || &entry->module() != &module)
    return InvalidArgument("module ", module.name(),
                           " has no entry computation");
  const ModuleConfig& config = module.config();
  HLOPIPE_RETURN_IF_ERROR(CheckKeys(config.attributes));
  HLOPIPE_RETURN_IF_ERROR(CheckStackFrames(config.stack_frames));
  // Where calls are recursive, some caller comes before its callee.
  const std::vector<Computation*> computations =
      module.ComputationsInPostOrder();
  Verifier verifier(module);
  for (const Computation* computation : computations)
    HLOPIPE_RETURN_IF_ERROR(verifier.CheckComputation(computation));
  if (config.entry_layout)
    HLOPIPE_RETURN_IF_ERROR(CheckEntryLayout(entry, *config.entry_layout));
  return options.unique_names ? CheckUniqueNames(computations)
                              : absl::OkStatus();
}

}  // namespace hlopipe
