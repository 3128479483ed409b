// What the handles of the C API stand for, and how results cross into C.

#ifndef HLOPIPE_COMPILER_API_C_HANDLES_H_
#define HLOPIPE_COMPILER_API_C_HANDLES_H_

#include <bit>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/api/c/hlopipe.h"
#include "compiler/api/load_options.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"
#include "passes/core/audit.h"

struct hlopipe_buffer {
  std::string bytes;
};

struct hlopipe_module {
  // Null once it is lost: memory ran out while it was being changed.
  std::unique_ptr<hlopipe::Module> module;
  // The events of reading it, until an audit has been given them.
  hlopipe::Audit unreported;
  std::vector<hlopipe::GraphVariable> variables;
  // In post order, as of the last change.
  std::vector<hlopipe::Computation*> computations =
      module->ComputationsInPostOrder();
};

namespace hlopipe::c_api {

// Null for a module that is lost, in which there is nothing to look up.
inline const hlopipe_module* UnlessLost(const hlopipe_module* handle) {
  return handle != nullptr && handle->module != nullptr ? handle : nullptr;
}

// Null if there is none.
inline const GraphVariable* VariableAt(const hlopipe_module* handle,
                                       size_t index) {
  return UnlessLost(handle) != nullptr && index < handle->variables.size()
             ? &handle->variables[index]
             : nullptr;
}

// The handles of what a module owns are those objects themselves.
inline const hlopipe_computation* Wrap(const Computation* computation) {
  return reinterpret_cast<const hlopipe_computation*>(computation);
}
inline const hlopipe_instruction* Wrap(const Instruction* instruction) {
  return reinterpret_cast<const hlopipe_instruction*>(instruction);
}
inline const hlopipe_shape* Wrap(Shape shape) {
  return std::bit_cast<const hlopipe_shape*>(shape);
}

inline const Module& Unwrap(const hlopipe_module* handle) {
  return *handle->module;
}
inline const Computation& Unwrap(const hlopipe_computation* handle) {
  return *reinterpret_cast<const Computation*>(handle);
}
inline const Instruction& Unwrap(const hlopipe_instruction* handle) {
  return *reinterpret_cast<const Instruction*>(handle);
}
inline Shape Unwrap(const hlopipe_shape* handle) {
  return std::bit_cast<Shape>(handle);
}

// Puts the value into a new handle. `*result` has been cleared.
template <typename Handle, typename T>
absl::Status ToHandle(absl::StatusOr<T> value, Handle** result) {
  if (!value.ok()) return value.status();
  *result = new Handle{*std::move(value)};
  return absl::OkStatus();
}

template <typename Handle>
void Clear(Handle** result) {
  if (result != nullptr) *result = nullptr;
}

}  // namespace hlopipe::c_api

#endif  // HLOPIPE_COMPILER_API_C_HANDLES_H_
