#include "hlo/text/metadata_text.h"

#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/notation.h"
#include "hlo/text/scanner.h"

namespace hlopipe::text_internal {
namespace {

void ReadRareField(Scanner& scanner, std::string_view key, RareMetadata& rare) {
  if (key == "profile_type") {
    rare.profile_types = scanner.Ints('{', '}', 0);
  } else if (key == "metadata_payload") {
    rare.payload = scanner.String();
  } else if (key == "preserve_layout") {
    scanner.Bool();  // Only older XLA has it, and newer XLA refuses it.
  } else {
    std::string scratch;
    rare.unknown.push_back(absl::StrCat(key, "=", scanner.RawValue(scratch)));
  }
}

}  // namespace

bool MetadataReader::ReadCommonField(Scanner& scanner, std::string_view key,
                                     OpMetadata& metadata) {
  for (size_t i = 0; i < std::size(kMetadataKeys); ++i) {
    const MetadataKey& common = kMetadataKeys[i];
    if (common.key != key) continue;
    if (common.string != nullptr) {
      metadata.*common.string = scanner.String(strings_[i]);
    } else {
      metadata.*common.number = scanner.Int32();
    }
    return true;
  }
  return false;
}

OpMetadata MetadataReader::Read(Scanner& scanner) {
  OpMetadata metadata;
  scanner.Expect('{');
  while (!scanner.Eat('}') && scanner.ok()) {
    const std::string_view key = scanner.Key();
    if (!ReadCommonField(scanner, key, metadata)) {
      if (metadata.rare == nullptr) rare_ = {};
      metadata.rare = &rare_;
      ReadRareField(scanner, key, rare_);
      if (!rare_.unknown.empty() && !allow_unknown_) {
        scanner.Refuse(key.data(), "metadata has no field '", key,
                       "'; --allow-unknown keeps it");
      }
    }
    scanner.Eat(',');
  }
  return metadata;
}

}  // namespace hlopipe::text_internal
