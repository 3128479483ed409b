#include "compiler/cpu/codegen/program.h"

#include <cstdint>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "mlir/IR/Builders.h"

namespace hlopipe::cpu_internal {
namespace {

constexpr size_t kMaxInlineConstantBytes = 1024;

size_t HashOfCode(mlir::func::FuncOp function) {
  llvm::hash_code hash = mlir::hash_value(function.getFunctionType());
  function.getBody().walk([&](mlir::Operation* op) {
    hash = llvm::hash_combine(hash, op->getName(), op->hashProperties());
  });
  return hash;
}

}  // namespace

void Workload::Add(std::string_view callee, double work, bool is_in_loop) {
  total += work;
  const auto kernel = kernels.find(callee);
  if (kernel == kernels.end()) return;
  kernel->second.work = work;
  ++kernel->second.calls;
  kernel->second.is_in_loop |= is_in_loop;
}

Program::Program(mlir::MLIRContext& context, int64_t max_bytes)
    : module_(mlir::ModuleOp::create(mlir::UnknownLoc::get(&context))),
      symbols_(*module_),
      bytes_left_(max_bytes) {}

mlir::func::FuncOp Program::Declare(std::string_view name,
                                    mlir::FunctionType type, bool is_pure) {
  if (auto known = symbols_.lookup<mlir::func::FuncOp>(name)) return known;
  auto function = mlir::func::FuncOp::create(module_->getLoc(), name, type);
  function.setPrivate();
  if (is_pure)
    function->setAttr("llvm.readnone", mlir::UnitAttr::get(type.getContext()));
  symbols_.insert(function, module_->begin());
  return function;
}

mlir::memref::GlobalOp Program::Constant(const Literal& array) {
  mlir::memref::GlobalOp& global = constants_[array];
  if (global) return global;
  mlir::OpBuilder builder(module_->getContext());
  const mlir::MemRefType type =
      BufferType(builder.getContext(), array.type(), array.element_count());
  const std::string symbol = absl::StrCat("constant.", constants_.size());
  const int64_t bytes = array.element_count() * ByteWidth(array.type());
  mlir::Attribute contents;
  if (bytes > bytes_left_) {
    Fail(ResourceExhausted(
        "the constants need more memory than the limit allows"));
  } else if (const Literal dense = array.Dense();
             bytes <= kMaxInlineConstantBytes && !IsComplex(array.type())) {
    contents = mlir::DenseElementsAttr::getFromRawBuffer(
        mlir::RankedTensorType::get(type.getShape(), type.getElementType()),
        {dense.bytes().data(), dense.bytes().size()});
  } else {
    bytes_left_ -= array.is_splat() ? bytes : 0;
    external_constants_.push_back({symbol, dense});
  }
  global = builder.create<mlir::memref::GlobalOp>(
      module_->getLoc(), symbol,
      builder.getStringAttr(contents ? "private" : "public"), type, contents,
      /*constant=*/true, /*alignment=*/nullptr);
  symbols_.insert(global, module_->begin());
  return global;
}

mlir::func::FuncOp Program::AddKernel(mlir::func::FuncOp kernel,
                                      bool is_parallel) {
  std::vector<mlir::func::FuncOp>& alike = kernels_by_hash_[HashOfCode(kernel)];
  for (mlir::func::FuncOp known : alike) {
    if (mlir::OperationEquivalence::isRegionEquivalentTo(
            &known.getBody(), &kernel.getBody(),
            mlir::OperationEquivalence::IgnoreLocations)) {
      kernel.erase();
      return known;
    }
  }
  symbols_.insert(kernel);
  alike.push_back(kernel);
  workload_.kernels[kernel.getName().str()].is_parallel = is_parallel;
  return kernel;
}

mlir::Type StorageType(mlir::MLIRContext* context, ElementType type) {
  if (IsComplex(type))
    return mlir::ComplexType::get(StorageType(context, ComponentType(type)));
  if (type == ElementType::kF32) return mlir::Float32Type::get(context);
  if (type == ElementType::kF64) return mlir::Float64Type::get(context);
  return mlir::IntegerType::get(context, 8 * ByteWidth(type));
}

mlir::MemRefType BufferType(mlir::MLIRContext* context, ElementType type,
                            int64_t count) {
  return mlir::MemRefType::get({count}, StorageType(context, type));
}

}  // namespace hlopipe::cpu_internal
