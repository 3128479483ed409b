#include "passes/instrument/statistics.h"

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "hlo/cost/cost.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "passes/control_flow/loop_trips.h"
#include "passes/memory/memory_plan.h"

namespace hlopipe {
namespace {

void AppendCost(std::string_view label, const Cost& cost, std::string& table) {
  absl::StrAppendFormat(&table, "%-40s %12.0f %17.0f %17.0f\n", label,
                        cost.instructions, cost.flops, cost.bytes);
}

std::string Label(std::string_view key, std::string_view value) {
  return absl::StrCat(key, "=", absl::Utf8SafeCEscape(value));
}

std::string NoteOnUnknownLoops(const Module& module, const TripCounts& trips) {
  int64_t count = 0;
  for (const Computation* computation : module.computations()) {
    for (const Instruction* loop : computation->instructions())
      count += loop->is(Opcode::kWhile) && !trips.contains(loop->id());
  }
  if (count == 0) return "";
  return absl::StrCat(count, count == 1 ? " loop" : " loops",
                      " of unknown length ", count == 1 ? "is" : "are",
                      " counted as one trip\n");
}

std::string TrafficTable(const ModuleCost& cost) {
  std::string table = absl::StrFormat("%-40s %-30s %17s\n", "between devices",
                                      "", "bytes sent");
  const auto append = [&](std::string_view label, std::string_view opcode,
                          double bytes) {
    absl::StrAppendFormat(&table, "%-40s %-30s %17.0f\n", label, opcode, bytes);
  };
  for (const auto& [instruction, bytes] : cost.exchanges)
    append(absl::StrCat("%", instruction->name()), Name(instruction->opcode()),
           bytes);
  for (const auto& [key, values] : cost.by_attribute) {
    for (const auto& [value, sum] : values) {
      if (sum.bytes_sent > 0) append(Label(key, value), "", sum.bytes_sent);
    }
  }
  append("whole module", "", cost.total.bytes_sent);
  return table;
}

}  // namespace

absl::Status PassStatistics::BeforePass(std::string_view pass,
                                        const Module& module) {
  if (rows_.empty()) trips_ = TripsOfLoops(module);
  const auto row =
      absl::c_find_if(rows_, [&](const Row& r) { return r.pass == pass; });
  running_ = row != rows_.end()
                 ? &*row
                 : &rows_.emplace_back(Row{.pass = std::string(pass)});
  ++running_->runs;
  running_->growth -= static_cast<int64_t>(module.instruction_count());
  stopwatch_.Lap();
  return absl::OkStatus();
}

absl::Status PassStatistics::AfterPass(std::string_view pass,
                                       const Module& module, bool changed) {
  running_->seconds += stopwatch_.Lap();
  running_->growth += static_cast<int64_t>(module.instruction_count());
  if (changed) trips_ = TripsOfLoops(module, std::move(trips_));
  return absl::OkStatus();
}

void PassStatistics::OnRewrite(std::string_view pass, std::string_view rule,
                               const Instruction* root) {
  ++running_->rewrites;
  if (!rule.empty()) ++running_->rules[rule];
}

std::string PassStatistics::Table() const {
  std::string table =
      absl::StrFormat("%-40s %12s %12s %9s %12s\n", "pass and rule", "rewrites",
                      "instructions", "runs", "ms");
  const auto append = [&](const Row& row) {
    absl::StrAppendFormat(&table, "%-40s %12d %+12d %9d %12.3f\n", row.pass,
                          row.rewrites, row.growth, row.runs,
                          1000 * row.seconds);
    for (const auto& [rule, count] : row.rules)
      absl::StrAppendFormat(&table, "  %-38s %12d\n", rule, count);
  };
  Row total = {.pass = "total"};
  for (const Row& row : rows_) {
    append(row);
    total.runs += row.runs;
    total.seconds += row.seconds;
    total.rewrites += row.rewrites;
    total.growth += row.growth;
  }
  append(total);
  return table;
}

std::string CostTable(const Module& module, const CustomCalls* custom_calls,
                      const TripCounts& earlier) {
  const TripCounts trips = TripsOfLoops(module, earlier);
  const ModuleCost cost = EstimateCost(module, custom_calls, trips);
  std::string table = absl::StrFormat("%-40s %12s %17s %17s\n", "attribute",
                                      "instructions", "flops", "bytes");
  for (const auto& [key, values] : cost.by_attribute) {
    for (const auto& [value, sum] : values)
      AppendCost(Label(key, value), sum, table);
  }
  AppendCost("whole module", cost.total, table);
  absl::StrAppend(&table, NoteOnUnknownLoops(module, trips));
  if (!cost.exchanges.empty())
    absl::StrAppend(&table, "\n", TrafficTable(cost));
  return table;
}

std::string MemoryTable(const Module& module, const Target* target) {
  if (module.buffer_stage() == BufferStage::kNone) return "";
  const absl::StatusOr<MemoryPlan> plan = MemoryPlan::Of(module, target);
  if (!plan.ok()) return absl::StrCat("\n", plan.status().message(), "\n");
  std::string table =
      absl::StrFormat("\n%-35s %17s %17s %17s\n", "memory space", "peak",
                      "with gaps", "capacity");
  for (const auto& [space, bytes, peak] : plan->spaces()) {
    const bool is_limited =
        space.capacity < std::numeric_limits<int64_t>::max();
    absl::StrAppendFormat(&table, "%-35s %17d %17d %17s\n", space.name, peak,
                          bytes,
                          is_limited ? absl::StrCat(space.capacity) : "-");
  }
  return table;
}

}  // namespace hlopipe
