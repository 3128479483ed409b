// What the handles of the C API stand for, and how results cross into C.

#ifndef HLOPIPE_COMPILER_API_C_HANDLES_H_
#define HLOPIPE_COMPILER_API_C_HANDLES_H_

#include <bit>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/api/c/hlopipe.h"
#include "hlo/base/errors.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"

struct hlopipe_error {
  int code;
  std::string message;
};

struct hlopipe_buffer {
  std::string bytes;
};

struct hlopipe_module {
  std::unique_ptr<hlopipe::Module> module;
  // In post order, as of the last change.
  std::vector<hlopipe::Computation*> computations =
      module->ComputationsInPostOrder();
};

namespace hlopipe::c_api {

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

inline hlopipe_error* ToError(const absl::Status& status) {
  if (status.ok()) return nullptr;
  return new hlopipe_error{static_cast<int>(status.code()),
                           std::string(status.message())};
}

// Puts the value into a new handle. `*result` has been cleared.
template <typename Handle, typename T>
hlopipe_error* ToHandle(absl::StatusOr<T> value, Handle** result) {
  if (!value.ok()) return ToError(value.status());
  *result = new Handle{*std::move(value)};
  return nullptr;
}

template <typename Handle>
void Clear(Handle** result) {
  if (result != nullptr) *result = nullptr;
}

}  // namespace hlopipe::c_api

// In a function of the API: returns an error if the argument is null.
#define HLOPIPE_REQUIRE_ARGUMENT(argument)                                  \
  do {                                                                      \
    if ((argument) == nullptr) {                                            \
      return ::hlopipe::c_api::ToError(                                     \
          ::hlopipe::InvalidArgument(__func__, ": " #argument " is null")); \
    }                                                                       \
  } while (false)

#endif  // HLOPIPE_COMPILER_API_C_HANDLES_H_
