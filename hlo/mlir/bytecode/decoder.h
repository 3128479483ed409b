// Decodes the attributes and types of a container, each once and when it is
// first referred to.
//
// After a fault, which is kept by the cursor, placeholders are returned: no
// attribute or type is ever null.

#ifndef HLOPIPE_HLO_MLIR_BYTECODE_DECODER_H_
#define HLOPIPE_HLO_MLIR_BYTECODE_DECODER_H_

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/bytecode/container.h"
#include "hlo/mlir/bytecode/cursor.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::bytecode {

class Decoder {
 public:
  Decoder(Progress& progress, const Container& container, Tree& tree);

  const Container& container() const { return container_; }
  Tree& tree() { return tree_; }

  // --- Entries by their numbers.

  const Attribute* AttributeAt(Cursor& in, uint64_t index);
  const Type* TypeAt(Cursor& in, uint64_t index);

  // --- Readers of references to entries, and of lists.

  const Attribute* ReadAttribute(Cursor& in) {
    return AttributeAt(in, in.Unsigned());
  }
  // Null if it is absent.
  const Attribute* ReadOptionalAttribute(Cursor& in);
  const Attribute* ReadAttributeOf(Cursor& in, Attribute::Kind kind,
                                   const char* description);
  Location ReadLocation(Cursor& in);
  const Type* ReadType(Cursor& in) { return TypeAt(in, in.Unsigned()); }
  std::string_view ReadString(Cursor& in) {
    return container_.String(in, in.Unsigned());
  }
  // The text of a string attribute.
  std::string_view ReadStringAttribute(Cursor& in) {
    return ReadAttributeOf(in, Attribute::Kind::kString, "a string")->text;
  }
  Dims ReadIntegers(Cursor& in);
  absl::Span<const Attribute* const> ReadAttributes(Cursor& in);
  // Appends to `types`.
  void ReadTypes(Cursor& in, std::vector<const Type*>& types);

  // --- Makers.

  const Attribute* unit() const { return unit_; }
  const Type* index_type() const { return index_; }
  const Type* i64() const { return i64_; }
  const Attribute* Boolean(bool value);
  const Attribute* Integer(int64_t value, const Type* type);
  const Attribute* Double(double value);
  const Attribute* Integers(Dims values, const Type* type);
  const Attribute* Text(Attribute::Kind kind, std::string_view text);
  const Attribute* Array(absl::Span<const Attribute* const> items);
  const Attribute* TypeAttribute(const Type* type);
  // Copies `fields`.
  const Attribute* Record(std::string_view name, NamedAttributes fields);

  // Where the fields of a type that has these `bytes` in this `form` are kept,
  // null at first. Types are equal only if they share their fields.
  const Attribute*& TypeFields(int form, std::string_view bytes) {
    return type_fields_[{form, bytes}];
  }

 private:
  // What an entry comes to if all that it refers to is written out in place.
  struct Extent {
    uint32_t depth = 0;  // Zero until the entry is decoded.
    uint32_t size = 0;
  };
  template <typename T>
  struct Slot {
    const T* value = nullptr;
    Extent extent;
  };

  template <typename T>
  const T* Resolve(Cursor& in, const Container::Entry& entry, Slot<T>& slot,
                   const T* placeholder);
  void Decode(Cursor& in, const Container::Entry& entry,
              const Attribute*& attribute);
  void Decode(Cursor& in, const Container::Entry& entry, const Type*& type);

  Progress& progress_;
  const Container& container_;
  Tree& tree_;
  const Attribute* unit_;
  const Type* index_;
  const Type* i64_;
  std::vector<Slot<Attribute>> attributes_;
  std::vector<Slot<Type>> types_;
  absl::flat_hash_map<std::pair<int, std::string_view>, const Attribute*>
      type_fields_;
  const uint64_t max_size_;
  int nesting_ = 0;  // How many entries are being decoded.
  // Of what the innermost of them has referred to so far.
  uint32_t deepest_ = 0;
  uint64_t total_size_ = 0;
};

}  // namespace hlopipe::mir::bytecode

#endif  // HLOPIPE_HLO_MLIR_BYTECODE_DECODER_H_
