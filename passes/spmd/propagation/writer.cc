#include "passes/spmd/propagation/writer.h"

#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/shardy/axis_sharding.h"
#include "hlo/shardy/classic.h"
#include "hlo/shardy/names.h"
#include "passes/core/rewriter.h"
#include "passes/spmd/blame.h"
#include "passes/spmd/propagation/body.h"
#include "passes/spmd/propagation/callees.h"
#include "passes/spmd/propagation/failure.h"
#include "passes/spmd/propagation/graph.h"
#include "passes/spmd/propagation/manual_regions.h"
#include "passes/spmd/propagation/marks.h"
#include "passes/spmd/propagation/partial.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd {
namespace {

using enum Opcode;
using Kind = Sharding::Kind;

// Chooses one way to write each split, since XLA compares their forms.
class Notation {
 public:
  Notation(const Graph& graph, Splits& splits, const Module& module)
      : context_(module.context()), splits_(splits) {
    bool names_devices = module.config().num_partitions > 1;
    const Partial* last = nullptr;
    for (const ValueId id : graph.leaves) {
      const Value& value = graph.values[id];
      if (value.statement != nullptr) KeepForm(value);
      if (!names_devices && std::exchange(last, value.partial) != value.partial)
        names_devices = splits.ToSharding(SplitOf(last)).kind() == Kind::kTiled;
    }
    if (names_devices) return;
    // Nothing else would tell how many devices there are.
    const Mesh mesh = {.axes = {{"devices", splits.device_count()}}};
    replicated_ = shardy::ToClassic(context_, {{mesh}}).value_or(Sharding());
  }

  const Split* SplitOf(const Partial* partial) {
    const Split*& split = splits_of_[partial];
    if (split == nullptr) split = splits_.Intern(partial->split);
    return split;
  }

  Sharding Of(const Split* split) {
    Sharding& form = forms_[split];
    if (form.empty()) form = splits_.ToSharding(split);
    return !replicated_.empty() && form.kind() == Kind::kReplicated
               ? replicated_
               : form;
  }
  Sharding Of(const Partial* partial) {
    Sharding& form = forms_of_partials_[partial];
    if (form.empty()) form = Of(SplitOf(partial));
    return form;
  }

 private:
  // A list of devices stays as it was given, unless it has a note.
  void KeepForm(const Value& value) {
    const Sharding given = value.owner->sharding();
    if (given.empty()) return;
    for (const Sharding leaf :
         given.is_tuple() ? given.leaves() : absl::MakeConstSpan(&given, 1)) {
      if (leaf.kind() != Kind::kTiled || !leaf.metadata().empty() ||
          leaf.group() || leaf.devices().is_iota())
        continue;
      const auto split = splits_.Of(leaf, std::ssize(leaf.tile_counts()));
      if (split.ok()) forms_.try_emplace(*split, leaf);
    }
  }

  Context& context_;
  Splits& splits_;
  Sharding replicated_;
  absl::flat_hash_map<const Partial*, const Split*> splits_of_;
  absl::flat_hash_map<const Split*, Sharding> forms_;
  absl::flat_hash_map<const Partial*, Sharding> forms_of_partials_;
};

class Writer {
 public:
  Writer(const Graph& graph, Splits& splits, Rewriter& rewriter)
      : graph_(graph),
        splits_(splits),
        rewriter_(rewriter),
        notation_(graph, splits, rewriter.module()) {}

  absl::Status Run() {
    shardings_.resize(graph_.nodes.size());
    for (const Instance& instance : graph_.instances) {
      for (uint32_t node = 0; node < instance.body->size(); ++node)
        shardings_[instance.first_node + node] = Choose(instance, node);
    }
    FindEqualInstances();
    // All copies are made before any original is edited.
    Claim(0, rewriter_.module().entry());
    for (size_t i = 0; i < jobs_.size(); ++i)
      HLOPIPE_RETURN_IF_ERROR(AssignCallees(jobs_[i]));
    for (const Job& job : jobs_) ClearEnds(job);
    for (const Job& job : jobs_) HLOPIPE_RETURN_IF_ERROR(Write(job));
    for (Instruction* mark : group_marks_) RemoveMark(mark);
    return absl::OkStatus();
  }

 private:
  // An instance, and the body of the computation that is to be it.
  struct Job {
    const Instance* instance;
    const Body* body;
  };

  // --- What each node gets.

  Sharding ShardingOf(const Instance& instance, uint32_t node) const {
    return shardings_[instance.first_node + node];
  }

  Sharding Choose(const Instance& instance, uint32_t node) {
    const Instruction* instruction = instance.body->instruction(node);
    const Shape shape = instruction->shape();
    const Sharding given = instruction->sharding();
    const absl::Span<const ValueId> ids = graph_.ValuesOf(instance, node);
    // These say where the host's data goes, or what has no array runs.
    if (!given.empty() && given.kind() != Kind::kUnknown &&
        (shape.is_token() || ids.empty() ||
         (given.kind() == Kind::kMaximal && given.highest_device() < 0)))
      return given;
    if (ids.empty()) return {};
    if (!shape.is_tuple()) {
      const Partial* partial = graph_.values[ids[0]].partial;
      return shape.is_token() && partial->split.manual.empty()
                 ? Sharding()
                 : notation_.Of(partial);
    }
    std::vector<Sharding> leaves;
    leaves.reserve(ids.size());
    for (const ValueId id : ids)
      leaves.push_back(notation_.Of(graph_.values[id].partial));
    return Sharding::Tuple(rewriter_.context(), leaves).value_or(Sharding());
  }

  Instruction* SourceOf(const Instance& instance, uint32_t node) const {
    const Instruction* instruction = instance.body->instruction(node);
    for (const ValueId id : graph_.ValuesOf(instance, node)) {
      const Value& value = graph_.values[id];
      if (!value.partial->is_cut && value.source == nullptr) continue;
      return value.owner != instruction ? value.owner : value.source;
    }
    return nullptr;
  }

  // --- Which computation each instance becomes.

  void FindEqualInstances() {
    using Key = std::tuple<const Body*, absl::Span<const Sharding>,
                           std::vector<uint32_t>>;
    absl::flat_hash_map<Key, uint32_t> firsts;
    first_equal_.resize(graph_.instances.size());
    for (const uint32_t i : graph_.instances_in_post_order) {
      if (i == 0) continue;
      const Instance& instance = graph_.instances[i];
      const Body& body = *instance.body;
      std::vector<uint32_t> callees;
      for (uint32_t node = 0; node < body.size(); ++node) {
        for (size_t j = 0; j < CalleeCount(body.instruction(node)); ++j)
          callees.push_back(first_equal_[graph_.CalleeOf(instance, node, j)]);
      }
      const Key key = {
          &body, {&shardings_[instance.first_node], body.size()}, callees};
      first_equal_[i] = firsts.try_emplace(key, i).first->second;
    }
    computations_.resize(graph_.instances.size());
  }

  static size_t CalleeCount(const Instruction* instruction) {
    return CallsOnArrays(instruction->opcode()) ? instruction->callees().size()
                                                : 0;
  }

  void Claim(uint32_t index, Computation* computation) {
    const Instance& instance = graph_.instances[index];
    const Body* body = instance.body;
    if (body->computation() != computation)
      body = &copied_bodies_.emplace_back(computation,
                                          graph_.has_manual_regions, rewriter_);
    claimed_.insert(computation);
    computations_[index] = computation;
    jobs_.push_back({&instance, body});
  }

  absl::Status AssignCallees(Job job) {
    if (job.body->size() != job.instance->body->size())
      return Internal("the copy ", job.body->computation()->name(),
                      " is unlike its original");
    if (!job.body->computation()->has_calls()) return absl::OkStatus();
    for (uint32_t node = 0; node < job.body->size(); ++node) {
      Instruction* caller = job.body->instruction(node);
      for (size_t i = 0; i < CalleeCount(caller); ++i)
        HLOPIPE_RETURN_IF_ERROR(AssignCallee(
            caller, i, first_equal_[graph_.CalleeOf(*job.instance, node, i)]));
    }
    return absl::OkStatus();
  }

  absl::Status AssignCallee(Instruction* caller, size_t index,
                            uint32_t instance) {
    Computation* callee = caller->callee(index);
    if (computations_[instance] == callee) return absl::OkStatus();
    // A fusion's body is its own, and was copied with it.
    const bool is_new = computations_[instance] == nullptr ||
                        rewriter_.call_graph().IsSealed(callee);
    if (!is_new || claimed_.contains(callee)) {
      rewriter_.Begin(caller);
      callee =
          is_new ? rewriter_.CopyComputation(callee) : computations_[instance];
      if (!rewriter_.ReplaceCallee(index, callee))
        return Refused(rewriter_, caller);
    }
    if (is_new) Claim(instance, caller->callee(index));
    return absl::OkStatus();
  }

  // --- Editing.

  // The Rewriter lets no end of a loop or a conditional differ from another.
  void ClearEnds(const Job& job) {
    for (uint32_t node = 0; node < job.body->size(); ++node) {
      Instruction* instruction = job.body->instruction(node);
      const bool may_be_end =
          IsControlFlow(instruction->opcode()) ||
          (job.instance != graph_.instances.data() &&
           (instruction->is(kParameter) || node == job.body->root()));
      if (may_be_end &&
          instruction->sharding() != ShardingOf(*job.instance, node))
        rewriter_.SetSharding(instruction, {});
    }
  }

  absl::Status Set(Instruction* instruction, Sharding sharding,
                   Instruction* source) {
    if (instruction->sharding() == sharding ||
        rewriter_.SetSharding(instruction, sharding, source))
      return absl::OkStatus();
    return Refused(rewriter_, instruction);
  }

  // For each node, the first one that is the same instruction with the same
  // shardings throughout.
  void FindEqualNodes(const Job& job) {
    using Key = std::tuple<const Instruction*, Sharding,
                           absl::InlinedVector<uint32_t, 3>>;
    const Body& body = *job.body;
    absl::flat_hash_set<const Instruction*> copied;
    stand_ins_.resize(body.size());
    made_.resize(body.size());
    for (uint32_t node = 0; node < body.size(); ++node) {
      stand_ins_[node] = node;
      made_[node] = body.is_copy(node) ? nullptr : body.instruction(node);
      if (body.is_copy(node)) copied.insert(body.instruction(node));
    }
    absl::flat_hash_map<Key, uint32_t> firsts;
    for (uint32_t node = 0; node < body.size(); ++node) {
      if (!copied.contains(body.instruction(node))) continue;
      Key key = {body.instruction(node), ShardingOf(*job.instance, node), {}};
      for (const uint32_t operand : body.operands(node))
        std::get<2>(key).push_back(stand_ins_[operand]);
      stand_ins_[node] = firsts.try_emplace(key, node).first->second;
    }
  }

  // The instruction of a node. Those that are new are added to `copies`.
  Instruction* Make(const Body& body, uint32_t node,
                    std::vector<uint32_t>& copies) {
    node = stand_ins_[node];
    if (made_[node] != nullptr) return made_[node];
    std::vector<Instruction*> operands;
    for (const uint32_t operand : body.operands(node))
      operands.push_back(Make(body, operand, copies));
    copies.push_back(node);
    return made_[node] = rewriter_.Copy(body.instruction(node), operands);
  }

  absl::Status GiveOwnConstants(const Job& job, uint32_t node) {
    Instruction* user = job.body->instruction(node);
    const absl::Span<const uint32_t> operands = job.body->operands(node);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!job.body->is_copy(stand_ins_[operands[i]])) continue;
      std::vector<uint32_t> copies;
      rewriter_.Begin(user);
      if (!rewriter_.ReplaceOperand(i, Make(*job.body, operands[i], copies)))
        return Refused(rewriter_, user);
      for (const uint32_t copy : copies)
        HLOPIPE_RETURN_IF_ERROR(Set(made_[copy],
                                    ShardingOf(*job.instance, copy),
                                    SourceOf(*job.instance, copy)));
    }
    return absl::OkStatus();
  }

  absl::Status Reshard(Instruction* user, size_t operand, Sharding sharding) {
    rewriter_.Begin(user);
    Instruction* copy = rewriter_.Unary(kCopy, user->operand(operand));
    if (!rewriter_.ReplaceOperand(operand, copy))
      return Refused(rewriter_, user);
    return Set(copy, sharding, user);
  }

  absl::Status AdaptArguments(const Job& job, uint32_t node, size_t index) {
    Instruction* caller = job.body->instruction(node);
    const Instance& callee =
        graph_.instances[graph_.CalleeOf(*job.instance, node, index)];
    const auto [first, end] = ArgumentsOf(caller, index);
    for (size_t i = first; i < end; ++i) {
      const auto given =
          graph_.ValuesOf(*job.instance, job.body->operands(node)[i]);
      const auto wanted = graph_.ValuesOf(callee, i - first);
      bool agree = true;
      for (size_t leaf = 0; leaf < given.size(); ++leaf) {
        if (graph_.values[given[leaf]].shape.is_token()) continue;
        const Split* from =
            notation_.SplitOf(graph_.values[given[leaf]].partial);
        const Split* to =
            notation_.SplitOf(graph_.values[wanted[leaf]].partial);
        if (callee.is_shared && from->manual != to->manual)
          return Blame(caller,
                       InvalidArgument("its callee is also called in another "
                                       "manual region, and cannot be copied"));
        agree &= from == to;
      }
      if (!agree)
        HLOPIPE_RETURN_IF_ERROR(
            Reshard(caller, i, ShardingOf(callee, i - first)));
    }
    return absl::OkStatus();
  }

  // What leaves a manual region keeps the axes that are not manual.
  absl::Status AdaptLeaver(const Job& job, uint32_t node) {
    const auto partial_of = [&](uint32_t of) {
      return graph_.values[graph_.ValuesOf(*job.instance, of)[0]].partial;
    };
    const Partial* inside = partial_of(job.body->operands(node)[0]);
    const Split* wanted =
        splits_.Intern(LocalSplit(partial_of(node)->split, inside->split));
    if (wanted == notation_.SplitOf(inside)) return absl::OkStatus();
    return Reshard(job.body->instruction(node), 0, notation_.Of(wanted));
  }

  absl::Status WriteCustomCall(const Job& job, uint32_t node) {
    Instruction* call = job.body->instruction(node);
    if (IsGroupMark(call)) group_marks_.push_back(call);
    if (UnspecifiedDimsOf(call)) {
      rewriter_.Begin(call);
      rewriter_.ReplaceProperties(
          PropertiesBuilder(rewriter_.context(), call->properties())
              .Clear(Field::kBackendConfig)
              .Build());
    }
    return call->Get(field::kCustomCallTarget) == shardy::kToFullTarget
               ? AdaptLeaver(job, node)
               : absl::OkStatus();
  }

  absl::Status Write(const Job& job) {
    FindEqualNodes(job);
    for (uint32_t node = 0; node < job.body->size(); ++node) {
      if (job.body->is_copy(node)) continue;
      Instruction* instruction = job.body->instruction(node);
      HLOPIPE_RETURN_IF_ERROR(GiveOwnConstants(job, node));
      for (size_t i = 0; i < CalleeCount(instruction); ++i)
        HLOPIPE_RETURN_IF_ERROR(AdaptArguments(job, node, i));
      if (instruction->is(kCustomCall))
        HLOPIPE_RETURN_IF_ERROR(WriteCustomCall(job, node));
      HLOPIPE_RETURN_IF_ERROR(Set(instruction, ShardingOf(*job.instance, node),
                                  SourceOf(*job.instance, node)));
    }
    return absl::OkStatus();
  }

  // One that is pinned stays, as a constraint that holds already.
  void RemoveMark(Instruction* mark) {
    if (mark->is_erased()) return;
    rewriter_.Begin(mark);
    rewriter_.ReplaceUnguarded(mark->shape().is_tuple() ? rewriter_.Tuple({})
                                                        : mark->operand(0));
  }

  const Graph& graph_;
  Splits& splits_;
  Rewriter& rewriter_;
  Notation notation_;
  std::vector<Sharding> shardings_;  // By node of the graph.
  // By instance: the first with the same shardings, and what that one became.
  std::vector<uint32_t> first_equal_;
  std::vector<Computation*> computations_;
  absl::flat_hash_set<const Computation*> claimed_;
  std::deque<Body> copied_bodies_;
  std::vector<Job> jobs_;
  // By node of the body that is being written.
  std::vector<uint32_t> stand_ins_;
  std::vector<Instruction*> made_;
  std::vector<Instruction*> group_marks_;
};

}  // namespace

absl::Status WriteShardings(const Graph& graph, Splits& splits,
                            Rewriter& rewriter) {
  return Writer(graph, splits, rewriter).Run();
}

}  // namespace hlopipe::spmd
