// The functions that only look something up.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/types/span.h"
#include "compiler/api/c/handles.h"
#include "compiler/api/c/hlopipe.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"
#include "passes/core/describe.h"

namespace hlopipe::c_api {
namespace {

// `get` of what the handle stands for; null or zero if there is no handle.
template <typename Handle, typename Getter>
auto Get(const Handle* handle, Getter get) -> decltype(get(Unwrap(handle))) {
  if (handle == nullptr) return {};
  return get(Unwrap(handle));
}

// The same for a string, which is null only if there is none.
template <typename Handle, typename Getter>
const char* GetString(const Handle* handle, size_t* size, Getter get) {
  std::optional<std::string_view> text;
  if (handle != nullptr) text = get(Unwrap(handle));
  if (size != nullptr) *size = text ? text->size() : 0;
  if (!text) return nullptr;
  return text->empty() ? "" : text->data();
}

template <typename T>
T At(absl::Span<const T> list, size_t index) {
  return index < list.size() ? list[index] : T();
}

std::optional<std::string_view> AttributeAt(AttributeSet attributes,
                                            size_t index,
                                            InternedString Attribute::* part) {
  if (index >= attributes.size()) return std::nullopt;
  return (attributes.begin()[index].*part).view();
}

}  // namespace

// With C linkage, these are the header's functions despite the namespace.
extern "C" {

size_t hlopipe_module_variable_count(const hlopipe_module* module) {
  return UnlessLost(module) != nullptr ? module->variables.size() : 0;
}

const char* hlopipe_module_variable_name(const hlopipe_module* module,
                                         size_t index, size_t* size) {
  const GraphVariable* variable = VariableAt(module, index);
  if (size != nullptr) *size = variable != nullptr ? variable->name.size() : 0;
  return variable != nullptr ? variable->name.data() : nullptr;
}

size_t hlopipe_module_variable_parameter(const hlopipe_module* module,
                                         size_t index) {
  const GraphVariable* variable = VariableAt(module, index);
  return variable != nullptr ? variable->parameter : 0;
}

int64_t hlopipe_module_variable_result(const hlopipe_module* module,
                                       size_t index) {
  const GraphVariable* variable = VariableAt(module, index);
  return variable != nullptr ? variable->result.value_or(-1) : 0;
}

const char* hlopipe_module_name(const hlopipe_module* module, size_t* size) {
  return GetString(UnlessLost(module), size,
                   [](const Module& m) { return m.name(); });
}

const hlopipe_computation* hlopipe_module_entry(const hlopipe_module* module) {
  return Get(UnlessLost(module),
             [](const Module& m) { return Wrap(m.entry()); });
}

size_t hlopipe_module_computation_count(const hlopipe_module* module) {
  return module == nullptr ? 0 : module->computations.size();
}

const hlopipe_computation* hlopipe_module_computation(
    const hlopipe_module* module, size_t index) {
  if (module == nullptr) return nullptr;
  return Wrap(At(absl::MakeConstSpan(module->computations), index));
}

const char* hlopipe_computation_name(const hlopipe_computation* computation,
                                     size_t* size) {
  return GetString(computation, size, [](auto& c) { return c.name(); });
}

const hlopipe_instruction* hlopipe_computation_root(
    const hlopipe_computation* computation) {
  return Get(computation, [](auto& c) { return Wrap(c.root()); });
}

size_t hlopipe_computation_parameter_count(
    const hlopipe_computation* computation) {
  return Get(computation, [](auto& c) { return c.parameters().size(); });
}

const hlopipe_instruction* hlopipe_computation_parameter(
    const hlopipe_computation* computation, size_t index) {
  return Get(computation,
             [&](auto& c) { return Wrap(At(c.parameters(), index)); });
}

size_t hlopipe_computation_instruction_count(
    const hlopipe_computation* computation) {
  return Get(computation, [](auto& c) { return c.size(); });
}

const hlopipe_instruction* hlopipe_computation_first(
    const hlopipe_computation* computation) {
  return Get(computation, [](auto& c) { return Wrap(c.first()); });
}

const hlopipe_instruction* hlopipe_instruction_next(
    const hlopipe_instruction* instruction) {
  return Get(instruction, [](auto& i) { return Wrap(i.next()); });
}

const char* hlopipe_instruction_name(const hlopipe_instruction* instruction,
                                     size_t* size) {
  return GetString(instruction, size, [](auto& i) { return i.name(); });
}

const char* hlopipe_instruction_opcode(const hlopipe_instruction* instruction,
                                       size_t* size) {
  return GetString(instruction, size, [](auto& i) {
    return i.is(Opcode::kUnknown) ? i.Get(field::kUnknownOpcode)
                                  : Name(i.opcode());
  });
}

const hlopipe_shape* hlopipe_instruction_shape(
    const hlopipe_instruction* instruction) {
  return Get(instruction, [](auto& i) { return Wrap(i.shape()); });
}

size_t hlopipe_instruction_operand_count(
    const hlopipe_instruction* instruction) {
  return Get(instruction, [](auto& i) { return i.num_operands(); });
}

const hlopipe_instruction* hlopipe_instruction_operand(
    const hlopipe_instruction* instruction, size_t index) {
  return Get(instruction,
             [&](auto& i) { return Wrap(At(i.operands(), index)); });
}

size_t hlopipe_instruction_callee_count(
    const hlopipe_instruction* instruction) {
  return Get(instruction, [](auto& i) { return i.callees().size(); });
}

const hlopipe_computation* hlopipe_instruction_callee(
    const hlopipe_instruction* instruction, size_t index) {
  return Get(instruction,
             [&](auto& i) { return Wrap(At(i.callees(), index)); });
}

size_t hlopipe_instruction_attribute_count(
    const hlopipe_instruction* instruction) {
  return Get(instruction, [](auto& i) { return i.attributes().size(); });
}

const char* hlopipe_instruction_attribute_key(
    const hlopipe_instruction* instruction, size_t index, size_t* size) {
  return GetString(instruction, size, [&](auto& i) {
    return AttributeAt(i.attributes(), index, &Attribute::key);
  });
}

const char* hlopipe_instruction_attribute_value(
    const hlopipe_instruction* instruction, size_t index, size_t* size) {
  return GetString(instruction, size, [&](auto& i) {
    return AttributeAt(i.attributes(), index, &Attribute::value);
  });
}

const char* hlopipe_instruction_find_attribute(
    const hlopipe_instruction* instruction, const char* key, size_t* size) {
  return GetString(instruction, size, [&](auto& i) {
    return key == nullptr ? std::nullopt : i.attributes().Find(key);
  });
}

const char* hlopipe_instruction_op_name(const hlopipe_instruction* instruction,
                                        size_t* size) {
  return GetString(instruction, size,
                   [](auto& i) { return i.metadata().fields().op_name; });
}

const char* hlopipe_instruction_op_type(const hlopipe_instruction* instruction,
                                        size_t* size) {
  return GetString(instruction, size,
                   [](auto& i) { return i.metadata().fields().op_type; });
}

const char* hlopipe_instruction_source_file(
    const hlopipe_instruction* instruction, size_t* size) {
  return GetString(instruction, size,
                   [](auto& i) { return SourceOf(&i).file; });
}

int32_t hlopipe_instruction_source_line(
    const hlopipe_instruction* instruction) {
  return Get(instruction, [](auto& i) { return SourceOf(&i).line; });
}

const char* hlopipe_shape_element_type(const hlopipe_shape* shape,
                                       size_t* size) {
  return GetString(shape, size, [](Shape s) { return Name(s.type()); });
}

size_t hlopipe_shape_rank(const hlopipe_shape* shape) {
  return Get(shape, [](Shape s) { return s.dims().size(); });
}

int64_t hlopipe_shape_dimension(const hlopipe_shape* shape, size_t index) {
  const int64_t size = Get(shape, [&](Shape s) { return At(s.dims(), index); });
  return size == kUnboundedSize ? -1 : size;
}

int hlopipe_shape_is_dynamic_dimension(const hlopipe_shape* shape,
                                       size_t index) {
  return Get(shape, [&](Shape s) {
    return index < s.dims().size() && s.is_dynamic_dim(index);
  });
}

int64_t hlopipe_shape_minor_to_major(const hlopipe_shape* shape, size_t index) {
  return Get(shape, [&](Shape s) { return At(s.minor_to_major(), index); });
}

size_t hlopipe_shape_tuple_size(const hlopipe_shape* shape) {
  return Get(shape, [](Shape s) { return s.elements().size(); });
}

const hlopipe_shape* hlopipe_shape_tuple_element(const hlopipe_shape* shape,
                                                 size_t index) {
  return Get(shape, [&](Shape s) { return Wrap(At(s.elements(), index)); });
}

}  // extern "C"
}  // namespace hlopipe::c_api
