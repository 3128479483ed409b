#include "hlo/mlir/bytecode/container.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "hlo/mlir/bytecode/cursor.h"

namespace hlopipe::mir::bytecode {
namespace {

enum SectionId : uint8_t {
  kStrings,
  kDialects,
  kEntries,
  kEntrySizes,
  kOps,
  kResources,
  kResourceSizes,
  kDialectVersion,
  kProperties,
  kNumSections,
};

constexpr const char* kSectionNames[kNumSections] = {
    "string section",
    "dialect section",
    "attribute and type section",
    "attribute and type offset section",
    "IR section",
    "resource section",
    "resource offset section",
    "dialect version section",
    "properties section"};

struct Section {
  uint8_t id;
  std::string_view bytes;
};

Section ReadSection(Cursor& in) {
  constexpr uint8_t kIsAligned = 0x80;
  const uint8_t header = in.Byte();
  const uint64_t size = in.Unsigned();
  if ((header & kIsAligned) != 0) {
    const uint64_t alignment = in.Unsigned();
    if (!std::has_single_bit(alignment))
      in.Fail("the alignment ", alignment, " is no power of two");
    in.Bytes(-in.offset() & (alignment - 1));
  }
  return {static_cast<uint8_t>(header & ~kIsAligned), in.Bytes(size)};
}

std::string_view ReadNestedSection(Cursor& in, SectionId id) {
  const Section section = ReadSection(in);
  if (section.id != id) in.Fail("expected a nested ", kSectionNames[id]);
  return section.bytes;
}

Dialect DialectNamed(std::string_view name) {
  if (name == "builtin") return Dialect::kBuiltin;
  if (name == "chlo") return Dialect::kChlo;
  if (name == "mhlo") return Dialect::kMhlo;
  if (name == "quant") return Dialect::kQuant;
  if (name == "sdy") return Dialect::kSdy;
  if (name == "stablehlo") return Dialect::kStablehlo;
  if (name == "vhlo") return Dialect::kVhlo;
  return Dialect::kOther;
}

// The sizes come first, last string first. Each string ends in a zero.
void ReadStrings(Cursor in, Container& container) {
  container.strings.resize(in.Count());
  std::string_view data = in.rest();
  for (size_t i = container.strings.size(); i-- > 0;) {
    const uint64_t size = in.Unsigned();
    if (size == 0 || size > data.size())
      return in.Fail("a string cannot have ", size, " bytes");
    container.strings[i] = data.substr(data.size() - size, size - 1);
    data.remove_suffix(size);
  }
  if (data.data() + data.size() != in.rest().data())
    in.Fail("the sizes of the strings do not add up");
}

// Calls `read` with the dialect, for each member of one dialect's group.
template <typename Read>
void ReadGroup(Cursor& in, const Container& container, Read read) {
  const uint64_t dialect = in.Unsigned();
  in.CheckIndex(dialect, container.dialects.size(), "dialect");
  for (size_t left = in.Count(); left > 0 && in.ok(); --left)
    read(static_cast<uint32_t>(dialect));
}

void ReadDialects(Cursor in, Container& container) {
  const auto read_index = [&](int flagged_since) {
    return container.version >= flagged_since ? in.UnsignedAndFlag()
                                              : Flagged{in.Unsigned(), false};
  };
  container.dialects.resize(in.Count());
  for (Container::DialectEntry& dialect : container.dialects) {
    const auto [index, has_version] = read_index(kWithDialectVersions);
    dialect.name = container.String(in, index);
    dialect.known_as = DialectNamed(dialect.name);
    // No dialect that we know needs its version to be decoded.
    if (has_version) ReadNestedSection(in, kDialectVersion);
  }
  if (container.version >= kWithOpNameCount)
    container.op_names.reserve(in.Count());
  while (!in.at_end() && in.ok()) {
    ReadGroup(in, container, [&](uint32_t dialect) {
      const auto [index, was_registered] = read_index(kWithProperties);
      container.op_names.push_back(
          {dialect, was_registered, container.String(in, index)});
    });
  }
}

void ReadEntries(Cursor sizes, Cursor data, Container& container) {
  const size_t num_attributes = sizes.Count();
  const size_t num_types = sizes.Count();
  const auto read = [&](size_t count, std::vector<Container::Entry>& entries) {
    entries.reserve(count);
    while (entries.size() < count && sizes.ok()) {
      ReadGroup(sizes, container, [&](uint32_t dialect) {
        const auto [size, is_encoded] = sizes.UnsignedAndFlag();
        entries.push_back({dialect, !is_encoded, data.Bytes(size)});
      });
    }
  };
  read(num_attributes, container.attributes);
  read(num_types, container.types);
  sizes.ExpectEnd();
}

void ReadProperties(Cursor in, Container& container) {
  if (in.at_end()) return;
  container.properties.resize(in.Count());
  for (std::string_view& properties : container.properties)
    properties = in.Blob();
  in.ExpectEnd();
}

void ReadResources(Progress& progress, Cursor sizes, Cursor data,
                   Container& container) {
  constexpr uint8_t kBlob = 0;
  const auto read = [&]() -> std::optional<std::string_view> {
    sizes.Unsigned();  // The key.
    Cursor in(progress, kSectionNames[kResources],
              data.Bytes(sizes.Unsigned()));
    if (sizes.Byte() != kBlob || in.at_end()) return std::nullopt;
    in.Unsigned();  // The alignment, to which the blob is padded in front.
    const size_t size = in.Count();
    return in.rest().substr(in.rest().size() - size);
  };
  if (sizes.at_end()) return;
  // The resources of tools come first. No attribute refers to them.
  for (size_t groups = sizes.Count(); groups > 0 && sizes.ok(); --groups) {
    sizes.Unsigned();  // The tool's name.
    for (size_t left = sizes.Count(); left > 0; --left) read();
  }
  while (!sizes.at_end() && sizes.ok()) {
    ReadGroup(sizes, container,
              [&](uint32_t) { container.resources.push_back(read()); });
  }
}

}  // namespace

Container ReadContainer(Progress& progress) {
  Container container;
  Cursor in(progress, "header", progress.file);
  if (in.Bytes(kMagic.size()) != kMagic) in.Fail("this is not MLIR bytecode");
  container.version = in.Unsigned();
  progress.producer = in.Bytes(in.rest().find('\0'));
  in.Byte();
  if (container.version > kLatestVersion)
    in.FailAsUnknown("version ", container.version, " of MLIR's bytecode");

  std::array<std::optional<std::string_view>, kNumSections> sections;
  in = Cursor(progress, "list of sections", in.rest());
  while (!in.at_end()) {
    const auto [id, bytes] = ReadSection(in);
    if (!in.CheckIndex(id, kNumSections, "section")) return container;
    if (sections[id]) in.Fail("there is a second ", kSectionNames[id]);
    sections[id] = bytes;
  }
  for (const SectionId id : {kStrings, kDialects, kEntries, kEntrySizes, kOps})
    if (!sections[id]) in.Fail("there is no ", kSectionNames[id]);
  if (!in.ok()) return container;

  const auto open = [&](SectionId id) {
    return Cursor(progress, kSectionNames[id],
                  sections[id].value_or(in.rest()));
  };
  ReadStrings(open(kStrings), container);
  ReadDialects(open(kDialects), container);
  ReadEntries(open(kEntrySizes), open(kEntries), container);
  ReadProperties(open(kProperties), container);
  ReadResources(progress, open(kResourceSizes), open(kResources), container);
  container.ops = open(kOps).rest();
  return container;
}

std::string_view ReadRegionSection(Cursor& in) {
  return ReadNestedSection(in, kOps);
}

}  // namespace hlopipe::mir::bytecode
