#include "hlo/proto/instruction_reader.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/unknown_field_set.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/message.h"
#include "hlo/io/wire.h"
#include "hlo/ir/legacy_opcodes.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ir/sharding.h"
#include "hlo/proto/annotations.h"
#include "hlo/proto/field_table.h"
#include "hlo/proto/instruction.pb.h"
#include "hlo/proto/literals.h"
#include "hlo/proto/messages.h"
#include "hlo/proto/names.h"
#include "hlo/proto/shapes.h"
#include "hlo/proto/sharding.h"
#include "hlo/proto/unknown_fields.h"

namespace hlopipe::internal {
namespace {

using Proto = xla::HloInstructionProto;

constexpr int64_t kLowHalf = 0xFFFF'FFFF;

template <typename T, typename Convert>
absl::StatusOr<T> Cached(absl::flat_hash_map<std::string, T>& cache,
                         std::string_view bytes, Convert convert) {
  if (const auto it = cache.find(bytes); it != cache.end()) return it->second;
  HLOPIPE_ASSIGN_OR_RETURN(const T value, convert());
  cache.emplace(bytes, value);
  return value;
}

bool FollowsAsyncStart(Opcode opcode) {
  return opcode == Opcode::kAsyncUpdate || opcode == Opcode::kAsyncDone;
}

// Nothing if the opcode takes any number.
std::optional<size_t> CalleeCount(Opcode opcode) {
  if (opcode == Opcode::kUnknown) return std::nullopt;
  size_t count = 0;
  for (const FieldUse& use : Info(opcode).fields) {
    if (Info(use.field).kind == FieldKind::kCallees) return std::nullopt;
    count += Info(use.field).kind == FieldKind::kCallee;
  }
  return count;
}

ComparisonType NaturalOrder(ElementType type) {
  if (IsFloat(type) || IsComplex(type)) return ComparisonType::kFloat;
  return IsSigned(type) ? ComparisonType::kSigned : ComparisonType::kUnsigned;
}

// Rewrites what older XLA said in other ways, and drops what says nothing.
void Normalize(Opcode opcode, Proto& proto) {
  if (proto.all_reduce_id() > 0) proto.set_channel_id(proto.all_reduce_id());
  proto.clear_all_reduce_id();
  if (proto.is_cross_program_prefetch() &&
      !proto.has_cross_program_prefetch_index()) {
    proto.set_cross_program_prefetch_index(0);
  }
  proto.clear_is_cross_program_prefetch();
  proto.clear_async_group_id();
  if (opcode != Opcode::kTopK && !proto.is_stable()) proto.clear_is_stable();
  if (FollowsAsyncStart(opcode) || proto.async_execution_thread() == "main") {
    proto.clear_async_execution_thread();
  }
  const xla::ResultAccuracy& accuracy = proto.result_accuracy();
  if (accuracy.mode() == xla::ResultAccuracy::DEFAULT &&
      !accuracy.has_tolerance()) {
    proto.clear_result_accuracy();
  }
}

// Names the first field of `rest` that says anything; empty if none does.
std::string DescribeRest(Proto& rest) {
  const auto& reflection = *rest.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(rest, &fields);
  for (const auto* field : fields) {
    if (field->is_repeated() || field->message_type() == nullptr ||
        reflection.GetMessage(rest, field).ByteSizeLong() > 0) {
      return absl::StrCat("field '", field->name(), "' for this opcode");
    }
  }
  if (rest.unknown_fields().empty()) return "";
  return DescribeField(rest.unknown_fields().field(0).number(),
                       "HloInstructionProto");
}

}  // namespace

Instruction* ComputationScope::Find(int64_t id) const {
  auto it = by_id.find(id);
  if (it == by_id.end() && (id & kLowHalf) == id)
    it = by_id.find(high_half | id);
  return it == by_id.end() ? nullptr : it->second;
}

void InstructionReader::Part::Add(std::string_view payload) {
  if (!std::exchange(present_, true)) {
    first_ = payload;
    return;
  }
  if (merged_.empty()) merged_ = first_;
  merged_.append(payload);
}

absl::Status InstructionReader::Read(std::string_view bytes,
                                     ComputationScope& scope) {
  operand_ids_.clear();
  predecessor_ids_.clear();
  callee_ids_.clear();
  other_fields_.clear();
  Parts parts;
  absl::Status status = ForEachField(
      bytes, [&](const WireField& field) { return Split(field, parts); });
  if (status.ok()) status = Add(parts, scope);
  if (status.ok()) return status;
  return WithContext(
      status, absl::StrCat("instruction '", absl::CEscape(parts.name), "'"));
}

absl::Status InstructionReader::Split(const WireField& field, Parts& parts) {
  switch (field.number) {
    case Proto::kIdFieldNumber: {
      HLOPIPE_ASSIGN_OR_RETURN(parts.id, IntegerOf(field));
      return absl::OkStatus();
    }
    case Proto::kOperandIdsFieldNumber:
      return AppendIntegers(field, operand_ids_);
    case Proto::kControlPredecessorIdsFieldNumber:
      return AppendIntegers(field, predecessor_ids_);
    case Proto::kCalledComputationIdsFieldNumber:
      return AppendIntegers(field, callee_ids_);
    case Proto::kNameFieldNumber:
      parts.name = field.payload;
      break;
    case Proto::kOpcodeFieldNumber:
      parts.opcode = field.payload;
      break;
    case Proto::kShapeFieldNumber:
      parts.shape.Add(field.payload);
      break;
    case Proto::kMetadataFieldNumber:
      parts.metadata.Add(field.payload);
      break;
    case Proto::kLiteralFieldNumber:
      parts.literal.Add(field.payload);
      break;
    case Proto::kShardingFieldNumber:
      parts.sharding.Add(field.payload);
      break;
    case Proto::kFrontendAttributesFieldNumber:
      parts.attributes.Add(field.payload);
      break;
    default:
      other_fields_.append(field.encoded);
      return absl::OkStatus();
  }
  if (field.is_delimited) return absl::OkStatus();
  return InvalidArgument("field ", field.number, " should not be a number");
}

absl::Status InstructionReader::Add(const Parts& parts,
                                    ComputationScope& scope) {
  if (module_.instruction_count() >= kMaxInstructions) {
    return ResourceExhausted("there are more instructions than the limit of ",
                             kMaxInstructions);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Opcode opcode, ReadOpcode(parts.opcode));
  HLOPIPE_ASSIGN_OR_RETURN(Shape shape, ReadShape(parts.shape));
  // As in text, a value that is written out has no dynamic dimensions.
  if (opcode == Opcode::kConstant && parts.literal.present() &&
      shape.dynamic_mask() != 0) {
    shape = Shape::Array(module_.context(), shape.type(), shape.dims(),
                         shape.layout());
  }
  HLOPIPE_RETURN_IF_ERROR(ReadOperands(opcode, scope));
  HLOPIPE_RETURN_IF_ERROR(ReadCallees(opcode));
  HLOPIPE_ASSIGN_OR_RETURN(const Properties properties,
                           ReadProperties(opcode, shape, parts));
  HLOPIPE_ASSIGN_OR_RETURN(Annotations annotations, ReadAnnotations(parts));
  annotations.sharding = SpreadOverLeaves(annotations.sharding, shape);
  std::string sanitized;
  if (!IsValidName(parts.name)) sanitized = SanitizedName(parts.name);
  Instruction* instruction = module_.AddInstruction(
      scope.computation, {opcode, shape, operands_, properties, callees_},
      sanitized.empty() ? parts.name : sanitized);
  module_.SetAnnotations(instruction, annotations);
  for (const int64_t id : predecessor_ids_) {
    Instruction* predecessor = scope.Find(id);
    if (predecessor == nullptr) {
      return InvalidArgument("no earlier instruction has the id ", id,
                             " of its control predecessor");
    }
    module_.AddControlEdge(predecessor, instruction);
  }
  return Register(instruction, parts.id, scope);
}

absl::Status InstructionReader::Register(Instruction* instruction, int64_t id,
                                         ComputationScope& scope) {
  if (!scope.names.insert(instruction->name()).second) {
    return InvalidArgument("the name '", instruction->name(),
                           "' is used twice");
  }
  const auto [entry, is_new] = scope.by_id.emplace(id, instruction);
  if (!is_new) {
    return InvalidArgument("its id ", id, " is also that of '",
                           entry->second->name(), "'");
  }
  scope.high_half = id & ~kLowHalf;
  return absl::OkStatus();
}

absl::StatusOr<Opcode> InstructionReader::ReadOpcode(std::string_view name) {
  if (!IsValidName(name)) {
    return InvalidArgument("'", absl::CEscape(name), "' is not an opcode");
  }
  if (const std::optional<Opcode> opcode = OpcodeNamed(name)) return *opcode;
  if (const auto legacy = LegacyOpcodeNamed(name)) {
    if (legacy->direction) {
      AppendWireBytes(Proto::kComparisonDirectionFieldNumber,
                      Info(Field::kDirection)
                          .enum_names[static_cast<size_t>(*legacy->direction)],
                      &other_fields_);
    }
    return legacy->opcode;
  }
  HLOPIPE_RETURN_IF_ERROR(
      losses_.AllowUnknown(absl::StrCat("opcode '", name, "'")));
  return Opcode::kUnknown;
}

absl::Status InstructionReader::ReadOperands(Opcode opcode,
                                             const ComputationScope& scope) {
  const int arity = Info(opcode).arity;
  if (arity != OpcodeInfo::kVariadic && arity != operand_ids_.size()) {
    return InvalidArgument(opcode, " takes ", arity,
                           arity == 1 ? " operand" : " operands", ", not ",
                           operand_ids_.size());
  }
  operands_.clear();
  for (const int64_t id : operand_ids_) {
    if (operands_.emplace_back(scope.Find(id)) == nullptr) {
      return InvalidArgument("no earlier instruction has the id ", id,
                             " of operand ", operands_.size() - 1);
    }
  }
  return absl::OkStatus();
}

absl::Status InstructionReader::ReadCallees(Opcode opcode) {
  callees_.clear();
  // Older XLA repeats the callee of the start.
  if (FollowsAsyncStart(opcode)) return absl::OkStatus();
  if (callee_ids_.size() > kMaxCallees) {
    return ResourceExhausted("it calls more computations than the limit of ",
                             kMaxCallees);
  }
  if (const auto count = CalleeCount(opcode);
      count && *count != callee_ids_.size()) {
    return InvalidArgument(opcode, " calls ", *count,
                           *count == 1 ? " computation" : " computations",
                           ", not ", callee_ids_.size());
  }
  for (const int64_t id : callee_ids_) {
    const auto callee = computations_.find(id);
    if (callee == computations_.end()) {
      return InvalidArgument("no earlier computation has the id ", id,
                             " that it calls");
    }
    callees_.push_back(callee->second);
  }
  // On the wire the body comes first.
  if (opcode == Opcode::kWhile) std::swap(callees_[0], callees_[1]);
  return absl::OkStatus();
}

absl::StatusOr<Shape> InstructionReader::ReadShape(const Part& part) {
  if (!part.present()) return InvalidArgument("it has no shape");
  return Cached(shapes_, part.bytes(), [&]() -> absl::StatusOr<Shape> {
    xla::ShapeProto proto;
    HLOPIPE_RETURN_IF_ERROR(ParseMessage(part.bytes(), proto));
    HLOPIPE_RETURN_IF_ERROR(losses_.DropUnknownFields(proto));
    return ShapeFromProto(module_.context(), proto);
  });
}

absl::StatusOr<Annotations> InstructionReader::ReadAnnotations(
    const Parts& parts) {
  Context& context = module_.context();
  Annotations annotations;
  HLOPIPE_ASSIGN_OR_RETURN(
      annotations.metadata,
      MetadataFromWire(context, parts.metadata.bytes(), payloads_, losses_));
  if (const std::string_view bytes = parts.attributes.bytes(); !bytes.empty()) {
    HLOPIPE_ASSIGN_OR_RETURN(
        annotations.attributes, Cached(attribute_sets_, bytes, [&] {
          return AttributesFromWire(context, bytes, losses_);
        }));
  }
  if (parts.sharding.present()) {
    const auto convert = [&]() -> absl::StatusOr<Sharding> {
      xla::OpSharding proto;
      HLOPIPE_RETURN_IF_ERROR(ParseMessage(parts.sharding.bytes(), proto));
      HLOPIPE_RETURN_IF_ERROR(losses_.DropUnknownFields(proto));
      return ShardingFromProto(context, proto);
    };
    HLOPIPE_ASSIGN_OR_RETURN(
        annotations.sharding,
        Cached(shardings_, parts.sharding.bytes(), convert));
  }
  return annotations;
}

absl::StatusOr<Properties> InstructionReader::ReadProperties(
    Opcode opcode, Shape shape, const Parts& parts) {
  HLOPIPE_ASSIGN_OR_RETURN(
      const Properties properties,
      FieldsDependOnOperands(opcode) || opcode == Opcode::kUnknown
          ? ReadFields(opcode)
          : Cached(properties_by_opcode_[static_cast<int>(opcode)],
                   other_fields_, [&] { return ReadFields(opcode); }));
  const auto with = [&](auto key, auto value) {
    return PropertiesBuilder(module_.context(), properties)
        .Set(key, value)
        .Build();
  };
  if (parts.literal.present()) {
    HLOPIPE_ASSIGN_OR_RETURN(const Literal* literal,
                             ReadLiteral(opcode, shape, parts.literal));
    return with(field::kLiteral, literal);
  }
  if (opcode == Opcode::kUnknown)
    return with(field::kUnknownOpcode, parts.opcode);
  if (opcode == Opcode::kOutfeed && !properties.Has(Field::kOutfeedShape))
    return with(field::kOutfeedShape, operands_[0]->shape());  // As in text.
  if (opcode == Opcode::kCompare && properties.Get(field::kComparisonType) ==
                                        NaturalOrder(operands_[0]->type())) {
    return with(field::kComparisonType, ComparisonType::kDefault);
  }
  return properties;
}

absl::StatusOr<Properties> InstructionReader::ReadFields(Opcode opcode) {
  Proto proto;
  HLOPIPE_RETURN_IF_ERROR(ParseMessage(other_fields_, proto));
  // Those of the instruction itself are kept below.
  google::protobuf::UnknownFieldSet unknown;
  unknown.Swap(proto.mutable_unknown_fields());
  HLOPIPE_RETURN_IF_ERROR(losses_.DropUnknownFields(proto));
  unknown.Swap(proto.mutable_unknown_fields());

  if (proto.has_backend_config_payload()) {
    HLOPIPE_ASSIGN_OR_RETURN(
        const std::string_view config,
        ResolvePayload(proto.backend_config_payload(), payloads_));
    proto.set_backend_config(config);
    proto.clear_backend_config_payload();
  }
  Normalize(opcode, proto);
  // The rest of that message is known, so it would go unnoticed below.
  if (opcode == Opcode::kCustomCall &&
      proto.precision_config().algorithm() != 0)
    HLOPIPE_RETURN_IF_ERROR(
        losses_.DropUnknown("field 'algorithm' of a custom-call"));
  PropertiesBuilder properties(module_.context());
  HLOPIPE_RETURN_IF_ERROR(
      TakeFields(opcode, operands_, proto, module_.context(), properties));
  const std::string rest = DescribeRest(proto);
  if (!rest.empty()) HLOPIPE_RETURN_IF_ERROR(losses_.AllowUnknown(rest));
  properties.Set(field::kUnknownFields,
                 UnknownFieldsFromWire(
                     rest.empty() ? "" : proto.SerializeAsString(),
                     absl::MakeSpan(callees_).first(
                         opcode == Opcode::kUnknown ? callees_.size() : 0)));
  return properties.Build();
}

absl::StatusOr<const Literal*> InstructionReader::ReadLiteral(
    Opcode opcode, Shape shape, const Part& part) {
  if (opcode != Opcode::kConstant && opcode != Opcode::kCustomCall) {
    return InvalidArgument(
        "only a constant or a custom-call may have a literal");
  }
  Context& context = module_.context();
  HLOPIPE_ASSIGN_OR_RETURN(const Literal literal,
                           LiteralFromWire(context, part.bytes()));
  if (opcode == Opcode::kConstant && !HasShape(literal, shape)) {
    return InvalidArgument("its shape is ", shape,
                           ", but that of its literal is ",
                           literal.GetShape(context));
  }
  return context.InternLiteral(literal);
}

}  // namespace hlopipe::internal
