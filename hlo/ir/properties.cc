#include "hlo/ir/properties.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/context.h"
#include "hlo/ir/field.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/origin.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"

namespace hlopipe {
namespace {

template <typename T>
const T* Import(Context& context, const T* record) {
  return context.InternRecord(*record);
}

const ShardingDomain* Import(Context& context, const ShardingDomain* domain) {
  return context.InternRecord(ShardingDomain{Import(context, domain->entry),
                                             Import(context, domain->exit)});
}

}  // namespace

absl::InlinedVector<Field, 8> Properties::fields() const {
  absl::InlinedVector<Field, 8> fields;
  for (size_t at = 0; at < words_.size(); at += WordsOf(words_.data()[at]))
    fields.push_back(FieldOf(words_.data()[at]));
  return fields;
}

PropertiesBuilder& PropertiesBuilder::SetBytes(Field field, const void* data,
                                               size_t size) {
  auto at = words_.begin();
  while (at != words_.end() && Properties::FieldOf(*at) < field)
    at += Properties::WordsOf(*at);
  if (at != words_.end() && Properties::FieldOf(*at) == field)
    at = words_.erase(at, at + Properties::WordsOf(*at));
  if (size == 0) return *this;
  const uint64_t head = uint64_t{size} << 8 | static_cast<uint64_t>(field);
  at = words_.insert(at, Properties::WordsOf(head), 0);
  *at = head;
  std::memcpy(at + 1, data, size);
  return *this;
}

PropertiesBuilder& PropertiesBuilder::SetConvolutionDims(
    Field field, const ConvolutionDims& dims) {
  absl::InlinedVector<int64_t, 15> all;
  for (Dims part : {dims.input, dims.kernel, dims.output})
    all.insert(all.end(), part.begin(), part.end());
  // Lists of unequal length cannot be stored. Shape inference refuses none.
  const bool equal = dims.kernel.size() == dims.input.size() &&
                     dims.output.size() == dims.input.size();
  return Set(FieldKey<Dims>{field}, equal ? Dims(all) : Dims());
}

Properties PropertiesBuilder::Build() const {
  Properties properties;
  properties.words_ = context_.InternArray<uint64_t>(words_);
  return properties;
}

Properties Import(Context& context, Properties properties) {
  PropertiesBuilder builder(context, properties);
  for (Field field : properties.fields()) {
    const FieldKind kind = Info(field).kind;
    if (kind == FieldKind::kShape || kind == FieldKind::kShapeList) {
      const auto key = KeyOf<Shape>(field);
      builder.Set(key, Import(context, properties.Get(key)));
    } else if (kind == FieldKind::kLiteral) {
      const auto key = KeyOf<const Literal*>(field);
      builder.Set(key, context.InternLiteral(*properties.Get(key)));
    } else if (kind == FieldKind::kRecord) {
      VisitRecordField(field, [&](auto key) {
        builder.Set(key, Import(context, properties.Get(key)));
      });
    }
  }
  return builder.Build();
}

Shape Import(Context& context, Shape shape) {
  if (&shape.context() == &context) return shape;
  if (shape.type() == ElementType::kBuffer)
    return Shape::Buffer(Import(context, shape.element(0)));
  if (!shape.is_tuple())
    return Shape::Array(context, shape.type(), shape.dims(), shape.layout(),
                        shape.dynamic_mask());
  std::vector<Shape> elements;
  for (Shape element : shape.elements())
    elements.push_back(Import(context, element));
  return Shape::Tuple(context, elements);
}

}  // namespace hlopipe
