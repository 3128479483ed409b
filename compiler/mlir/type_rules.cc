#include "compiler/mlir/type_rules.h"

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "compiler/mlir/forms.h"
#include "llvm/ADT/STLExtras.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/IR/TypeUtilities.h"

namespace hlopipe::stablehlo_internal {
namespace {

using mlir::Operation;
using mlir::Type;
using mlir::TypeRange;

// Null for any other type.
mlir::RankedTensorType AsArray(Type type) {
  return mlir::dyn_cast<mlir::RankedTensorType>(type);
}
bool IsStaticArray(Type type) {
  return AsArray(type) && AsArray(type).hasStaticShape();
}

bool TakesArrays(Operation* op) {
  return llvm::all_of(op->getOperandTypes(), AsArray);
}
bool TakesTokens(Operation* op) {
  return llvm::all_of(op->getOperandTypes(), llvm::IsaPred<mlir::OpaqueType>);
}
bool TakesNoTuple(Operation* op) {
  return llvm::none_of(op->getOperandTypes(), llvm::IsaPred<mlir::TupleType>);
}

// A token follows the data.
bool SendsArrays(Operation* op) {
  return llvm::all_of(TypeRange(op->getOperands()).drop_back(), AsArray);
}
bool ReceivesStaticArrays(Operation* op) {
  return llvm::all_of(TypeRange(op->getResults()).drop_back(), IsStaticArray);
}

bool GivesStaticNumbers(Operation* op) {
  return llvm::all_of(op->getResultTypes(), [](Type type) {
    const Type element = mlir::getElementTypeOrSelf(type);
    return IsStaticArray(type) && element.isIntOrFloat() &&
           !element.isInteger(1);
  });
}
bool GivesTwoWords(Operation* op) {
  const Type type = op->getResult(0).getType();
  return IsStaticArray(type) && AsArray(type).getNumElements() == 2 &&
         AsArray(type).getElementType().isUnsignedInteger(64);
}

bool FitsItsReducer(Operation* op) {
  const Type scalar =
      mlir::getElementTypeOrSelf(op->getRegion(0).getArgument(0));
  return llvm::all_of(op->getOperandTypes(), [&](Type type) {
    return mlir::getElementTypeOrSelf(type) == scalar;
  });
}

bool KeepsTypes(Operation* op) {
  return llvm::equal(op->getOperandTypes(), op->getResultTypes());
}
bool KeepsSizes(Operation* op) {
  return llvm::all_of(op->getOperandTypes(), [&](Type type) {
    return AsArray(type).getShape() ==
           AsArray(op->getResult(0).getType()).getShape();
  });
}
bool KeepsBroadcastSizes(Operation* op) {
  const mlir::RankedTensorType from = AsArray(op->getOperand(0).getType()),
                               to = AsArray(op->getResult(0).getType());
  const auto places =
      op->getAttrOfType<mlir::DenseI64ArrayAttr>("broadcast_dimensions");
  for (int64_t d = 0; d < from.getRank(); ++d) {
    if (!from.isDynamicDim(d) && from.getDimSize(d) != 1 &&
        to.isDynamicDim(places[d]))
      return false;
  }
  return true;
}
bool KeepsElements(Operation* op) {
  return llvm::equal(
      op->getOperandTypes(),
      mlir::cast<mlir::TupleType>(op->getResult(0).getType()).getTypes());
}
bool KeepsElement(Operation* op) {
  return mlir::cast<mlir::TupleType>(op->getOperand(0).getType())
             .getType(op->getAttrOfType<mlir::IntegerAttr>("index").getInt()) ==
         op->getResult(0).getType();
}

constexpr std::string_view kChangedDimension =
    "a dimension that changes between static, bounded and unbounded";
constexpr std::string_view kTokenAsData = "a token among its data";
constexpr std::string_view kReceived =
    "a token or a dynamic dimension among its data";
constexpr std::string_view kOtherReducer =
    "an operand of another type than its reducer";

constexpr struct {
  std::string_view op;
  bool (*holds)(Operation*);
  std::string_view otherwise;
} kRules[] = {
    {"mhlo.add_dependency", TakesNoTuple, "its tuple operand"},
    {"mhlo.copy", TakesArrays, kTokenAsData},
    {"mhlo.domain", TakesNoTuple, "its tuple operand"},
    {"mhlo.stochastic_convert", KeepsSizes, kChangedDimension},
    {"mhlo.xla.rng_get_and_update_state", GivesTwoWords,
     "a state other than two u64"},
    {"stablehlo.after_all", TakesTokens, "an operand that is not a token"},
    {"stablehlo.all_reduce", FitsItsReducer, kOtherReducer},
    {"stablehlo.all_to_all", KeepsTypes, kChangedDimension},
    {"stablehlo.broadcast_in_dim", KeepsBroadcastSizes, kChangedDimension},
    {"stablehlo.collective_permute", TakesArrays, kTokenAsData},
    {"stablehlo.get_tuple_element", KeepsElement, kChangedDimension},
    {"stablehlo.infeed", ReceivesStaticArrays, kReceived},
    {"stablehlo.optimization_barrier", KeepsTypes, kChangedDimension},
    {"stablehlo.outfeed", SendsArrays, kTokenAsData},
    {"stablehlo.recv", ReceivesStaticArrays, kReceived},
    {"stablehlo.reduce_scatter", FitsItsReducer, kOtherReducer},
    {"stablehlo.rng_bit_generator", GivesStaticNumbers,
     "results that are not static arrays of integers or floats"},
    {"stablehlo.send", SendsArrays, kTokenAsData},
    {"stablehlo.tuple", KeepsElements, kChangedDimension},
};

bool FitsItsCallee(Operation* op, const mlir::SymbolTable& functions) {
  for (const char* name : {"callee", "decomposition", "called_computation"}) {
    const auto callee = op->getAttrOfType<mlir::FlatSymbolRefAttr>(name);
    if (!callee) continue;
    auto function = functions.lookup<mlir::func::FuncOp>(callee.getAttr());
    // What is only started gives a bundle in place of the results.
    return llvm::equal(op->getOperandTypes(), function.getArgumentTypes()) &&
           (op->getName().getStringRef() == "mhlo.async_start" ||
            llvm::equal(op->getResultTypes(), function.getResultTypes()));
  }
  return true;
}

}  // namespace

absl::Status CheckTypeRules(Operation* op, const mlir::SymbolTable& functions) {
  const std::string_view name = op->getName().getStringRef();
  for (const auto& rule : kRules) {
    if (rule.op == name && !rule.holds(op)) return NoForm(rule.otherwise);
  }
  return FitsItsCallee(op, functions) ? absl::OkStatus()
                                      : NoForm(kChangedDimension);
}

}  // namespace hlopipe::stablehlo_internal
