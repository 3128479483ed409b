#include "hlo/mlir/bytecode/jax_exported.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/byte_reader.h"
#include "hlo/ir/element_type.h"
#include "hlo/mlir/bytecode/reader.h"

namespace hlopipe::mir {
namespace {

// The numbers of the fields that we read, from JAX's serialization.fbs.
constexpr int kFunctionName = 1;
constexpr int kArguments = 3;
constexpr int kNumDevicesShort = 6;
constexpr int kPlatforms = 9;
constexpr int kOrderedEffects = 10;
constexpr int kModule = 13;
constexpr int kCallingConventionVersion = 14;
constexpr int kKeptArguments = 15;
constexpr int kUsesGlobalConstants = 16;
constexpr int kNumDevices = 18;
constexpr int kUniqueValues = 19;
constexpr int kArgumentIndices = 22;  // In kUniqueValues.

constexpr int kValueKind = 0;
constexpr int kValueDims = 1;
constexpr int kValueType = 2;
constexpr int kEffectName = 0;

constexpr uint64_t kTokenKind = 1;

using enum ElementType;
constexpr ElementType kTypes[] = {
    kPred,     kS8,         kS16,     kS32,        kS64,     kU8,
    kU16,      kU32,        kU64,     kF16,        kF32,     kF64,
    kC64,      kC128,       kBF16,    kS4,         kU4,      kF8E4M3B11FNUZ,
    kF8E4M3FN, kF8E4M3FNUZ, kF8E5M2,  kF8E5M2FNUZ, kInvalid, kF8E4M3,
    kF8E3M4,   kF8E8M0FNU,  kF4E2M1FN};

// Tables and lists are known by their offsets. What lies outside the bytes
// reads as zero or empty, and the first such offset is kept.
class Flatbuffer {
 public:
  static constexpr int kOffsetSize = 4;

  struct List {
    uint64_t at(size_t i, int width) const { return start + i * width; }
    uint64_t start = 0;
    size_t size = 0;
  };

  explicit Flatbuffer(std::string_view bytes) : bytes_(bytes) {}

  std::optional<uint64_t> bad_offset() const { return bad_offset_; }

  uint64_t Number(uint64_t offset, int width) {
    ByteReader reader(bytes_, offset);
    const uint64_t number = reader.Number(width);
    if (!reader.ok() && !bad_offset_) bad_offset_ = offset;
    return number;
  }
  // Where the reference at `offset` leads.
  uint64_t Follow(uint64_t offset) {
    return offset + Number(offset, kOffsetSize);
  }

  uint64_t NumberField(uint64_t table, int field, int width) {
    const uint64_t offset = FindField(table, field);
    return offset == 0 ? 0 : Number(offset, width);
  }
  List ListField(uint64_t table, int field, int width = kOffsetSize) {
    const uint64_t offset = FindField(table, field);
    return offset == 0 ? List() : ListAt(Follow(offset), width);
  }
  std::string_view StringField(uint64_t table, int field) {
    return Text(ListField(table, field, 1));
  }
  std::vector<std::string_view> StringsField(uint64_t table, int field) {
    const List list = ListField(table, field);
    std::vector<std::string_view> strings(list.size);
    for (size_t i = 0; i < list.size; ++i)
      strings[i] = Text(ListAt(Item(list, i), 1));
    return strings;
  }
  // Of a list of tables or strings.
  uint64_t Item(List list, size_t i) { return Follow(list.at(i, kOffsetSize)); }

 private:
  // Zero if it is absent. A table begins with the distance to its directory,
  // which has its own size, the table's, and then the fields' places.
  uint64_t FindField(uint64_t table, int field) {
    const uint64_t directory =
        table - static_cast<int32_t>(Number(table, kOffsetSize));
    const uint64_t entry = 4 + 2 * field;
    if (entry >= Number(directory, 2)) return 0;
    const uint64_t place = Number(directory + entry, 2);
    return place == 0 ? 0 : table + place;
  }
  List ListAt(uint64_t offset, int width) {
    const List list = {offset + kOffsetSize, Number(offset, kOffsetSize)};
    if (list.size > 0) Number(list.at(list.size - 1, width), width);
    return bad_offset_ ? List() : list;
  }
  std::string_view Text(List list) const {
    return bytes_.substr(list.start, list.size);
  }

  std::string_view bytes_;
  std::optional<uint64_t> bad_offset_;
};

JaxExported::Argument ReadArgument(Flatbuffer& buffer, uint64_t table) {
  if (buffer.NumberField(table, kValueKind, 1) == kTokenKind) return {kToken};
  const uint64_t type = buffer.NumberField(table, kValueType, 1);
  return {type < std::size(kTypes) ? kTypes[type] : kInvalid,
          buffer.StringsField(table, kValueDims)};
}

// Since 2026, equal arguments are written once.
absl::StatusOr<std::vector<JaxExported::Argument>> ReadArguments(
    Flatbuffer& buffer, uint64_t root, size_t max_dims) {
  const Flatbuffer::List indices = buffer.ListField(root, kArgumentIndices);
  const bool is_indexed = indices.size > 0;
  const Flatbuffer::List values =
      buffer.ListField(root, is_indexed ? kUniqueValues : kArguments);
  std::vector<JaxExported::Argument> arguments(is_indexed ? indices.size
                                                          : values.size);
  size_t num_dims = 0;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const uint64_t index = is_indexed ? buffer.Number(indices.at(i, 4), 4) : i;
    if (index >= values.size)
      return InvalidArgument("argument ", i, " of the Exported has no shape");
    arguments[i] = ReadArgument(buffer, buffer.Item(values, index));
    num_dims += arguments[i].dims.size();
    if (num_dims > max_dims) {
      return ResourceExhausted(
          "the Exported's arguments have far more dimensions than it has "
          "bytes");
    }
  }
  return arguments;
}

}  // namespace

bool IsJaxExported(std::string_view bytes) {
  Flatbuffer buffer(bytes);
  return IsBytecode(buffer.StringField(buffer.Follow(0), kModule));
}

absl::StatusOr<JaxExported> ReadJaxExported(std::string_view bytes) {
  if (!IsJaxExported(bytes))
    return InvalidArgument("this is not a serialized jax.export.Exported");
  Flatbuffer buffer(bytes);
  const uint64_t root = buffer.Follow(0);
  JaxExported exported;
  exported.module = buffer.StringField(root, kModule);
  exported.function_name = buffer.StringField(root, kFunctionName);
  exported.platforms = buffer.StringsField(root, kPlatforms);
  exported.calling_convention_version =
      static_cast<int>(buffer.NumberField(root, kCallingConventionVersion, 2));
  exported.uses_global_constants =
      buffer.NumberField(root, kUsesGlobalConstants, 1) != 0;
  exported.num_devices = buffer.NumberField(root, kNumDevices, 4);
  if (exported.num_devices == 0)
    exported.num_devices = buffer.NumberField(root, kNumDevicesShort, 2);

  const Flatbuffer::List effects = buffer.ListField(root, kOrderedEffects);
  for (size_t i = 0; i < effects.size; ++i) {
    exported.ordered_effects.push_back(
        buffer.StringField(buffer.Item(effects, i), kEffectName));
  }
  HLOPIPE_ASSIGN_OR_RETURN(exported.arguments,
                           ReadArguments(buffer, root, 8 * bytes.size()));
  const Flatbuffer::List kept = buffer.ListField(root, kKeptArguments, 2);
  if (const auto offset = buffer.bad_offset()) {
    return InvalidArgument("the Exported refers to offset ", *offset,
                           ", but has only ", bytes.size(), " bytes");
  }
  for (size_t i = 0; i < kept.size; ++i) {
    const uint64_t index = buffer.Number(kept.at(i, 2), 2);
    if (index >= exported.arguments.size()) {
      return InvalidArgument("the Exported keeps argument ", index, " of ",
                             exported.arguments.size());
    }
    exported.kept_arguments.push_back(static_cast<int>(index));
  }
  return exported;
}

}  // namespace hlopipe::mir
