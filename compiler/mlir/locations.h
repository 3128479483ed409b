// Metadata as MLIR locations, in the form from which XLA recovers it:
//
//   "op_type:"("op_name"(callsite("inner"("a.py":1:2) at "outer"("b.py":3:4))))

#ifndef HLOPIPE_COMPILER_MLIR_LOCATIONS_H_
#define HLOPIPE_COMPILER_MLIR_LOCATIONS_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module_config.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Location.h"

namespace hlopipe::stablehlo_internal {

class Locations {
 public:
  Locations(mlir::MLIRContext& context, const StackFrameIndex& frames)
      : builder_(&context), frames_(frames) {}

  mlir::Location Of(Metadata metadata);

 private:
  mlir::Location Convert(const OpMetadata& metadata);
  // Null if there is no such frame.
  mlir::LocationAttr Stack(int32_t frame_id);
  mlir::Location Frame(const StackFrameIndex::Location& place);

  mlir::Builder builder_;
  const StackFrameIndex& frames_;
  absl::flat_hash_map<Metadata, mlir::LocationAttr> known_;
  absl::flat_hash_map<int32_t, mlir::LocationAttr> stacks_;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_COMPILER_MLIR_LOCATIONS_H_
