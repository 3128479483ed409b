#include "passes/core/pass_context.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/cancellation.h"
#include "passes/alias/buffer_uses.h"
#include "passes/core/instruction_index.h"
#include "passes/core/pass.h"

namespace hlopipe {

PassContext::PassContext(const Module& module, const RunOptions& options)
    : options_(options),
      context_(module.context()),
      ledger_(context_, options.policies, options.audit),
      call_graph_(module),
      index_(std::make_unique<InstructionIndex>(module)),
      stage_(std::max(options.stage, module.stage())),
      unknown_buffer_use_(works_in_place() ? FindUnknownBufferUse(module)
                                           : nullptr) {
  // Growing would leave the old copies behind as holes in the heap.
  journal_.reserve(module.instruction_count() * 3 / 2);
  if (unknown_buffer_use_ != nullptr)
    Warn(absl::StrCat(module.name(),
                      " stays as it is: it works in place, and which buffers ",
                      unknown_buffer_use_->name(), " uses is not known"));
}

PassContext::~PassContext() = default;

void PassContext::BeginPass(const Pass& pass) {
  pass_ = pass.name();
  ledger_.set_pass(pass_);
  const auto last_run = last_runs_.find(&pass);
  last_run_ = last_run == last_runs_.end() ? std::nullopt
                                           : std::optional(last_run->second);
}

absl::Status PassContext::EndPass(const Pass& pass) {
  JournalCallers();
  last_runs_[&pass] = journal_.size();
  return stop_;
}

void PassContext::ForEachChange(
    absl::FunctionRef<void(Instruction*)> visit) const {
  for (size_t i = last_run_.value_or(journal_.size()); i < journal_.size(); ++i)
    visit(journal_[i]);
}

std::vector<bool> PassContext::ChangedComputations(const Module& module) const {
  std::vector<bool> changed(module.computation_id_limit(), is_first_run());
  ForEachChange([&](const Instruction* instruction) {
    changed[instruction->parent()->id()] = true;
  });
  return changed;
}

void PassContext::Warn(std::string_view message) const {
  if (options_.warn) options_.warn(message);
}

bool PassContext::Poll() {
  // Reading the clock costs about as much as trying a rule.
  constexpr uint32_t kPollsPerCheck = 16;
  if (stop_.ok() && polls_++ % kPollsPerCheck == 0)
    stop_ = options_.cancellation->Check();
  return !stop_.ok();
}

void PassContext::Added(Instruction* instruction) {
  call_graph_.Add(instruction);
  index_->Add(instruction);
  Journal(instruction);
}

void PassContext::WillErase(const Instruction* instruction) {
  call_graph_.Remove(instruction, journal_);
  index_->Remove(instruction);
}

void PassContext::CalleeChanged(Instruction* caller,
                                const Computation* callee) {
  call_graph_.CalleeChanged(caller, callee, journal_);
  index_->CalleeChanged();
  Journal(caller);
}

void PassContext::Journal(Instruction* instruction) {
  journal_.push_back(instruction);
  MarkChanged(instruction->parent());
}

void PassContext::MarkChanged(Computation* computation) {
  if (computation->id() >= computation_changed_.size())
    computation_changed_.resize(2 * size_t{computation->id()} + 1);
  if (computation_changed_[computation->id()]) return;
  computation_changed_[computation->id()] = true;
  changed_computations_.push_back(computation);
}

void PassContext::JournalCallers() {
  // The list grows meanwhile: a changed callee changes its callers'
  // computations.
  for (size_t i = 0; i < changed_computations_.size(); ++i) {
    for (Instruction* caller : call_graph_.CallersOf(changed_computations_[i]))
      Journal(caller);
  }
  for (const Computation* computation : changed_computations_)
    computation_changed_[computation->id()] = false;
  changed_computations_.clear();
}

void PassContext::Notify(const Change& change) {
  for (Instrumentation* hooks : options_.instrumentation)
    hooks->OnChange(change);
}

void PassContext::Notify(std::string_view rule, const Instruction* root,
                         const Refusal& refusal) {
  for (Instrumentation* hooks : options_.instrumentation)
    hooks->OnRefusal(pass_, rule, root, refusal);
}

void PassContext::Announce(std::string_view rule, const Instruction* root) {
  ++rewrite_count_;
  for (Instrumentation* hooks : options_.instrumentation)
    hooks->OnRewrite(pass_, rule, root);
}

}  // namespace hlopipe
