// Reads metadata: `{op_name="dense/Relu" source_line=7}`.

#ifndef HLOPIPE_HLO_TEXT_METADATA_TEXT_H_
#define HLOPIPE_HLO_TEXT_METADATA_TEXT_H_

#include <array>
#include <iterator>
#include <string>
#include <string_view>

#include "hlo/ir/metadata.h"
#include "hlo/ir/notation.h"
#include "hlo/text/scanner.h"

namespace hlopipe::text_internal {

class MetadataReader {
 public:
  explicit MetadataReader(bool allow_unknown = false)
      : allow_unknown_(allow_unknown) {}

  // The result lasts until the next call.
  OpMetadata Read(Scanner& scanner);

 private:
  bool ReadCommonField(Scanner& scanner, std::string_view key,
                       OpMetadata& metadata);

  bool allow_unknown_;
  // For the strings that have escapes, by their place in kMetadataKeys.
  std::array<std::string, std::size(kMetadataKeys)> strings_;
  RareMetadata rare_;
};

}  // namespace hlopipe::text_internal

#endif  // HLOPIPE_HLO_TEXT_METADATA_TEXT_H_
