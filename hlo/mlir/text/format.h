// The usual syntax of ops and of dialects' attributes, as formats that both the
// parser and the printer follow. The table of them is in syntax_table.cc.
//
//     " %, dims = $permutation:ints@attributes : @functional"
//
// A format is literal text, printed as it stands and read however it is spaced,
// with these in it:
//
//     %  %*           One operand; all the remaining ones, with commas.
//     $name:spelling  An op's attribute or an attribute's field. The spelling is
//                     a Spelling, or the name of another attribute's row in the
//                     same dialect. A `*` after it makes a list with commas.
//     @directive      A Directive.
//     (? ... ?)       Read if its start is there; printed if it has anything
//                     to say that no earlier step does.

#ifndef HLOPIPE_HLO_MLIR_TEXT_FORMAT_H_
#define HLOPIPE_HLO_MLIR_TEXT_FORMAT_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"

namespace hlopipe::mir::text_internal {

enum class Directive : uint8_t {
  kLiteral,
  kGroup,
  kValue,
  kOperand,
  kOperands,
  // Stands after the last operand: what follows repeats from op to op.
  kTail,

  // The attributes that the format does not name.
  kAttributes,         // ` {a = 1}`
  kKeywordAttributes,  // ` attributes {a = 1}`
  kProperties,         // ` <{a = 1}>`

  // Types. kSame, kSelect and kComplex are kFunctional if they have to be.
  kFunctional,    // `(A, B) -> C`
  kOperandTypes,  // `A, B`
  kResultTypes,   // `C, D`
  kSame,          // That of all operands and the result.
  kSelect,        // The predicate's, and that of the others.
  kComplex,       // The result's, whose parts the operands are.
  kPairwise,      // Those of the operands, which the results have too.
  kTuple,         // The result's, whose elements the operands are.
  kDim,           // The first operand's; the result is an index.
  kExtract,       // The first operand's; the result is an element of it.
  kFromElements,  // The result's; the operands are its elements.

  // Regions.
  kRegion,   // `{ ^bb0(%a: A): ... }`
  kRegions,  // Any number of those, with commas.
  kBody,     // `(%a: A) { ... }`

  // Parts of single ops.
  kConstant,          // `dense<1> : A`
  kNoOperands,        // `()` if there are none.
  kRanges,            // `[0:4, 1:9:2]`
  kWindow,            // `stride = [1], pad = [[0, 1]]`
  kExponentMantissa,  // `e5m10`
  kFunction,
  kReduce,
  kWhile,
  kScanOperands,  // `(%a) inits (%b)`
  kScanResults,   // No text: how the results are divided.

  // Parts of dialects' attributes.
  kCase,               // `EQ`
  kConvLayouts,        // `[b, 0, f]x[0, i, o]->[b, 0, f]`
  kDimensionSharding,  // `{"x", ?}p1`
};

inline bool GivesTypes(Directive directive) {
  return directive >= Directive::kFunctional &&
         directive <= Directive::kFromElements;
}

enum class Spelling : uint8_t {
  kAny,  // As in a dictionary.
  kI32,
  kI64,
  kF64,
  kBool,
  kFlag,   // No text: true, since its group is there.
  kInts,   // `[1, ?]`
  kShape,  // `[1, 2]`, for a tensor of indices.
  kString,
  kSymbol,
  kName,  // `@name`, for a string.
  kType,
  kKeyword,      // One of `keywords`, for the i32 that is its position.
  kMeshOrName,   // `mesh<[]>` or `@mesh`.
  kFactorWord,   // `ij`
  kFactors,      // `i, j`
  kFactorSizes,  // `i=2, j=4`
  kNested,       // As `nested` has it.
};

struct AttributeFormat;

struct Step {
  Directive directive = Directive::kLiteral;
  Spelling spelling = Spelling::kAny;
  bool is_list = false;
  bool is_repeat = false;   // An earlier step has the same value.
  uint32_t group_size = 0;  // How many of the next steps are in a kGroup.
  std::string_view text;    // The literal, or the value's name.
  absl::Span<const std::string_view> keywords;
  const AttributeFormat* nested = nullptr;
};
using Steps = absl::Span<const Step>;

enum class Fields : uint8_t {
  kInOrder,
  kInOrderSparse,  // Zeros and empty lists are left out of the tree.
  kNamed,          // `<a = 1, b = 2>` in any order; the format only lists them.
  kNamedSparse,    // And zeros and empty lists are left out of the text too.
};

struct AttributeFormat {
  bool is_named() const { return fields >= Fields::kNamed; }
  bool is_sparse() const {
    return fields == Fields::kInOrderSparse || fields == Fields::kNamedSparse;
  }

  std::string name;  // With its dialect.
  Fields fields = Fields::kInOrder;
  std::vector<Step> steps;
};

struct OpFormat {
  std::string name;         // With its dialect.
  uint32_t index = 0;       // Below NumOpFormats().
  std::vector<Step> steps;  // Empty if the op has only the generic syntax.
  // The attributes that the steps show, or else the op's properties.
  std::vector<std::string_view> own_attributes;
};

// These give null for an unknown name. An op is also found by the name without
// its dialect that a module or a function's body allows.
const OpFormat* FindOpFormat(std::string_view name);
const AttributeFormat* FindAttributeFormat(std::string_view name);
size_t NumOpFormats();
// What follows an op's quoted name.
Steps GenericSteps();

// Whether the body of the op `reduce` may be written `applies op`.
bool MayBeApplied(std::string_view op, std::string_view reduce);

// The keywords of kWindow, and the attributes that they stand for.
struct WindowPart {
  std::string_view keyword;
  std::string_view attribute;
};
inline constexpr WindowPart kWindowParts[] = {{"stride", "window_strides"},
                                              {"pad", "padding"},
                                              {"lhs_dilate", "lhs_dilation"},
                                              {"rhs_dilate", "rhs_dilation"},
                                              {"reverse", "window_reversal"}};

// The three lists of kConvLayouts: two letters, and the fields.
struct ConvLayout {
  std::string_view before;
  std::string_view letters;
  std::string_view lettered[2];
  std::string_view spatial;
};
inline constexpr ConvLayout kConvLayouts[] = {
    {"[",
     "bf",
     {"input_batch_dimension", "input_feature_dimension"},
     "input_spatial_dimensions"},
    {"x[",
     "io",
     {"kernel_input_feature_dimension", "kernel_output_feature_dimension"},
     "kernel_spatial_dimensions"},
    {"->[",
     "bf",
     {"output_batch_dimension", "output_feature_dimension"},
     "output_spatial_dimensions"}};

// Shardy's factors are `i` to `z`, and then `z_1` and so on.
inline constexpr int64_t kLastLetteredFactor = 'z' - 'i';

}  // namespace hlopipe::mir::text_internal

#endif  // HLOPIPE_HLO_MLIR_TEXT_FORMAT_H_
