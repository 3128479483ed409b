#include "hlo/stablehlo/round_trip_testing.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ir/notation.h"
#include "hlo/stablehlo/stablehlo.h"
#include "hlo/text/printer.h"
#include "hlo/text/value_text.h"

namespace hlopipe {
namespace {

// What is returned or worked on as a whole, alone or within a tuple. Another
// tuple is at most taken apart.
absl::flat_hash_set<const Instruction*> PassedOn(
    const Computation* computation) {
  absl::flat_hash_map<const Instruction*, const Instruction*> sources;
  for (const Instruction* instruction : computation->instructions()) {
    const Instruction* source = instruction;
    if (instruction->is(Opcode::kGetTupleElement)) {
      const Instruction* tuple = sources.at(instruction->operand(0));
      if (tuple->is(Opcode::kTuple))
        source =
            sources.at(tuple->operand(instruction->Get(field::kTupleIndex)));
    }
    sources.emplace(instruction, source);
  }
  absl::flat_hash_set<const Instruction*> passed = {
      sources.at(computation->root())};
  for (const Instruction* user = computation->last(); user != nullptr;
       user = user->previous()) {
    if (user->is(Opcode::kGetTupleElement) ||
        (user->is(Opcode::kTuple) && !passed.contains(user)))
      continue;
    for (const Instruction* operand : user->operands())
      passed.insert(sources.at(operand));
  }
  return passed;
}

// Gives equal values, of whichever module, the same number.
class Numbering {
 public:
  // Returns the number of the entry.
  int Add(const Module& module) {
    module_ = &module;
    values_.assign(module.instruction_id_limit(), 0);
    computations_.assign(module.computation_id_limit(), 0);
    for (const Computation* computation : module.ComputationsInPostOrder())
      computations_[computation->id()] = AddComputation(computation);
    return computations_[module.entry()->id()];
  }

  size_t size() const { return texts_.size(); }
  const std::string& text(size_t number) const { return texts_[number]; }

 private:
  struct Element {
    int tuple = -1;
    int64_t index = 0;
    size_t count = 0;
  };

  int Number(const std::string& text) {
    const auto [found, is_new] = numbers_.emplace(text, texts_.size());
    if (is_new) texts_.push_back(text);
    return found->second;
  }

  // Tuples without leaves are all alike.
  int ValueOf(const Instruction* instruction) {
    const Shape shape = instruction->shape();
    return shape.leaf_count() == 0 ? Number(shape.ToString())
                                   : values_[instruction->id()];
  }

  int ElementOf(int tuple, Shape shape, int64_t index) {
    if (const auto found = tuples_.find(tuple); found != tuples_.end())
      return found->second[index];
    const int number = Number(absl::StrCat("element ", index, " of #", tuple));
    elements_[number] = {tuple, index, shape.elements().size()};
    return number;
  }

  int TupleOf(const std::vector<int>& parts) {
    const int source = parts.empty() ? -1 : elements_[parts[0]].tuple;
    bool is_repacked = source >= 0;
    for (int64_t i = 0; is_repacked && i < std::ssize(parts); ++i) {
      const Element element = elements_[parts[i]];
      is_repacked = element.tuple == source && element.index == i &&
                    element.count == parts.size();
    }
    if (is_repacked) return source;
    const int number =
        Number(absl::StrCat("(", absl::StrJoin(parts, ","), ")"));
    tuples_[number] = parts;
    return number;
  }

  std::string Origin(Metadata metadata) const {
    const StackFrameIndex& index = module_->config().stack_frames;
    OpMetadata fields = metadata.fields();
    std::string text;
    for (int depth = 0;
         fields.stack_frame_id > 0 && !index.frames.empty() && depth < 100;
         ++depth) {
      const auto [place, parent] = index.frames[fields.stack_frame_id - 1];
      if (place == 0) break;
      absl::StrAppend(&text, index.locations[place - 1].line, ":",
                      index.locations[place - 1].column, " ");
      fields.stack_frame_id = parent;
    }
    if (!index.frames.empty()) fields.stack_frame_id = 0;
    AppendMetadata(fields, text);
    return text;
  }

  // What is said about it, beyond what it computes.
  std::string Said(const Instruction* instruction) const {
    std::string text;
    if (!instruction->attributes().empty())
      text = instruction->attributes().ToString();
    absl::StrAppend(&text, instruction->sharding());
    for (const Field field : instruction->properties().fields()) {
      if (field == Field::kTupleIndex) continue;
      if (field == Field::kLiteral) {
        absl::StrAppend(&text, " ", instruction->Get(field::kLiteral)->Hash());
      } else {
        absl::StrAppend(&text, " ", Info(field).name, "=",
                        PrintField(field, instruction->properties()));
      }
    }
    for (const Instruction* predecessor : instruction->control_predecessors())
      absl::StrAppend(&text, " after #", values_[predecessor->id()]);
    return text;
  }

  // Adds to `listed` what must be there even if nothing uses it.
  int AddInstruction(const Instruction* instruction, std::vector<int>& listed) {
    std::vector<int> inputs;
    for (const Instruction* operand : instruction->operands())
      inputs.push_back(ValueOf(operand));
    std::string text = Said(instruction);
    if (IsPlumbing(instruction->opcode()) &&
        !instruction->is(Opcode::kParameter)) {
      const int value =
          instruction->is(Opcode::kTuple)
              ? TupleOf(inputs)
              : ElementOf(inputs[0], instruction->operand(0)->shape(),
                          instruction->Get(field::kTupleIndex));
      const bool is_passed_on = instruction->is(Opcode::kTuple) &&
                                instruction->shape().leaf_count() > 0 &&
                                passed_on_.contains(instruction);
      // A root's sharding is compared with the computation.
      if (!text.empty() && (!instruction->is_root() ||
                            text != instruction->sharding().ToString()))
        listed.push_back(
            Number(absl::StrCat(instruction->opcode(), " #", value, " with ",
                                text, is_passed_on ? ", passed on" : "")));
      return value;
    }
    absl::StrAppend(&text, " ", instruction->opcode(), "(#",
                    absl::StrJoin(inputs, ",#"), ") ");
    instruction->shape().AppendWithLayout(text);
    for (const Computation* callee : instruction->callees())
      absl::StrAppend(&text, " calls #", computations_[callee->id()]);
    // The ops of these have the location of another instruction, or none.
    const bool has_location = !instruction->is(Opcode::kParameter) &&
                              !instruction->is(Opcode::kSendDone) &&
                              !instruction->is(Opcode::kRecvDone);
    if (has_location) text += Origin(instruction->metadata());
    return listed.emplace_back(Number(text));
  }

  int AddComputation(const Computation* computation) {
    std::vector<int> listed, schedule;
    passed_on_ = PassedOn(computation);
    for (const Instruction* instruction : computation->instructions()) {
      values_[instruction->id()] = AddInstruction(instruction, listed);
      if (module_->config().is_scheduled && !IsPlumbing(instruction->opcode()))
        schedule.push_back(values_[instruction->id()]);
    }
    absl::c_sort(listed);
    const Instruction* root = computation->root();
    std::string result;
    root->shape().AppendWithLayout(result);
    return Number(absl::StrCat("computation of #", absl::StrJoin(listed, ",#"),
                               " gives #", ValueOf(root), " ", result,
                               root->sharding(), " on thread '",
                               computation->execution_thread(), "' in order ",
                               absl::StrJoin(schedule, ",")));
  }

  const Module* module_ = nullptr;
  std::vector<int> values_, computations_;
  absl::flat_hash_set<const Instruction*> passed_on_;
  std::vector<std::string> texts_;
  absl::flat_hash_map<std::string, int> numbers_;
  absl::flat_hash_map<int, Element> elements_;
  absl::flat_hash_map<int, std::vector<int>> tuples_;
};

std::string Settings(const Module& module) {
  ModuleConfig config = module.config();
  std::erase_if(config.text_settings, [](const auto& setting) {
    return setting.unknown_value.empty();
  });
  if (!config.entry_layout) {
    config.entry_layout = {{}, module.entry()->root()->shape()};
    for (const Instruction* parameter : module.entry()->parameters())
      config.entry_layout->parameters.push_back(parameter->shape());
  }
  return absl::StrCat(module.name(), PrintSettings(config),
                      config.proto_only_fields);
}

}  // namespace

absl::Status CheckRoundTrip(const Module& module) {
  std::string text;
  HLOPIPE_RETURN_IF_ERROR(
      PrintStableHlo(module, {}, [&](std::string_view part) { text += part; }));
  const absl::StatusOr<std::unique_ptr<Module>> back = ReadStableHlo(text);
  if (!back.ok()) return Internal("it is not read: ", back.status().message());
  if (Settings(module) != Settings(**back))
    return Internal(Settings(module), "\nbecame\n", Settings(**back));
  Numbering numbering;
  const int before = numbering.Add(module);
  const size_t known = numbering.size();
  if (numbering.Add(**back) == before) return absl::OkStatus();
  size_t first = known;
  // Plumbing is new only for the sake of what follows it.
  while (first + 1 < numbering.size() &&
         (numbering.text(first).starts_with("element") ||
          numbering.text(first).starts_with("(")))
    ++first;
  return Internal("the original has no ", first < numbering.size()
                                              ? numbering.text(first)
                                              : "such entry");
}

}  // namespace hlopipe
