#include "compiler/cpu/codegen/builder.h"

#include <complex>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace hlopipe::cpu_internal {

Value Builder::Int(Type type, int64_t value) {
  const llvm::APInt bits(type.isIndex() ? 64 : type.getIntOrFloatBitWidth(),
                         value, /*isSigned=*/true, /*implicitTrunc=*/true);
  return create<arith::ConstantOp>(getIntegerAttr(type, bits));
}

Value Builder::Float(Type type, double value) {
  return create<arith::ConstantOp>(getFloatAttr(type, value));
}

Value Builder::Scalar(const Literal& literal) {
  const Type type = TypeOf(literal.type());
  if (const auto complex = mlir::dyn_cast<mlir::ComplexType>(type)) {
    const std::complex<double> value = literal.GetComplex();
    const Value real = Float(complex.getElementType(), value.real());
    return create<mlir::complex::CreateOp>(
        type, real, Float(complex.getElementType(), value.imag()));
  }
  // By its bits, which keeps the payload of a NaN.
  int64_t bits = 0;
  std::memcpy(&bits, literal.bytes().data(), ByteWidth(literal.type()));
  const auto real = mlir::dyn_cast<mlir::FloatType>(type);
  if (!real) return Int(type, bits);
  const llvm::APFloat value(mlir::FloatType(real).getFloatSemantics(),
                            llvm::APInt(BitWidth(literal.type()), bits));
  return create<arith::ConstantOp>(getFloatAttr(type, value));
}

Value Builder::Buffer(const Literal& array) {
  mlir::memref::GlobalOp global = program_.Constant(array);
  return create<mlir::memref::GetGlobalOp>(global.getType(), global.getName());
}

Value Builder::Select(Value condition, Value on_true, Value on_false) {
  return createOrFold<arith::SelectOp>(condition, on_true, on_false);
}

Value Builder::And(Value a, Value b) {
  if (const std::optional<int64_t> known = mlir::getConstantIntValue(a))
    return *known ? b : a;
  return createOrFold<arith::AndIOp>(a, b);
}

Value Builder::Resize(Value value, Type type, bool is_signed) {
  const Type from = value.getType();
  if (from == type) return value;
  if (from.isIndex() || type.isIndex())
    return is_signed ? Make<arith::IndexCastOp>(type, value)
                     : Make<arith::IndexCastUIOp>(type, value);
  if (from.getIntOrFloatBitWidth() > type.getIntOrFloatBitWidth())
    return create<arith::TruncIOp>(type, value);
  return is_signed ? Make<arith::ExtSIOp>(type, value)
                   : Make<arith::ExtUIOp>(type, value);
}

Value Builder::CallMath(std::string_view name, mlir::ValueRange arguments) {
  const mlir::FunctionType type =
      getFunctionType(arguments.getTypes(), arguments[0].getType());
  return create<mlir::func::CallOp>(
             program_.Declare(name, type, /*is_pure=*/true), arguments)
      .getResult(0);
}

Values Builder::If(Value condition, absl::FunctionRef<Values()> then,
                   absl::FunctionRef<Values()> otherwise) {
  if (const std::optional<int64_t> known = mlir::getConstantIntValue(condition))
    return *known ? then() : otherwise();
  const auto branch = [&](absl::FunctionRef<Values()> body) {
    return [this, body](mlir::OpBuilder&, mlir::Location) {
      create<mlir::scf::YieldOp>(InScope(body));
    };
  };
  return Values(
      create<mlir::scf::IfOp>(condition, branch(then), branch(otherwise))
          .getResults());
}

void Builder::If(Value condition, absl::FunctionRef<void()> then) {
  If(condition, [&] { return then(), Values(); }, [] { return Values(); });
}

Values Builder::For(Value begin, Value end, int64_t step, const Values& state,
                    absl::FunctionRef<Values(Value, const Values&)> body) {
  const auto loop = [&](mlir::OpBuilder&, mlir::Location, Value counter,
                        mlir::ValueRange current) {
    create<mlir::scf::YieldOp>(
        InScope([&] { return body(counter, Values(current)); }));
  };
  return Values(create<mlir::scf::ForOp>(begin, end, Int(step), state, loop)
                    .getResults());
}

Values Builder::InScope(absl::FunctionRef<Values()> body) {
  scopes_.push_back(++last_scope_);
  Values values = body();
  scopes_.pop_back();
  return values;
}

}  // namespace hlopipe::cpu_internal
