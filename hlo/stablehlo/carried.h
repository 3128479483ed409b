// Reads the attributes of `namespace carried` (see names.h) that ops and
// arguments have alike. Exporter::Carry writes them.

#ifndef HLOPIPE_HLO_STABLEHLO_CARRIED_H_
#define HLOPIPE_HLO_STABLEHLO_CARRIED_H_

#include "hlo/ir/instruction.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/attribute_reader.h"
#include "hlo/stablehlo/importer.h"

namespace hlopipe::stablehlo_internal {

bool HasCarried(mir::NamedAttributes attributes);

// Null if there is no such attribute.
Shape ReadShapeText(const AttributeReader& from, std::string_view name);

void ReadCarriedFields(const AttributeReader& from, Opcode opcode,
                       PropertiesBuilder& fields);

// Gives `instruction` its sharding, its metadata and its control edges.
void ReadCarriedAnnotations(Importer& importer, Frame& frame,
                            const AttributeReader& from, mir::Location location,
                            Instruction* instruction);

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_CARRIED_H_
