#include "hlo/ir/module.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/names.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/stage.h"

namespace hlopipe {
namespace {

constexpr std::string_view kStageKey = "hlopipe_stage";
constexpr std::string_view kLaidOut = "laid_out";
constexpr std::string_view kBuffered = "buffered";
constexpr std::string_view kAssigned = "assigned";
constexpr std::string_view kPartitionedKey = "hlopipe_partitioned";

// Where the `.123` of a name starts; its size if it has none.
size_t SuffixStart(std::string_view name) {
  size_t digits = name.size();
  while (digits > 0 && absl::ascii_isdigit(name[digits - 1])) --digits;
  return digits > 1 && digits < name.size() && name[digits - 1] == '.'
             ? digits - 1
             : name.size();
}

bool StartsWell(std::string_view name) {
  return !name.empty() && (absl::ascii_isalpha(name[0]) || name[0] == '_');
}

bool IsNameCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-';
}

}  // namespace

Module::Module(std::string_view name) : name_(name) {}
Module::~Module() = default;

Stage Module::stage() const {
  if (config_.is_scheduled) return Stage::kScheduled;
  const bool is_laid_out = Count(Opcode::kBitcast) > 0 ||
                           config_.attributes.Find(kStageKey).has_value();
  return is_laid_out ? Stage::kLaidOut : Stage::kValues;
}

void Module::MarkAsLaidOut() {
  if (stage() == Stage::kValues)
    config_.attributes = config_.attributes.With(context_, kStageKey, kLaidOut);
}

BufferStage Module::buffer_stage() const {
  const auto stage = config_.attributes.Find(kStageKey);
  if (stage == kAssigned) return BufferStage::kAssigned;
  return stage == kBuffered ? BufferStage::kBuffered : BufferStage::kNone;
}

void Module::AdvanceBufferStage(BufferStage stage) {
  if (stage <= buffer_stage()) return;
  config_.attributes = config_.attributes.With(
      context_, kStageKey,
      stage == BufferStage::kAssigned ? kAssigned : kBuffered);
}

void Module::ForgetStage() {
  config_.is_scheduled = false;
  config_.attributes = config_.attributes.Without(context_, kStageKey);
}

bool Module::is_partitioned() const {
  return config_.attributes.Find(kPartitionedKey) == "true";
}

void Module::MarkAsPartitioned() {
  config_.attributes =
      config_.attributes.With(context_, kPartitionedKey, "true");
}

std::vector<Computation*> Module::computations() const {
  std::vector<Computation*> live;
  for (const auto& computation : computations_) {
    if (!computation->erased_) live.push_back(computation.get());
  }
  return live;
}

std::vector<Computation*> Module::ComputationsInPostOrder() const {
  struct Visit {
    Computation* computation;
    bool callees_done;
  };
  std::vector<Visit> stack;
  std::vector<Computation*> order;
  std::vector<bool> seen(computations_.size());
  const auto add_with_callees = [&](Computation* first) {
    stack.push_back({first, false});
    while (!stack.empty()) {
      const auto [computation, callees_done] = stack.back();
      stack.pop_back();
      if (callees_done) {
        order.push_back(computation);
      } else if (!seen[computation->id_]) {
        seen[computation->id_] = true;
        stack.push_back({computation, true});
        if (!computation->has_calls()) continue;
        for (Instruction* caller = computation->last_; caller != nullptr;
             caller = caller->previous_) {
          for (Computation* callee : caller->callees()) {
            if (!seen[callee->id_]) stack.push_back({callee, false});
          }
        }
      }
    }
  };
  const bool entry_is_called = entry_ != nullptr && entry_->num_callers_ > 0;
  for (const auto& computation : computations_) {
    const uint32_t id = computation->id_;
    if (computation->erased_ || seen[id] || computation.get() == entry_)
      continue;
    // Most are made after their callees, and then need not be read.
    if (computation->callee_id_limit_ > id || entry_is_called) {
      add_with_callees(computation.get());
    } else {
      seen[id] = true;
      order.push_back(computation.get());
    }
  }
  if (entry_ != nullptr && !seen[entry_->id_]) order.push_back(entry_);
  return order;
}

uint64_t Module::FreshSuffix() {
  do ++last_suffix_;
  while (!huge_suffixes_.empty() && huge_suffixes_.contains(last_suffix_));
  return last_suffix_;
}

void Module::ReserveSuffixOf(std::string_view name) {
  constexpr uint64_t kHuge = 1'000'000'000;
  const size_t start = SuffixStart(name);
  uint64_t suffix = 0;
  if (start == name.size()) return;
  std::from_chars(name.data() + start + 1, name.data() + name.size(), suffix);
  if (suffix < kHuge) {
    last_suffix_ = std::max(last_suffix_, suffix);
  } else {
    huge_suffixes_.insert(suffix);
  }
}

std::string Module::FreshName(std::string_view like) {
  like = like.substr(0, SuffixStart(like));
  std::string name =
      absl::StrCat(StartsWell(like) ? "" : "_", like, ".", FreshSuffix());
  absl::c_replace_if(name, std::not_fn(IsNameCharacter), '_');
  return name;
}

NameParts Module::FreshNameWith(std::string_view stem) {
  // NameParts::Of must find the same parts in its text.
  constexpr uint64_t kLargestNumber = 9'999'999;
  const uint64_t suffix = FreshSuffix();
  if (suffix <= kLargestNumber) return {stem, static_cast<uint32_t>(suffix)};
  return names_.PartsOf(names_.Store({absl::StrCat(stem, ".", suffix)}));
}

NameParts Module::FreshNameLike(const Instruction* instruction) {
  const NameParts like = NameOf(instruction);
  if (like.has_number() && StartsWell(like.stem) &&
      absl::c_all_of(like.stem, IsNameCharacter))
    return FreshNameWith(like.stem);
  return names_.PartsOf(
      names_.Store(NameParts::Of(FreshName(instruction->name()))));
}

NameStore::Handle Module::StoreName(NameParts name) {
  if (name.has_number()) {
    last_suffix_ = std::max<uint64_t>(last_suffix_, name.number);
  } else {
    ReserveSuffixOf(name.stem);
  }
  return names_.Store(name);
}

void Module::SetName(Instruction* instruction, std::string_view name) {
  names_.Forget(instruction->id_);
  instruction->name_ = StoreName(NameParts::Of(name));
}

Computation* Module::AddComputation(std::string_view name) {
  ReserveSuffixOf(name);
  std::unique_ptr<Computation> computation(new Computation);
  computation->module_ = this;
  computation->id_ = computations_.size();
  computation->name_ = name;
  return computations_.emplace_back(std::move(computation)).get();
}

void Module::SetParameters(Computation* computation,
                           absl::Span<Instruction* const> parameters) {
  computation->parameters_ = std::vector(parameters.begin(), parameters.end());
}

void Module::SetExecutionThread(Computation* computation,
                                std::string_view thread) {
  computation->execution_thread_ =
      context_.InternString(thread == "main" ? "" : thread).view();
}

void Module::Erase(Computation* computation) {
  while (computation->last_ != nullptr) Erase(computation->last_);
  computation->erased_ = true;
}

void Module::Link(Instruction* instruction, Instruction* before) {
  Computation* computation = instruction->parent_;
  Instruction*& backward =
      before != nullptr ? before->previous_ : computation->last_;
  instruction->next_ = before;
  instruction->previous_ = backward;
  (backward != nullptr ? backward->next_ : computation->first_) = instruction;
  backward = instruction;
}

// Leaves the instruction's own links, so that a loop standing on it can go on.
void Module::Unlink(Instruction* instruction) {
  Computation* computation = instruction->parent_;
  (instruction->previous_ != nullptr ? instruction->previous_->next_
                                     : computation->first_) =
      instruction->next_;
  (instruction->next_ != nullptr ? instruction->next_->previous_
                                 : computation->last_) = instruction->previous_;
}

void Module::AddCall(Instruction* caller, Computation* callee) {
  ++callee->num_callers_;
  uint32_t& limit = caller->parent_->callee_id_limit_;
  limit = std::max(limit, callee->id_ + 1);
}

void Module::AddUse(Instruction* user, size_t index, Instruction* value) {
  user->operand_slots()[index] = value;
  Use* use = user->use(index);
  use->next_ = value->first_use_;
  use->link_ = std::bit_cast<uintptr_t>(&value->first_use_);
  auto** const words = reinterpret_cast<Instruction**>(use);
  if (Use::WordsAmong(user->num_operands_) == 2) {
    use->link_ |= words - user->operand_slots();
  } else {
    words[2] = user;
  }
  if (use->next_ != nullptr) use->next_->set_link(&use->next_);
  value->first_use_ = use;
  ++value->num_uses_;
}

void Module::RemoveUse(Instruction* user, size_t index) {
  const Use& use = *user->use(index);
  *use.link() = use.next_;
  if (use.next_ != nullptr) use.next_->set_link(use.link());
  --user->operand(index)->num_uses_;
}

Instruction* Module::AddNamedInstruction(Computation* computation,
                                         const InstructionSpec& spec,
                                         NameParts name, Instruction* before) {
  const size_t operands = spec.operands.size();
  const size_t trailing_words =
      operands * (1 + Use::WordsAmong(operands)) + spec.callees.size();
  auto* instruction = new (context_.arena().Allocate(
      sizeof(Instruction) + trailing_words * sizeof(void*))) Instruction;
  instruction->id_ = next_instruction_id_++;
  instruction->num_operands_ = spec.operands.size();
  instruction->num_callees_ = spec.callees.size();
  instruction->opcode_ = spec.opcode;
  instruction->shape_ = spec.shape;
  instruction->properties_ = spec.properties;
  instruction->parent_ = computation;
  for (size_t i = 0; i < spec.operands.size(); ++i)
    AddUse(instruction, i, spec.operands[i]);
  for (size_t i = 0; i < spec.callees.size(); ++i) {
    instruction->callee_slots()[i] = spec.callees[i];
    AddCall(instruction, spec.callees[i]);
  }
  if (name.stem.empty())
    name = FreshNameWith(spec.opcode == Opcode::kUnknown ? "unknown"
                                                         : Name(spec.opcode));
  instruction->name_ = StoreName(name);
  Link(instruction, before);
  ++computation->size_;
  computation->num_calls_ += !spec.callees.empty();
  ++instruction_count_;
  ++opcode_counts_[static_cast<int>(spec.opcode)];
  return instruction;
}

void Module::Erase(Instruction* instruction) {
  for (size_t i = 0; i < instruction->num_operands_; ++i)
    RemoveUse(instruction, i);
  for (Computation* callee : instruction->callees()) --callee->num_callers_;
  if (instruction->has_control_edges_) DropControlEdges(instruction);
  Unlink(instruction);
  instruction->erased_ = true;
  --instruction->parent_->size_;
  instruction->parent_->num_calls_ -= instruction->num_callees_ > 0;
  --instruction_count_;
  --opcode_counts_[static_cast<int>(instruction->opcode_)];
}

void Module::Move(Instruction* instruction, Instruction* before) {
  if (instruction == before) return;
  Unlink(instruction);
  Link(instruction, before);
}

void Module::SetOperand(Instruction* user, size_t index, Instruction* value) {
  RemoveUse(user, index);
  AddUse(user, index, value);
}

void Module::ReplaceAllUses(Instruction* old_value, Instruction* new_value) {
  if (old_value == new_value) return;
  while (const Use* use = old_value->first_use_)
    SetOperand(use->user(), use->operand_index(), new_value);
  if (old_value->is_root()) old_value->parent_->root_ = new_value;
}

void Module::SetCallee(Instruction* caller, size_t index, Computation* callee) {
  AddCall(caller, callee);
  --std::exchange(caller->callee_slots()[index], callee)->num_callers_;
}

void Module::AddControlEdge(Instruction* predecessor, Instruction* successor) {
  // The shorter list decides, so that a hub of many edges stays linear.
  const auto successors = predecessor->control_successors();
  const auto predecessors = successor->control_predecessors();
  if (successors.size() < predecessors.size()
          ? absl::c_linear_search(successors, successor)
          : absl::c_linear_search(predecessors, predecessor))
    return;
  control_edges_[predecessor->id_].successors.push_back(successor);
  control_edges_[successor->id_].predecessors.push_back(predecessor);
  predecessor->has_control_edges_ = successor->has_control_edges_ = true;
}

void Module::DropControlEdges(Instruction* instruction) {
  const ControlEdges dropped =
      std::move(control_edges_.extract(instruction->id_).mapped());
  instruction->has_control_edges_ = false;
  const auto forget = [&](Instruction* other) {
    ControlEdges& edges = control_edges_.at(other->id_);
    std::erase(edges.predecessors, instruction);
    std::erase(edges.successors, instruction);
    other->has_control_edges_ =
        !edges.predecessors.empty() || !edges.successors.empty();
  };
  absl::c_for_each(dropped.predecessors, forget);
  absl::c_for_each(dropped.successors, forget);
}

}  // namespace hlopipe
