#include "hlo/stablehlo/global_constants.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/attribute_reader.h"
#include "hlo/stablehlo/importer.h"
#include "hlo/stablehlo/locations.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/op_import.h"

namespace hlopipe::stablehlo_internal {
namespace {

// Null unless the argument is marked as a global constant.
Attr MarkOf(const mir::Op& function, size_t argument) {
  const Attr list = function.Find("arg_attrs");
  if (list == nullptr || argument >= list->items.size()) return nullptr;
  return mir::Find(list->items[argument]->fields, "jax.global_constant");
}

bool IsIntegerScalar(const mir::Type* type) {
  return type->kind == mir::Type::Kind::kTensor && type->dims.empty() &&
         IsInteger(type->parts[0]->element);
}

// The same without what it says of the function's first argument.
Attr WithoutFirstArgument(mir::Tree& tree, mir::NamedAttribute attribute) {
  mir::Attribute rest = *attribute.value;
  if (attribute.name == "arg_attrs") {
    rest.items.remove_prefix(rest.items.empty() ? 0 : 1);
  } else if (attribute.name == "function_type" && rest.type != nullptr &&
             rest.type->num_inputs > 0) {
    mir::Type type = *rest.type;
    type.parts.remove_prefix(1);
    --type.num_inputs;
    rest.type = tree.Intern(type);
  }
  return tree.NewAttribute(rest);
}

void MakeFirstArgumentConstant(mir::Tree& tree, mir::Op& function,
                               int64_t value) {
  mir::Block& block = function.regions[0];
  const mir::Type* type = tree.TypeOf(block.argument(0));
  const Attr elements = tree.NewAttribute(
      {.kind = AttrKind::kElements,
       .type = type,
       .literal =
           tree.KeepLiteral(Literal::FromInt(type->parts[0]->element, value))});
  std::vector<mir::NamedAttribute> said = {{"value", elements}};
  if (const Attr list = function.Find("arg_attrs");
      list != nullptr && !list->items.empty()) {
    for (const mir::NamedAttribute& field : list->items[0]->fields) {
      if (field.name == kHints || field.name == kSharding ||
          field.name == kShardySharding)
        said.push_back(field);
    }
  }
  mir::Op* constant =
      tree.NewOp(tree.Name("stablehlo.constant"), {}, {type}, said);
  constant->first_result = block.first_argument++;
  constant->offset = function.offset;
  constant->next = block.first;
  block.first = constant;
  --block.num_arguments;
  if (!block.argument_locations.empty())
    block.argument_locations.remove_prefix(1);
  const auto attributes = tree.Keep(function.attributes);
  for (mir::NamedAttribute& attribute : attributes)
    attribute.value = WithoutFirstArgument(tree, attribute);
  function.attributes = attributes;
}

mir::Op* FindFunction(mir::Tree& tree, std::string_view wanted) {
  for (const mir::Block& body : tree.module()->regions) {
    for (mir::Op* op = body.first; op != nullptr; op = op->next) {
      const Attr name = op->Find("sym_name");
      if (name != nullptr && name->text == wanted) return op;
    }
  }
  return nullptr;
}

bool BeginsWithIntegerScalar(const mir::Tree& tree, const mir::Op* function) {
  return function != nullptr && !function->regions.empty() &&
         function->regions[0].num_arguments > 0 &&
         IsIntegerScalar(tree.TypeOf(function->regions[0].argument(0)));
}

}  // namespace

void NameExportedArguments(mir::Tree& tree) {
  constexpr std::string_view kWrapped = "_wrapped_jax_export_main";
  mir::Op* main = FindFunction(tree, "main");
  const mir::Op* wrapped = FindFunction(tree, kWrapped);
  if (main == nullptr || main->regions.empty() || wrapped == nullptr ||
      wrapped->regions.empty())
    return;
  mir::Block& block = main->regions[0];
  const auto named = wrapped->regions[0].argument_locations;
  std::vector<mir::Location> locations(block.argument_locations.begin(),
                                       block.argument_locations.end());
  locations.resize(block.num_arguments);
  for (const mir::Op* op = block.first; op != nullptr; op = op->next) {
    const Attr callee = op->Find("callee");
    if (callee == nullptr || callee->text != kWrapped) continue;
    for (size_t i = 0; i < op->operands.size() && i < named.size(); ++i) {
      const size_t number = op->operands[i] - block.first_argument;
      if (number < locations.size() && NameIn(locations[number]).empty())
        locations[number] = named[i];
    }
  }
  block.argument_locations = tree.Keep<mir::Location>(locations);
}

void FixPlatformIndex(mir::Tree& tree, int32_t index) {
  mir::Op* main = FindFunction(tree, "main");
  if (!BeginsWithIntegerScalar(tree, main)) return;
  const Attr mark = MarkOf(*main, 0);
  if (mark != nullptr && mark->text == "_platform_index")
    MakeFirstArgumentConstant(tree, *main, index);
}

absl::Status FixLeadingArguments(mir::Tree& tree,
                                 absl::Span<const int64_t> values) {
  mir::Op* main = FindFunction(tree, "main");
  for (const int64_t value : values) {
    if (!BeginsWithIntegerScalar(tree, main))
      return InvalidArgument(
          "@main must begin with ", values.size(),
          " integer scalars, for the platform's index and for sizes");
    MakeFirstArgumentConstant(tree, *main, value);
  }
  return absl::OkStatus();
}

KnownArguments GlobalConstantsOf(OpImport& call, const mir::Op& function) {
  // Early versions of JAX left them unmarked.
  const bool has_marks = MarkOf(function, 0) != nullptr;
  if ((!has_marks && !call.sizes().is_symbolic()) || function.regions.empty() ||
      function.regions[0].num_arguments != call.num_operands() ||
      function.Find(carried::kSignature) != nullptr)
    return {};
  KnownArguments known;
  for (size_t i = 0; i < call.num_operands(); ++i) {
    const mir::Value argument = function.regions[0].argument(i);
    const mir::Type* type = call.importer().tree().TypeOf(argument);
    if (has_marks && MarkOf(function, i) == nullptr) break;
    if (!IsIntegerScalar(type) && type->kind != mir::Type::Kind::kToken) break;
    const XlaOp operand = call.Operand(i);
    const std::optional<Literal> value =
        Compatible(operand.shape(), call.ShapeOf(argument))
            ? call.sizes().Known(operand)
            : std::nullopt;
    known.push_back(value ? call.context().InternLiteral(*value) : nullptr);
  }
  return known;
}

}  // namespace hlopipe::stablehlo_internal
