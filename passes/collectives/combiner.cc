// One walk over a computation sorts its collectives into *batches*. A batch is
// open, and takes those that are like its members, until a later collective of
// the opcode needs one of its results. So a batch depends only on batches that
// were closed before it, and combining them makes no cycle.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "passes/collectives/collectives.h"
#include "passes/collectives/questions.h"
#include "passes/core/guards.h"
#include "passes/core/rewriter.h"

namespace hlopipe {
namespace {

using collectives::Signature;

struct Batch {
  std::vector<Instruction*> members;
  int64_t bytes = 0;
  int64_t last_position = 0;
  // A member for each distinct set of hints with the policy `agree`.
  std::vector<Instruction*> witnesses;
  bool is_open = true;
};

class Batcher {
 public:
  Batcher(Opcode opcode, const CombinerOptions& options, Rewriter& rewriter)
      : opcode_(opcode), options_(options), rewriter_(rewriter) {}

  std::vector<Batch> Run(const Computation* computation) && {
    for (Instruction* instruction : computation->instructions()) {
      ++position_;
      if (rewriter_.call_graph().Holds(instruction, kBarriers)) {
        first_open_ = batches_.size();
      } else if (instruction->is(opcode_)) {
        CloseWhatItNeeds(instruction);
        if (IsCandidate(instruction)) Add(instruction);
      }
    }
    return std::move(batches_);
  }

 private:
  // No batch reaches across one of these.
  static constexpr int kBarriers =
      CallGraph::kSideEffect | CallGraph::kDomain | CallGraph::kManualBoundary;

  bool IsCandidate(const Instruction* collective) const {
    const Shape shape = collective->shape();
    return collectives::IsPlain(collective, opcode_, rewriter_) &&
           shape.ByteSize() <= options_.max_bytes &&
           collective->sharding().SuitsAnyShape() &&
           !ReadsPlacedConstant(collective) &&
           (!rewriter_.layouts_fixed() ||
            (shape.has_default_layout() &&
             collective->operand(0)->shape().has_default_layout()));
  }

  // What was seen before leads only to batches that are closed already.
  void CloseWhatItNeeds(const Instruction* collective) {
    std::vector<const Instruction*> stack = {collective};
    const auto visit = [&](Instructions earlier) {
      for (const Instruction* value : earlier) {
        if (!seen_.insert(value->id()).second) continue;
        stack.push_back(value);
        const auto batch = batch_of_.find(value->id());
        if (batch != batch_of_.end()) batches_[batch->second].is_open = false;
      }
    };
    while (!stack.empty()) {
      const Instruction* next = stack.back();
      stack.pop_back();
      visit(next->operands());
      visit(next->control_predecessors());
    }
  }

  bool HasRoom(size_t number, const Instruction* collective) const {
    if (number < first_open_ || number >= batches_.size()) return false;
    const Batch& batch = batches_[number];
    return batch.is_open && std::ssize(batch.members) < options_.max_count &&
           collective->shape().ByteSize() <= options_.max_bytes - batch.bytes &&
           position_ - batch.last_position <= options_.max_distance;
  }

  // If the hints are all that stands in the way, the audit says so.
  bool Takes(size_t number, Instruction* collective) {
    return HasRoom(number, collective) &&
           rewriter_.MayAbsorb(collective, batches_[number].witnesses);
  }

  void Add(Instruction* collective) {
    const Likeness likeness = {Signature(collective, rewriter_),
                               collective->sharding()};
    size_t& latest = latest_.try_emplace(likeness, kNone).first->second;
    size_t& number =
        latest_with_hints_
            .try_emplace({likeness, rewriter_.KeptAttributes(collective)},
                         kNone)
            .first->second;
    if (!Takes(number, collective)) {
      if (latest != number) Takes(latest, collective);
      if (rewriter_.IsPinned(collective)) return;
      number = batches_.size();
      batches_.emplace_back();
    }
    latest = number;
    Batch& batch = batches_[number];
    if (agreed_.insert({number, rewriter_.AgreedAttributes(collective)}).second)
      batch.witnesses.push_back(collective);
    batch.members.push_back(collective);
    batch.bytes += collective->shape().ByteSize();
    batch.last_position = position_;
    batch_of_[collective->id()] = number;
  }

  using Likeness = std::pair<Signature, Sharding>;
  static constexpr size_t kNone = -1;

  const Opcode opcode_;
  const CombinerOptions& options_;
  Rewriter& rewriter_;
  int64_t position_ = 0;
  std::vector<Batch> batches_;
  size_t first_open_ = 0;  // Those before it have met a barrier.
  absl::flat_hash_map<uint32_t, size_t> batch_of_;
  absl::flat_hash_map<Likeness, size_t> latest_;
  absl::flat_hash_map<std::pair<Likeness, AttributeSet>, size_t>
      latest_with_hints_;
  absl::flat_hash_set<std::pair<size_t, AttributeSet>> agreed_;
  absl::flat_hash_set<uint32_t> seen_;
};

bool Combine(Instructions members, Rewriter& rewriter) {
  std::vector<Instruction*> operands, elements;
  std::vector<Shape> shapes;
  for (const Instruction* member : members) {
    operands.push_back(member->operand(0));
    shapes.push_back(member->shape());
  }
  Instruction* last = members.back();
  rewriter.Begin(last);
  Instruction* combined =
      rewriter.Emit({last->opcode(), Shape::Tuple(rewriter.context(), shapes),
                     operands, collectives::FieldsOf(last), last->callees()});
  for (int64_t i = 0; i < std::ssize(members); ++i)
    elements.push_back(rewriter.GetTupleElement(combined, i));
  return rewriter.ReplaceSeveral(members, elements);
}

class Combiner : public Pass {
 public:
  Combiner(Opcode opcode, CombinerOptions options)
      : name_(absl::StrCat(opcode, "-combiner")),
        opcode_(opcode),
        options_(options) {}

  std::string_view name() const override { return name_; }
  bool is_idempotent() const override { return true; }

  absl::Status Run(Rewriter& rewriter) const override {
    for (const Computation* computation :
         collectives::ComputationsToRewrite(rewriter, opcode_)) {
      // Two that a full batch stood between may find each other next time.
      while (!computation->is_erased() && CombineOnce(computation, rewriter)) {
      }
    }
    return absl::OkStatus();
  }

 private:
  bool CombineOnce(const Computation* computation, Rewriter& rewriter) const {
    bool changed = false;
    for (const Batch& batch :
         Batcher(opcode_, options_, rewriter).Run(computation)) {
      // What only an unused collective needed has gone with that.
      std::vector<Instruction*> members = batch.members;
      std::erase_if(members, [](Instruction* one) { return one->is_erased(); });
      if (members.size() > 1) changed |= Combine(members, rewriter);
    }
    return changed;
  }

  const std::string name_;
  const Opcode opcode_;
  const CombinerOptions options_;
};

}  // namespace

std::unique_ptr<Pass> MakeCollectiveCombiner(Opcode opcode,
                                             CombinerOptions options) {
  return std::make_unique<Combiner>(opcode, options);
}

}  // namespace hlopipe
