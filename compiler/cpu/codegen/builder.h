// MLIR's builder, with shorthand for constants, branches, loops and integer
// arithmetic.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_BUILDER_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_BUILDER_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "compiler/cpu/codegen/program.h"
#include "hlo/ir/literal.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace hlopipe::cpu_internal {

namespace arith = mlir::arith;
using mlir::Type;
using mlir::Value;
using Values = llvm::SmallVector<Value, 4>;

class Builder : public mlir::ImplicitLocOpBuilder {
 public:
  explicit Builder(Program& program)
      : ImplicitLocOpBuilder(program.module().getLoc(),
                             program.module().getContext()),
        program_(program) {}

  Program& program() const { return program_; }
  Type TypeOf(ElementType type) const {
    return StorageType(getContext(), type);
  }

  template <typename Op, typename... Arguments>
  Value Make(Arguments... arguments) {
    return create<Op>(arguments...);
  }

  // Of an integer type or of `index`; the value wraps.
  Value Int(Type type, int64_t value);
  Value Int(int64_t value) { return Int(getIndexType(), value); }
  Value Bool(bool value) { return Int(getI1Type(), value); }
  Value Float(Type type, double value);
  // The first element of the literal.
  Value Scalar(const Literal& literal);
  Value Buffer(const Literal& array);

  Value Select(Value condition, Value on_true, Value on_false);
  Value And(Value a, Value b);
  // Truncates or extends an integer or an `index`.
  Value Resize(Value value, Type type, bool is_signed);
  // A function of the C library whose result has the type of its first
  // argument.
  Value CallMath(std::string_view name, mlir::ValueRange arguments);

  Values If(Value condition, absl::FunctionRef<Values()> then,
            absl::FunctionRef<Values()> otherwise);
  void If(Value condition, absl::FunctionRef<void()> then);
  // `body` gets the counter and the state, and returns the next state.
  Values For(Value begin, Value end, int64_t step, const Values& state,
             absl::FunctionRef<Values(Value, const Values&)> body);

  // A value may be used while the scope in which it was made is open.
  int64_t scope() const { return scopes_.back(); }
  bool IsOpen(int64_t scope) const {
    return llvm::is_contained(scopes_, scope);
  }
  Values InScope(absl::FunctionRef<Values()> body);

 private:
  Program& program_;
  std::vector<int64_t> scopes_ = {0};
  int64_t last_scope_ = 0;
};

// An integer value with operators, all of which take it as unsigned.
class Word {
 public:
  Word(Builder& builder, Value value) : builder_(&builder), value_(value) {}
  operator Value() const { return value_; }

  // The right-hand side is a Value of the same type, or a number.
#define HLOPIPE_COMPARISON(symbol, predicate)                              \
  template <typename T>                                                    \
  Word operator symbol(const T& rhs) const {                               \
    return {*builder_,                                                     \
            builder_->Make<arith::CmpIOp>(arith::CmpIPredicate::predicate, \
                                          value_, Like(rhs))};             \
  }
#define HLOPIPE_ARITHMETIC(symbol, Op)                                \
  template <typename T>                                               \
  Word operator symbol(const T& rhs) const {                          \
    return {*builder_, builder_->Make<arith::Op>(value_, Like(rhs))}; \
  }
  HLOPIPE_ARITHMETIC(+, AddIOp)
  HLOPIPE_ARITHMETIC(-, SubIOp)
  HLOPIPE_ARITHMETIC(*, MulIOp)
  HLOPIPE_ARITHMETIC(/, DivUIOp)
  HLOPIPE_ARITHMETIC(%, RemUIOp)
  HLOPIPE_ARITHMETIC(&, AndIOp)
  HLOPIPE_ARITHMETIC(|, OrIOp)
  HLOPIPE_ARITHMETIC(^, XOrIOp)
  HLOPIPE_ARITHMETIC(<<, ShLIOp)
  HLOPIPE_ARITHMETIC(>>, ShRUIOp)
  HLOPIPE_COMPARISON(==, eq)
  HLOPIPE_COMPARISON(!=, ne)
  HLOPIPE_COMPARISON(<, ult)
  HLOPIPE_COMPARISON(>, ugt)
#undef HLOPIPE_ARITHMETIC
#undef HLOPIPE_COMPARISON

  Word operator~() const { return *this ^ -1; }
  Word IsNegative() const {
    return {*builder_, builder_->Make<arith::CmpIOp>(arith::CmpIPredicate::slt,
                                                     value_, Like(0))};
  }
  template <typename T>
  Word Min(const T& rhs) const {
    return {*builder_, builder_->Make<arith::MinUIOp>(value_, Like(rhs))};
  }
  // This value, but `other` where `condition` holds.
  template <typename T>
  Word Unless(Value condition, const T& other) const {
    return {*builder_, builder_->Select(condition, Like(other), value_)};
  }
  Word Resize(int bits) const {
    return {*builder_, builder_->Resize(value_, builder_->getIntegerType(bits),
                                        /*is_signed=*/false)};
  }

 private:
  Value Like(Value value) const { return value; }
  Value Like(int64_t number) const {
    return builder_->Int(value_.getType(), number);
  }

  Builder* builder_;
  Value value_;
};

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_BUILDER_H_
