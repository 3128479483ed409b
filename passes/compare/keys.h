// Which keys a comparison looks at.
//
//     KeyFilter keys;
//     HLOPIPE_RETURN_IF_ERROR(keys.Add("layer"));

#ifndef HLOPIPE_PASSES_COMPARE_KEYS_H_
#define HLOPIPE_PASSES_COMPARE_KEYS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace hlopipe {

// Whether a compiler or framework writes the key for itself, and removes it
// when it has served. Those by which users direct XLA, such as
// `_scheduling_group_id`, are not of this kind.
bool IsCompilersOwnKey(std::string_view key);

// Without patterns, selects all but the compiler's own keys.
class KeyFilter {
 public:
  // A pattern is a key, or the start of keys and then `*`. With `-` in front it
  // leaves them out. Of those that fit a key, the last decides.
  absl::Status Add(std::string_view pattern);

  bool Selects(std::string_view key) const;

  // Fails if a pattern asks for keys, but fits none of those that were `found`.
  absl::Status CheckAgainst(const std::vector<std::string_view>& found) const;

 private:
  struct Pattern {
    std::string text;
    bool selects;
  };

  std::vector<Pattern> patterns_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_COMPARE_KEYS_H_
