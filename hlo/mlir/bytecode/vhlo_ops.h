// Upgrades the versioned ops of portable artifacts to today's ops. All versions
// of an op have the same operands, results and regions, so only its name and
// its attributes change.

#ifndef HLOPIPE_HLO_MLIR_BYTECODE_VHLO_OPS_H_
#define HLOPIPE_HLO_MLIR_BYTECODE_VHLO_OPS_H_

#include <string>
#include <string_view>
#include <vector>

#include "hlo/mlir/bytecode/cursor.h"
#include "hlo/mlir/bytecode/decoder.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::bytecode {

struct VhloOp;

struct VersionedOp {
  const VhloOp* op = nullptr;
  int version = 0;
};

// `name` is as "gather_v2". The result has no op if that is unknown.
VersionedOp FindVersionedOp(std::string_view name);

// As "stablehlo.gather". The return that ends a function is "func.return",
// which is left to the caller.
std::string UpgradedName(VersionedOp versioned);

// Appends the op's properties, as VHLO has them, to `attributes`.
void DecodeVersionedProperties(Decoder& decoder, VersionedOp versioned,
                               Cursor& in,
                               std::vector<NamedAttribute>& attributes);

// Drops the defaults that VHLO spells out, and gives the op's other attributes
// today's names and forms. Those that are not the op's own stay as they are.
void UpgradeAttributes(Decoder& decoder, VersionedOp versioned, Cursor& in,
                       std::vector<NamedAttribute>& attributes);

}  // namespace hlopipe::mir::bytecode

#endif  // HLOPIPE_HLO_MLIR_BYTECODE_VHLO_OPS_H_
