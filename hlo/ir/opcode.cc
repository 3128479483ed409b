#include "hlo/ir/opcode.h"

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "hlo/ir/field.h"

namespace hlopipe {
namespace {

using enum Field;
using enum OpcodeInfo::Trait;
constexpr int kVariadic = OpcodeInfo::kVariadic;

constexpr FieldUse Required(Field field) {
  return {field, FieldUse::kRequired};
}
constexpr FieldUse Always(Field field) {
  return {field, FieldUse::kAlwaysPrinted};
}

template <typename... Fields>
constexpr std::array<FieldUse, sizeof...(Fields)> FieldList(Fields... fields) {
  return {FieldUse{fields}...};
}

#define HLOPIPE_OPCODE(name, text, arity, traits, ...) \
  constexpr auto k##name##Uses = FieldList(__VA_ARGS__);
#include "hlo/ir/opcodes.inc"

}  // namespace

constinit const OpcodeInfo kOpcodes[kNumOpcodes] = {
#define HLOPIPE_OPCODE(name, text, arity, traits, ...) \
  {text, arity, traits, {k##name##Uses.data(), k##name##Uses.size()}},
#include "hlo/ir/opcodes.inc"
};

std::optional<Opcode> OpcodeNamed(std::string_view name) {
  static const absl::NoDestructor kByName([] {
    absl::flat_hash_map<std::string_view, Opcode> by_name(kNumOpcodes);
    for (int i = 0; i < static_cast<int>(Opcode::kUnknown); ++i)
      by_name.emplace(kOpcodes[i].name, static_cast<Opcode>(i));
    return by_name;
  }());
  const auto found = kByName->find(name);
  if (found == kByName->end()) return std::nullopt;
  return found->second;
}

std::vector<Opcode> OpcodesWhere(bool (*holds)(Opcode)) {
  std::vector<Opcode> opcodes;
  for (int i = 0; i < kNumOpcodes; ++i) {
    if (holds(static_cast<Opcode>(i)))
      opcodes.push_back(static_cast<Opcode>(i));
  }
  return opcodes;
}

}  // namespace hlopipe
