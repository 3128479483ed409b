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
#include "absl/container/flat_hash_set.h"
#include "compiler/cpu/codegen/builder.h"
#include "compiler/cpu/codegen/kernel.h"
#include "compiler/cpu/codegen/numbers.h"
#include "compiler/cpu/plan/library.h"
#include "compiler/cpu/plan/plan.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ops/control_flow.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "passes/schedule/buffer_assignment.h"

namespace hlopipe::cpu_internal {
namespace {

using enum Opcode;

constexpr int64_t kAlignment = 64;
constexpr int kMaxNesting = 64;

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

class Host {
 public:
  Host(Program& program, const Module& module,
       const BufferAssignment& assignment, std::string_view profile_key)
      : b_(program),
        assignment_(assignment),
        entry_(module.entry()),
        profile_key_(profile_key),
        steps_left_(1000 + 100 * module.instruction_count()),
        scratch_end_(assignment.FrameOf(entry_).bytes),
        workspace_bytes_(scratch_end_) {}

  Code Emit(std::string_view name) {
    auto function = mlir::func::FuncOp::create(b_.getLoc(), name,
                                               b_.getFunctionType({}, {}));
    b_.program().module().push_back(function);
    body_ = function.addEntryBlock();
    b_.setInsertionPointToEnd(body_);
    Values arguments;
    for (const Instruction* parameter : entry_->parameters())
      arguments.append(AddArguments(parameter->shape()));
    const Values results = AddArguments(entry_->root()->shape());
    workspace_ = body_->addArgument(Bytes(0), b_.getLoc());
    if (!profile_key_.empty())
      laps_ = body_->addArgument(b_.getIndexType(), b_.getLoc());
    failure_ = b_.create<mlir::memref::AllocaOp>(
        mlir::MemRefType::get({}, b_.getI32Type()));
    b_.create<mlir::memref::StoreOp>(b_.Int(b_.getI32Type(), 0), failure_);
    if (laps_) CallRuntime("hlopipe_cpu_lap", {laps_, b_.Int(0)}, {});

    Run({assignment_.FrameOf(entry_), 0, 0}, entry_, arguments, results);
    b_.create<mlir::func::ReturnOp>(b_.Make<mlir::memref::LoadOp>(failure_));
    workspace_.setType(Bytes(workspace_bytes_));
    function.setType(
        b_.getFunctionType(body_->getArgumentTypes(), b_.getI32Type()));
    return {{},
            workspace_bytes_,
            b_.program().external_constants(),
            std::move(profiled_)};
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
      if (leaf.is_array() && run.buffer(index).kind == Buffer::Kind::kTemporary)
        run.buffers[index] = View(run.offset + run.frame.offsets[index],
                                  leaf.type(), leaf.element_count());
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
      Step(run, instruction);
      scratch_end_ = scratch_start;
      Lap(instruction);
    }
    Copy(computation->root(), BuffersOf(run, computation->root()), results);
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

  void Step(Activation& run, const Instruction* instruction) {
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
      default:
        break;
    }
    const std::vector<Shape> leaves = LeavesOf(instruction->shape());
    const bool takes_arrays = absl::c_all_of(
        instruction->operands(),
        [](const Instruction* operand) { return operand->shape().is_array(); });
    if (instruction->has_own_side_effect() || !takes_arrays ||
        llvm::is_contained(results, Value()))
      return b_.program().Fail(CannotCompile(instruction));
    if (absl::c_all_of(leaves,
                       [](Shape leaf) { return leaf.is_empty_array(); }))
      return;
    const std::optional<LibraryCall> library = AsLibraryCall(instruction);
    Label(library ? CallLibrary(run, instruction, *library, results[0])
                  : Launch(run, instruction, results),
          instruction);
  }

  // --- Kernels and libraries.

  mlir::Operation* Launch(Activation& run, const Instruction* instruction,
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

  mlir::Operation* CallLibrary(Activation& run, const Instruction* instruction,
                               const LibraryCall& library, Value result) {
    Values addresses = {
        b_.Buffer(Literal::Vector<int64_t>(library.description))};
    addresses.append(OperandBuffers(run, instruction->operands()));
    addresses.push_back(result);
    if (library.scratch_floats > 0)
      addresses.push_back(Scratch(ElementType::kF32, library.scratch_floats));
    for (Value& buffer : addresses)
      buffer = b_.create<mlir::memref::ExtractAlignedPointerAsIndexOp>(buffer);
    mlir::func::CallOp call =
        CallRuntime(library.function, addresses, b_.getI32Type());
    b_.create<mlir::memref::StoreOp>(
        Word(b_, call.getResult(0)) | b_.Make<mlir::memref::LoadOp>(failure_),
        failure_);
    return call;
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
    if (!laps_) return;
    const std::optional<std::string> value(
        instruction->attributes().Find(profile_key_));
    const auto [slot, is_new] = slots_.try_emplace(value, slots_.size() + 1);
    if (is_new) profiled_.push_back(value);
    CallRuntime("hlopipe_cpu_lap", {laps_, b_.Int(slot->second)}, {});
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

  // Pairs of a buffer and one that an instruction makes of it in place: the
  // result starts as the old value, which it does not read otherwise.
  using Updates = absl::flat_hash_set<std::pair<int64_t, int64_t>>;
  static Updates UpdatesIn(const Activation& run, const Computation* body) {
    const auto indices_of = [&](absl::Span<Instruction* const> values) {
      std::vector<int64_t> indices;
      for (const Instruction* value : values)
        llvm::append_range(indices, run.IndicesOf(value));
      return indices;
    };
    Updates updates;
    for (const Instruction* writer : body->instructions()) {
      const absl::Span<Instruction* const> updated =
          writer->is(kWhile) ? writer->operands() : UpdatedOperands(writer);
      if (updated.empty()) continue;
      absl::flat_hash_map<int64_t, int64_t> reads;
      for (int64_t index : indices_of(writer->operands())) ++reads[index];
      for (const auto& [before, after] :
           llvm::zip(indices_of(updated), run.IndicesOf(writer))) {
        if (reads[before] == 1) updates.emplace(before, after);
      }
    }
    return updates;
  }

  // Whether the body is done with the old value of a leaf of its state when it
  // writes the new one.
  static bool MayOverwrite(const Activation& body, const Updates& updates,
                           int64_t old_index, int64_t new_index) {
    const Buffer &before = body.buffer(old_index),
                 &after = body.buffer(new_index);
    if (after.kind != Buffer::Kind::kResult || before.last > after.first)
      return false;
    return before.last < after.first ||
           updates.contains({old_index, new_index});
  }

  void While(Activation& run, const Instruction* loop, const Values& results) {
    const Computation* body = WhileView(loop).body();
    const Activation inside = {assignment_.FrameOf(body)};
    const Updates updates = UpdatesIn(inside, body);
    const Values initial = BuffersOf(run, loop->operand(0));
    Values state = results, next = results, wanted = results;
    for (const auto& [i, leaf] : llvm::enumerate(LeavesOf(loop->shape()))) {
      const int64_t old_index = inside.IndicesOf(body->parameter(0))[i],
                    new_index = inside.IndicesOf(body->root())[i];
      if (old_index == new_index) {
        // What never changes, such as the weights, is read where it is, and is
        // copied only if something wants it afterwards.
        state[i] = next[i] = initial[i];
        const Buffer& result = run.buffer(run.IndicesOf(loop)[i]);
        if (result.kind == Buffer::Kind::kTemporary &&
            result.last == result.first)
          wanted[i] = nullptr;
      } else if (leaf.is_array() &&
                 !MayOverwrite(inside, updates, old_index, new_index)) {
        next[i] = Scratch(leaf.type(), leaf.element_count());
      }
    }
    Copy(loop, initial, wanted);
    const Value goes_on = Scratch(ElementType::kPred, 1);
    const auto test = [&](mlir::OpBuilder&, mlir::Location, mlir::ValueRange) {
      Call(run, loop, 0, state, {goes_on});
      b_.create<mlir::scf::ConditionOp>(
          Widen(b_, LoadScalar(goes_on), ElementType::kPred),
          mlir::ValueRange());
    };
    const auto repeat = [&](mlir::OpBuilder&, mlir::Location,
                            mlir::ValueRange) {
      Call(run, loop, 1, state, next);
      Copy(loop, next, state);
      b_.create<mlir::scf::YieldOp>();
    };
    b_.create<mlir::scf::WhileOp>(mlir::TypeRange(), mlir::ValueRange(), test,
                                  repeat);
  }

  Builder b_;
  const BufferAssignment& assignment_;
  const Computation* entry_;
  const std::string_view profile_key_;
  int64_t steps_left_;
  int64_t scratch_end_;
  int64_t workspace_bytes_;
  mlir::Block* body_ = nullptr;
  Value workspace_, laps_, failure_;
  absl::flat_hash_map<std::optional<std::string>, int64_t> slots_;
  std::vector<std::optional<std::string>> profiled_;
};

}  // namespace

absl::StatusOr<Code> EmitHostFunction(Program& program, const Module& module,
                                      const CodeRequest& request) {
  HLOPIPE_ASSIGN_OR_RETURN(const BufferAssignment assignment,
                           BufferAssignment::Of(module, kAlignment));
  Code code = Host(program, module, assignment, request.profile_key)
                  .Emit(request.function_name);
  HLOPIPE_RETURN_IF_ERROR(program.status());
  if (code.workspace_bytes >= kMaxBufferBytes)
    return ResourceExhausted(module.name(),
                             " needs more memory than any machine has");
  return code;
}

}  // namespace hlopipe::cpu_internal
