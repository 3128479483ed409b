// The values of an instruction's fields.
//
//     Properties properties = PropertiesBuilder(context)
//                                 .Set(field::kDimensions, {0})
//                                 .Set(field::kIsStable, true)
//                                 .Build();
//     Dims sorted = properties.Get(field::kDimensions);
//
// Properties are an immutable one-word handle into a Context, so instructions
// are hashed, compared and cloned without regard to their opcode. A field that
// was not set has its default: that of fields.inc, or empty, or null.

#ifndef HLOPIPE_HLO_IR_PROPERTIES_H_
#define HLOPIPE_HLO_IR_PROPERTIES_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hlo/ir/context.h"
#include "hlo/ir/field.h"

namespace hlopipe {

class Properties {
 public:
  Properties() = default;

  // Shorthand for properties with one field.
  template <typename T>
  static Properties Of(Context& context, FieldKey<T> key,
                       const std::type_identity_t<T>& value);

  bool empty() const { return words_.empty(); }
  // Whether the field differs from its default.
  bool Has(Field field) const { return !Bytes(field).empty(); }
  // What it returns lives as long as the context.
  template <typename T>
  T Get(FieldKey<T> key) const;

  // The fields that differ from their defaults, in the order of fields.inc.
  absl::InlinedVector<Field, 8> fields() const;

  friend bool operator==(Properties, Properties) = default;
  template <typename H>
  friend H AbslHashValue(H hash, Properties properties) {
    return H::combine(std::move(hash), properties.words_);
  }

 private:
  friend class PropertiesBuilder;

  // Each field is a word that holds its number and its size in bytes, and then
  // its value, padded to whole words.
  static Field FieldOf(uint64_t head) {
    return static_cast<Field>(head & 0xff);
  }
  static size_t SizeOf(uint64_t head) { return head >> 8; }
  static size_t WordsOf(uint64_t head) { return 1 + (SizeOf(head) + 7) / 8; }

  std::string_view Bytes(Field field) const {
    const uint64_t* end = words_.data() + words_.size();
    for (const uint64_t* head = words_.data(); head != end;
         head += WordsOf(*head)) {
      if (FieldOf(*head) == field)
        return {reinterpret_cast<const char*>(head + 1), SizeOf(*head)};
    }
    return {};
  }

  Interned<uint64_t> words_;
};

class PropertiesBuilder {
 public:
  explicit PropertiesBuilder(Context& context, Properties start = {})
      : context_(context),
        words_(start.words_.span().begin(), start.words_.span().end()) {}

  // Copies the value, and replaces an earlier one.
  template <typename T>
  PropertiesBuilder& Set(FieldKey<T> key, const std::type_identity_t<T>& value);
  PropertiesBuilder& Clear(Field field) { return SetBytes(field, nullptr, 0); }

  Properties Build() const;

 private:
  PropertiesBuilder& SetBytes(Field field, const void* data, size_t size);
  PropertiesBuilder& SetConvolutionDims(Field field,
                                        const ConvolutionDims& dims);

  Context& context_;
  absl::InlinedVector<uint64_t, 32> words_;
};

template <typename T>
T Properties::Get(FieldKey<T> key) const {
  const std::string_view bytes = Bytes(key.field);
  if constexpr (std::is_same_v<T, ConvolutionDims>) {
    const Dims all = Get(FieldKey<Dims>{key.field});
    const size_t rank = all.size() / 3;
    return {all.first(rank), all.subspan(rank, rank), all.last(rank)};
  } else if constexpr (requires { typename T::value_type; }) {
    using Element = T::value_type;
    return T(reinterpret_cast<const Element*>(bytes.data()),
             bytes.size() / sizeof(Element));
  } else {
    int64_t word = key.default_value;
    if (!bytes.empty()) std::memcpy(&word, bytes.data(), sizeof(word));
    if constexpr (std::is_same_v<T, float>) {
      return std::bit_cast<float>(static_cast<uint32_t>(word));
    } else if constexpr (std::is_same_v<T, bool>) {
      return word != 0;
    } else {
      return std::bit_cast<T>(word);
    }
  }
}

template <typename T>
PropertiesBuilder& PropertiesBuilder::Set(
    FieldKey<T> key, const std::type_identity_t<T>& value) {
  if constexpr (std::is_same_v<T, ConvolutionDims>) {
    return SetConvolutionDims(key.field, value);
  } else if constexpr (requires { typename T::value_type; }) {
    return SetBytes(key.field, value.data(),
                    value.size() * sizeof(typename T::value_type));
  } else {
    int64_t word;
    if constexpr (std::is_same_v<T, float>) {
      word = std::bit_cast<uint32_t>(value);
    } else if constexpr (std::is_same_v<T, bool>) {
      word = value;
    } else {
      word = std::bit_cast<int64_t>(value);
    }
    return SetBytes(key.field, &word,
                    word == key.default_value ? 0 : sizeof(word));
  }
}

template <typename T>
Properties Properties::Of(Context& context, FieldKey<T> key,
                          const std::type_identity_t<T>& value) {
  return PropertiesBuilder(context).Set(key, value).Build();
}

// `properties`, of another context, as a handle into `context`.
Properties Import(Context& context, Properties properties);
Shape Import(Context& context, Shape shape);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_PROPERTIES_H_
