#include "hlo/stablehlo/carried.h"

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/ir/field.h"
#include "hlo/ir/metadata.h"
#include "hlo/stablehlo/names.h"
#include "hlo/text/parser.h"
#include "hlo/text/value_text.h"

namespace hlopipe::stablehlo_internal {
namespace {

std::optional<Field> FieldNamed(Opcode opcode, std::string_view name) {
  if (name.empty()) return std::nullopt;
  for (const FieldUse& use : Info(opcode).fields) {
    if (Info(use.field).name == name) return use.field;
  }
  for (const Field field : kCommonFields) {
    if (Info(field).name == name) return field;
  }
  return std::nullopt;
}

}  // namespace

bool HasCarried(mir::NamedAttributes attributes) {
  return absl::c_any_of(attributes, [](const mir::NamedAttribute& attribute) {
    return attribute.name.starts_with(carried::kPrefix);
  });
}

Shape ReadShapeText(const AttributeReader& from, std::string_view name) {
  const Attr text = from.Find(name, AttrKind::kString);
  if (text == nullptr) return {};
  const absl::StatusOr<Shape> shape = ParseShape(from.context(), text->text);
  if (shape.ok()) return *shape;
  from.Fail(WithContext(shape.status(), name));
  return {};
}

void ReadCarriedFields(const AttributeReader& from, Opcode opcode,
                       PropertiesBuilder& fields) {
  const Attr dictionary = from.Find(carried::kFields, AttrKind::kDictionary);
  if (dictionary == nullptr) return;
  for (const auto& [name, value] : dictionary->fields) {
    const std::optional<Field> field = FieldNamed(opcode, name);
    if (!field) return from.Refuse(opcode, " has no field '", name, "'");
    if (value->kind == AttrKind::kUnit) {
      fields.Clear(*field);
    } else if (const absl::Status status =
                   ParseField(from.context(), *field, value->text, fields);
               !status.ok()) {
      return from.Fail(WithContext(status, name));
    }
  }
}

void ReadCarriedAnnotations(Importer& importer, Frame& frame,
                            const AttributeReader& from, mir::Location location,
                            Instruction* instruction) {
  Annotations annotations = instruction->annotations();
  if (from.Find(carried::kSharding) != nullptr)
    annotations.sharding =
        importer.annotations().ClassicSharding(from, carried::kSharding);
  if (const Attr text = from.Find(carried::kMetadata, AttrKind::kString)) {
    OpMetadata fields =
        from.Check(ParseMetadata(from.context(), text->text)).fields();
    if (fields.stack_frame_id == kStackInLocation)
      fields.stack_frame_id =
          importer.annotations().locations().InnermostFrame(location);
    annotations.metadata = Metadata::Get(from.context(), fields);
  }
  importer.module().SetAnnotations(instruction, annotations);

  for (const int64_t id : from.IntsOrNone(carried::kAfter)) {
    const auto found = frame.control_predecessors.find(id);
    if (found == frame.control_predecessors.end())
      return from.Refuse("no earlier op of its block has the ", carried::kId,
                         " ", id);
    importer.module().AddControlEdge(found->second, instruction);
  }
  if (const Attr id = from.Find(carried::kId, AttrKind::kInteger))
    frame.control_predecessors[id->integer] = instruction;
}

}  // namespace hlopipe::stablehlo_internal
