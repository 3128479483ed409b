// Remembers what recent pieces of text stood for. Unlike a TextCache it
// forgets, so it suits text that recurs often but is too varied to keep.

#ifndef HLOPIPE_HLO_TEXT_RECENT_TEXTS_H_
#define HLOPIPE_HLO_TEXT_RECENT_TEXTS_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/hash/hash.h"

namespace hlopipe::text_internal {

template <typename T>
class RecentTexts {
 public:
  // The text is a copy, so that the caller may release what it has read.
  struct Slot {
    std::string text;
    T value;
  };

  explicit RecentTexts(size_t input_size)
      : slots_(std::bit_ceil(
            std::min(input_size / kInputBytesPerSlot, kMostSlots))) {}

  // Where `text` is if it is known, and else where to put it. `salt` keeps
  // apart the meanings of one text.
  Slot& SlotFor(std::string_view text, size_t salt = 0) {
    return slots_[(absl::HashOf(text) + salt) & (slots_.size() - 1)];
  }

 private:
  static constexpr size_t kInputBytesPerSlot = 512;
  static constexpr size_t kMostSlots = 256;

  std::vector<Slot> slots_;  // A power of two of them.
};

// `text` up to the first `end`. Empty if none is near.
inline std::string_view UpToNearby(char end, std::string_view text) {
  constexpr size_t kNear = 1024;
  const size_t size = text.substr(0, kNear).find(end);
  return text.substr(0, size == std::string_view::npos ? 0 : size);
}

}  // namespace hlopipe::text_internal

#endif  // HLOPIPE_HLO_TEXT_RECENT_TEXTS_H_
