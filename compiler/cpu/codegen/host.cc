#include "compiler/cpu/codegen/host.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "compiler/cpu/codegen/builder.h"
#include "compiler/cpu/codegen/kernel.h"
#include "compiler/cpu/codegen/numbers.h"
#include "compiler/cpu/codegen/overwrites.h"
#include "compiler/cpu/codegen/run_context.h"
#include "compiler/cpu/plan/lapack.h"
#include "compiler/cpu/plan/library.h"
#include "compiler/cpu/plan/plan.h"
#include "compiler/cpu/plan/updates.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ops/collective.h"
#include "hlo/ops/control_flow.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "passes/schedule/buffer_assignment.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;

constexpr int64_t kAlignment = 64;
constexpr int kMaxNesting = 64;
constexpr int64_t kLeastAlternatingBytes = 1024;

// One run of a computation. Callees are written out at each call, so that their
// buffers are the caller's to choose.
struct Activation {
  const Frame& frame;
  int64_t offset;
  int depth;
  // By the indices of the frame's liveness. Null for a token, and for a
  // constant until it is needed.
  std::vector<Value> buffers;

  absl::Span<const int64_t> IndicesOf(const Instruction* value) const {
    return frame.liveness.BuffersOf(value);
  }
  const Buffer& buffer(int64_t index) const {
    return frame.liveness.buffers()[index];
  }
};

void AppendArrays(const Literal& literal, std::vector<Literal>& leaves) {
  if (!literal.is_tuple()) return leaves.push_back(literal);
  for (const Literal& element : literal.elements())
    AppendArrays(element, leaves);
}

// Numbers the leaves of shapes, depth first.
class LeafFinder {
 public:
  int64_t At(Shape shape, Dims path) {
    int64_t leaf = 0;
    for (const int64_t i : path) {
      std::vector<int64_t>& firsts =
          firsts_.try_emplace(shape, 1, 0).first->second;
      while (std::ssize(firsts) <= i)
        firsts.push_back(firsts.back() +
                         shape.element(firsts.size() - 1).leaf_count());
      leaf += firsts[i];
      shape = shape.element(i);
    }
    return leaf;
  }

 private:
  // By a tuple: the first leaf of each element.
  absl::flat_hash_map<Shape, std::vector<int64_t>> firsts_;
};

// Whether only the run knows what it gives.
bool NeedsContext(const Instruction* instruction) {
  const Opcode opcode = instruction->opcode();
  if (opcode == kCustomCall) return !HasLapackTarget(instruction);
  return opcode == kRngGetAndUpdateState ||
         (IsCollective(opcode) && !StartsAsync(opcode) &&
          !FinishesAsync(opcode));
}

class Host {
 public:
  Host(Program& program, const Module& module,
       const BufferAssignment& assignment,
       const Overwrites::ByComputation& overwrites, const CodeRequest& request)
      : b_(program),
        assignment_(assignment),
        overwrites_(overwrites),
        entry_(module.entry()),
        request_(request),
        steps_left_(1000 + 100 * module.instruction_count()),
        scratch_end_(assignment.FrameOf(entry_).bytes),
        workspace_bytes_(scratch_end_) {}

  Code Emit() {
    auto function = mlir::func::FuncOp::create(
        b_.getLoc(), request_.function_name, b_.getFunctionType({}, {}));
    b_.program().module().push_back(function);
    body_ = function.addEntryBlock();
    b_.setInsertionPointToEnd(body_);
    Values arguments;
    for (const Instruction* parameter : entry_->parameters())
      arguments.append(AddArguments(parameter->shape()));
    const Values results = AddArguments(entry_->root()->shape());
    workspace_ = body_->addArgument(Bytes(0), b_.getLoc());
    if (request_.stage == Stage::kObjectToLoad)
      context_ = body_->addArgument(b_.getIndexType(), b_.getLoc());
    failure_ = b_.create<mlir::memref::AllocaOp>(
        mlir::MemRefType::get({}, b_.getI32Type()));
    b_.create<mlir::memref::StoreOp>(b_.Int(b_.getI32Type(), 0), failure_);

    RunEntry(arguments, results);
    b_.create<mlir::func::ReturnOp>(b_.Make<mlir::memref::LoadOp>(failure_));
    workspace_.setType(Bytes(workspace_bytes_));
    function.setType(
        b_.getFunctionType(body_->getArgumentTypes(), b_.getI32Type()));
    code_.workspace_bytes = workspace_bytes_;
    code_.constants = b_.program().external_constants();
    return std::move(code_);
  }

 private:
  Type Bytes(int64_t count) {
    return BufferType(b_.getContext(), ElementType::kU8, count);
  }
  void Refuse(const Instruction* instruction, std::string_view what) {
    b_.program().Fail(CannotCompile(instruction, what));
  }

  // --- Buffers.

  Values AddArguments(Shape shape) {
    Values arguments;
    for (Shape leaf : LeavesOf(shape))
      arguments.push_back(
          leaf.is_array()
              ? body_->addArgument(BufferType(b_.getContext(), leaf.type(),
                                              leaf.element_count()),
                                   b_.getLoc())
              : Value());
    return arguments;
  }

  Value View(int64_t offset, ElementType type, int64_t count) {
    return b_.create<mlir::memref::ViewOp>(
        BufferType(b_.getContext(), type, count), workspace_, b_.Int(offset),
        mlir::ValueRange());
  }

  // It lies beyond all frames, and is free again after the instruction that
  // asked for it.
  Value Scratch(ElementType type, int64_t count) {
    const int64_t offset = scratch_end_;
    scratch_end_ = std::min<int64_t>(
        offset + llvm::alignTo(count * ByteWidth(type), kAlignment),
        kMaxBufferBytes);
    workspace_bytes_ = std::max(workspace_bytes_, scratch_end_);
    return View(offset, type, count);
  }

  void Define(Activation& run, const Instruction* instruction) {
    for (const auto& [index, leaf] : llvm::zip(
             run.IndicesOf(instruction), LeavesOf(instruction->shape()))) {
      if (!leaf.is_array()) continue;
      Value& home = run.buffers[run.frame.homes[index]];
      if (!home)
        home = View(run.offset + run.frame.offsets[index], leaf.type(),
                    leaf.element_count());
      run.buffers[index] = home;
    }
  }

  void DefineConstant(Activation& run, const Instruction* constant) {
    const mlir::OpBuilder::InsertionGuard guard(b_);
    b_.setInsertionPointToStart(body_);
    std::vector<Literal> leaves;
    AppendArrays(*constant->literal(), leaves);
    for (const auto& [index, leaf] :
         llvm::zip(run.IndicesOf(constant), leaves)) {
      if (IsArrayType(leaf.type())) run.buffers[index] = b_.Buffer(leaf);
    }
  }

  Values BuffersOf(Activation& run, const Instruction* value) {
    Values buffers;
    for (int64_t index : run.IndicesOf(value)) {
      if (!run.buffers[index] &&
          run.buffer(index).kind == Buffer::Kind::kConstant)
        DefineConstant(run, run.buffer(index).definition);
      buffers.push_back(run.buffers[index]);
    }
    return buffers;
  }

  Values OperandBuffers(Activation& run,
                        absl::Span<Instruction* const> operands) {
    Values buffers;
    for (const Instruction* operand : operands)
      buffers.append(BuffersOf(run, operand));
    return buffers;
  }

  void Copy(const Instruction* blamed, const Values& from, const Values& to) {
    for (const auto& [source, target] : llvm::zip(from, to)) {
      if (!source || !target || source == target) continue;
      if (source.getType() != target.getType())
        return Refuse(blamed,
                      "a value that changes its type without a convert");
      b_.create<mlir::memref::CopyOp>(source, target);
    }
  }

  // --- Computations. Results are made where they are wanted, or else copied
  // there at the end.

  void Run(Activation run, const Computation* computation,
           const Values& arguments, const Values& results) {
    run.buffers.resize(run.frame.liveness.buffers().size());
    const Value* argument = arguments.begin();
    for (const Instruction* parameter : computation->parameters()) {
      for (int64_t index : run.IndicesOf(parameter))
        run.buffers[index] = *argument++;
    }
    for (const auto& [index, result] :
         llvm::zip(run.IndicesOf(computation->root()), results)) {
      if (run.buffer(index).kind == Buffer::Kind::kResult &&
          !run.buffers[index])
        run.buffers[index] = result;
    }
    for (const Instruction* instruction : computation->instructions()) {
      if (--steps_left_ < 0)
        Refuse(instruction, "so many calls that may not be inlined");
      if (instruction->is(kConstant) && instruction->literal() == nullptr)
        Refuse(instruction, "an elided constant");
      if (!b_.program().status().ok()) return;
      if (instruction->is(kParameter) || instruction->is(kConstant) ||
          PassesBuffersOn(instruction))
        continue;
      Define(run, instruction);
      const int64_t scratch_start = scratch_end_;
      Execute(run, instruction);
      scratch_end_ = scratch_start;
      Lap(instruction);
    }
    Copy(computation->root(), BuffersOf(run, computation->root()), results);
  }

  // A result that has the address of an argument is made there if it can be,
  // and otherwise elsewhere, to be copied last of all.
  void RunEntry(const Values& arguments, const Values& results) {
    const Activation run = {assignment_.FrameOf(entry_), 0, 0};
    const std::vector<InputOutputAlias>& aliases =
        entry_->module().config().aliases;
    if (!request_.in_place || aliases.empty())
      return Run(run, entry_, arguments, results);

    const Instruction* root = entry_->root();
    const Overwrites& overwrites = overwrites_.at(entry_);
    std::vector<int64_t> first_arguments = {0};
    for (const Instruction* parameter : entry_->parameters())
      first_arguments.push_back(first_arguments.back() +
                                parameter->shape().leaf_count());
    LeafFinder leaves;
    Values made = results, wanted = results;
    for (const InputOutputAlias& alias : aliases) {
      const Instruction* parameter = entry_->parameter(alias.parameter);
      const Shape shape = root->shape().At(alias.output_index);
      if (!shape.is_array()) continue;
      const int64_t from = leaves.At(parameter->shape(), alias.parameter_index),
                    to = leaves.At(root->shape(), alias.output_index),
                    old_index = run.IndicesOf(parameter)[from],
                    new_index = run.IndicesOf(root)[to];
      const Value argument = arguments[first_arguments[alias.parameter] + from];
      if (argument.getType() == results[to].getType() &&
          (old_index == new_index || overwrites.Allow(old_index, new_index))) {
        made[to] = wanted[to] = argument;
      } else {
        made[to] = Scratch(shape.type(), shape.element_count());
      }
    }
    Run(run, entry_, arguments, made);
    Copy(root, made, wanted);
  }

  void Call(const Activation& run, const Instruction* caller, size_t callee,
            const Values& arguments, const Values& results) {
    if (run.depth >= kMaxNesting)
      return Refuse(caller, "control flow that is nested so deeply");
    const auto offset = run.frame.callee_offsets.find(caller->id());
    Run({assignment_.FrameOf(caller->callee(callee)),
         run.offset +
             (offset == run.frame.callee_offsets.end() ? 0 : offset->second),
         run.depth + 1},
        caller->callee(callee), arguments, results);
  }

  void Execute(Activation& run, const Instruction* instruction) {
    const Values results = BuffersOf(run, instruction);
    switch (instruction->opcode()) {
      case kAfterAll:
        return;
      case kCall:
        return Call(run, instruction, 0,
                    OperandBuffers(run, instruction->operands()), results);
      case kConditional:
        return Conditional(run, instruction, results);
      case kWhile:
        return While(run, instruction, results);
      case kCopy:
        if (!instruction->shape().is_array())
          return Copy(instruction, BuffersOf(run, instruction->operand(0)),
                      results);
        break;
      case kCustomCall:
        if (OnlyPlaces(instruction))
          return Copy(instruction, BuffersOf(run, instruction->operand(0)),
                      results);
        if (HasLapackTarget(instruction) && !AsLapackCall(instruction))
          return Refuse(
              instruction,
              absl::StrCat(instruction->Get(field::kCustomCallTarget),
                           " with such operands, results or options"));
        break;
      default:
        break;
    }
    if (NeedsContext(instruction)) return TakeStep(run, instruction, results);
    const std::vector<Shape> leaves = LeavesOf(instruction->shape());
    const bool takes_arrays = absl::c_all_of(
        instruction->operands(),
        [](const Instruction* operand) { return operand->shape().is_array(); });
    if ((instruction->has_own_side_effect() && !instruction->is(kCustomCall)) ||
        !takes_arrays || llvm::is_contained(results, Value()))
      return b_.program().Fail(CannotCompile(instruction));
    if (absl::c_all_of(leaves,
                       [](Shape leaf) { return leaf.is_empty_array(); }))
      return;
    const std::optional<LibraryCall> library = AsLibraryCall(instruction);
    mlir::func::CallOp call =
        library ? CallLibrary(run, instruction, *library, results)
                : Launch(run, instruction, results);
    Label(call, instruction);
    b_.program().workload().Add(call.getCallee(), WorkOf(instruction),
                                open_loops_ > 0);
  }

  // --- Kernels and libraries.

  mlir::func::CallOp Launch(Activation& run, const Instruction* instruction,
                            const Values& results) {
    Copy(instruction, OperandBuffers(run, UpdatedOperands(instruction)),
         results);
    std::vector<Values> operands;
    for (const Instruction* operand : instruction->operands())
      operands.push_back(operand->literal() && operand->literal()->is_splat()
                             ? Values(1)
                             : BuffersOf(run, operand));
    return CallKernel(
        b_, instruction, operands, results,
        [&](ElementType type, int64_t count) { return Scratch(type, count); });
  }

  mlir::func::CallOp CallRuntime(std::string_view name, const Values& arguments,
                                 mlir::TypeRange results) {
    const mlir::FunctionType type =
        b_.getFunctionType(mlir::ValueRange(arguments).getTypes(), results);
    return b_.create<mlir::func::CallOp>(
        b_.program().Declare(name, type, /*is_pure=*/false), arguments);
  }

  Value AddressOf(Value buffer) {
    return b_.create<mlir::memref::ExtractAlignedPointerAsIndexOp>(buffer);
  }

  // The address of a list of the addresses of those that are no tokens.
  Value ListOf(const Values& buffers) {
    const Value list = Scratch(ElementType::kS64, buffers.size());
    int64_t count = 0;
    for (Value buffer : buffers) {
      if (!buffer) continue;
      b_.create<mlir::memref::StoreOp>(Word(b_, AddressOf(buffer)).Resize(64),
                                       list, b_.Int(count++));
    }
    return AddressOf(list);
  }

  Word IsUnfailed() {
    return Word(b_, b_.Make<mlir::memref::LoadOp>(failure_)) == 0;
  }

  // The first failure is kept.
  mlir::func::CallOp CallFallible(const Instruction* instruction,
                                  std::string_view function,
                                  const Values& arguments) {
    mlir::func::CallOp call = CallRuntime(function, arguments, b_.getI32Type());
    code_.fallible.emplace_back(instruction->name());
    const Word before(b_, b_.Make<mlir::memref::LoadOp>(failure_));
    b_.create<mlir::memref::StoreOp>(
        before.Unless((before == 0) & (Word(b_, call.getResult(0)) != 0),
                      std::ssize(code_.fallible)),
        failure_);
    return call;
  }

  mlir::func::CallOp CallLibrary(Activation& run,
                                 const Instruction* instruction,
                                 const LibraryCall& library,
                                 const Values& results) {
    Values buffers = OperandBuffers(run, instruction->operands());
    buffers.append(results);
    if (library.scratch_floats > 0)
      buffers.push_back(Scratch(ElementType::kF32, library.scratch_floats));
    Values arguments = {
        AddressOf(b_.Buffer(Literal::Vector<int64_t>(library.description)))};
    if (library.takes_list) {
      arguments.push_back(ListOf(buffers));
    } else {
      for (Value buffer : buffers) arguments.push_back(AddressOf(buffer));
    }
    return CallFallible(instruction, library.function, arguments);
  }

  void TakeStep(Activation& run, const Instruction* instruction,
                const Values& results) {
    if (!context_)
      return instruction->is(kCustomCall)
                 ? b_.program().Fail(CannotCompile(instruction))
                 : Refuse(instruction, absl::StrCat(instruction->opcode(),
                                                    " ahead of time"));
    Step step = {instruction};
    Values buffers = OperandBuffers(run, instruction->operands());
    buffers.append(results);
    if (Accumulates(instruction->opcode())) {
      for (const Instruction* term : CollectiveView(instruction).data()) {
        if (!term->shape().is_array())
          return Refuse(instruction, "a reduction of what is no array");
        step.combiners.push_back(
            AddCombiner(b_.program(), instruction, term->type()));
      }
    }
    b_.If(IsUnfailed(), [&] {
      Label(CallFallible(
                instruction, kStepSymbol,
                {context_, b_.Int(std::ssize(code_.steps)), ListOf(buffers)}),
            instruction);
    });
    code_.steps.push_back(std::move(step));
  }

  // Shows the reader of the MLIR where a call comes from, and with which hints.
  void Label(mlir::Operation* call, const Instruction* instruction) {
    call->setAttr("hlopipe.instruction", b_.getStringAttr(instruction->name()));
    mlir::NamedAttrList attributes;
    for (const Attribute& attribute : instruction->attributes())
      attributes.append(attribute.key.view(),
                        b_.getStringAttr(attribute.value.view()));
    if (!attributes.empty())
      call->setAttr("mhlo.frontend_attributes",
                    attributes.getDictionary(b_.getContext()));
  }

  void Lap(const Instruction* instruction) {
    if (request_.profile_key.empty()) return;
    const std::optional<std::string> value(
        instruction->attributes().Find(request_.profile_key));
    const auto [slot, is_new] = slots_.try_emplace(value, slots_.size());
    if (is_new) code_.profiled.push_back(value);
    CallRuntime(kLapSymbol, {context_, b_.Int(slot->second)}, {});
  }

  // --- Control flow.

  Value LoadScalar(Value buffer) {
    return b_.create<mlir::memref::LoadOp>(buffer, b_.Int(0));
  }

  void Conditional(Activation& run, const Instruction* conditional,
                   const Values& results) {
    const ElementType type = conditional->operand(0)->type();
    const Word selector(b_,
                        LoadScalar(BuffersOf(run, conditional->operand(0))[0]));
    const size_t count = conditional->callees().size();
    // True is the first branch, and an index out of range the last.
    const Word branch = type == ElementType::kPred ? (selector == 0).Resize(32)
                                                   : selector.Min(count - 1);
    for (size_t i = 0; i < count; ++i)
      b_.If(branch == i, [&] {
        Call(run, conditional, i, BuffersOf(run, conditional->operand(i + 1)),
             results);
      });
  }

  void While(Activation& run, const Instruction* loop, const Values& results) {
    const Computation* body = WhileView(loop).body();
    const Activation inside = {assignment_.FrameOf(body)};
    const Overwrites& overwrites = overwrites_.at(body);
    const Values initial = BuffersOf(run, loop->operand(0));
    Values state = results, next = results, wanted = results;
    // What cannot be overwritten has two places. If it is large, they take
    // turns to hold the state.
    std::vector<size_t> alternating;
    for (const auto& [i, leaf] : llvm::enumerate(LeavesOf(loop->shape()))) {
      const int64_t old_index = inside.IndicesOf(body->parameter(0))[i],
                    new_index = inside.IndicesOf(body->root())[i];
      if (old_index == new_index) {
        // What never changes, such as the weights, is read where it is, and is
        // copied only if something wants it afterwards.
        state[i] = next[i] = initial[i];
        if (IsUnused(run, loop, i)) wanted[i] = nullptr;
      } else if (leaf.is_array() && !overwrites.Allow(old_index, new_index)) {
        next[i] = Scratch(leaf.type(), leaf.element_count());
        if (leaf.ByteSize() >= kLeastAlternatingBytes) alternating.push_back(i);
      }
    }
    Copy(loop, initial, wanted);
    const Value goes_on = Scratch(ElementType::kPred, 1);
    const Value turn =
        alternating.empty() ? Value() : Scratch(ElementType::kPred, 1);
    const auto set_turn = [&](Value value) {
      b_.create<mlir::memref::StoreOp>(value, turn, b_.Int(0));
    };
    const auto is_odd = [&] { return Word(b_, LoadScalar(turn)) != 0; };
    const auto in_turn = [&](Values even, const Values& odd) {
      for (const size_t i : alternating)
        even[i] = b_.Select(is_odd(), odd[i], even[i]);
      return even;
    };
    const auto test = [&](mlir::OpBuilder&, mlir::Location, mlir::ValueRange) {
      Call(run, loop, 0, in_turn(state, next), {goes_on});
      b_.create<mlir::scf::ConditionOp>(
          IsUnfailed() & Widen(b_, LoadScalar(goes_on), ElementType::kPred),
          mlir::ValueRange());
    };
    const auto repeat = [&](mlir::OpBuilder&, mlir::Location,
                            mlir::ValueRange) {
      const Values from = in_turn(state, next);
      Values to = in_turn(next, state);
      Call(run, loop, 1, from, to);
      for (const size_t i : alternating) to[i] = nullptr;
      Copy(loop, to, from);
      if (turn) set_turn(Word(b_, LoadScalar(turn)) ^ 1);
      b_.create<mlir::scf::YieldOp>();
    };
    if (turn) set_turn(b_.Int(b_.getI8Type(), 0));
    b_.program().workload().has_loops = true;
    ++open_loops_;
    b_.create<mlir::scf::WhileOp>(mlir::TypeRange(), mlir::ValueRange(), test,
                                  repeat);
    --open_loops_;
    for (const size_t i : alternating) {
      if (!IsUnused(run, loop, i))
        b_.If(is_odd(), [&] { Copy(loop, {next[i]}, {state[i]}); });
    }
  }

  static bool IsUnused(const Activation& run, const Instruction* value,
                       size_t leaf) {
    const Buffer& buffer = run.buffer(run.IndicesOf(value)[leaf]);
    return buffer.kind == Buffer::Kind::kTemporary &&
           buffer.last == buffer.first;
  }

  Builder b_;
  const BufferAssignment& assignment_;
  const Overwrites::ByComputation& overwrites_;
  const Computation* entry_;
  const CodeRequest& request_;
  int64_t steps_left_;
  int64_t scratch_end_;
  int64_t workspace_bytes_;
  int open_loops_ = 0;
  mlir::Block* body_ = nullptr;
  Value workspace_, context_, failure_;
  absl::flat_hash_map<std::optional<std::string>, int64_t> slots_;
  Code code_;
};

}  // namespace

absl::StatusOr<Code> EmitHostFunction(Program& program, const Module& module,
                                      const CodeRequest& request) {
  const Overwrites::ByComputation overwrites = Overwrites::Of(module);
  const auto homes = [&](const Computation* computation) {
    const auto found = overwrites.find(computation);
    return found == overwrites.end() ? std::vector<int64_t>()
                                     : found->second.homes();
  };
  HLOPIPE_ASSIGN_OR_RETURN(const BufferAssignment assignment,
                           BufferAssignment::Of(module, kAlignment, homes));
  Code code = Host(program, module, assignment, overwrites, request).Emit();
  HLOPIPE_RETURN_IF_ERROR(program.status());
  if (code.workspace_bytes >= kMaxBufferBytes)
    return ResourceExhausted(module.name(),
                             " needs more memory than any machine has");
  return code;
}

}  // namespace hlopipe::cpu_internal
