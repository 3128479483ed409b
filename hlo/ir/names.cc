#include "hlo/ir/names.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "hlo/ir/arena.h"

namespace hlopipe {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename Word>
uint64_t Load(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof(word));
  return word;
}

// Its last character is the highest byte. Zeros stand before a short name.
uint64_t LastCharacters(std::string_view name) {
  const size_t size = name.size();
  const char* const end = name.data() + size;
  if (size >= 8) return Load<uint64_t>(end - 8);
  if (size >= 4)
    return Load<uint32_t>(end - 4) << 32 | Load<uint32_t>(name.data())
                                               << (64 - 8 * size);
  uint64_t word = 0;
  for (const uint8_t c : name) word = word >> 8 | uint64_t{c} << 56;
  return word;
}

// The bytes of `digits` are from 0 to 9, and the highest counts least.
uint32_t DecimalValue(uint64_t digits) {
  const uint64_t pairs = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  const uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000ffff0000ffff;
  return static_cast<uint32_t>(fours * 10000 + (fours >> 32));
}

}  // namespace

// Numbers vary in length, so a loop over their digits would be mispredicted.
NameParts NameParts::Of(std::string_view name) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  const uint64_t values = LastCharacters(name) ^ ('0' * kEachByte);
  // The top bit of each byte that is above 9.
  const uint64_t others =
      (((values & (0x7f * kEachByte)) + 0x76 * kEachByte) | values) &
      (0x80 * kEachByte);
  const size_t digits = std::countl_zero(others) / 8;
  if (digits == 0 || digits == 8 || name.size() < digits + 2) return {name};
  const size_t dot = name.size() - digits - 1;
  if (name[dot] != '.' || (name[dot + 1] == '0' && digits > 1)) return {name};
  return {name.substr(0, dot),
          DecimalValue(values & ~uint64_t{0} << (64 - 8 * digits))};
}

struct NameStore::Texts {
  std::mutex mutex;
  Arena characters;
  absl::flat_hash_map<uint32_t, std::string_view> made;  // By owner.
};

NameStore::NameStore() : texts_(std::make_unique<Texts>()) {}
NameStore::~NameStore() = default;

NameStore::Handle NameStore::Store(NameParts name) {
  const std::string_view stem = name.stem;
  if (stem.empty()) return {0, name.number};
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  const uint64_t end = LastCharacters(stem);
  const uint64_t hash = (end ^ end >> 32) * kOddMultiplier >> 32;
  uint32_t& recent = recent_stems_[(hash + stem.size()) % recent_stems_.size()];
  if (stems_[recent] != stem) {
    auto* copy = static_cast<char*>(characters_.Allocate(stem.size()));
    absl::c_copy(stem, copy);
    stems_.emplace_back(copy, stem.size());
    recent = stems_.size() - 1;
  }
  return {recent, name.number};
}

std::string_view NameStore::TextOf(Handle name, uint32_t owner) const {
  const NameParts parts = PartsOf(name);
  if (!parts.has_number()) return parts.stem;
  const std::scoped_lock lock(texts_->mutex);
  std::string_view& made = texts_->made[owner];
  if (made.empty()) {
    const absl::AlphaNum number(parts.number);
    const size_t size = parts.stem.size() + 1 + number.size();
    auto* const text = static_cast<char*>(texts_->characters.Allocate(size));
    char* const dot = absl::c_copy(parts.stem, text);
    *dot = '.';
    std::memcpy(dot + 1, number.data(), number.size());
    made = {text, size};
  }
  return made;
}

void NameStore::Forget(uint32_t owner) { texts_->made.erase(owner); }

}  // namespace hlopipe
