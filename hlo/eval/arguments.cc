#include "hlo/eval/arguments.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/instruction.h"

namespace hlopipe {
namespace {

absl::StatusOr<Literal> MakeValue(Shape shape, ArrayMaker make) {
  if (shape.is_array()) return make(shape);
  if (shape.is_token()) return Literal::Token();
  if (!shape.is_tuple()) return Unimplemented("a ", shape, " cannot be given");
  std::vector<Literal> elements;
  for (Shape element : shape.elements()) {
    HLOPIPE_ASSIGN_OR_RETURN(elements.emplace_back(), MakeValue(element, make));
  }
  return Literal::Tuple(std::move(elements));
}

}  // namespace

absl::StatusOr<std::vector<Literal>> MakeArguments(const Computation* entry,
                                                   ArrayMaker make) {
  std::vector<Shape> shapes;
  for (const Instruction* parameter : entry->parameters())
    shapes.push_back(parameter->shape());
  return MakeArguments(entry, shapes, make);
}

absl::StatusOr<std::vector<Literal>> MakeArguments(
    const Computation* entry, absl::Span<const Shape> shapes, ArrayMaker make) {
  std::vector<Literal> arguments;
  for (const Instruction* parameter : entry->parameters()) {
    absl::StatusOr<Literal> value = MakeValue(shapes[arguments.size()], make);
    if (!value.ok())
      return WithContext(value.status(),
                         absl::StrCat("parameter ", arguments.size(), ", %",
                                      parameter->name()));
    arguments.push_back(*std::move(value));
  }
  return arguments;
}

Literal GenerateArray(Shape shape,
                      absl::FunctionRef<void(Literal&, int64_t)> set) {
  const ElementType type = ComponentType(shape.type());
  Literal parts =
      Literal::Uninitialized(type, {shape.ByteSize() / ByteWidth(type)});
  for (int64_t i = 0; i < parts.element_count(); ++i) set(parts, i);
  return Literal::FromBytes(shape.type(), shape.dims(), parts.bytes());
}

}  // namespace hlopipe
