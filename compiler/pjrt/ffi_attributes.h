// The `backend_config` of a typed custom call, in the form that its handler
// reads.

#ifndef HLOPIPE_COMPILER_PJRT_FFI_ATTRIBUTES_H_
#define HLOPIPE_COMPILER_PJRT_FFI_ATTRIBUTES_H_

#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/pjrt/ffi_api.h"

namespace hlopipe::pjrt {

struct FfiAttributes {
  // `config` is a dictionary in MLIR's syntax, or empty.
  static absl::StatusOr<FfiAttributes> Parse(std::string_view config);

  XLA_FFI_Attrs attrs;
  std::vector<std::shared_ptr<const void>> storage;  // All that it points to.
};

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_FFI_ATTRIBUTES_H_
