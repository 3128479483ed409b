// Owns the immutable values of one module: shapes, properties, metadata,
// attribute sets, shardings, replica groups, literals and so on. Each distinct
// value is stored once, so a handle to it is one word, and handles are equal
// exactly if the values are. Handles of two contexts must not be mixed (see
// clone.h).
//
// Not thread-safe, but contexts share nothing.

#ifndef HLOPIPE_HLO_IR_CONTEXT_H_
#define HLOPIPE_HLO_IR_CONTEXT_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/types/span.h"
#include "hlo/ir/arena.h"

namespace hlopipe {

class Literal;

// A handle to an interned array. The default one is empty.
template <typename T>
class Interned {
 public:
  Interned() = default;

  bool empty() const { return data_ == nullptr; }
  const T* data() const { return data_; }
  size_t size() const {
    return empty() ? 0
                   : reinterpret_cast<const uint64_t*>(data_)[-1] / sizeof(T);
  }
  absl::Span<const T> span() const { return {data_, size()}; }
  std::string_view view() const
    requires std::is_same_v<T, char>
  {
    return {data_, size()};
  }

  friend bool operator==(Interned, Interned) = default;
  template <typename H>
  friend H AbslHashValue(H hash, Interned interned) {
    return H::combine(std::move(hash),
                      static_cast<const void*>(interned.data_));
  }

 private:
  friend class Context;
  explicit Interned(const void* data) : data_(static_cast<const T*>(data)) {}

  const T* data_ = nullptr;  // Its size in bytes stands in the word before it.
};

using InternedString = Interned<char>;

class Context {
 public:
  Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  template <typename T>
  Interned<T> InternArray(absl::Span<const T> values) {
    static_assert(std::has_unique_object_representations_v<T>,
                  "values are compared as bytes");
    return Interned<T>(
        InternBytes({reinterpret_cast<const char*>(values.data()),
                     values.size() * sizeof(T)}));
  }
  InternedString InternString(std::string_view text) {
    return InternedString(InternBytes(text));
  }

  // Shares the literal's elements, or stores one of them if all are equal.
  const Literal* InternLiteral(const Literal& literal);

  // The context's own copy of a record, or null if it has only its defaults.
  // A record is one of the structs that fields, layouts and metadata point to:
  // see aliasing.h, field_records.h, layout_details.h and origin.h.
  template <typename T>
  const T* InternRecord(T record);

  Arena& arena() { return arena_; }

  // Whether a shape was ever made for an array without elements.
  bool has_empty_arrays() const { return has_empty_arrays_; }

 private:
  friend class Shape;

  struct RecordType;
  struct Tables;

  const void* InternBytes(std::string_view bytes);
  // Moves from `record` if it is new.
  const void* FindOrStore(const RecordType& type, size_t hash, void* record);

  Arena arena_;
  std::unique_ptr<Tables> tables_;
  bool has_empty_arrays_ = false;
};

// What the result of Context::InternRecord stands for, even if it is null.
template <typename T>
const T& OrDefault(const T* record) {
  static const T* const kDefault = new T();
  return record != nullptr ? *record : *kDefault;
}

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_CONTEXT_H_
