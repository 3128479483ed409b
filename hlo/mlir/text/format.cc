#include "hlo/mlir/text/format.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "hlo/mlir/text/syntax_table.h"

namespace hlopipe::mir::text_internal {
namespace {

struct DirectiveRow {
  std::string_view name;
  Directive directive;
  std::string_view attributes;  // Those that it shows.
};
constexpr DirectiveRow kDirectives[] = {
    {"attributes", Directive::kAttributes},
    {"body", Directive::kBody},
    {"case", Directive::kCase},
    {"complex", Directive::kComplex},
    {"constant", Directive::kConstant, "value"},
    {"conv_layouts", Directive::kConvLayouts},
    {"dim", Directive::kDim},
    {"dimension_sharding", Directive::kDimensionSharding},
    {"exponent_mantissa", Directive::kExponentMantissa,
     "exponent_bits mantissa_bits"},
    {"extract", Directive::kExtract},
    {"from_elements", Directive::kFromElements},
    {"function", Directive::kFunction,
     "arg_attrs function_type res_attrs sym_name sym_visibility"},
    {"functional", Directive::kFunctional},
    {"keyword_attributes", Directive::kKeywordAttributes},
    {"no_operands", Directive::kNoOperands},
    {"operand_types", Directive::kOperandTypes},
    {"pairwise", Directive::kPairwise},
    {"properties", Directive::kProperties},
    {"ranges", Directive::kRanges, "limit_indices start_indices strides"},
    {"reduce", Directive::kReduce, "dimensions"},
    {"region", Directive::kRegion},
    {"regions", Directive::kRegions},
    {"result_types", Directive::kResultTypes},
    {"same", Directive::kSame},
    {"scan_operands", Directive::kScanOperands, "operandSegmentSizes"},
    {"scan_results", Directive::kScanResults, "resultSegmentSizes"},
    {"select", Directive::kSelect},
    {"tuple", Directive::kTuple},
    {"while", Directive::kWhile},
    {"window", Directive::kWindow,
     "lhs_dilation padding rhs_dilation window_reversal window_strides"},
};

constexpr std::string_view kDirections[] = {"NONE", "FORWARD", "BACKWARD",
                                            "BOTH"};
constexpr std::string_view kReductions[] = {"sum", "max", "min"};

struct SpellingRow {
  std::string_view name;
  Spelling spelling;
  absl::Span<const std::string_view> keywords;
};
constexpr SpellingRow kSpellings[] = {
    {"any", Spelling::kAny},
    {"bool", Spelling::kBool},
    {"direction", Spelling::kKeyword, kDirections},
    {"f64", Spelling::kF64},
    {"factor_sizes", Spelling::kFactorSizes},
    {"factor_word", Spelling::kFactorWord},
    {"factors", Spelling::kFactors},
    {"flag", Spelling::kFlag},
    {"i32", Spelling::kI32},
    {"i64", Spelling::kI64},
    {"ints", Spelling::kInts},
    {"mesh_or_name", Spelling::kMeshOrName},
    {"name", Spelling::kName},
    {"reduction", Spelling::kKeyword, kReductions},
    {"shape", Spelling::kShape},
    {"string", Spelling::kString},
    {"symbol", Spelling::kSymbol},
    {"type", Spelling::kType},
};

std::vector<std::string_view> Words(std::string_view list) {
  return absl::StrSplit(list, ' ', absl::SkipEmpty());
}

bool Take(std::string_view& format, std::string_view prefix) {
  if (!format.starts_with(prefix)) return false;
  format.remove_prefix(prefix.size());
  return true;
}

std::string_view TakeName(std::string_view& format) {
  const std::string_view name(format.begin(),
                              absl::c_find_if(format, [](char c) {
                                return !absl::ascii_isalnum(c) && c != '_';
                              }));
  format.remove_prefix(name.size());
  return name;
}

std::string_view TakeLiteral(std::string_view& format) {
  const std::string_view literal =
      format.substr(0, std::min({format.find_first_of("%$@"), format.find("(?"),
                                 format.find("?)")}));
  format.remove_prefix(literal.size());
  return literal;
}

// Puts kTail after the last operand, and after the group that it is in.
void MarkTail(std::vector<Step>& steps) {
  size_t tail = 0;
  size_t group_end = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    group_end = std::max<size_t>(group_end, i + 1 + steps[i].group_size);
    if (steps[i].directive == Directive::kOperand ||
        steps[i].directive == Directive::kOperands) {
      tail = group_end;
    }
  }
  if (tail < steps.size())
    steps.insert(steps.begin() + tail, {.directive = Directive::kTail});
}

// All the formats. They are made when the first MLIR text is read or written.
class Formats {
 public:
  static const Formats& Get() {
    static const absl::NoDestructor<Formats> kFormats;
    return *kFormats;
  }

  Formats() {
    for (const AttributeRow& row : AttributeRows()) Add(row);
    for (const OpRow& row : OpRows()) Add(row);
    for (const OpFormat& op : ops) ops_by_name[op.name] = &op;
    for (const std::string_view name :
         {"builtin.module", "builtin.unrealized_conversion_cast", "func.call",
          "func.func", "func.return"}) {
      const OpFormat* op = ops_by_name[name];
      ops_by_name[name.substr(name.find('.') + 1)] = op;
    }
    std::vector<std::string_view> none;
    generic = Compile(
        "", "(%*)@properties(? (@regions)?)@attributes : @functional", none);
    MarkTail(generic);
  }

  std::deque<OpFormat> ops;
  absl::flat_hash_map<std::string_view, const OpFormat*> ops_by_name;
  // By the row's name. A format may refer to one that is filled in later.
  absl::node_hash_map<std::string, AttributeFormat> attributes;
  std::vector<Step> generic;

 private:
  void Add(const AttributeRow& row) {
    for (const std::string_view dialect : Words(row.dialects)) {
      for (const std::string_view name : Words(row.names)) {
        std::vector<std::string_view> shown;
        AttributeFormat format{
            absl::StrCat(dialect, ".",
                         row.stands_for.empty() ? name : row.stands_for),
            row.fields, Compile(dialect, row.format, shown)};
        attributes[absl::StrCat(dialect, ".", name)] = std::move(format);
      }
    }
  }

  void Add(const OpRow& row) {
    for (const std::string_view dialect : Words(row.dialects)) {
      std::vector<std::string_view> own = Words(row.properties);
      std::vector<Step> steps = Compile(dialect, row.format, own);
      MarkTail(steps);
      for (const std::string_view name : Words(row.names)) {
        ops.push_back({absl::StrCat(dialect, ".", name),
                       static_cast<uint32_t>(ops.size()), steps, own});
      }
    }
  }

  Step TakeValue(std::string_view dialect, std::string_view& format) {
    Step step{.directive = Directive::kValue, .text = TakeName(format)};
    Take(format, ":");
    const std::string_view name = TakeName(format);
    step.is_list = Take(format, "*");
    for (const SpellingRow& row : kSpellings) {
      if (row.name != name) continue;
      step.spelling = row.spelling;
      step.keywords = row.keywords;
      return step;
    }
    step.spelling = Spelling::kNested;
    step.nested = &attributes[absl::StrCat(dialect, ".", name)];
    return step;
  }

  std::vector<Step> Compile(std::string_view dialect, std::string_view format,
                            std::vector<std::string_view>& shown) {
    std::vector<Step> steps;
    std::vector<size_t> open_groups;
    while (!format.empty()) {
      if (Take(format, "(?")) {
        open_groups.push_back(steps.size());
        steps.push_back({.directive = Directive::kGroup});
      } else if (Take(format, "?)")) {
        steps[open_groups.back()].group_size =
            steps.size() - open_groups.back() - 1;
        open_groups.pop_back();
      } else if (Take(format, "%")) {
        steps.push_back({.directive = Take(format, "*") ? Directive::kOperands
                                                        : Directive::kOperand});
      } else if (Take(format, "$")) {
        steps.push_back(TakeValue(dialect, format));
        steps.back().is_repeat =
            absl::c_linear_search(shown, steps.back().text);
        shown.push_back(steps.back().text);
      } else if (Take(format, "@")) {
        const std::string_view name = TakeName(format);
        for (const DirectiveRow& row : kDirectives) {
          if (row.name != name) continue;
          steps.push_back({.directive = row.directive});
          for (const std::string_view word : Words(row.attributes))
            shown.push_back(word);
        }
      } else {
        steps.push_back({.text = TakeLiteral(format)});
      }
    }
    return steps;
  }
};

}  // namespace

const OpFormat* FindOpFormat(std::string_view name) {
  const auto& ops = Formats::Get().ops_by_name;
  const auto found = ops.find(name);
  return found == ops.end() ? nullptr : found->second;
}

const AttributeFormat* FindAttributeFormat(std::string_view name) {
  const auto& attributes = Formats::Get().attributes;
  const auto found = attributes.find(name);
  return found == attributes.end() || found->second.name != name
             ? nullptr
             : &found->second;
}

bool MayBeApplied(std::string_view op, std::string_view reduce) {
  constexpr std::string_view kCommutative[] = {
      "add", "and", "maximum", "minimum", "multiply", "or", "xor"};
  return Take(op, reduce.substr(0, reduce.find('.') + 1)) &&
         absl::c_linear_search(kCommutative, op);
}

size_t NumOpFormats() { return Formats::Get().ops.size(); }

Steps GenericSteps() { return Formats::Get().generic; }

}  // namespace hlopipe::mir::text_internal
