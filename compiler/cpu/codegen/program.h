// The MLIR module that is being made, and what its functions share.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_PROGRAM_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_PROGRAM_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "compiler/cpu/codegen/codegen.h"
#include "hlo/ir/literal.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"

namespace hlopipe::cpu_internal {

// An estimate of what one run does, in scalar operations.
struct Workload {
  struct Kernel {
    bool is_parallel = false;
    double work = 0;  // Of one call.
    int calls = 0;
    bool is_in_loop = false;
  };

  // Counts a call of a kernel or of the runtime.
  void Add(std::string_view callee, double work, bool is_in_loop);

  absl::btree_map<std::string, Kernel> kernels;
  double total = 0;  // With the body of a loop counted once.
  bool has_loops = false;
};

class Program {
 public:
  // `max_bytes` limits the constants, whose splats are written out.
  Program(mlir::MLIRContext& context, int64_t max_bytes);

  mlir::ModuleOp module() const { return *module_; }

  // Generation goes on after a failure, with made-up values, so that it need
  // not check each step. The first error is kept.
  const absl::Status& status() const { return status_; }
  void Fail(const absl::Status& error) { status_.Update(error); }

  // A function of the C library or of the runtime.
  mlir::func::FuncOp Declare(std::string_view name, mlir::FunctionType type,
                             bool is_pure);
  mlir::memref::GlobalOp Constant(const Literal& array);
  const std::vector<ExternalConstant>& external_constants() const {
    return external_constants_;
  }

  // Adds the kernel, or erases it and returns one that does the same. The last
  // two arguments of a parallel one are a range.
  mlir::func::FuncOp AddKernel(mlir::func::FuncOp kernel, bool is_parallel);
  Workload& workload() { return workload_; }

 private:
  struct LiteralHash {
    size_t operator()(const Literal& literal) const { return literal.Hash(); }
  };

  mlir::OwningOpRef<mlir::ModuleOp> module_;
  mlir::SymbolTable symbols_;
  int64_t bytes_left_;
  absl::Status status_;
  absl::flat_hash_map<Literal, mlir::memref::GlobalOp, LiteralHash> constants_;
  std::vector<ExternalConstant> external_constants_;
  absl::flat_hash_map<size_t, std::vector<mlir::func::FuncOp>> kernels_by_hash_;
  Workload workload_;
};

// How an element lies in memory, and in a register between operations. Types
// that a CPU lacks are held as integers.
mlir::Type StorageType(mlir::MLIRContext* context, ElementType type);

// Every array is a flat memref.
mlir::MemRefType BufferType(mlir::MLIRContext* context, ElementType type,
                            int64_t count);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_PROGRAM_H_
