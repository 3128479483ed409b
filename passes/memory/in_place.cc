// Making a module safe in place: by its order where that is enough, and else by
// copies.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/error_site.h"
#include "passes/alias/alias_analysis.h"
#include "passes/alias/buffer_uses.h"
#include "passes/control_flow/control_flow.h"
#include "passes/core/copy_insertion.h"
#include "passes/core/placer.h"
#include "passes/memory/memory_passes.h"
#include "passes/schedule/dependencies.h"

namespace hlopipe {
namespace {

void AppendPathsToArrays(Shape shape, ShapeIndex& path,
                         std::vector<ShapeIndex>& paths) {
  if (shape.is_array()) paths.push_back(path);
  if (!shape.is_tuple()) return;
  for (path.push_back(0); path.back() < std::ssize(shape.elements());
       ++path.back())
    AppendPathsToArrays(shape.element(path.back()), path, paths);
  path.pop_back();
}

// Gives each donor to the first result of its shape that has no buffer yet. A
// step of training returns its state in the order in which it took it.
std::vector<InputOutputAlias> AliasesForDonors(const Module& module) {
  const ModuleConfig& config = module.config();
  if (config.donors.empty()) return {};
  absl::flat_hash_set<ShapeIndex> taken;
  for (const InputOutputAlias& alias : config.aliases)
    taken.insert(alias.output_index);
  const Shape result = module.entry()->root()->shape();
  std::vector<ShapeIndex> paths;
  ShapeIndex scratch;
  AppendPathsToArrays(result, scratch, paths);
  absl::flat_hash_map<Shape, std::deque<ShapeIndex>> free_results;
  for (const ShapeIndex& path : paths) {
    if (!taken.contains(path)) free_results[result.At(path)].push_back(path);
  }
  std::vector<InputOutputAlias> aliases;
  const Instructions parameters = module.entry()->parameters();
  for (const auto& [parameter, path] : config.donors) {
    if (parameter < 0 || parameter >= std::ssize(parameters)) continue;
    std::deque<ShapeIndex>& results =
        free_results[parameters[parameter]->shape().At(path)];
    if (results.empty()) continue;
    aliases.push_back({results.front(), parameter, path});
    results.pop_front();
  }
  return aliases;
}

// Goes through a computation in its order, and holds back each writer, and what
// depends on it, until its readers have run.
class ReadersFirst {
 public:
  ReadersFirst(const Computation* computation,
               absl::Span<const Ordering> orderings,
               const CallGraph& call_graph)
      : old_order_(OrderOf(computation)),
        graph_(old_order_, call_graph),
        orderings_(orderings),
        readers_left_(orderings.size()),
        blockers_(old_order_.size()),
        places_(old_order_.size(), kNotYet) {
    // Each also waits for its turn.
    for (size_t i = 0; i < old_order_.size(); ++i)
      blockers_[i] = graph_.Before(i).size() + 1;
    for (size_t i = 0; i < orderings.size(); ++i) {
      ++blockers_[graph_.PositionOf(orderings[i].writer)];
      readers_left_[i] = orderings[i].readers.size();
      for (const Instruction* reader : orderings[i].readers)
        awaited_by_[graph_.PositionOf(reader)].push_back(i);
    }
    for (size_t i = 0; i < old_order_.size(); ++i) Reach(i);
  }

  Instructions order() const { return order_; }
  bool Meets(const Ordering& ordering) const {
    return absl::c_all_of(ordering.readers, [&](const Instruction* reader) {
      return places_[graph_.PositionOf(reader)] <
             places_[graph_.PositionOf(ordering.writer)];
    });
  }

 private:
  static constexpr size_t kNotYet = -1;

  void Reach(size_t i) {
    Unblock(i);
    RunReady();
    // A reader that is held back may depend on a writer that waits for it.
    for (const size_t ordering : OrderingsThatAwait(i)) {
      if (places_[i] != kNotYet) break;
      if (WriterOf(ordering) < i && readers_left_[ordering] > 0) {
        readers_left_[ordering] = 0;
        Unblock(WriterOf(ordering));
        RunReady();
      }
    }
  }

  void Unblock(size_t i) {
    if (--blockers_[i] == 0) ready_.push_back(i);
  }

  void RunReady() {
    for (; !ready_.empty(); ready_.pop_front()) {
      const size_t i = ready_.front();
      places_[i] = order_.size();
      order_.push_back(old_order_[i]);
      for (const size_t later : graph_.After(i)) Unblock(later);
      for (const size_t ordering : OrderingsThatAwait(i)) {
        if (readers_left_[ordering] == 0) continue;
        if (--readers_left_[ordering] == 0) Unblock(WriterOf(ordering));
      }
    }
  }

  size_t WriterOf(size_t ordering) const {
    return graph_.PositionOf(orderings_[ordering].writer);
  }
  absl::Span<const size_t> OrderingsThatAwait(size_t reader) const {
    const auto found = awaited_by_.find(reader);
    return found == awaited_by_.end() ? absl::Span<const size_t>()
                                      : found->second;
  }

  const std::vector<Instruction*> old_order_;
  const Dependencies graph_;
  const absl::Span<const Ordering> orderings_;
  std::vector<size_t> readers_left_;  // By ordering; 0 once it is given up.
  // These go by the old position.
  absl::flat_hash_map<size_t, std::vector<size_t>> awaited_by_;
  std::vector<size_t> blockers_;
  std::vector<size_t> places_;  // In order_.
  std::deque<size_t> ready_;
  std::vector<Instruction*> order_;
};

// Such a copy does not say which arrays get new buffers. Those that change
// their layouts need one; for the others the hazards will tell.
void RemoveCopiesOfTuples(Placer& placer) {
  for (const Computation* computation : placer.module().computations()) {
    for (Instruction* copy : computation->instructions()) {
      if (!copy->is(Opcode::kCopy) || !copy->shape().is_tuple()) continue;
      Instruction* value = placer.CopyOperand(copy, 0, copy->shape());
      placer.rewriter().Begin(copy, "remove-tuple-copy");
      placer.rewriter().ReplaceUnguarded(value);
    }
  }
}

void LetReadersGoFirst(Computation* computation, AliasAnalysis& analysis,
                       Placer& placer) {
  const std::vector<Ordering> orderings = analysis.FindOrderings(computation);
  if (orderings.empty()) return;
  const ReadersFirst better(computation, orderings,
                            placer.rewriter().call_graph());
  placer.Reorder(computation, better.order());
  if (analysis.follows_schedule()) return;
  for (const Ordering& ordering : orderings) {
    if (!better.Meets(ordering)) continue;
    for (Instruction* reader : ordering.readers)
      placer.AddControlEdge(reader, ordering.writer);
  }
}

}  // namespace

absl::Status MakeSafeInPlace(Placer& placer) {
  const Module& module = placer.module();
  if (module.buffer_stage() != BufferStage::kNone) return absl::OkStatus();
  RemoveCopiesOfTuples(placer);
  if (!placer.MayBegin()) return absl::OkStatus();
  if (const Instruction* unknown = FindUnknownBufferUse(module)) {
    return AtInstruction(
        Unimplemented("which buffers ", unknown->name(), " uses is not known"),
        unknown);
  }
  // Each caller's values get buffers of their own.
  HLOPIPE_RETURN_IF_ERROR(UnshareCallees(placer.rewriter(), CallsOnArrays));
  if (!placer.MayBegin()) return absl::OkStatus();
  placer.AdvanceTo(BufferStage::kBuffered);
  placer.AliasDonors(AliasesForDonors(module));
  AliasAnalysis analysis(module);
  for (Computation* computation : module.ComputationsInPostOrder()) {
    LetReadersGoFirst(computation, analysis, placer);
    InsertCopies(computation, analysis, placer);
  }
  return absl::OkStatus();
}

}  // namespace hlopipe
