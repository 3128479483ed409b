#include "hlo/proto/writer.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "google/protobuf/descriptor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/message.h"
#include "hlo/io/wire.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/proto/annotations.h"
#include "hlo/proto/device_counts.h"
#include "hlo/proto/field_table.h"
#include "hlo/proto/literals.h"
#include "hlo/proto/messages.h"
#include "hlo/proto/module.pb.h"
#include "hlo/proto/module_fields.h"
#include "hlo/proto/names.h"
#include "hlo/proto/shapes.h"
#include "hlo/proto/sharding.h"
#include "hlo/proto/unknown_fields.h"

namespace hlopipe {
namespace internal {
namespace {

using InstructionProto = xla::HloInstructionProto;
using ComputationProto = xla::HloComputationProto;
using ModuleProto = xla::HloModuleProto;

// The serialized forms of interned values, each made once.
template <typename Key>
class WireCache {
 public:
  // The result lasts until the next call.
  absl::StatusOr<std::string_view> Get(
      const Key& key, absl::FunctionRef<absl::Status(std::string&)> serialize) {
    const auto [entry, is_new] = bytes_.try_emplace(key);
    if (is_new) HLOPIPE_RETURN_IF_ERROR(serialize(entry->second));
    return entry->second;
  }

 private:
  absl::flat_hash_map<Key, std::string> bytes_;
};

absl::Status SerializeFields(const Instruction& instruction, std::string& out) {
  InstructionProto proto;
  HLOPIPE_RETURN_IF_ERROR(
      PutFields(instruction.opcode(), instruction.properties(), proto));
  HLOPIPE_ASSIGN_OR_RETURN(
      const std::string unknown,
      UnknownFieldsToWire(instruction.Get(field::kUnknownFields)));
  out = proto.SerializeAsString() + unknown;
  return absl::OkStatus();
}

// Writes straight to the wire, a computation at a time. Ids count from 1
// through the whole module and fit 32 bits, which every release of XLA accepts.
class ModuleWriter {
 public:
  ModuleWriter(const Module& module,
               absl::FunctionRef<void(std::string_view)> sink)
      : module_(module),
        sink_(sink),
        instruction_ids_(module.instruction_id_limit()),
        computation_ids_(module.computation_id_limit()),
        is_fused_(module.computation_id_limit()) {}

  absl::Status Write(const ProtoWriteOptions& options) {
    const std::vector<Computation*> computations =
        module_.ComputationsInPostOrder();
    AssignIds(computations);
    AssignNames();
    ReplaceChannelZero(options);
    std::string fields;
    AppendWireBytes(ModuleProto::kNameFieldNumber,
                    SanitizedName(module_.name()), &fields);
    AppendWireBytes(ModuleProto::kEntryComputationNameFieldNumber,
                    NameOf(module_.entry()), &fields);
    HLOPIPE_RETURN_IF_ERROR(Emit(fields));
    for (const Computation* computation : computations) {
      HLOPIPE_RETURN_IF_ERROR(WriteComputation(*computation));
    }
    fields.clear();
    AppendWireNumber(ModuleProto::kEntryComputationIdFieldNumber,
                     IdOf(module_.entry()), &fields);
    if (module_.config().is_scheduled) {
      AppendWireBytes(ModuleProto::kScheduleFieldNumber, Schedule(computations),
                      &fields);
    }
    HLOPIPE_RETURN_IF_ERROR(AppendModuleFields(module_, options, fields));
    return Emit(fields);
  }

 private:
  uint32_t IdOf(const Instruction* i) const {
    return instruction_ids_[i->id()];
  }
  uint32_t IdOf(const Computation* c) const {
    return computation_ids_[c->id()];
  }

  template <typename T>
  std::string_view NameOf(const T* named) const {
    const auto renamed = renamed_.find(named);
    return renamed == renamed_.end() ? named->name() : renamed->second;
  }

  void AssignIds(absl::Span<Computation* const> computations) {
    uint32_t last_instruction = 0, last_computation = 0;
    for (const Computation* computation : computations) {
      computation_ids_[computation->id()] = ++last_computation;
      for (const Instruction* instruction : computation->instructions()) {
        instruction_ids_[instruction->id()] = ++last_instruction;
        if (instruction->properties().Has(Field::kChannelId))
          channels_.insert(instruction->Get(field::kChannelId));
        if (instruction->is(Opcode::kFusion))
          is_fused_[instruction->callee()->id()] = true;
      }
    }
  }

  void AssignNames() {
    NameUniquer computation_names, instruction_names;
    const auto assign = [this](NameUniquer& uniquer, const auto* named) {
      const std::string_view name = uniquer.Unique(named->name());
      if (name != named->name()) renamed_.emplace(named, name);
    };
    for (const Computation* computation : module_.computations()) {
      assign(computation_names, computation);
      for (const Instruction* instruction : computation->instructions()) {
        assign(instruction_names, instruction);
      }
    }
  }

  // To a proto 0 is no channel, and without one a collective would speak to
  // other devices.
  void ReplaceChannelZero(const ProtoWriteOptions& options) {
    if (!channels_.contains(0)) return;
    while (channels_.contains(channel_for_zero_)) ++channel_for_zero_;
    if (options.warn) {
      options.warn(absl::StrCat("channel_id=0 becomes ", channel_for_zero_,
                                ": in a proto, 0 means no channel"));
    }
  }

  absl::Status Emit(std::string_view bytes) {
    size_ += bytes.size();
    if (size_ > kMaxMessageBytes) return MessageTooLarge();
    sink_(bytes);
    return absl::OkStatus();
  }

  absl::Status WriteComputation(const Computation& computation) {
    std::string out;
    AppendWireBytes(ComputationProto::kNameFieldNumber, NameOf(&computation),
                    &out);
    for (const Instruction* instruction : computation.instructions()) {
      instruction_.clear();
      if (absl::Status status = AppendInstruction(*instruction, instruction_);
          !status.ok()) {
        return WithContext(
            status, absl::StrCat("instruction '", instruction->name(), "'"));
      }
      AppendWireBytes(ComputationProto::kInstructionsFieldNumber, instruction_,
                      &out);
      if (out.size() > kMaxMessageBytes) return MessageTooLarge();
    }
    HLOPIPE_RETURN_IF_ERROR(AppendSignature(computation, out));
    AppendWireNumber(ComputationProto::kIdFieldNumber, IdOf(&computation),
                     &out);
    AppendWireNumber(ComputationProto::kRootIdFieldNumber,
                     IdOf(computation.root()), &out);
    if (is_fused_[computation.id()]) {
      AppendWireNumber(ComputationProto::kIsFusionComputationFieldNumber, 1,
                       &out);
    }
    if (const std::string_view thread = computation.execution_thread();
        !thread.empty()) {
      HLOPIPE_RETURN_IF_ERROR(
          CheckUtf8(thread, "the name of an execution thread"));
      AppendWireBytes(ComputationProto::kExecutionThreadFieldNumber, thread,
                      &out);
    }
    std::string header;
    AppendWireHeader(ModuleProto::kComputationsFieldNumber, out.size(),
                     &header);
    HLOPIPE_RETURN_IF_ERROR(Emit(header));
    return Emit(out);
  }

  absl::Status AppendSignature(const Computation& computation,
                               std::string& out) {
    using Proto = xla::ProgramShapeProto;
    std::string signature;
    for (const Instruction* parameter : computation.parameters()) {
      HLOPIPE_RETURN_IF_ERROR(AppendShape(Proto::kParametersFieldNumber,
                                          parameter->shape(), signature));
      AppendWireBytes(Proto::kParameterNamesFieldNumber, NameOf(parameter),
                      &signature);
    }
    HLOPIPE_RETURN_IF_ERROR(AppendShape(
        Proto::kResultFieldNumber, computation.root()->shape(), signature));
    AppendWireBytes(ComputationProto::kProgramShapeFieldNumber, signature,
                    &out);
    return absl::OkStatus();
  }

  absl::Status AppendInstruction(const Instruction& instruction,
                                 std::string& out) {
    using Proto = InstructionProto;
    AppendWireBytes(Proto::kNameFieldNumber, NameOf(&instruction), &out);
    AppendWireBytes(Proto::kOpcodeFieldNumber,
                    instruction.is(Opcode::kUnknown)
                        ? instruction.Get(field::kUnknownOpcode)
                        : Name(instruction.opcode()),
                    &out);
    HLOPIPE_RETURN_IF_ERROR(
        AppendShape(Proto::kShapeFieldNumber, instruction.shape(), out));
    AppendWireNumber(Proto::kIdFieldNumber, IdOf(&instruction), &out);
    AppendIds(Proto::kOperandIdsFieldNumber, instruction.operands(), out);
    AppendIds(Proto::kControlPredecessorIdsFieldNumber,
              instruction.control_predecessors(), out);
    if (instruction.is(Opcode::kWhile)) {
      // On the wire the body comes first.
      AppendIds<Computation>(Proto::kCalledComputationIdsFieldNumber,
                             {instruction.callee(1), instruction.callee(0)},
                             out);
    } else {
      AppendIds(Proto::kCalledComputationIdsFieldNumber, instruction.callees(),
                out);
    }
    HLOPIPE_ASSIGN_OR_RETURN(
        const std::string_view fields,
        fields_.Get({instruction.opcode(), instruction.properties()},
                    [&](std::string& bytes) {
                      return SerializeFields(instruction, bytes);
                    }));
    out.append(fields);
    if (channel_for_zero_ != 0 && instruction.Get(field::kChannelId) == 0) {
      // The host knows its transfers by their numbers.
      if (instruction.Get(field::kIsHostTransfer))
        return InvalidArgument("a proto cannot hold a host's channel_id=0");
      AppendWireNumber(Proto::kChannelIdFieldNumber, channel_for_zero_, &out);
    }
    HLOPIPE_RETURN_IF_ERROR(AppendLiteral(instruction, out));
    return AppendAnnotations(instruction.annotations(), out);
  }

  template <typename T>
  void AppendIds(uint32_t number, absl::Span<T* const> list, std::string& out) {
    if (list.empty()) return;
    part_.clear();
    for (const T* entry : list) AppendVarint(IdOf(entry), &part_);
    AppendWireBytes(number, part_, &out);
  }

  absl::Status AppendShape(uint32_t number, Shape shape, std::string& out) {
    const auto serialize = [shape](std::string& bytes) {
      xla::ShapeProto proto;
      ShapeToProto(shape, proto);
      bytes = proto.SerializeAsString();
      return absl::OkStatus();
    };
    HLOPIPE_ASSIGN_OR_RETURN(const std::string_view bytes,
                             shapes_.Get(shape, serialize));
    AppendWireBytes(number, bytes, &out);
    return absl::OkStatus();
  }

  absl::Status AppendLiteral(const Instruction& instruction,
                             std::string& out) const {
    const Literal* literal = instruction.Get(field::kLiteral);
    if (literal == nullptr) return absl::OkStatus();
    const Shape shape = instruction.is(Opcode::kConstant) &&
                                HasShape(*literal, instruction.shape())
                            ? instruction.shape()
                            : literal->GetShape(module_.context());
    std::string bytes;
    HLOPIPE_RETURN_IF_ERROR(AppendLiteralWire(*literal, shape, bytes));
    AppendWireBytes(InstructionProto::kLiteralFieldNumber, bytes, &out);
    return absl::OkStatus();
  }

  absl::Status AppendAnnotations(const Annotations& annotations,
                                 std::string& out) {
    if (!annotations.metadata.empty()) {
      part_.clear();
      HLOPIPE_RETURN_IF_ERROR(
          AppendMetadataWire(annotations.metadata.fields(), part_));
      AppendWireBytes(InstructionProto::kMetadataFieldNumber, part_, &out);
    }
    if (const AttributeSet attributes = annotations.attributes;
        !attributes.empty()) {
      const auto serialize = [&](std::string& bytes) {
        return AppendAttributesWire(attributes, bytes);
      };
      HLOPIPE_ASSIGN_OR_RETURN(const std::string_view bytes,
                               attribute_sets_.Get(attributes, serialize));
      AppendWireBytes(InstructionProto::kFrontendAttributesFieldNumber, bytes,
                      &out);
    }
    if (const Sharding sharding = annotations.sharding; !sharding.empty()) {
      const auto serialize = [&](std::string& bytes) -> absl::Status {
        HLOPIPE_ASSIGN_OR_RETURN(const xla::OpSharding proto,
                                 ShardingToProto(sharding));
        bytes = proto.SerializeAsString();
        return absl::OkStatus();
      };
      HLOPIPE_ASSIGN_OR_RETURN(const std::string_view bytes,
                               shardings_.Get(sharding, serialize));
      AppendWireBytes(InstructionProto::kShardingFieldNumber, bytes, &out);
    }
    return absl::OkStatus();
  }

  // A map from the id of each computation that is not fused to its sequence.
  std::string Schedule(absl::Span<Computation* const> computations) const {
    using Proto = xla::HloScheduleProto;
    std::string schedule;
    for (const Computation* computation : computations) {
      if (is_fused_[computation->id()]) continue;
      Proto::InstructionSequence sequence;
      for (const Instruction* instruction : computation->instructions()) {
        sequence.add_instruction_ids(IdOf(instruction));
      }
      std::string entry;
      AppendWireNumber(kMapKey, IdOf(computation), &entry);
      AppendWireBytes(kMapValue, sequence.SerializeAsString(), &entry);
      AppendWireBytes(Proto::kSequencesFieldNumber, entry, &schedule);
    }
    return schedule;
  }

  const Module& module_;
  absl::FunctionRef<void(std::string_view)> sink_;
  size_t size_ = 0;

  std::vector<uint32_t> instruction_ids_;
  std::vector<uint32_t> computation_ids_;
  std::vector<bool> is_fused_;
  absl::flat_hash_set<int64_t> channels_;
  int64_t channel_for_zero_ = 0;
  absl::flat_hash_map<const void*, std::string>
      renamed_;  // Nearly always empty.

  WireCache<Shape> shapes_;
  WireCache<AttributeSet> attribute_sets_;
  WireCache<Sharding> shardings_;
  WireCache<std::pair<Opcode, Properties>> fields_;
  std::string instruction_, part_;  // Scratch space.
};

}  // namespace
}  // namespace internal

absl::Status WriteModuleProto(const Module& module,
                              const ProtoWriteOptions& options,
                              absl::FunctionRef<void(std::string_view)> sink) {
  if (!options.as_text)
    return internal::ModuleWriter(module, sink).Write(options);
  HLOPIPE_ASSIGN_OR_RETURN(const std::string bytes,
                           WriteModuleProto(module, {.warn = options.warn}));
  HLOPIPE_ASSIGN_OR_RETURN(const std::string text,
                           internal::ModuleWireToText(bytes));
  sink(text);
  return absl::OkStatus();
}

absl::StatusOr<std::string> WriteModuleProto(const Module& module,
                                             const ProtoWriteOptions& options) {
  std::string bytes;
  HLOPIPE_RETURN_IF_ERROR(WriteModuleProto(
      module, options, [&](std::string_view piece) { bytes.append(piece); }));
  return bytes;
}

absl::StatusOr<std::string> WriteShardingProto(Sharding sharding) {
  HLOPIPE_ASSIGN_OR_RETURN(const xla::OpSharding proto,
                           ShardingToProto(sharding));
  return proto.SerializeAsString();
}

std::vector<std::string> FieldsThatTextLacks(const Module& module) {
  const std::string& bytes = module.config().proto_only_fields;
  xla::HloModuleProto proto;
  if (bytes.empty() || !proto.ParseFromString(bytes)) return {};
  // These number a process's modules, or follow from the shapes.
  proto.clear_id();
  proto.clear_pjrt_id();
  proto.clear_is_dynamic();
  // Text has the counts, and they say as much.
  if (internal::IsDefaultAssignment(proto.device_assignment()))
    proto.clear_device_assignment();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  xla::HloModuleProto::GetReflection()->ListFields(proto, &fields);
  std::vector<std::string> names;
  for (const google::protobuf::FieldDescriptor* field : fields) {
    if (field->is_repeated() || field->message_type() == nullptr ||
        xla::HloModuleProto::GetReflection()
                ->GetMessage(proto, field)
                .ByteSizeLong() > 0)
      names.emplace_back(field->name());
  }
  for (int i = 0; i < proto.unknown_fields().field_count(); ++i)
    names.push_back(DescribeField(proto.unknown_fields().field(i).number(),
                                  "HloModuleProto"));
  return names;
}

}  // namespace hlopipe
