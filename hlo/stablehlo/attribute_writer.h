// Makes the attributes of a tree. Everything that it is given is copied, but
// for the names of attributes, which must outlive the tree.

#ifndef HLOPIPE_HLO_STABLEHLO_ATTRIBUTE_WRITER_H_
#define HLOPIPE_HLO_STABLEHLO_ATTRIBUTE_WRITER_H_

#include <cstdint>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/attribute_reader.h"

namespace hlopipe::stablehlo_internal {

// Sorted by name, as MLIR keeps them.
class AttributeList {
 public:
  AttributeList() = default;
  explicit AttributeList(mir::NamedAttributes attributes);

  // Replaces an earlier one. Null removes it.
  void Set(std::string_view name, Attr value);
  Attr Find(std::string_view name) const { return mir::Find(list_, name); }
  bool empty() const { return list_.empty(); }
  mir::NamedAttributes span() const { return list_; }

 private:
  absl::InlinedVector<mir::NamedAttribute, 8> list_;
};

class AttributeWriter {
 public:
  explicit AttributeWriter(mir::Tree& tree) : tree_(tree) {}

  Attr Unit();
  Attr Bool(bool value) { return Int(value, ElementType::kPred); }
  Attr Int(int64_t value, ElementType type = ElementType::kS64);
  // Saturates.
  Attr Int32(int64_t value);
  Attr Float(double value, ElementType type);
  Attr String(std::string_view text);
  Attr Symbol(std::string_view name);
  Attr Type(const mir::Type* type);
  Attr Array(absl::Span<const Attr> items);
  Attr Dictionary(mir::NamedAttributes fields);
  // `array<i64: 1, 2>`
  Attr Ints(Dims values, ElementType type = ElementType::kS64);
  // `dense<[[0, 1], [2, 3]]> : tensor<2x2xi64>`
  Attr Matrix(Dims values, int64_t columns);
  // `dense<[1, 0]> : tensor<2xindex>`
  Attr Indices(Dims values);
  // The order of the dimensions of each leaf.
  Attr Layouts(Shape shape);
  Attr Elements(const Literal& literal);
  // `#dialect.mnemonic<fields>`, with the dialect of the op `like`.
  Attr Struct(std::string_view like, std::string_view mnemonic,
              mir::NamedAttributes fields);
  // `#dialect<mnemonic CASE>`, likewise.
  Attr Enum(std::string_view like, std::string_view mnemonic,
            std::string_view name);
  Attr Hints(AttributeSet hints);
  Attr ShapeText(Shape shape);
  // From MLIR's syntax. No text is the empty one.
  absl::StatusOr<Attr> ParseDictionary(std::string_view text);

  // Adds one to an op that has been made, or replaces it.
  void Set(mir::Op* op, std::string_view name, Attr value);

 private:
  std::string_view DialectName(std::string_view like,
                               std::string_view mnemonic);

  mir::Tree& tree_;
  absl::flat_hash_map<AttributeSet, Attr> hints_;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_ATTRIBUTE_WRITER_H_
