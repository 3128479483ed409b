// Single values in the syntax of HLO text, for formats that quote them.
//
//     std::string text = PrintField(Field::kWindow, instruction->properties());
//     HLOPIPE_RETURN_IF_ERROR(ParseField(context, Field::kWindow, text, copy));

#ifndef HLOPIPE_HLO_TEXT_VALUE_TEXT_H_
#define HLOPIPE_HLO_TEXT_VALUE_TEXT_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/ir/context.h"
#include "hlo/ir/field.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module.h"
#include "hlo/ir/module_config.h"
#include "hlo/ir/properties.h"

namespace hlopipe {

// What stands behind `name=`. The field is no callee.
std::string PrintField(Field field, Properties properties);
absl::Status ParseField(Context& context, Field field, std::string_view text,
                        PropertiesBuilder& properties);

// As AppendMetadata writes it.
absl::StatusOr<Metadata> ParseMetadata(Context& context, std::string_view text);

// What follows the name on the `HloModule` line: `is_scheduled=true, ...`.
// Parsing sets in the module's config only what the text has.
std::string PrintSettings(const ModuleConfig& config);
absl::Status ParseSettings(std::string_view text, Module& module);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_TEXT_VALUE_TEXT_H_
