// An executable as bytes. They hold the optimized module, the signature and
// what the backend saves.

#ifndef HLOPIPE_COMPILER_PJRT_STORED_H_
#define HLOPIPE_COMPILER_PJRT_STORED_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "compiler/pjrt/backend.h"
#include "compiler/pjrt/compile.h"

namespace hlopipe::pjrt {

absl::StatusOr<std::string> Store(const Compiled& compiled);
// Its last step, which adds a mark and a checksum.
std::string Seal(std::string_view message);

// Refuses bytes that are damaged, or of another platform, version or processor.
// That guards against accidents: they may hold code, so they must be trusted.
absl::StatusOr<CompiledPtr> Restore(std::shared_ptr<Backend> backend,
                                    std::string_view bytes);

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_STORED_H_
