// Splits a file of bytecode into its tables, whose entries stay undecoded. The
// format is described in https://mlir.llvm.org/docs/BytecodeFormat.

#ifndef HLOPIPE_HLO_MLIR_BYTECODE_CONTAINER_H_
#define HLOPIPE_HLO_MLIR_BYTECODE_CONTAINER_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "hlo/mlir/bytecode/cursor.h"

namespace hlopipe::mir::bytecode {

inline constexpr std::string_view kMagic = "ML\xefR";

// The version of the container that brought each feature.
inline constexpr int kWithDialectVersions = 1;
inline constexpr int kWithRegionsAsSections = 2;
inline constexpr int kWithUseListOrders = 3;
inline constexpr int kWithOptionalArgumentLocations = 4;
inline constexpr int kWithOpNameCount = 4;
inline constexpr int kWithProperties = 5;
inline constexpr int kWithPackedSegments = 6;
inline constexpr int kLatestVersion = 6;

// The dialects whose own encodings we know.
enum class Dialect : uint8_t {
  kOther,
  kBuiltin,
  kChlo,
  kMhlo,
  kQuant,
  kSdy,
  kStablehlo,
  kVhlo,
};

struct Container {
  struct DialectEntry {
    std::string_view name;
    Dialect known_as;
  };
  struct OpNameEntry {
    uint32_t dialect;  // In `dialects`.
    // An op whose dialect the writer lacked has a dictionary for properties.
    bool was_registered;
    std::string_view name;  // Without the dialect.
  };
  // An attribute or a type.
  struct Entry {
    uint32_t dialect;
    bool is_text;  // Else it is in its dialect's own encoding.
    std::string_view bytes;
  };

  // The string that `index` stands for; `in` fails if there is none.
  std::string_view String(Cursor& in, uint64_t index) const {
    return in.CheckIndex(index, strings.size(), "string") ? strings[index] : "";
  }

  uint64_t version = 0;
  std::vector<std::string_view> strings;
  std::vector<DialectEntry> dialects;
  std::vector<OpNameEntry> op_names;
  std::vector<Entry> attributes;
  std::vector<Entry> types;
  std::vector<std::string_view> properties;
  // The dialects' resources, without a value if elided or not a blob.
  std::vector<std::optional<std::string_view>> resources;
  std::string_view ops;
};

// Faults are left in `progress`.
Container ReadContainer(Progress& progress);

// Reads the section in which an op keeps regions that use no outer value.
std::string_view ReadRegionSection(Cursor& in);

}  // namespace hlopipe::mir::bytecode

#endif  // HLOPIPE_HLO_MLIR_BYTECODE_CONTAINER_H_
