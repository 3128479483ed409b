// The forms that a program has in a file. detect_format.h tells them apart.

#ifndef HLOPIPE_HLO_IO_FORMAT_H_
#define HLOPIPE_HLO_IO_FORMAT_H_

namespace hlopipe {

enum class Content {
  kHloText,
  kHloModuleProto,
  kHloProto,
  kHloSnapshot,
  kStableHlo,    // MLIR text, or else bytecode, as a portable artifact is.
  kJaxExported,  // What `jax.export.Exported.serialize()` writes.
  kGraphDef,
  kMetaGraphDef,
  kSavedModel,
};

struct Format {
  Content content = Content::kHloText;
  bool is_text = true;

  bool is_hlo_proto() const {
    return content == Content::kHloModuleProto ||
           content == Content::kHloProto || content == Content::kHloSnapshot;
  }
  bool is_stablehlo() const {
    return content == Content::kStableHlo || content == Content::kJaxExported;
  }
  bool is_graph() const {
    return content == Content::kGraphDef || content == Content::kMetaGraphDef ||
           content == Content::kSavedModel;
  }
  friend bool operator==(Format, Format) = default;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IO_FORMAT_H_
