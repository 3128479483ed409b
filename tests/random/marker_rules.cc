#include "tests/random/marker_rules.h"

#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "hlo/base/errors.h"
#include "hlo/ir/origin.h"
#include "passes/core/markers.h"

namespace hlopipe {
namespace {

using enum Opcode;

bool HasUnusedMember(const Instruction* fusion) {
  return fusion->is(kFusion) &&
         absl::c_any_of(fusion->callee()->instructions(),
                        [](const Instruction* member) {
                          return member->num_uses() == 0 && !member->is_root();
                        });
}

// random_markers.cc gives a fusion this hint only to sum up a member's.
bool SumsUpALostMember(const Instruction* fusion) {
  const auto has_hint = [](const Instruction* instruction) {
    return instruction->attributes().Find("unit") == "second";
  };
  return fusion->is(kFusion) && has_hint(fusion) &&
         absl::c_none_of(fusion->callee()->instructions(), has_hint);
}

bool Fits(const OriginalValue::Node& node, Shape shape) {
  return node.is_tuple == shape.is_tuple() &&
         absl::c_equal(node.elements, shape.elements(), Fits);
}

bool HasUnfitOrigin(const Instruction* instruction) {
  const OriginalValue* origin = instruction->Get(field::kOriginalValue);
  return origin != nullptr && origin->root &&
         !Fits(*origin->root, instruction->shape());
}

// Only a loop that keeps the five elements of random_module.cc is sure to.
bool MisnamesItsCounter(const Instruction* loop) {
  return absl::StrContains(loop->Get(field::kBackendConfig), "tuple_index") &&
         loop->shape().elements().size() != 5;
}

bool DisagreesWithItsCallees(const Instruction* caller) {
  if (!IsControlFlow(caller->opcode())) return false;
  Sharding common = caller->sharding();
  for (const Computation* callee :
       caller->callees().subspan(caller->is(kWhile))) {
    const Sharding of_result = callee->root()->sharding();
    if (common.empty()) common = of_result;
    if (!of_result.empty() && of_result != common) return true;
  }
  return false;
}

// What random_markers.cc puts into a manual region is read there alone.
bool SharesAConstantWithTheOutside(const Instruction* work) {
  if (!work->is(kMaximum) || !IsManualBoundary(work->operand(0)) ||
      work->operand(0)->sharding().kind() != Sharding::Kind::kManual)
    return false;
  const Instruction* splat = work->operand(1);
  return splat->is(kBroadcast) &&
         !(splat->has_one_use() && splat->operand(0)->has_one_use());
}

const Instruction* Find(const Module& module,
                        bool (*flaw)(const Instruction*)) {
  for (const Computation* computation : module.computations()) {
    for (const Instruction* instruction : computation->instructions()) {
      if (flaw(instruction)) return instruction;
    }
  }
  return nullptr;
}

}  // namespace

absl::Status CheckMarkers(const Module& before, const Module& after) {
  constexpr struct {
    bool (*is_in)(const Instruction*);
    std::string_view complaint;
  } kFlaws[] = {
      {HasUnusedMember, "has an unused parameter or member"},
      {SumsUpALostMember, "kept the hint of a member that it lost"},
      {HasUnfitOrigin, "has an origin that does not fit its shape"},
      {MisnamesItsCounter, "has a stale backend config"},
      {DisagreesWithItsCallees, "is sharded otherwise than its callees"},
      {SharesAConstantWithTheOutside, "shares a constant across a boundary"},
  };
  for (const auto& flaw : kFlaws) {
    const Instruction* flawed = Find(after, flaw.is_in);
    if (flawed != nullptr && Find(before, flaw.is_in) == nullptr)
      return Internal(flawed->name(), " ", flaw.complaint);
  }
  return absl::OkStatus();
}

}  // namespace hlopipe
