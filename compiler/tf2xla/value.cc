#include "compiler/tf2xla/value.h"

#include <memory>
#include <string>
#include <variant>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

namespace hlopipe::internal {

void TensorList::Materialize(Dims dims) {
  if (!is_pending() || make_buffer == nullptr) return;
  buffer = make_buffer(dims);
  element_dims = DimVector(dims.begin(), dims.end());
}

Leaves LeavesOf(const Value& value) {
  if (const auto* array = std::get_if<XlaOp>(&value)) return {*array};
  if (const auto* list = std::get_if<ListPtr>(&value)) {
    if ((*list)->is_pending()) return {(*list)->length};
    return {(*list)->length, (*list)->buffer};
  }
  if (const auto* optional = std::get_if<OptionalPtr>(&value))
    return Leaves((*optional)->leaves.begin(), (*optional)->leaves.end());
  return {};
}

Value WithLeaves(const Value& like, XlaOps leaves) {
  if (std::holds_alternative<XlaOp>(like)) return leaves[0];
  if (const auto* list = std::get_if<ListPtr>(&like)) {
    auto copy = std::make_shared<TensorList>(**list);
    copy->length = leaves[0];
    copy->buffer = leaves.size() > 1 ? leaves[1] : XlaOp();
    copy->spare_rows = 0;
    copy->make_buffer = nullptr;
    return copy;
  }
  if (std::holds_alternative<OptionalPtr>(like)) {
    return std::make_shared<const Optional>(
        Optional{{leaves.begin(), leaves.end()}});
  }
  return like;
}

TensorList* AsPendingList(const Value& value) {
  const auto* list = std::get_if<ListPtr>(&value);
  return list != nullptr && (*list)->is_pending() ? list->get() : nullptr;
}

bool Interchangeable(const Value& a, const Value& b) {
  if (a.index() != b.index() || AsPendingList(a) != AsPendingList(b))
    return false;
  if (const auto* resource = std::get_if<Resource*>(&a))
    return *resource == std::get<Resource*>(b);
  return absl::c_equal(LeavesOf(a), LeavesOf(b), [](XlaOp x, XlaOp y) {
    return Compatible(x.shape(), y.shape());
  });
}

std::string Describe(const Value& value) {
  if (const auto* array = std::get_if<XlaOp>(&value))
    return array->shape().ToString();
  if (const auto* list = std::get_if<ListPtr>(&value)) {
    return (*list)->is_pending()
               ? "a list whose elements have no known shape"
               : absl::StrCat("a list held in ", (*list)->buffer.shape());
  }
  if (const auto* resource = std::get_if<Resource*>(&value))
    return absl::StrCat("the resource '", (*resource)->name, "'");
  if (std::holds_alternative<OptionalPtr>(value)) return "an optional";
  return std::holds_alternative<String>(value) ? "a string" : "undefined";
}

}  // namespace hlopipe::internal
