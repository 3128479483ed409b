#include "compiler/cpu/codegen/outline.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"

namespace hlopipe::cpu_internal {
namespace {

using mlir::Block;
using mlir::Operation;
using mlir::Value;
using mlir::func::FuncOp;

// A statement, which is an op without results, weighs 1 and its operands. This
// is about a hundred calls of kernels.
constexpr int64_t kMaxWeight = 512;

// Each piece is `void piece(array of the host's arguments, failure flag)`.
class Outliner {
 public:
  explicit Outliner(FuncOp host)
      : host_(host),
        b_(host.getContext()),
        types_(host.getContext()),
        pointer_(mlir::LLVM::LLVMPointerType::get(host.getContext())),
        failure_((*host.getOps<mlir::memref::AllocaOp>().begin()).getResult()) {
  }

  std::optional<unsigned> Run() {
    Block& body = host_.front();
    const unsigned count = body.getNumArguments();
    array_ = body.addArgument(pointer_, host_.getLoc());
    failure_.getDefiningOp()->moveBefore(&body, body.begin());
    Shorten(body);
    if (pieces_.empty() && count <= kMaxWeight) {
      body.eraseArgument(count);
      return std::nullopt;
    }
    for (FuncOp piece : pieces_) MakeOperandsLocal(piece);
    MakeOperandsLocal(host_);
    body.eraseArguments(0, count);
    host_.setType(b_.getFunctionType(pointer_, host_.getResultTypes()));
    return count;
  }

 private:
  struct Statement {
    Operation* op;
    int64_t weight;
  };

  // Returns the weight that is left.
  int64_t Shorten(Block& block) {
    std::vector<Statement> statements;
    for (Operation& op : block.without_terminator()) {
      if (op.getNumResults() > 0) continue;
      int64_t weight = 1 + op.getNumOperands();
      for (mlir::Region& region : op.getRegions()) {
        for (Block& inner : region) weight += Shorten(inner);
      }
      statements.push_back({&op, weight});
    }
    for (;;) {
      int64_t total = 0;
      for (const Statement& statement : statements) total += statement.weight;
      if (total <= kMaxWeight) return total;
      statements = ReplaceByCalls(block, statements);
    }
  }

  std::vector<Statement> ReplaceByCalls(
      Block& block, const std::vector<Statement>& statements) {
    std::vector<Statement> calls;
    Block::iterator first = block.begin();
    if (&*first == failure_.getDefiningOp()) ++first;
    int64_t weight = 0;
    for (const Statement& statement : statements) {
      weight += statement.weight;
      if (weight < kMaxWeight && &statement != &statements.back()) continue;
      const Block::iterator end = std::next(statement.op->getIterator());
      Operation* call = ReplaceByCall(block, first, end);
      calls.push_back({call, 1 + call->getNumOperands()});
      first = end;
      weight = 0;
    }
    return calls;
  }

  Operation* ReplaceByCall(Block& block, Block::iterator first,
                           Block::iterator end) {
    const mlir::Location location = host_.getLoc();
    b_.setInsertionPoint(host_);
    auto piece = b_.create<FuncOp>(
        location, absl::StrCat("piece.", pieces_.size()),
        b_.getFunctionType({pointer_, failure_.getType()}, {}));
    piece.setPrivate();
    pieces_.push_back(piece);
    Block* body = piece.addEntryBlock();
    body->getOperations().splice(body->end(), block.getOperations(), first,
                                 end);
    b_.setInsertionPointToEnd(body);
    b_.create<mlir::func::ReturnOp>(location);
    b_.setInsertionPoint(&block, end);
    return b_.create<mlir::func::CallOp>(location, piece,
                                         mlir::ValueRange{array_, failure_});
  }

  void MakeOperandsLocal(FuncOp function) {
    std::vector<Operation*> ops;
    function.walk([&](Operation* op) { ops.push_back(op); });
    for (Operation* op : ops) {
      b_.setInsertionPoint(op);
      for (mlir::OpOperand& operand : op->getOpOperands())
        operand.set(Local(function, operand.get()));
    }
  }

  // The same value, available in `function` at the insertion point.
  Value Local(FuncOp function, Value value) {
    const Value array = function == host_ ? array_ : function.getArgument(0);
    const auto argument = mlir::dyn_cast<mlir::BlockArgument>(value);
    if (argument && value.getType() == pointer_) return array;
    if (value == failure_ ||
        (argument && argument.getOwner() != &host_.front()))
      return function == host_ ? failure_ : function.getArgument(1);
    if (!argument && function->isAncestor(value.getDefiningOp())) return value;

    const std::pair key(value, b_.getInsertionBlock());
    if (const Value known = copies_.lookup(key)) return known;
    const Value copy = argument ? LoadArgument(array, argument)
                                : Recompute(function, value.getDefiningOp());
    return copies_[key] = copy;
  }

  Value Recompute(FuncOp function, Operation* definition) {
    Operation* copy = definition->clone();
    for (mlir::OpOperand& operand : copy->getOpOperands())
      operand.set(Local(function, operand.get()));
    return b_.insert(copy)->getResult(0);
  }

  Value LoadArgument(Value array, mlir::BlockArgument argument) {
    const mlir::Location location = host_.getLoc();
    const Value slot = b_.create<mlir::LLVM::GEPOp>(
        location, pointer_, pointer_, array,
        llvm::ArrayRef<mlir::LLVM::GEPArg>{
            static_cast<int32_t>(argument.getArgNumber())});
    const auto type = mlir::dyn_cast<mlir::MemRefType>(argument.getType());
    const Value word = b_.create<mlir::LLVM::LoadOp>(
        location, type ? pointer_ : mlir::Type(b_.getI64Type()), slot);
    if (!type)
      return b_.create<mlir::arith::IndexCastOp>(location, argument.getType(),
                                                 word);
    const Value descriptor = mlir::MemRefDescriptor::fromStaticShape(
        b_, location, types_, type, word);
    return b_
        .create<mlir::UnrealizedConversionCastOp>(location, type, descriptor)
        .getResult(0);
  }

  FuncOp host_;
  mlir::OpBuilder b_;
  const mlir::LLVMTypeConverter types_;
  const mlir::Type pointer_;
  const Value failure_;
  Value array_;
  std::vector<FuncOp> pieces_;
  llvm::DenseMap<std::pair<Value, Block*>, Value> copies_;
};

}  // namespace

std::optional<unsigned> OutlineIfLong(FuncOp host) {
  return Outliner(host).Run();
}

}  // namespace hlopipe::cpu_internal
