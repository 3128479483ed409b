// The fields of instructions (`dimensions`, `window`, ...) and their types.
// fields.inc lists them; properties.h holds their values.

#ifndef HLOPIPE_HLO_IR_FIELD_H_
#define HLOPIPE_HLO_IR_FIELD_H_

#include <cstdint>
#include <string_view>

#include "absl/types/span.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

class Literal;
class ReplicaGroups;     // replica_groups.h
struct OperandAliasing;  // aliasing.h
struct OriginalValue;    // origin.h
// field_records.h
struct BoolList;
struct IntLists;
struct ResultAccuracy;
struct ShardingDomain;
struct SparsityConfig;
struct StatisticsViz;

// Where XLA has such an enum on the wire, the numbers are the same.
enum class Direction : int64_t { kEq, kNe, kGe, kGt, kLe, kLt };
// kDefault is the operands' own order; readers store it for any type that says
// no more.
enum class ComparisonType : int64_t {
  kDefault,
  kFloat,
  kTotalOrder,
  kSigned,
  kUnsigned
};
enum class Distribution : int64_t { kInvalid, kUniform, kNormal };
enum class FftType : int64_t { kFft, kIfft, kRfft, kIrfft };
enum class FusionKind : int64_t { kLoop, kInput, kOutput, kCustom };
enum class Precision : int64_t { kDefault, kHigh, kHighest, kPackedNibble };
enum class RngAlgorithm : int64_t { kDefault, kThreeFry, kPhilox };
enum class TransposeKind : int64_t { kInvalid, kNone, kTranspose, kAdjoint };

struct SliceDim {
  int64_t start = 0;
  int64_t limit = 0;
  int64_t stride = 1;
  friend bool operator==(const SliceDim&, const SliceDim&) = default;
};

struct PaddingDim {
  int64_t low = 0;
  int64_t high = 0;
  int64_t interior = 0;
  friend bool operator==(const PaddingDim&, const PaddingDim&) = default;
};

struct WindowDim {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t padding_low = 0;
  int64_t padding_high = 0;
  int64_t base_dilation = 1;    // `lhs_dilate` in HLO text.
  int64_t window_dilation = 1;  // `rhs_dilate`.
  int64_t reversed = 0;         // 0 or 1; a word, so that there is no padding.
  friend bool operator==(const WindowDim&, const WindowDim&) = default;
};

// A view of which dimension plays which part in a convolution. Each list is a
// permutation, in this order:
struct ConvolutionDims {
  Dims input;   // batch, feature, spatial...
  Dims kernel;  // output feature, input feature, spatial...
  Dims output;  // batch, feature, spatial...
};

// How a field is written in HLO text.
enum class FieldKind : uint8_t {
  kInt,
  kBool,
  kFloat,
  kEnum,
  kEnums,     // {high,default}
  kInts,      // {0,1}
  kIntPairs,  // {{0,1},{1,2}}, stored flat.
  kString,    // Any bytes; quoted and escaped.
  kText,      // What --allow-unknown let in, as it was written.
  kRecord,    // A handle to an interned struct; see VisitRecordField.
  kSlice,
  kPadding,
  kWindow,
  kDimLabels,
  kShape,
  kShapeList,  // {f32[2],s32[]}, stored as a tuple.
  kLiteral,
  kCallee,   // These two are not stored among the properties;
  kCallees,  // see Instruction::callees.
};

enum class Field : uint8_t {
#define HLOPIPE_FIELD(name, ...) k##name,
#include "hlo/ir/fields.inc"
};

inline constexpr int kNumFields = 0
#define HLOPIPE_FIELD(...) +1
#include "hlo/ir/fields.inc"
    ;

struct FieldInfo {
  std::string_view name;  // Empty if it is not written `name=value`.
  FieldKind kind;
  int64_t default_value;
  absl::Span<const std::string_view> enum_names;
};

const FieldInfo& Info(Field field);

// A field together with the type of its value.
template <typename T>
struct FieldKey {
  Field field;
  int64_t default_value = 0;
};

// `instruction->Get(field::kDimensions)`
namespace field {
#define HLOPIPE_FIELD(name, text, kind, Type, otherwise, ...) \
  inline constexpr FieldKey<Type> k##name = {Field::k##name, otherwise};
#include "hlo/ir/fields.inc"
}  // namespace field

// The key for a field that is known only at run time. T must suit its kind;
// int64_t serves for every kBool and kEnum, and Dims for kEnums.
template <typename T>
FieldKey<T> KeyOf(Field field) {
  return {field, Info(field).default_value};
}

// Calls `visit` with the typed key of `record`, a field of the kind kRecord.
template <typename Visit>
void VisitRecordField(Field record, Visit visit) {
#define HLOPIPE_FIELD(name, text, kind, ...)             \
  if constexpr (FieldKind::kind == FieldKind::kRecord) { \
    if (record == Field::k##name) visit(field::k##name); \
  }
#include "hlo/ir/fields.inc"
}

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_FIELD_H_
