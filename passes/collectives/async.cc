// From collectives to their asynchronous pairs, and back.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "hlo/base/errors.h"
#include "hlo/ops/collective.h"
#include "passes/collectives/collectives.h"
#include "passes/collectives/questions.h"
#include "passes/core/guards.h"
#include "passes/core/instruction_index.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

using enum Opcode;

bool IsSynchronous(Opcode opcode) {
  return CollectiveView::Accepts(opcode) && !StartsAsync(opcode);
}

// Returns the done.
Instruction* EmitPair(const Instruction* collective, Rewriter& rewriter) {
  Context& context = rewriter.context();
  const Shape result = collective->shape();
  std::vector<Shape> operands;
  for (const Instruction* operand : collective->operands())
    operands.push_back(operand->shape());
  const auto pair = [&](Opcode start, Shape state, Opcode done) {
    return rewriter.Emit({done,
                          result,
                          {rewriter.Emit({start, state, collective->operands(),
                                          collectives::FieldsOf(collective),
                                          collective->callees()})}});
  };
  const bool holds_one = CollectiveView(collective).kind() == kCollectivePermute
                             ? CollectiveView(collective).data().size() == 1
                             : operands.size() == 1;
  const Shape all = Shape::Tuple(context, operands);
  const Shape state =
      Shape::Tuple(context, {holds_one ? operands[0] : all, result});
  switch (collective->opcode()) {
    case kAllGather:
      return pair(kAllGatherStart, state, kAllGatherDone);
    case kAllReduce:
      return pair(kAllReduceStart, result, kAllReduceDone);
    case kCollectivePermute:
      return pair(kCollectivePermuteStart, state, kCollectivePermuteDone);
    default:
      break;
  }
  Computation* body = rewriter.NewComputation(
      "async_collective", operands, [&](Instructions parameters) {
        return rewriter.Emit({collective->opcode(), result, parameters,
                              collectives::FieldsOf(collective),
                              collective->callees()});
      });
  Instruction* start = rewriter.Emit({kAsyncStart,
                                      Shape::Tuple(context, {all, result}),
                                      collective->operands(),
                                      {},
                                      {body}});
  return rewriter.Emit({kAsyncDone, result, {start}});
}

class AsyncCollectiveCreator : public Pass {
 public:
  explicit AsyncCollectiveCreator(AsyncCollectiveOptions options)
      : options_(std::move(options)) {}

  std::string_view name() const override { return "async-collective-creator"; }
  bool is_idempotent() const override { return true; }

  absl::Status Run(Rewriter& rewriter) const override {
    OpcodeSet opcodes;
    for (const std::string& text : options_.opcodes) {
      const std::optional<Opcode> opcode = OpcodeNamed(text);
      if (!opcode || !IsSynchronous(*opcode))
        return InvalidArgument("ops: '", text, "' is no collective");
      opcodes.insert(*opcode);
    }
    for (const Opcode opcode : OpcodesWhere(IsSynchronous)) {
      if (options_.opcodes.empty()) opcodes.insert(opcode);
    }
    for (const Computation* computation : rewriter.module().computations()) {
      if (computation->is_erased() ||
          rewriter.call_graph().IsSealed(computation))
        continue;
      for (Instruction* collective :
           IndexOf(rewriter).Find(computation, opcodes)) {
        if (collective->shape().ByteSize() < options_.min_bytes ||
            collective->properties().Has(Field::kUnknownFields))
          continue;
        rewriter.Begin(collective);
        rewriter.ReplaceUnguarded(EmitPair(collective, rewriter));
      }
    }
    return absl::OkStatus();
  }

 private:
  const AsyncCollectiveOptions options_;
};

bool IsWork(const Instruction* instruction) {
  return !IsPlumbing(instruction->opcode()) && !instruction->is(kConstant) &&
         !instruction->is(kBitcast);
}

bool HasWorkBetween(const Instruction* start, const Instruction* done) {
  for (const Instruction* next = start->next(); next != done;
       next = next->next()) {
    if (IsWork(next)) return true;
  }
  return false;
}

// The collective takes the place of the done.
void Join(Instruction* start, Instruction* done, Rewriter& rewriter) {
  Instruction* wrapped = collectives::WrappedCollective(start);
  const std::string_view thread = start->Get(field::kAsyncExecutionThread);
  if (SaysMoreThanItsValue(done) ||
      (wrapped != nullptr &&
       (SaysMoreThanItsValue(start) || (!thread.empty() && thread != "main"))))
    return;
  const Instruction* like = wrapped != nullptr ? wrapped : start;
  std::vector<Instruction*> absorbed = {start};
  // HLO text gives the hints of `reduce-scatter-start` to the start alone.
  if (wrapped != nullptr && !wrapped->attributes().empty())
    absorbed.push_back(wrapped);
  rewriter.Begin(done);
  rewriter.ReplaceUnguarded(
      rewriter.Emit({CollectiveView(like).kind(), done->shape(),
                     start->operands(), collectives::FieldsOf(like),
                     like->callees()}),
      absorbed);
}

class AsyncToSync : public Pass {
 public:
  explicit AsyncToSync(bool takes_all) : takes_all_(takes_all) {}

  std::string_view name() const override {
    return takes_all_ ? "async-collective-replacer"
                      : "convert-async-collectives-to-sync";
  }

  absl::Status Run(Rewriter& rewriter) const override {
    const std::vector<bool> may_move =
        collectives::WhereCollectivesMayMove(rewriter);
    for (const Computation* computation : rewriter.module().computations()) {
      if (computation->is_erased() ||
          rewriter.call_graph().IsSealed(computation))
        continue;
      for (Instruction* done : IndexOf(rewriter).Find(
               computation, {kAllGatherDone, kAllReduceDone, kAsyncDone,
                             kCollectivePermuteDone})) {
        Instruction* start = done->operand(0);
        if (collectives::StartsCollective(start) && start->has_one_use() &&
            ((takes_all_ && may_move[computation->id()]) ||
             !HasWorkBetween(start, done)))
          Join(start, done, rewriter);
      }
    }
    return absl::OkStatus();
  }

 private:
  const bool takes_all_;
};

}  // namespace

std::unique_ptr<Pass> MakeAsyncCollectiveCreator(
    AsyncCollectiveOptions options) {
  return std::make_unique<AsyncCollectiveCreator>(std::move(options));
}

std::unique_ptr<Pass> MakeAsyncToSyncConverter() {
  return std::make_unique<AsyncToSync>(/*takes_all=*/false);
}

std::unique_ptr<Pass> MakeAsyncCollectiveReplacer() {
  return std::make_unique<AsyncToSync>(/*takes_all=*/true);
}

}  // namespace hlopipe
