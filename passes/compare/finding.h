// What a comparison of modules finds. See compare.h.
//
// These own their strings, so they may outlive the modules.

#ifndef HLOPIPE_PASSES_COMPARE_FINDING_H_
#define HLOPIPE_PASSES_COMPARE_FINDING_H_

#include <set>
#include <string>
#include <vector>

namespace hlopipe {

// Why an instruction is taken to do the work of an earlier one.
enum class MatchBasis {
  kNone,
  kName,
  kOrigin,     // Their metadata is the same.
  kStructure,  // They apply the same operation to the same values.
  kPosition,   // It feeds what the earlier one fed, or its replacement.
  kMerge,      // It does the work of another too, and stands for that one.
  kCombined,   // It is one collective in place of several.
};

// One attribute that is not where it should be.
struct Finding {
  enum class Kind {
    kLost,      // The work survives without the key.
    kChanged,   // The work survives with another value.
    kLeaked,    // The key is on work that did not have it.
    kRestored,  // It was lost, but a later pass put it back.
    kGone,      // The work itself disappeared, which is no fault.
  };

  // What the attribute was on. What matters more comes first.
  enum class Rank {
    kHeavy,      // A product, collective, reduction, loop or the like.
    kLight,      // Any other instruction that computes or selects elements.
    kScope,      // Only a call, loop or conditional around the instruction.
    kAuxiliary,  // A reshape or conversion, an index, the body of a reducer.
  };

  // Empty if there is no such instruction.
  struct Side {
    std::string instruction;
    std::string opcode;
    std::string op_name;
    std::string value;  // Empty too if it lacks the key.
  };

  bool is_loss() const { return kind == Kind::kLost || kind == Kind::kChanged; }
  bool is_on_work() const { return rank <= Rank::kLight; }

  Kind kind;
  Rank rank;
  std::string key;
  Side before;
  Side after;
  Side scope;  // The caller that had the attribute, if the rank is kScope.
  MatchBasis basis = MatchBasis::kNone;
  // False if the instructions may not correspond.
  bool certain = true;
  // In a folder of dumps: the first pass after which it is so, and its file.
  std::string pass;
  std::string file;
};

struct Comparison {
  std::string module;
  // By Section, and within one by dump, the most important first.
  std::vector<Finding> findings;
  // Of those that instructions have.
  std::set<std::string> compared_keys;
  std::set<std::string> ignored_keys;
};

// The parts of a report, in their order.
enum class Section { kWork, kScopes, kAuxiliary, kRestored, kGone };

inline Section SectionOf(const Finding& finding) {
  if (finding.kind == Finding::Kind::kGone) return Section::kGone;
  if (finding.kind == Finding::Kind::kRestored) return Section::kRestored;
  if (finding.is_on_work()) return Section::kWork;
  return finding.rank == Finding::Rank::kScope ? Section::kScopes
                                               : Section::kAuxiliary;
}

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_COMPARE_FINDING_H_
