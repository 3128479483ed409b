// Reads all of MLIR text but its ops: types, attributes, locations, their
// aliases, and resources. After an error the results mean nothing, but only a
// location is ever null.

#ifndef HLOPIPE_HLO_MLIR_TEXT_ATTRIBUTE_READER_H_
#define HLOPIPE_HLO_MLIR_TEXT_ATTRIBUTE_READER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/text/format.h"
#include "hlo/mlir/text/name_table.h"
#include "hlo/mlir/text/scanner.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::text_internal {

using TypeList = absl::InlinedVector<const Type*, 4>;
using AttributeList = absl::InlinedVector<const Attribute*, 4>;
using FieldList = absl::InlinedVector<NamedAttribute, 4>;

class AttributeReader {
 public:
  AttributeReader(Scanner& scanner, Tree& tree);

  // --- type_reader.cc

  const Type* ReadType();
  // One or more, with commas.
  void ReadTypes(TypeList& types);
  // `(A, B) -> C`
  void ReadSignature(TypeList& inputs, TypeList& results);
  const Type* FunctionType(const TypeList& inputs, const TypeList& results);
  const Type* Element(ElementType element);
  const Type* Index() { return tree_.Intern({.kind = Type::Kind::kIndex}); }

  // --- attribute_reader.cc

  const Attribute* ReadAttribute();
  // Adds the entries of `{a = 1, b}`.
  void ReadDictionary(FieldList& fields);
  // Sorts them, refuses a name that is there twice, and copies them.
  NamedAttributes KeepSorted(FieldList& fields, const char* at);
  std::string_view ReadString();
  std::string_view ReadSymbol();
  // `loc(...)` if that is next.
  Location TryLocation();
  // `{-# dialect_resources: ... #-}`
  void ReadResources();
  // Gives the constants their resources, once the whole text is read.
  void ResolveResources();

  const Attribute* NewInteger(int64_t value, ElementType type);
  const Attribute* NewIntegers(Dims values, ElementType type);
  const Attribute* NewElements(Dims values, const Type* element, Dims dims);
  const Attribute* NewString(std::string_view text);
  const Attribute* NewArray(absl::Span<const Attribute* const> items);
  const Attribute* NewDictionary(NamedAttributes kept);

  // --- alias_reader.cc

  // `#name = ...` or `!name = ...`
  void ReadAliasDefinition();

  // --- dialect_reader.cc

  const Attribute* ReadValue(const Step& step);
  // `[1, ?]`
  DimVector ReadIntegers();
  // Whether the text has the group with these steps. Takes the steps that had
  // to be read to tell off them.
  bool EnterGroup(Steps& group);

  // One more level of nesting, for as long as it lives.
  class Level {
   public:
    explicit Level(AttributeReader& reader) : reader_(reader) {
      reader_.Reach(++reader_.depth_);
    }
    ~Level() { --reader_.depth_; }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

   private:
    AttributeReader& reader_;
  };

 private:
  struct Alias {
    enum class State : uint8_t { kUnread, kBeingRead, kRead };

    const char* start;  // Of its definition.
    const char* end = nullptr;
    const Attribute* attribute = nullptr;
    const Type* type = nullptr;
    size_t full_size = 0;  // Of its text, with the aliases in it written out.
    int height = 0;        // Of its nesting, likewise.
    State state = State::kUnread;
    bool is_location = false;
  };
  struct ResourceUse {
    std::string_view key;
    const char* at;
    Attribute* constant;
  };

  void Reach(int depth) {
    deepest_ = std::max(deepest_, depth);
    if (depth > kMaxNesting) {
      scanner_.Refuse(scanner_.Mark(), "this is nested more than ", kMaxNesting,
                      " deep");
    }
  }

  const Type* ReadNewType();
  const Type* ReadShapedType(std::string_view word);
  const Type* ReadDialectType();
  const Type* ReadQuantizedType();
  const Type* OpaqueType(const char* start);
  const Attribute* SharedFields(std::string key, FieldList& fields);

  const Attribute* ReadKeywordAttribute();
  const Attribute* ReadNumberAttribute();
  const Attribute* ReadDense();
  const Attribute* ReadDenseArray();
  const Attribute* ReadResourceUse();
  const Type* ReadConstantType();
  const Attribute* NewOpaque(std::string_view name, std::string_view text);
  const Attribute* NewFloat(double value);
  Location ReadLocation();
  Location ReadFileLocation(std::string_view file);

  // Whether an alias stands at the `#` or `!` that is next.
  bool AtAlias();
  Alias ReadAliasUse();
  std::string_view ReadSigilAndName();
  void Define(uint32_t index);
  void FindAliasDefinitions();

  const Attribute* ReadDialectAttribute();
  const Attribute* ReadFormatted(const AttributeFormat& format);
  void ReadFields(Steps steps, FieldList& fields, std::string_view& text);
  void ReadNamedFields(Steps steps, FieldList& fields);
  void ReadConvLayouts(FieldList& fields);
  void ReadDimensionSharding(FieldList& fields);
  const Attribute* ReadItem(const Step& step);
  const Attribute* ReadNested(const AttributeFormat& format);
  const Attribute* ReadFactors(Spelling spelling);
  int64_t ReadFactor();

  Scanner& scanner_;
  Tree& tree_;
  const Attribute* unit_;
  const Type* elements_[kNumElementTypes] = {};
  absl::flat_hash_map<std::string_view, const Type*> types_by_text_;
  absl::flat_hash_map<std::string, const Attribute*> type_fields_;

  int depth_ = 0;
  int deepest_ = 0;
  size_t aliased_size_ = 0;  // The sum of `full_size` over the uses so far.
  NameTable alias_numbers_;  // In `aliases_`, from 1.
  std::vector<Alias> aliases_;
  int open_aliases_ = 0;  // Those that are being read.
  bool found_all_aliases_ = false;

  std::vector<ResourceUse> resource_uses_;
  absl::flat_hash_map<std::string_view, std::string_view> resources_;
};

}  // namespace hlopipe::mir::text_internal

#endif  // HLOPIPE_HLO_MLIR_TEXT_ATTRIBUTE_READER_H_
