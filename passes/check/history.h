// Remembers what passes did to each instruction, to tell afterwards where one
// and its attributes came from, or why it is gone.
//
//     History history(*module);
//     const RunOptions options = {.instrumentation = {&history}};
//     HLOPIPE_RETURN_IF_ERROR(pipeline.Run(*module, options).status());
//     absl::StatusOr<std::string> story = history.Explain("multiply.7");
//
// The module must outlive it.

#ifndef HLOPIPE_PASSES_CHECK_HISTORY_H_
#define HLOPIPE_PASSES_CHECK_HISTORY_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/module.h"
#include "passes/core/options.h"

namespace hlopipe {

class History : public Instrumentation {
 public:
  // Takes what the module holds now as the input.
  explicit History(const Module& module);

  void OnRewrite(std::string_view pass, std::string_view rule,
                 const Instruction* root) override;
  void OnChange(const Change& change) override;
  void OnRefusal(std::string_view pass, std::string_view rule,
                 const Instruction* root, const Refusal& refusal) override;

  // For the instructions of that name, or else of that op_name, in the module
  // or gone from it. NotFound suggests the nearest name.
  absl::StatusOr<std::string> Explain(std::string_view name) const;

  // What happened to it and to those that it was made from, a line for each
  // step, oldest first. Empty if it is as the input had it. `mark` stands
  // before the name of each instruction.
  std::vector<std::string> StepsOf(const Instruction* instruction,
                                   std::string_view mark = "") const;

 private:
  // An instruction, as it was at some step.
  struct Source {
    const Instruction* instruction;
    AttributeSet attributes;
  };
  struct Step {
    Change::Kind kind;
    size_t rewrite;
    const Instruction* result;
    std::vector<Source> sources;
    std::string key;  // Of a decision.
  };
  struct Rewrite {
    std::string by;  // "pass" or "pass (rule)".
    const Instruction* root;
  };
  struct Attempt {
    std::string by;
    Refusal refusal;

    bool operator==(const Attempt&) const = default;
  };
  struct Life {
    const Instruction* instruction = nullptr;
    AttributeSet first_attributes;
    std::vector<size_t>
        gains;  // The steps that made it, or merged others into it.
    std::vector<size_t>
        uses;  // Those that took from it, replaced it or erased it.
    std::vector<Attempt> refused;
  };

  Life& LifeOf(const Instruction* instruction);
  bool IsFromInput(const Life& life) const;
  std::string Describe(const Step& step, std::string_view mark = "") const;
  std::string TraceAttribute(const Instruction* instruction,
                             std::string_view key) const;
  // Empty unless it followed that of a neighbour.
  std::string TraceSharding(const Instruction* instruction) const;
  std::string Explain(const Life& life) const;

  std::vector<Rewrite> rewrites_;
  std::vector<Step> steps_;
  std::vector<Life> lives_;  // By id.
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CHECK_HISTORY_H_
