#include "compiler/cpu/codegen/kernel.h"

#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/cpu/codegen/numbers.h"
#include "hlo/ops/gather_scatter.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;

// About the scalar operations in the time that it takes to wake the other
// threads, many times over.
constexpr double kLeastParallelWork = 1 << 17;

// Each generation finds the cuts that the divisions of the last one hid. Fewer
// only cost speed.
constexpr int kMaxGenerations = 8;

const Instruction* RootOf(const Instruction* instruction) {
  return instruction->is(kFusion) ? instruction->callee()->root() : instruction;
}

bool IsSorting(const Instruction* instruction) {
  return instruction->is(kSort) || instruction->is(kTopK);
}

double WorkOf(const Instruction* instruction) {
  const Instruction* root = RootOf(instruction);
  if (IsSorting(root)) return 64.0 * root->operand(0)->shape().element_count();
  const Shape shape = root->is(kDynamicUpdateSlice)
                          ? root->operand(1)->shape()
                          : LeavesOf(root->shape()).back();
  return static_cast<double>(shape.element_count()) *
         (AsCumulative(root) ? 4 : StepsOf(root)) *
         (instruction->is(kFusion) ? instruction->callee()->size() : 2);
}

void EmitBody(Kernel& kernel, const Instruction* instruction, Value scratch) {
  const Instruction* root = kernel.root();
  if (root != instruction &&
      (root->is(kTuple) || root->is(kScatter) || IsSorting(root))) {
    kernel.elements().Refuse(
        instruction,
        absl::StrCat("a pinned fusion that ends in a ", root->opcode()));
    return;
  }
  if (IsSorting(root)) return EmitSort(kernel, scratch);
  if (root->is(kScatter)) return EmitScatter(kernel);
  if (root->is(kSelectAndScatter)) return EmitSelectAndScatter(kernel);
  if (root->is(kRngBitGenerator)) return EmitRandomBits(kernel);
  if (!UpdatedOperands(instruction).empty())
    return EmitDynamicUpdateSlice(kernel);
  EmitMap(kernel);
}

struct Generation {
  mlir::func::FuncOp function;
  int64_t shared_count;
  bool found_new_cuts;
};

// `arguments` are the buffers of the operands but for those that are results
// too, then the results, then the scratch of a sort.
Generation Generate(Program& program, const Instruction* instruction,
                    absl::Span<const Values> operands, const Values& results,
                    const Values& arguments, LoopCuts& cuts) {
  Builder b(program);
  auto function = mlir::func::FuncOp::create(
      b.getLoc(), absl::StrCat("kernel.", instruction->name()),
      b.getFunctionType(mlir::ValueRange(arguments).getTypes(), {}));
  function.setPrivate();
  mlir::Block& body = *function.addEntryBlock();
  b.setInsertionPointToEnd(&body);
  Indexer indexer(b, cuts);
  Elements::Effort effort;
  Elements elements(indexer, effort);

  mlir::ValueRange rest = body.getArguments();
  const Values own_results(
      rest.drop_back(IsSorting(instruction)).take_back(results.size()));
  for (size_t i = 0; i < operands.size(); ++i) {
    Values leaves = operands[i];
    for (Value& leaf : leaves) {
      const Value* result = llvm::find(results, leaf);
      if (!leaf) {
        leaf = b.Scalar(*instruction->operand(i)->literal());
      } else if (result != results.end()) {
        leaf = own_results[result - results.begin()];
      } else {
        leaf = std::exchange(rest, rest.drop_front()).front();
      }
    }
    elements.Bind(instruction->is(kFusion) ? instruction->callee()->parameter(i)
                                           : instruction->operand(i),
                  leaves);
  }
  Kernel kernel(elements, body, own_results, instruction,
                WorkOf(instruction) >= kLeastParallelWork);
  EmitBody(kernel, instruction, rest.back());
  b.create<mlir::func::ReturnOp>();

  function.setType(b.getFunctionType(body.getArgumentTypes(), {}));
  for (size_t i = 0; i < arguments.size(); ++i)
    function.setArgAttr(i, "llvm.noalias", b.getUnitAttr());
  return {function, kernel.shared_count(), indexer.found_new_cuts()};
}

}  // namespace

mlir::Operation* CallKernel(Builder& host, const Instruction* instruction,
                            absl::Span<const Values> operands,
                            const Values& results, ScratchSource scratch) {
  Values arguments;
  for (const Values& leaves : operands)
    llvm::copy_if(leaves, std::back_inserter(arguments), [&](Value leaf) {
      return leaf && !llvm::is_contained(results, leaf);
    });
  arguments.append(results);
  if (IsSorting(instruction))
    arguments.push_back(
        scratch(ElementType::kS64,
                2 * instruction->operand(0)->shape().element_count()));

  LoopCuts cuts;
  Generation last =
      Generate(host.program(), instruction, operands, results, arguments, cuts);
  for (int count = 1; last.found_new_cuts && count < kMaxGenerations; ++count) {
    last.function.erase();
    last = Generate(host.program(), instruction, operands, results, arguments,
                    cuts);
  }
  if (last.shared_count > 0)
    arguments.append({host.Int(0), host.Int(last.shared_count)});
  return host.create<mlir::func::CallOp>(
      host.program().AddKernel(last.function, last.shared_count > 0),
      arguments);
}

std::string AddCombiner(Program& program, const Instruction* collective,
                        ElementType type) {
  Builder b(program);
  // The length is only a bound, so that arrays of all sizes share the code.
  const Type buffer = BufferType(b.getContext(), type, int64_t{1} << 56);
  auto function = mlir::func::FuncOp::create(
      b.getLoc(), absl::StrCat("combine.", collective->name()),
      b.getFunctionType({buffer, buffer, b.getIndexType()}, {}));
  function.setPrivate();
  b.setInsertionPointToEnd(function.addEntryBlock());
  LoopCuts cuts;
  Indexer indexer(b, cuts);
  Elements::Effort effort;
  Elements elements(indexer, effort);
  const Computation* reducer = collective->callee();
  const ElementType own = reducer->root()->type();
  if (own != type && !(IsFloat(own) && IsFloat(type)))
    elements.Refuse(collective, "a reducer of another type than its operand");
  b.For(b.Int(0), function.getArgument(2), 1, {}, [&](Value i, const Values&) {
    if (!program.status().ok()) return Values();
    Values pair;
    for (unsigned side = 0; side < 2; ++side)
      pair.push_back(Convert(
          b, b.Make<mlir::memref::LoadOp>(function.getArgument(side), i), type,
          reducer->parameter(side)->type()));
    b.create<mlir::memref::StoreOp>(
        Convert(b, elements.Apply(reducer, pair)[0], own, type),
        function.getArgument(0), i);
    return Values();
  });
  b.create<mlir::func::ReturnOp>();
  for (unsigned side = 0; side < 2; ++side)
    function.setArgAttr(side, "llvm.noalias", b.getUnitAttr());
  return program.AddKernel(function, /*is_parallel=*/false).getName().str();
}

absl::Span<Instruction* const> UpdatedOperands(const Instruction* instruction) {
  if (instruction->is(kScatter))
    return GatherScatterView(instruction).operands();
  const Instruction* root = RootOf(instruction);
  if (!root->is(kDynamicUpdateSlice) ||
      root->operand(0)->type() != root->type())
    return {};
  if (root == instruction) return instruction->operands().first(1);
  const Instruction* array = root->operand(0);
  if (!array->is(kParameter) || !array->has_one_use()) return {};
  return instruction->operands().subspan(array->Get(field::kParameterNumber),
                                         1);
}

const Instruction* Kernel::root() const { return RootOf(instruction_); }

void Kernel::ForEach(int nest, int64_t count,
                     absl::FunctionRef<void(const Index&)> body) const {
  indexer().Loop({root(), nest}, count, {},
                 [&](const Index& position, const Values&) {
                   return body(position), Values();
                 });
}

std::pair<Value, Value> Kernel::Share(int64_t count) {
  Builder& b = builder();
  if (!is_large_ || count == 1) return {b.Int(0), b.Int(count)};
  shared_count_ = count;
  return {body_.addArgument(b.getIndexType(), b.getLoc()),
          body_.addArgument(b.getIndexType(), b.getLoc())};
}

}  // namespace hlopipe::cpu_internal
