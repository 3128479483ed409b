#include "hlo/proto/reader.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/base/cancellation.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/format.h"
#include "hlo/io/wire.h"
#include "hlo/ir/module.h"
#include "hlo/proto/instruction_reader.h"
#include "hlo/proto/messages.h"
#include "hlo/proto/module.pb.h"
#include "hlo/proto/module_fields.h"
#include "hlo/proto/names.h"

namespace hlopipe {
namespace internal {
namespace {

constexpr ptrdiff_t kReleaseBytes = 4 << 20;

// A message apart from its one long list, which stays serialized.
template <typename Message>
absl::StatusOr<std::vector<std::string_view>> SplitOffList(
    std::string_view bytes, uint32_t list_number, Message& rest) {
  std::vector<std::string_view> list;
  std::string other_fields;
  HLOPIPE_RETURN_IF_ERROR(ForEachField(bytes, [&](const WireField& field) {
    if (field.HasPayload(list_number)) {
      list.push_back(field.payload);
    } else {
      other_fields.append(field.encoded);
    }
    return absl::OkStatus();
  }));
  HLOPIPE_RETURN_IF_ERROR(ParseMessage(other_fields, rest));
  return list;
}

// The first field of an HloSnapshot is an HloProto, and of that the module.
absl::StatusOr<std::string_view> Unwrap(std::string_view bytes) {
  std::optional<std::string_view> inner;
  HLOPIPE_RETURN_IF_ERROR(ForEachField(bytes, [&](const WireField& field) {
    if (!field.HasPayload(1) || !std::exchange(inner, field.payload))
      return absl::OkStatus();
    return InvalidArgument("the proto holds more than one module");
  }));
  if (!inner) return InvalidArgument("the proto holds no module");
  return *inner;
}

absl::Status SetParameters(Module& module, Computation* computation) {
  std::vector<Instruction*> found;
  for (Instruction* instruction : computation->instructions()) {
    if (instruction->is(Opcode::kParameter)) found.push_back(instruction);
  }
  std::vector<Instruction*> parameters(found.size());
  for (Instruction* parameter : found) {
    const int64_t number = parameter->Get(field::kParameterNumber);
    if (number < 0 || number >= std::ssize(found)) {
      return InvalidArgument(
          "instruction '", parameter->name(), "': its parameter number is ",
          number, ", but they must count from 0 to ", found.size() - 1);
    }
    if (const Instruction* other =
            std::exchange(parameters[number], parameter)) {
      return InvalidArgument("instruction '", parameter->name(),
                             "': its parameter number ", number,
                             " is also that of '", other->name(), "'");
    }
  }
  module.SetParameters(computation, parameters);
  return absl::OkStatus();
}

// Puts the instructions in the order of `ids`.
absl::Status ApplySchedule(Module& module, const ComputationScope& scope,
                           absl::Span<const int64_t> ids) {
  if (ids.size() != scope.computation->size()) {
    return InvalidArgument("its schedule has ", ids.size(), " of its ",
                           scope.computation->size(), " instructions");
  }
  const uint32_t first_id = scope.computation->first()->id();
  std::vector<bool> scheduled(ids.size());
  for (const int64_t id : ids) {
    Instruction* instruction = scope.Find(id);
    if (instruction == nullptr) {
      return InvalidArgument("no instruction has the id ", id,
                             " in its schedule");
    }
    if (scheduled[instruction->id() - first_id]) {
      return InvalidArgument("instruction '", instruction->name(),
                             "' is scheduled twice");
    }
    for (const auto& list :
         {instruction->operands(), instruction->control_predecessors()}) {
      for (const Instruction* needed : list) {
        if (scheduled[needed->id() - first_id]) continue;
        return InvalidArgument("instruction '", instruction->name(),
                               "' is scheduled before '", needed->name(),
                               "', which it needs");
      }
    }
    scheduled[instruction->id() - first_id] = true;
    module.Move(instruction, nullptr);
  }
  return absl::OkStatus();
}

class ModuleReader {
 public:
  ModuleReader(const xla::HloModuleProto& proto, Module& module,
               LossPolicy& losses, const ProtoReadOptions& options)
      : proto_(proto),
        module_(module),
        losses_(losses),
        options_(options),
        payloads_(proto.payloads().begin(), proto.payloads().end()),
        instruction_reader_(module, computations_, payloads_, losses) {}

  absl::Status Read(absl::Span<const std::string_view> computations) {
    for (const std::string_view bytes : computations) {
      xla::HloComputationProto proto;
      HLOPIPE_ASSIGN_OR_RETURN(
          const std::vector<std::string_view> instructions,
          SplitOffList(bytes,
                       xla::HloComputationProto::kInstructionsFieldNumber,
                       proto));
      if (absl::Status status = ReadComputation(proto, instructions);
          !status.ok()) {
        return WithContext(
            status,
            absl::StrCat("computation '", absl::CEscape(proto.name()), "'"));
      }
    }
    HLOPIPE_RETURN_IF_ERROR(SetEntry());
    return CheckSchedule();
  }

 private:
  absl::Status ReadComputation(
      xla::HloComputationProto& proto,
      absl::Span<const std::string_view> instructions) {
    proto.clear_program_shape();  // It follows from the instructions.
    HLOPIPE_RETURN_IF_ERROR(losses_.DropUnknownFields(proto));
    ComputationScope scope = {
        .computation = module_.AddComputation(SanitizedName(proto.name()))};
    if (!names_.insert(scope.computation->name()).second) {
      return InvalidArgument("the name is used twice");
    }
    module_.SetExecutionThread(scope.computation, proto.execution_thread());
    scope.by_id.reserve(instructions.size());
    scope.names.reserve(instructions.size());
    for (const std::string_view bytes : instructions) {
      HLOPIPE_RETURN_IF_ERROR(CheckCancellation(options_.cancellation));
      HLOPIPE_RETURN_IF_ERROR(instruction_reader_.Read(bytes, scope));
      ReleaseThrough(bytes);
    }
    Instruction* root = scope.Find(proto.root_id());
    if (root == nullptr) {
      return InvalidArgument("no instruction has the id ", proto.root_id(),
                             " of its root");
    }
    module_.SetRoot(scope.computation, root);
    HLOPIPE_RETURN_IF_ERROR(SetParameters(module_, scope.computation));
    if (!computations_.emplace(proto.id(), scope.computation).second) {
      return InvalidArgument("its id ", proto.id(), " is used twice");
    }
    const auto& sequences = proto_.schedule().sequences();
    const auto sequence = sequences.find(proto.id());
    if (sequence == sequences.end()) return absl::OkStatus();
    ++sequences_applied_;
    return ApplySchedule(module_, scope, sequence->second.instruction_ids());
  }

  absl::Status SetEntry() {
    const auto entry = computations_.find(proto_.entry_computation_id());
    // The id follows the computations, so a file that ends between two has 0.
    const bool is_cut_off =
        entry != computations_.end() && entry->first == 0 &&
        !proto_.entry_computation_name().empty() &&
        SanitizedName(proto_.entry_computation_name()) != entry->second->name();
    if (entry == computations_.end() || is_cut_off) {
      return InvalidArgument("the entry computation '",
                             absl::CEscape(proto_.entry_computation_name()),
                             "' with id ", proto_.entry_computation_id(),
                             " is missing; is the proto truncated?");
    }
    module_.SetEntry(entry->second);
    return absl::OkStatus();
  }

  absl::Status CheckSchedule() const {
    if (sequences_applied_ == proto_.schedule().sequences().size())
      return absl::OkStatus();
    return InvalidArgument(
        "the schedule has a computation that the module has not");
  }

  void ReleaseThrough(std::string_view bytes) {
    if (!options_.release) return;
    if (unreleased_ == nullptr) unreleased_ = bytes.data();
    const char* end = bytes.data() + bytes.size();
    if (end - unreleased_ >= kReleaseBytes) {
      options_.release(std::string_view(std::exchange(unreleased_, end), end));
    }
  }

  const xla::HloModuleProto& proto_;
  Module& module_;
  LossPolicy& losses_;
  const ProtoReadOptions& options_;
  const std::vector<std::string_view> payloads_;
  ComputationsById computations_;
  absl::flat_hash_set<std::string_view> names_;
  InstructionReader instruction_reader_;
  size_t sequences_applied_ = 0;
  const char* unreleased_ = nullptr;
};

}  // namespace
}  // namespace internal

absl::StatusOr<std::unique_ptr<Module>> ReadModuleProto(
    std::string_view bytes, Format format, const ProtoReadOptions& options) {
  if (!format.is_hlo_proto())
    return InvalidArgument("the format is not one of XLA's protos");
  internal::LossPolicy losses(options);
  std::string wire;
  if (format.is_text) {
    HLOPIPE_ASSIGN_OR_RETURN(
        wire, internal::TextToWire(bytes, format.content, losses));
    bytes = wire;
  }
  if (format.content == Content::kHloSnapshot) {
    HLOPIPE_ASSIGN_OR_RETURN(bytes, internal::Unwrap(bytes));
  }
  if (format.content != Content::kHloModuleProto) {
    HLOPIPE_ASSIGN_OR_RETURN(bytes, internal::Unwrap(bytes));
  }
  xla::HloModuleProto proto;
  HLOPIPE_ASSIGN_OR_RETURN(
      const std::vector<std::string_view> computations,
      internal::SplitOffList(
          bytes, xla::HloModuleProto::kComputationsFieldNumber, proto));
  auto module = std::make_unique<Module>(internal::SanitizedName(proto.name()));
  HLOPIPE_RETURN_IF_ERROR(
      internal::ModuleReader(proto, *module, losses, options)
          .Read(computations));
  HLOPIPE_RETURN_IF_ERROR(
      internal::ReadModuleFields(std::move(proto), *module, losses));
  return module;
}

}  // namespace hlopipe
