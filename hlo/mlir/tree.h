// An MLIR module as a plain tree, with as much of MLIR as StableHLO needs. It
// is what text and bytecode are read into, and what text is printed from; only
// hlo/stablehlo knows what its ops mean.
//
//   Tree tree;
//   const Type* f32 = tree.TensorOf(tree.Element(ElementType::kF32), {});
//   Op* sum = tree.NewOp(tree.Name("stablehlo.add"), {x, y}, {f32});
//   tree.Append(block, sum);
//
// Whatever it was read from, a tree is what MLIR's generic syntax would show of
// today's ops: their names, and those of their attributes and of the fields of
// these, are the generic ones. Properties and other attributes are one list.
//
// The Tree owns everything, and all goes with it. A string may also point into
// the input, which must then outlive the tree. Readers refuse what is nested
// deeper than kMaxNesting, so others may recurse over types, attributes and
// regions. Those may be shared, though: a walk remembers the ids it has seen.

#ifndef HLOPIPE_HLO_MLIR_TREE_H_
#define HLOPIPE_HLO_MLIR_TREE_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <memory>
#include <new>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "hlo/ir/arena.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe::mir {

inline constexpr int kMaxNesting = 256;
// The `?` among a tensor's dimensions or bounds.
inline constexpr int64_t kDynamic = std::numeric_limits<int64_t>::min();

struct Attribute;

// Interned: equal types are the same pointer.
struct Type {
  enum class Kind : uint8_t {
    kElement,  // `i1`, `ui8`, `f32`, `complex<f32>`. `i32` and `si32` are kS32.
    kIndex,
    kTensor,          // Of parts[0]. `bounds` is empty or as long as `dims`.
    kUnrankedTensor,  // Of parts[0].
    kTuple,           // Of the parts.
    kFunction,        // The first `num_inputs` parts are inputs, then results.
    kToken,           // Of StableHLO or MHLO.
    kOther,           // Such as `quant.uniform`: `name`, parts and `fields`.
  };

  Kind kind;
  ElementType element = ElementType::kInvalid;
  uint32_t num_inputs = 0;
  absl::Span<const Type* const> parts;
  Dims dims;
  Dims bounds;
  std::string_view name;
  // A dictionary. Interning goes by its address, not by what it holds.
  const Attribute* fields = nullptr;
  uint32_t id = 0;  // Dense, for tables.
};

struct NamedAttribute {
  std::string_view name;
  const Attribute* value;
};
using NamedAttributes = absl::Span<const NamedAttribute>;

// Null if there is none of that name.
const Attribute* Find(NamedAttributes attributes, std::string_view name);

// Attributes and locations. Each kind names the members that it uses.
struct Attribute {
  enum class Kind : uint8_t {
    kUnit,
    kInteger,     // `integer` of `type`; `true` and `false` too.
    kFloat,       // `real` of `type`.
    kString,      // `text`, unescaped.
    kSymbol,      // `@text`.
    kType,        // `type`.
    kArray,       // `[items]`.
    kDictionary,  // `{fields}`.
    // `array<type: integers>`. In the fields of a dialect's attribute also any
    // list of integers, and then `type` may be null.
    kIntegers,
    // `dense<literal> : type`, or a resource. `literal` is null if elided.
    kElements,
    // `#name<...>`, as "stablehlo.gather", with the `fields` that its dialect
    // names. An enumeration, as "stablehlo.precision", has its case in `text`.
    // So has one of an unknown dialect all that stands between its brackets.
    kDialect,

    kFileLocation,   // File `text`; `integers` are line and column, and may go
                     // on with the last line and column.
    kNameLocation,   // `text`, around items[0] if there is one.
    kCallLocation,   // The callee items[0], called at items[1].
    kFusedLocation,  // `items`.
  };

  Kind kind;
  uint32_t id = 0;  // Dense, for tables.
  const Type* type = nullptr;
  union {
    int64_t integer = 0;
    double real;
    const Literal* literal;
  };
  std::string_view name;
  std::string_view text;
  Dims integers;
  absl::Span<const Attribute* const> items;
  NamedAttributes fields;
};

// Null, in a list too, is the unknown location.
using Location = const Attribute*;

// A result of an op or an argument of a block. They are dense, for tables.
using Value = uint32_t;

// Interned, with its dialect: "stablehlo.add".
struct OpName {
  std::string_view text;
  uint32_t id;  // Dense, for tables.
};

struct Op;

// A region, which here has one block or, as a function's declaration, no ops.
struct Block {
  Value argument(size_t i) const { return first_argument + i; }

  Value first_argument = 0;
  uint32_t num_arguments = 0;
  absl::Span<const Location> argument_locations;  // Empty if none is known.
  Op* first = nullptr;
  Op* last = nullptr;
};

struct Op {
  Value result(size_t i = 0) const { return first_result + i; }
  const Attribute* Find(std::string_view key) const {
    return mir::Find(attributes, key);
  }

  const OpName* name;
  absl::Span<const Value> operands;
  Value first_result;
  uint32_t num_results;
  NamedAttributes attributes;
  absl::Span<Block> regions;
  Location location = nullptr;
  uint64_t offset = 0;  // In the input, for errors.
  Op* next = nullptr;   // In its block.
};

class Tree {
 public:
  Tree() = default;
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  // The `builtin.module`.
  Op* module() const { return module_; }
  void set_module(Op* module) { module_ = module; }

  // --- Storage. What is handed to the makers below is copied by them, but for
  // the strings and the spans within an Attribute.

  template <typename T>
  absl::Span<T> NewArray(size_t size) {
    static_assert(std::is_trivially_destructible_v<T>);
    T* array = static_cast<T*>(arena_.Allocate(size * sizeof(T)));
    std::uninitialized_value_construct_n(array, size);
    return {array, size};
  }
  template <typename T>
  absl::Span<T> Keep(absl::Span<const T> values) {
    static_assert(std::is_trivially_destructible_v<T>);
    T* array = static_cast<T*>(arena_.Allocate(values.size() * sizeof(T)));
    std::uninitialized_copy(values.begin(), values.end(), array);
    return {array, values.size()};
  }
  std::string_view KeepString(std::string_view text) {
    return {Keep<char>(text).data(), text.size()};
  }
  const Literal* KeepLiteral(const Literal& literal) {
    return &literals_.emplace_back(literal);
  }

  // --- Types, attributes and names.

  const Type* Intern(const Type& type);
  const Type* Element(ElementType element) {
    return Intern({.kind = Type::Kind::kElement, .element = element});
  }
  const Type* TensorOf(const Type* element, Dims dims, Dims bounds = {}) {
    return Intern({.kind = Type::Kind::kTensor,
                   .parts = {&element, 1},
                   .dims = dims,
                   .bounds = bounds});
  }
  const Attribute* NewAttribute(const Attribute& attribute) {
    auto* made = new (arena_.Allocate(sizeof(Attribute))) Attribute(attribute);
    made->id = num_attributes_++;
    return made;
  }
  const OpName* Name(std::string_view text);

  // In no particular order.
  const auto& types() const { return types_; }
  size_t num_types() const { return types_.size(); }
  size_t num_attributes() const { return num_attributes_; }
  size_t num_names() const { return names_.size(); }

  // --- Values and ops. Readers see to it that an operand is defined before its
  // op, in the same block or in one around it within the same function.

  // Returns the first; the others follow it.
  Value NewValues(absl::Span<const Type* const> types) {
    value_types_.insert(value_types_.end(), types.begin(), types.end());
    return value_types_.size() - types.size();
  }
  const Type* TypeOf(Value value) const { return value_types_[value]; }
  void SetType(Value value, const Type* type) { value_types_[value] = type; }
  size_t num_values() const { return value_types_.size(); }

  Op* NewOp(const OpName* name, absl::Span<const Value> operands,
            absl::Span<const Type* const> results,
            NamedAttributes attributes = {}) {
    return new (arena_.Allocate(sizeof(Op)))
        Op{name, Keep(operands), NewValues(results),
           static_cast<uint32_t>(results.size()), Keep(attributes)};
  }
  static void Append(Block& block, Op* op) {
    (block.last != nullptr ? block.last->next : block.first) = op;
    block.last = op;
  }

 private:
  struct TypeHash {
    size_t operator()(const Type* type) const;
  };
  struct TypeEqual {
    bool operator()(const Type* a, const Type* b) const;
  };

  Arena arena_;
  std::deque<Literal> literals_;
  absl::flat_hash_set<const Type*, TypeHash, TypeEqual> types_;
  absl::flat_hash_map<std::string_view, const OpName*> names_;
  uint32_t num_attributes_ = 0;
  std::vector<const Type*> value_types_;
  Op* module_ = nullptr;
};

}  // namespace hlopipe::mir

#endif  // HLOPIPE_HLO_MLIR_TREE_H_
