// Which results may share memory with which inputs. CheckXlaConstraints tells
// whether the arrays that they name exist.

#ifndef HLOPIPE_HLO_IR_ALIASING_H_
#define HLOPIPE_HLO_IR_ALIASING_H_

#include <cstdint>
#include <vector>

namespace hlopipe {

// The path to an element through nested tuples; empty for the whole value.
using ShapeIndex = std::vector<int64_t>;

// A result of a fusion or a custom call that overwrites an operand.
struct OperandAlias {
  bool operator==(const OperandAlias&) const = default;

  ShapeIndex output_index;
  int64_t operand = 0;
  ShapeIndex operand_index;
};

// The value of field::kOutputToOperandAliasing.
struct OperandAliasing {
  bool operator==(const OperandAliasing&) const = default;

  std::vector<OperandAlias> entries;
};

// A result of the module that may, or must, overwrite a parameter.
struct InputOutputAlias {
  ShapeIndex output_index;
  int64_t parameter = 0;
  ShapeIndex parameter_index;
  bool must_alias = false;
};

// A parameter whose memory the compiler may use for anything.
struct BufferDonor {
  int64_t parameter = 0;
  ShapeIndex parameter_index;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_ALIASING_H_
