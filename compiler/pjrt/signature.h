// How the arrays that a caller gives and gets relate to a module's entry.

#ifndef HLOPIPE_COMPILER_PJRT_SIGNATURE_H_
#define HLOPIPE_COMPILER_PJRT_SIGNATURE_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/pjrt/arrays.h"
#include "compiler/pjrt/compile_options.h"
#include "compiler/pjrt/memory.h"
#include "hlo/ir/module.h"
#include "passes/core/audit.h"

namespace hlopipe::pjrt {

// One array or token of the parameters or of the result, as the caller has it.
// The program has it in its device's memory, and row-major.
struct Slot {
  bool is_as_in_program() const {
    return kind == MemoryKind::kDevice && form.is_row_major();
  }

  ArrayForm form;  // On one device.
  MemoryKind kind = MemoryKind::kDevice;
  // An OpSharding, if there are several partitions.
  std::string sharding;
  // Of a result: the argument whose memory it takes.
  std::optional<size_t> donor;
};

struct Signature {
  std::vector<Slot> arguments;
  std::vector<Slot> results;
};

// These are the steps of a compilation, in order.

// Moves the orders and the memory kinds out of `module`, and drops the custom
// calls that ask for them within it.
absl::StatusOr<Signature> TakePlacement(const CompileOptions& options,
                                        Module& module, Audit& audit);
// A module has one memory space for both, so if it uses that, this reads the
// program that it came from again.
void TellHostMemoriesApart(std::string_view mlir, Signature& signature);

// Once the module has the shapes of one device.
absl::Status RecordShardings(const Module& module, Signature& signature);
// Gives each donated argument a result of its shape, if one is left.
void PairDonorsWithResults(Module& module);

// Takes the types, the sizes and the aliases from the finished module.
absl::Status Complete(const Module& module, Signature& signature);

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_SIGNATURE_H_
