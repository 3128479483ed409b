// Reads a list of named attributes: those of an op or of an argument, or the
// fields of one attribute.
//
//     const AttributeReader numbers = op.Nested("dimension_numbers");
//     const DimVector offsets = numbers.IntsOrNone("offset_dims");
//
// What is missing or of the wrong kind is an error of the builder, which keeps
// the first one. The result is then empty or zero, so callers need not check.

#ifndef HLOPIPE_HLO_STABLEHLO_ATTRIBUTE_READER_H_
#define HLOPIPE_HLO_STABLEHLO_ATTRIBUTE_READER_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::stablehlo_internal {

using Attr = const mir::Attribute*;
using AttrKind = mir::Attribute::Kind;

class AttributeReader {
 public:
  AttributeReader(mir::NamedAttributes attributes, XlaBuilder* builder)
      : attributes_(attributes), builder_(builder) {}

  XlaBuilder* builder() const { return builder_; }
  Context& context() const { return builder_->context(); }

  // --- Errors.

  bool ok() const { return builder_->first_error().ok(); }
  void Fail(const absl::Status& error) const { builder_->ReportError(error); }
  template <typename... Parts>
  void Refuse(const Parts&... parts) const {
    Fail(InvalidArgument(parts...));
  }
  // The value, or else a default one.
  template <typename T>
  T Check(absl::StatusOr<T> result) const {
    if (result.ok()) return *std::move(result);
    Fail(result.status());
    return T();
  }

  // --- By name. Those without a default fail if the attribute is missing.

  mir::NamedAttributes attributes() const { return attributes_; }
  Attr Find(std::string_view name) const {
    return mir::Find(attributes_, name);
  }
  // Null if it is missing, or of another kind, which is an error.
  Attr Find(std::string_view name, AttrKind kind) const;
  // Never null.
  Attr Get(std::string_view name, AttrKind kind) const;

  int64_t Int(std::string_view name) const;
  int64_t Int(std::string_view name, int64_t otherwise) const;
  // A unit attribute is true.
  bool Flag(std::string_view name, bool otherwise = false) const;
  std::string_view String(std::string_view name) const;
  std::string_view String(std::string_view name,
                          std::string_view otherwise) const;
  DimVector Ints(std::string_view name) const;
  DimVector IntsOrNone(std::string_view name) const;
  // Of an array; none if it is missing.
  absl::Span<const Attr> Items(std::string_view name) const;
  // Of a dictionary or of a dialect's attribute.
  AttributeReader Nested(std::string_view name) const;

  // --- Of an attribute that is at hand. `name` is for errors.

  // An `array<...>`, the elements of a tensor, or an array of integers.
  DimVector IntsOf(Attr attribute, std::string_view name) const;
  AttributeReader FieldsOf(Attr attribute, std::string_view name) const;

 protected:
  void Reset(mir::NamedAttributes attributes) { attributes_ = attributes; }

 private:
  mir::NamedAttributes attributes_;
  XlaBuilder* builder_;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_ATTRIBUTE_READER_H_
