#include "compiler/tf2xla/form.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/tf2xla/body.h"
#include "compiler/tf2xla/dynamic_context.h"
#include "hlo/base/errors.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"

namespace hlopipe::internal {
namespace {

using Kind = Form::Kind;

constexpr ElementType kCountType = ElementType::kS32;

bool AreExact(const std::vector<Range>& ranges) {
  return absl::c_all_of(ranges, [](Range range) { return range.is_exact(); });
}

bool IsConstant(const Form& array) {
  return !array.values.empty() && AreExact(array.values);
}

DimVector WithBounds(Dims batch, const std::vector<Range>& sizes) {
  DimVector dims(batch.begin(), batch.end());
  for (const Range size : sizes) dims.push_back(size.high);
  return dims;
}

const Form& PartOf(const Form& form, size_t i) {
  static const Form* const kAbsent = new Form;
  return i < form.parts.size() ? form.parts[i] : *kAbsent;
}

Form FormOfArray(XlaOp array, Region& region, bool with_values) {
  Form form = {Kind::kArray, array.type()};
  if (!array.shape().is_dynamic()) {
    for (const double size : array.dims()) form.sizes.push_back({size, size});
    if (with_values) form.values = region.ranges().OfEach(array);
    return form;
  }
  for (const Size& size : SizeContext(region).Unpack(array).sizes) {
    form.sizes.push_back(
        Intersection(region.ranges().Of(size.value), {0, 1.0 * size.bound}));
  }
  return form;
}

std::vector<Range> Hulls(std::vector<Range> a, const std::vector<Range>& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] = Hull(a[i], b[i]);
  return a;
}

// The form that also holds an element that is not set.
Form WithUnset(Form form) {
  if (form.is(Kind::kList)) form.sizes[0].low = 0;
  form.values.clear();
  return form;
}

int DepthOf(const Form& form) {
  int depth = 0;
  for (const Form& part : form.parts) depth = std::max(depth, DepthOf(part));
  return depth + 1;
}

void AddLeaves(const Form& form, Dims batch, std::vector<Leaf>& leaves) {
  const auto add = [&](Leaf::Role role, ElementType type, Dims dims,
                       std::vector<Range> values) {
    if (!batch.empty()) values.clear();
    leaves.push_back(
        {role, type, DimVector(dims.begin(), dims.end()), std::move(values)});
  };
  const DimVector dims = WithBounds(batch, form.sizes);
  if (form.is(Kind::kArray) && !IsConstant(form))
    add(Leaf::Role::kData, form.type, dims, form.values);
  if (form.is(Kind::kOptional)) add(Leaf::Role::kCount, kCountType, batch, {});
  for (const Range size : form.sizes) {
    if (size.is_exact()) continue;
    add(form.is(Kind::kList) ? Leaf::Role::kCount : Leaf::Role::kSize,
        kCountType, batch, {size});
  }
  for (const Form& part : form.parts) AddLeaves(part, dims, leaves);
}

XlaOp ConstantOf(const Form& array, XlaBuilder* builder) {
  return ExactConstant(builder, array.type, WithBounds({}, array.sizes),
                       array.values);
}

// Takes leaves of one form, in order, and makes those of another.
class Reformer {
 public:
  Reformer(XlaOps given, Region& region)
      : given_(given), region_(region), builder_(&region.builder()) {}

  Leaves Take() { return std::move(made_); }

  void Add(const Form& from, const Form& to, Dims batch) {
    if (from.is_open() || to.is_open()) {
      given_.remove_prefix(LeavesOf(from).size());
      AddBlanks(to, batch);
      return;
    }
    const DimVector dims = WithBounds(batch, to.sizes);
    if (to.is(Kind::kArray)) AddData(from, to, batch, dims);
    if (to.is(Kind::kOptional)) AddFitted(Next(), batch, 0);
    for (size_t d = 0; d < to.sizes.size(); ++d)
      AddSize(from.sizes[d], to.sizes[d], batch, to.is(Kind::kList) ? 0 : -1);
    for (size_t i = 0; i < std::max(from.parts.size(), to.parts.size()); ++i)
      Add(PartOf(from, i), PartOf(to, i), dims);
  }

 private:
  XlaOp Next() {
    const XlaOp leaf = given_.front();
    given_.remove_prefix(1);
    return leaf;
  }

  XlaOp Filled(ElementType type, int64_t value, Dims dims) const {
    return Broadcast(IntConstant(builder_, type, value), dims);
  }

  void AddBlanks(const Form& form, Dims batch) {
    std::vector<Leaf> leaves;
    AddLeaves(form, batch, leaves);
    // Outside of a list a size becomes that of a dimension, read or not.
    for (const Leaf& leaf : leaves) {
      made_.push_back(
          Filled(leaf.type, batch.empty() ? 0 : leaf.blank(), leaf.dims));
    }
  }

  void AddFitted(XlaOp leaf, Dims dims, int64_t blank) {
    if (leaf.dims() == dims) {
      made_.push_back(leaf);
    } else if (blank == 0) {
      made_.push_back(Resized(region_.Capture(leaf), dims));
    } else {
      const XlaOp shift = IntConstant(builder_, kCountType, blank);
      made_.push_back(Resized(region_.Capture(leaf) - shift, dims) + shift);
    }
  }

  void AddData(const Form& from, const Form& to, Dims batch, Dims dims) {
    const XlaOp data = IsConstant(from) ? XlaOp() : Next();
    if (IsConstant(to)) return;
    AddFitted(
        data.valid() ? data : Broadcast(ConstantOf(from, builder_), batch),
        dims, 0);
  }

  void AddSize(Range from, Range to, Dims batch, int64_t blank) {
    const XlaOp size = from.is_exact() ? XlaOp() : Next();
    if (to.is_exact()) return;
    AddFitted(size.valid() ? size : Filled(kCountType, from.low, batch), batch,
              blank);
  }

  XlaOps given_;
  Region& region_;
  XlaBuilder* const builder_;
  Leaves made_;
};

Leaves ArrayToLeaves(XlaOp array, const Form& form, Region& region) {
  if (IsConstant(form)) return {};
  if (!array.shape().is_dynamic() && AreExact(form.sizes)) return {array};
  PaddedArray padded = SizeContext(region).Unpack(array);
  // After an error there are no sizes.
  padded.sizes.resize(form.sizes.size(), {padded.data});
  Leaves leaves = {Resized(padded.data, WithBounds({}, form.sizes))};
  for (size_t d = 0; d < form.sizes.size(); ++d) {
    if (!form.sizes[d].is_exact()) leaves.push_back(padded.sizes[d].value);
  }
  return leaves;
}

Leaves ListToLeaves(const TensorList& list, const Form& form, Region& region) {
  XlaBuilder* builder = &region.builder();
  XlaScopedAnnotationsAssignment scope(
      builder, list.element.is_open() ? list.maker : builder->annotations());
  Leaves leaves = Reform(list.element, list.rows, form.parts[0], region,
                         WithBounds({}, form.sizes));
  if (!form.sizes[0].is_exact()) leaves.insert(leaves.begin(), list.length);
  return leaves;
}

Value OpaqueValue(const Form& form) {
  if (form.is_open()) return Undefined();
  return form.resource != nullptr ? Value(form.resource) : String();
}

Value ArrayFromLeaves(const Form& form, XlaOps leaves, Region& region) {
  if (IsConstant(form)) return ConstantOf(form, &region.builder());
  if (AreExact(form.sizes)) return leaves[0];
  PaddedArray array = {region.Capture(leaves[0])};
  size_t next = 1;
  for (const Range size : form.sizes) {
    const bool is_dynamic = !size.is_exact();
    array.sizes.push_back(
        {is_dynamic ? region.Capture(leaves[next++]) : XlaOp(),
         static_cast<int64_t>(size.high), is_dynamic});
  }
  return Pack(array);
}

Value ListFromLeaves(const Form& form, XlaOps leaves, Region& region) {
  const Range length = form.sizes[0];
  const XlaOps rows = leaves.subspan(length.is_exact() ? 0 : 1);
  return std::make_shared<const TensorList>(
      TensorList{.element = form.parts[0],
                 .traits = form.traits,
                 .capacity = static_cast<int64_t>(length.high),
                 .length = length.is_exact()
                               ? IntConstant(&region.builder(), kCountType,
                                             static_cast<int64_t>(length.low))
                               : leaves[0],
                 .rows = {rows.begin(), rows.end()},
                 .maker = region.builder().annotations()});
}

}  // namespace

std::string Form::ToString() const {
  switch (kind) {
    case Kind::kArray: {
      const auto append = [](std::string* out, Range size) {
        absl::StrAppend(
            out, size.is_exact() ? "" : "<=", static_cast<int64_t>(size.high));
      };
      return absl::StrCat(type, "[", absl::StrJoin(sizes, ",", append), "]");
    }
    case Kind::kList:
      return parts[0].is_open()
                 ? "a list"
                 : absl::StrCat("a list of ", parts[0].ToString());
    case Kind::kOptional:
    case Kind::kTuple:
      return "an optional";
    default:
      return Describe(OpaqueValue(*this));
  }
}

Form FormOf(const Value& value, Region& region, bool with_values) {
  if (const auto* array = std::get_if<XlaOp>(&value))
    return FormOfArray(*array, region, with_values);
  if (const auto* list = std::get_if<ListPtr>(&value)) {
    return {.kind = Kind::kList,
            .sizes = {LengthOf(**list, region)},
            .parts = {(*list)->element},
            .traits = (*list)->traits};
  }
  if (const auto* optional = std::get_if<OptionalPtr>(&value))
    return (*optional)->form;
  if (std::holds_alternative<Undefined>(value)) return {};
  auto* const* resource = std::get_if<Resource*>(&value);
  return {.kind = Kind::kOpaque,
          .resource = resource != nullptr ? *resource : nullptr};
}

Range LengthOf(const TensorList& list, Region& region) {
  return Intersection(region.ranges().Of(list.length),
                      {0, 1.0 * list.capacity});
}

std::optional<Form> Join(const Form& a, const Form& b) {
  if (a.is(Kind::kAbsent)) return b;
  if (b.is(Kind::kAbsent)) return a;
  if (a.is(Kind::kUnset)) return WithUnset(b);
  if (b.is(Kind::kUnset)) return WithUnset(a);
  if (a.kind != b.kind || a.type != b.type ||
      a.sizes.size() != b.sizes.size() || a.resource != b.resource ||
      (a.is(Kind::kTuple) && a.parts.size() != b.parts.size()))
    return std::nullopt;
  Form both = {.kind = a.kind,
               .type = a.type,
               .sizes = Hulls(a.sizes, b.sizes),
               .resource = a.resource};
  if (a.sizes == b.sizes && a.values.size() == b.values.size())
    both.values = Hulls(a.values, b.values);
  for (size_t i = 0; i < std::max(a.parts.size(), b.parts.size()); ++i) {
    std::optional<Form> part = Join(PartOf(a, i), PartOf(b, i));
    if (!part) return std::nullopt;
    both.parts.push_back(*std::move(part));
  }
  both.traits = {std::max(a.traits.max_length, b.traits.max_length),
                 a.traits.declared_dims == b.traits.declared_dims
                     ? a.traits.declared_dims
                     : std::nullopt,
                 a.traits.has_blank_tail && b.traits.has_blank_tail};
  return both;
}

Form WithAnyValues(Form form) {
  form.values.clear();
  for (Form& part : form.parts) part = WithAnyValues(std::move(part));
  return form;
}

absl::Status CheckDepth(const Form& form) {
  // A branch adds an optional and its tuple.
  if (DepthOf(form) <= 2 * kMaxNesting) return absl::OkStatus();
  return ResourceExhausted("lists and optionals are nested too deep");
}

std::vector<Leaf> LeavesOf(const Form& form) {
  std::vector<Leaf> leaves;
  AddLeaves(form, {}, leaves);
  return leaves;
}

Leaves ToLeaves(const Value& value, const Form& form, Region& region) {
  if (const auto* array = std::get_if<XlaOp>(&value))
    return ArrayToLeaves(*array, form, region);
  if (const auto* list = std::get_if<ListPtr>(&value))
    return ListToLeaves(**list, form, region);
  if (const auto* optional = std::get_if<OptionalPtr>(&value))
    return Reform((*optional)->form, (*optional)->leaves, form, region);
  return Reform({}, {}, form, region);
}

Value FromLeaves(const Form& form, XlaOps leaves, Region& region) {
  switch (form.kind) {
    case Kind::kArray:
      return ArrayFromLeaves(form, leaves, region);
    case Kind::kList:
      return ListFromLeaves(form, leaves, region);
    case Kind::kOptional:
      return std::make_shared<const Optional>(
          Optional{form, {leaves.begin(), leaves.end()}});
    default:
      return OpaqueValue(form);
  }
}

Leaves Reform(const Form& from, XlaOps leaves, const Form& to, Region& region,
              Dims batch) {
  Reformer reformer(leaves, region);
  reformer.Add(from, to, batch);
  return reformer.Take();
}

void AssumeRanges(const Form& form, XlaOps leaves, Region& region) {
  if (!region.builder().first_error().ok()) return;
  const std::vector<Leaf> known = LeavesOf(form);
  for (size_t i = 0; i < known.size(); ++i)
    region.Assume(leaves[i], known[i].values);
}

}  // namespace hlopipe::internal
