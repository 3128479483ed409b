// How a value is held where HLO needs one shape for all that it may be: in the
// state of a loop, the result of a conditional, or the elements of a list.
//
// A *form* tells what is known of those values at compile time. It decides the
// *leaves*: the static arrays that hold one of them.
//
//     Form both = *Join(FormOf(a, region), FormOf(b, region));
//     Leaves leaves = ToLeaves(a, both, region);
//     Value again = FromLeaves(both, leaves, region);
//
// For an f32[2] and an f32[5], `both` is f32[2..5], and its leaves are an
// f32[5] and the size. What a form tells exactly takes no leaf, so a shape that
// a gradient saves in a list is still a constant when it is taken out.

#ifndef HLOPIPE_COMPILER_TF2XLA_FORM_H_
#define HLOPIPE_COMPILER_TF2XLA_FORM_H_

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/region.h"
#include "compiler/tf2xla/value.h"
#include "compiler/tf2xla/value_ranges.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"

namespace hlopipe::internal {

// What is known of a list besides its length and its elements.
struct ListTraits {
  friend bool operator==(const ListTraits&, const ListTraits&) = default;

  // TensorFlow fails to push onto a list that is so long.
  double max_length = std::numeric_limits<double>::infinity();
  // The shape that the graph gives the elements.
  PartialDims declared_dims;
  // The rows past its length are blank, and not what a pop has left behind.
  bool has_blank_tail = true;
};

struct Form {
  enum class Kind : uint8_t {
    kAbsent,  // No value that may be read.
    kUnset,   // Elements that were never written: zeros of any form.
    kOpaque,  // A string or a resource, which takes no leaf.
    kArray,
    kList,
    kOptional,
    kTuple,  // The components of an optional.
  };

  friend bool operator==(const Form&, const Form&) = default;

  bool is(Kind other) const { return kind == other; }
  // Whether it says nothing about the values yet.
  bool is_open() const { return is(Kind::kAbsent) || is(Kind::kUnset); }
  // "f32[<=5]", "a list of f32[2]", ...
  std::string ToString() const;

  Kind kind = Kind::kAbsent;
  ElementType type = ElementType::kInvalid;
  // Of each dimension of an array; of a list, its length.
  std::vector<Range> sizes;
  // Of each element of a small array of integers or predicates, or else none.
  std::vector<Range> values;
  // A list's elements, a tuple's components, or an optional's tuples.
  std::vector<Form> parts;
  ListTraits traits;
  Resource* resource = nullptr;  // Null for a string.
};

using Leaves = std::vector<XlaOp>;

// The content of a TensorList, a TensorArray or a stack.
struct TensorList {
  Form element;
  ListTraits traits;
  // The most elements that it can have at this point.
  int64_t capacity = 0;
  XlaOp length;  // s32[]
  // The leaves of `element`, each with `capacity` rows in front.
  Leaves rows;
  // Those of the node that made it. Its first rows get them, though these come
  // about only where the shape of the elements turns out.
  Annotations maker;
};

// TensorFlow's optional. The branches of a conditional return all that their
// gradients need in a few of them, so it has a tuple for each branch.
struct Optional {
  Form form;
  // The first is an s32[]: 0 for no value, or else which tuple, counted from 1.
  Leaves leaves;
};

// --- Forms.

Form FormOf(const Value& value, Region& region, bool with_values = true);
Range LengthOf(const TensorList& list, Region& region);
// The least form that holds the values of both. There is none if they differ in
// kind, type or rank.
std::optional<Form> Join(const Form& a, const Form& b);
// The form that also holds zeros in the place of its numbers.
Form WithAnyValues(Form form);
// Refuses lists and optionals that nest deeper than control flow can.
absl::Status CheckDepth(const Form& form);

struct Leaf {
  enum class Role : uint8_t {
    kData,
    kSize,   // Of a dynamic dimension.
    kCount,  // The length of a list, or which tuple an optional has.
  };

  // What it holds for an element that is not set. That has no size of its own.
  int64_t blank() const { return role == Role::kSize ? -1 : 0; }

  Role role;
  ElementType type;
  DimVector dims;
  std::vector<Range> values;  // Empty if nothing is known.
};
// An array's data comes before its sizes, and a list's length before its rows.
std::vector<Leaf> LeavesOf(const Form& form);

// --- Leaves. Those that need no change stay in the region that they are in.

// The value must be of the form; Undefined is of any, and gives zeros.
Leaves ToLeaves(const Value& value, const Form& form, Region& region);
Value FromLeaves(const Form& form, XlaOps leaves, Region& region);
// The leaves that hold the same in another form. Those of a list's elements
// have a dimension in front, which is cut or filled up to `batch`.
Leaves Reform(const Form& from, XlaOps leaves, const Form& to, Region& region,
              Dims batch = {});
// Tells the region what the form knows of leaves that have just been emitted.
void AssumeRanges(const Form& form, XlaOps leaves, Region& region);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_FORM_H_
