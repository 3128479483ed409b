#include "compiler/cpu/codegen/kernel.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/cpu/codegen/numbers.h"
#include "compiler/cpu/plan/updates.h"
#include "hlo/ops/window.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;

// About the scalar operations in the time that it takes to wake the other
// threads, many times over.
constexpr double kLeastParallelWork = 1 << 18;

// Each generation finds the cuts that the divisions of the last one hid. Fewer
// only cost speed.
constexpr int kMaxGenerations = 8;

const Instruction* RootOf(const Instruction* instruction) {
  return instruction->is(kFusion) ? instruction->callee()->root() : instruction;
}

bool IsSorting(const Instruction* instruction) {
  return instruction->is(kSort) || instruction->is(kTopK);
}

// For one element, in one step.
int OperationsOf(const Instruction* member) {
  if (member->is(kConstant) || member->is(kBroadcast) || member->is(kReshape))
    return 0;
  return IsCostly(member->opcode()) ? 8 : 1;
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

mlir::func::CallOp CallKernel(Builder& host, const Instruction* instruction,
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

double WorkOf(const Instruction* instruction) {
  const Instruction* root = RootOf(instruction);
  const auto count = [](Shape shape) {
    return static_cast<double>(shape.element_count());
  };
  if (IsSorting(root)) return 128 * count(root->operand(0)->shape());
  if (root->is(kScatter)) return 8 * count(root->operands().back()->shape());
  const double elements = count(UpdatedOperands(instruction).empty()
                                    ? LeavesOf(root->shape()).back()
                                    : root->operand(1)->shape());
  if (root->is(kRngBitGenerator)) return 128 * elements;
  if (root->is(kSelectAndScatter))
    return elements + 8 * count(root->operand(1)->shape()) *
                          CheckedElementCount(WindowView(root).sizes());
  // What a reducer, say, does in each step counts too.
  double operations = instruction == root ? 1 + OperationsOf(root) : 1;
  const auto add = [&](const Instruction* caller) {
    for (const Computation* callee : caller->callees()) {
      for (const Instruction* member : callee->instructions())
        operations += caller->is(kFusion) || !member->is(kParameter)
                          ? OperationsOf(member)
                          : 0;
    }
  };
  add(root);
  if (instruction != root) add(instruction);
  return elements * operations * (AsCumulative(root) ? 4 : StepsOf(root));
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

void Kernel::ForEachTask(Dims dims,
                         absl::FunctionRef<void(const Coordinates&)> body) {
  const int64_t tasks = CheckedElementCount(dims);
  const auto [begin, end] = Share(tasks);
  builder().For(begin, end, 1, {}, [&](Value task, const Values&) {
    return body(indexer().Delinearize(Index(task, tasks), dims)), Values();
  });
}

int64_t StripWidth(int64_t size, int64_t limit) {
  int64_t width = std::min(size, limit);
  while (size % width != 0) --width;
  return width;
}

}  // namespace hlopipe::cpu_internal
