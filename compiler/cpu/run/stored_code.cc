#include "compiler/cpu/run/stored_code.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/wire.h"
#include "hlo/proto/reader.h"
#include "hlo/proto/writer.h"

namespace hlopipe::cpu_internal {
namespace {

// In protobuf's encoding. The fields of one constant, and of one step, follow
// each other.
enum StoredField : uint8_t {
  kObject = 1,
  kWorkspaceBytes,
  kFallible,
  kConstantSymbol,
  kConstantBytes,
  kModule,
  kStepComputation,
  kStepInstruction,
  kStepCombiner,
};

class Reader {
 public:
  absl::Status Read(const WireField& field) {
    Code& code = compiled_.code;
    const std::string_view payload = field.payload;
    if (field.number == kObject) code.parts.emplace_back(payload);
    if (field.number == kWorkspaceBytes)
      code.workspace_bytes = WireReader(payload).NextVarint().value_or(0);
    if (field.number == kFallible) code.fallible.emplace_back(payload);
    if (field.number == kConstantSymbol || field.number == kStepComputation)
      name_ = payload;
    if (field.number == kConstantBytes)
      code.constants.push_back(
          {std::string(name_),
           Literal::FromBytes(ElementType::kU8, {std::ssize(payload)},
                              payload)});
    if (field.number == kModule) return ReadModule(payload);
    if (field.number == kStepInstruction) {
      const auto found = instructions_.find({name_, payload});
      if (found == instructions_.end())
        return InvalidArgument("the stored code lacks the step ", payload);
      code.steps.push_back({found->second});
    }
    if (field.number == kStepCombiner && !code.steps.empty())
      code.steps.back().combiners.emplace_back(payload);
    return absl::OkStatus();
  }

  CompiledCode Finish() { return std::move(compiled_); }

 private:
  absl::Status ReadModule(std::string_view bytes) {
    if (compiled_.planned != nullptr)
      return InvalidArgument("the stored code has two modules");
    HLOPIPE_ASSIGN_OR_RETURN(compiled_.planned, ReadModuleProto(bytes));
    for (const Computation* computation : compiled_.planned->computations()) {
      for (const Instruction* instruction : computation->instructions())
        instructions_[{computation->name(), instruction->name()}] = instruction;
    }
    return absl::OkStatus();
  }

  CompiledCode compiled_;
  std::string_view name_;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>,
                      const Instruction*>
      instructions_;
};

}  // namespace

absl::StatusOr<std::string> StoreCode(const CompiledCode& compiled) {
  const Code& code = compiled.code;
  std::string bytes;
  for (const std::string& object : code.parts)
    AppendWireBytes(kObject, object, &bytes);
  AppendWireNumber(kWorkspaceBytes, code.workspace_bytes, &bytes);
  for (const std::string& name : code.fallible)
    AppendWireBytes(kFallible, name, &bytes);
  for (const ExternalConstant& constant : code.constants) {
    AppendWireBytes(kConstantSymbol, constant.symbol, &bytes);
    AppendWireBytes(kConstantBytes, constant.value.bytes(), &bytes);
  }
  if (compiled.planned == nullptr) return bytes;
  HLOPIPE_ASSIGN_OR_RETURN(const std::string module,
                           WriteModuleProto(*compiled.planned));
  AppendWireBytes(kModule, module, &bytes);
  for (const Step& step : code.steps) {
    AppendWireBytes(kStepComputation, step.instruction->parent()->name(),
                    &bytes);
    AppendWireBytes(kStepInstruction, step.instruction->name(), &bytes);
    for (const std::string& name : step.combiners)
      AppendWireBytes(kStepCombiner, name, &bytes);
  }
  return bytes;
}

absl::StatusOr<CompiledCode> RestoreCode(std::string_view bytes) {
  Reader reader;
  HLOPIPE_RETURN_IF_ERROR(ForEachField(
      bytes, [&](const WireField& field) { return reader.Read(field); }));
  return reader.Finish();
}

}  // namespace hlopipe::cpu_internal
