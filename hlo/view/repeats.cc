#include "hlo/view/repeats.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/view/runs.h"

namespace hlopipe {
namespace {

// How deeply blocks may lie in blocks.
constexpr int kMaxDepth = 3;

// Numbers what it is given, in the order of first sight.
template <typename Key>
class Numbering {
 public:
  int32_t operator()(const Key& key) {
    return numbers_.try_emplace(key, numbers_.size()).first->second;
  }

 private:
  absl::flat_hash_map<Key, int32_t> numbers_;
};

// Spells each computation as a sequence, with one symbol for all instructions
// that are alike, and looks for runs in that.
class BlockFinder {
 public:
  explicit BlockFinder(const Module& module)
      : computation_symbols_(module.computation_id_limit()),
        positions_(module.instruction_id_limit(), -1) {}

  // Its callees must have been searched.
  void Search(const Computation* computation) {
    work_.clear();
    symbols_.clear();
    for (const Instruction* instruction : computation->instructions()) {
      if (IsSource(instruction)) continue;
      positions_[instruction->id()] = std::ssize(work_);
      work_.push_back(instruction);
      symbols_.push_back(SymbolOf(instruction));
    }
    computation_symbols_[computation->id()] = lists_(symbols_);
    SearchRange(0, std::ssize(work_), 1);
  }

  std::vector<RepeatedBlock> blocks() && { return std::move(blocks_); }

 private:
  // Other fields, such as channels and the bounds of slices, differ from layer
  // to layer.
  int32_t SymbolOf(const Instruction* instruction) {
    std::vector<int32_t> parts = {
        static_cast<int32_t>(instruction->opcode()),
        shapes_(instruction->shape()),
        names_(instruction->Get(field::kCustomCallTarget)),
        names_(instruction->Get(field::kUnknownOpcode))};
    for (const Instruction* operand : instruction->operands())
      parts.push_back(shapes_(operand->shape()));
    for (const Computation* callee : instruction->callees())
      parts.push_back(computation_symbols_[callee->id()]);
    return lists_(parts);
  }

  void SearchRange(int64_t begin, int64_t end, int depth) {
    const absl::Span<const int32_t> symbols =
        absl::MakeConstSpan(symbols_).subspan(begin, end - begin);
    const auto cut_costs = [&](int64_t start, int64_t period) {
      return Crossings(begin + start, period);
    };
    for (RunBounds& run : FindRuns(symbols, cut_costs)) {
      for (int64_t& bound : run) bound += begin;
      AddBlock(run);
      for (size_t i = 0; depth < kMaxDepth && i + 1 < run.size(); ++i)
        SearchRange(run[i], run[i + 1], depth + 1);
    }
  }

  // How many values would cross a cut before each position of a period. One
  // that is used more than a period later crosses it wherever it is.
  std::vector<int64_t> Crossings(int64_t start, int64_t period) const {
    std::vector<int64_t> crossings(2 * period + 1);
    for (int64_t value = start; value < start + period; ++value) {
      int64_t last_use = value;
      for (const Instruction* user : work_[value]->users()) {
        const int64_t position = positions_[user->id()];
        if (position <= value + period) last_use = std::max(last_use, position);
      }
      ++crossings[value + 1 - start];
      --crossings[last_use + 1 - start];
    }
    std::partial_sum(crossings.begin(), crossings.end(), crossings.begin());
    for (int64_t i = 0; i < period; ++i) crossings[i] += crossings[period + i];
    crossings.resize(period);
    return crossings;
  }

  void AddBlock(const RunBounds& run) {
    const auto form = [&](size_t copy) {
      return absl::MakeConstSpan(symbols_).subspan(run[copy],
                                                   run[copy + 1] - run[copy]);
    };
    absl::flat_hash_map<absl::Span<const int32_t>, int64_t> counts;
    size_t typical = 0;
    int64_t most = 0;
    for (size_t copy = 0; copy + 1 < run.size(); ++copy) {
      if (++counts[form(copy)] <= most) continue;
      typical = copy;
      ++most;
    }
    RepeatedBlock& block = blocks_.emplace_back();
    for (size_t copy = 0; copy + 1 < run.size(); ++copy) {
      block.copies.push_back({work_[run[copy]], work_[run[copy + 1] - 1],
                              form(copy) == form(typical)});
    }
  }

  Numbering<Shape> shapes_;
  Numbering<std::string_view> names_;
  Numbering<std::vector<int32_t>> lists_;
  std::vector<int32_t> computation_symbols_;  // By id.
  std::vector<int64_t> positions_;            // By id, in work_.

  // Of the computation at hand, without its sources.
  std::vector<const Instruction*> work_;
  std::vector<int32_t> symbols_;

  std::vector<RepeatedBlock> blocks_;
};

}  // namespace

bool IsSource(const Instruction* instruction) {
  const auto is_made_from = [&](Opcode opcode) {
    return instruction->num_operands() == 1 &&
           instruction->operand(0)->is(opcode);
  };
  switch (instruction->opcode()) {
    case Opcode::kConstant:
    case Opcode::kIota:
    case Opcode::kParameter:
      return true;
    case Opcode::kBroadcast:
      return is_made_from(Opcode::kConstant);
    case Opcode::kGetTupleElement:
      return is_made_from(Opcode::kParameter);
    default:
      return false;
  }
}

std::vector<RepeatedBlock> FindRepeatedBlocks(const Module& module) {
  BlockFinder finder(module);
  for (const Computation* computation : module.ComputationsInPostOrder())
    finder.Search(computation);
  return std::move(finder).blocks();
}

}  // namespace hlopipe
