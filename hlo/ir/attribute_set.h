// The frontend attributes of an instruction: hints from its author to a
// backend, as a map from keys to values.
//
//     AttributeSet layer = AttributeSet::Get(context, {{"layer", "3"}});
//     AttributeSet both = layer.With(context, "stage", "mlp");
//
// A set is an immutable one-word handle into a Context. Keys are sorted.

#ifndef HLOPIPE_HLO_IR_ATTRIBUTE_SET_H_
#define HLOPIPE_HLO_IR_ATTRIBUTE_SET_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/types/span.h"
#include "hlo/ir/context.h"

namespace hlopipe {

struct Attribute {
  InternedString key;
  InternedString value;
};

class AttributeSet {
 public:
  using Entry = std::pair<std::string_view, std::string_view>;

  AttributeSet() = default;

  // In any order. Of repeated keys the last wins.
  static AttributeSet Get(Context& context, absl::Span<const Entry> entries);

  bool empty() const { return entries_.empty(); }
  size_t size() const { return entries_.size(); }
  const Attribute* begin() const { return entries_.data(); }
  const Attribute* end() const { return begin() + size(); }
  std::optional<std::string_view> Find(std::string_view key) const;

  // Adds the key, or replaces its value.
  AttributeSet With(Context& context, std::string_view key,
                    std::string_view value) const;
  AttributeSet Without(Context& context, std::string_view key) const;
  // The keys of both. On a duplicate key the value of `inner` wins.
  AttributeSet OverlaidWith(Context& context, AttributeSet inner) const;

  // `{layer="3",stage="mlp"}`, for messages and tests.
  std::string ToString() const;

  friend bool operator==(AttributeSet, AttributeSet) = default;
  template <typename H>
  friend H AbslHashValue(H hash, AttributeSet set) {
    return H::combine(std::move(hash), set.entries_);
  }

 private:
  Interned<Attribute> entries_;
};

// Whether XLA can read the key back from HLO text: `[A-Za-z_][A-Za-z0-9_.-]*`.
// Whoever takes a key from a user checks this. A value may be anything.
bool IsValidAttributeKey(std::string_view key);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_ATTRIBUTE_SET_H_
