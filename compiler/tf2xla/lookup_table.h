// A lookup table while a graph is lowered. Its contents are known at compile
// time, so they become constants.

#ifndef HLOPIPE_COMPILER_TF2XLA_LOOKUP_TABLE_H_
#define HLOPIPE_COMPILER_TF2XLA_LOOKUP_TABLE_H_

#include <optional>

#include "compiler/graph/proto/tensor.pb.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/literal.h"

namespace hlopipe::internal {

struct LookupTable {
  struct Contents {
    Literal keys;  // Distinct, and ascending.
    // A row for each key. Strings are not kept, so this is then the keys again.
    Literal values;
  };

  tf::DataType key_type = tf::DT_INVALID;
  tf::DataType value_type = tf::DT_INVALID;
  // An initializer may replace the contents of a mutable one.
  bool is_mutable = false;
  // Those of the node that creates it, for its constants.
  Annotations annotations;
  // Only a table with integer keys ever gets them.
  std::optional<Contents> contents;
  // The contents in the entry, once a lookup has needed them.
  XlaOp keys;
  XlaOp values;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_LOOKUP_TABLE_H_
