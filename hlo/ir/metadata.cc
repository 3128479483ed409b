#include "hlo/ir/metadata.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <string_view>
#include <type_traits>

#include "absl/container/fixed_array.h"
#include "hlo/ir/context.h"

namespace hlopipe {
namespace {

constexpr int32_t OpMetadata::* kNumbers[] = {
    &OpMetadata::source_line, &OpMetadata::source_end_line,
    &OpMetadata::source_column, &OpMetadata::source_end_column,
    &OpMetadata::stack_frame_id};
constexpr std::string_view OpMetadata::* kStrings[] = {
    &OpMetadata::op_type, &OpMetadata::op_name, &OpMetadata::source_file,
    &OpMetadata::deduplicated_name, &OpMetadata::scheduling_name};

// The strings follow it, so that interning takes one lookup.
struct Header {
  const RareMetadata* rare;
  int32_t numbers[std::size(kNumbers)];
  uint32_t sizes[std::size(kStrings)];
};

static_assert(std::has_unique_object_representations_v<Header>);

}  // namespace

Metadata Metadata::Get(Context& context, const OpMetadata& fields) {
  Metadata metadata;
  Header header;
  header.rare =
      fields.rare == nullptr ? nullptr : context.InternRecord(*fields.rare);
  if (header.rare == nullptr && fields == OpMetadata{.rare = fields.rare})
    return metadata;
  size_t size = sizeof(Header);
  for (size_t i = 0; i < std::size(kNumbers); ++i)
    header.numbers[i] = fields.*kNumbers[i];
  for (size_t i = 0; i < std::size(kStrings); ++i)
    size += header.sizes[i] = (fields.*kStrings[i]).size();
  absl::FixedArray<char, 512> packed(size);
  std::memcpy(packed.data(), &header, sizeof(Header));
  char* next = packed.data() + sizeof(Header);
  for (size_t i = 0; i < std::size(kStrings); ++i)
    next = std::copy_n((fields.*kStrings[i]).data(), header.sizes[i], next);
  metadata.packed_ = context.InternString({packed.data(), size});
  return metadata;
}

OpMetadata Metadata::fields() const {
  OpMetadata fields;
  if (empty()) return fields;
  Header header;
  std::memcpy(&header, packed_.data(), sizeof(Header));
  fields.rare = header.rare;
  for (size_t i = 0; i < std::size(kNumbers); ++i)
    fields.*kNumbers[i] = header.numbers[i];
  const char* next = packed_.data() + sizeof(Header);
  for (size_t i = 0; i < std::size(kStrings); ++i) {
    fields.*kStrings[i] = {next, header.sizes[i]};
    next += header.sizes[i];
  }
  return fields;
}

}  // namespace hlopipe
