// The names of a module's instructions. Nearly all are one of a few stems and
// a number, as `add.12` is, so an instruction holds just those two in one word.
// The text of a name is made only if somebody asks for it.

#ifndef HLOPIPE_HLO_IR_NAMES_H_
#define HLOPIPE_HLO_IR_NAMES_H_

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "hlo/ir/arena.h"

namespace hlopipe {

// A view: it does not own its stem.
struct NameParts {
  static constexpr uint32_t kNoNumber = UINT32_MAX;

  // A number has up to seven digits, and no zero in front. Any other name is
  // all stem.
  static NameParts Of(std::string_view name);

  bool has_number() const { return number != kNoNumber; }
  bool operator==(const NameParts& other) const {
    return number == other.number && stem == other.stem;
  }
  template <typename H>
  friend H AbslHashValue(H hash, const NameParts& parts) {
    return H::combine(std::move(hash), parts.stem, parts.number);
  }

  std::string_view stem;
  uint32_t number = kNoNumber;  // It follows the stem and a dot.
};

class NameStore {
 public:
  struct Handle {
    uint32_t stem = 0;
    uint32_t number = NameParts::kNoNumber;
  };

  NameStore();
  ~NameStore();

  // Copies the stem, unless it has lately.
  Handle Store(NameParts name);
  NameParts PartsOf(Handle name) const {
    return {stems_[name.stem], name.number};
  }
  // The text of the name that `owner`, an id, has. It lives as long as the
  // store. Several threads may ask at once.
  std::string_view TextOf(Handle name, uint32_t owner) const;
  // `owner` is about to get another name.
  void Forget(uint32_t owner);

 private:
  struct Texts;

  Arena characters_;
  std::vector<std::string_view> stems_ = {""};
  // Places in `stems_`, by a few characters of the stem.
  std::array<uint32_t, 512> recent_stems_ = {};
  const std::unique_ptr<Texts> texts_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_NAMES_H_
