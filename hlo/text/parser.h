// Reads HLO text, in any of XLA's styles.
//
//   HLOPIPE_ASSIGN_OR_RETURN(std::unique_ptr<Module> module, ParseModule(R"(
//     ENTRY main {
//       x = f32[4] parameter(0)
//       ROOT y = f32[4] negate(x), frontend_attributes={layer="3"}
//     })"));
//
// The parser makes sure of the module's structure: names are unique and defined
// before they are used, parameters are numbered densely, each opcode has its
// operands and required fields, and shapes are sound. Whether the shapes fit
// together is for VerifyModule. An elided constant, `{...}`, has no literal.
//
// An error reads `file:line:column: error: ...`, followed by the line and a
// caret. Results never point into the text. Threads may parse at the same time.

#ifndef HLOPIPE_HLO_TEXT_PARSER_H_
#define HLOPIPE_HLO_TEXT_PARSER_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "hlo/base/cancellation.h"
#include "hlo/ir/context.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/source_map.h"

namespace hlopipe {

// How deep computations and instructions may be written inside one another.
inline constexpr int kMaxTextNesting = 64;

struct ParseOptions {
  std::string_view file_name = "<input>";
  // Keeps opcodes and attributes that hlopipe does not know, to be printed
  // back.
  bool allow_unknown = false;
  // If not null, it is filled.
  SourceMap* source_map = nullptr;
  // Called about once a megabyte with the number of bytes read. The text must
  // stay readable, but the parser rarely looks back: whoever mapped it from a
  // file may drop those pages.
  std::function<void(size_t)> progress;
  // Asked as often.
  const Cancellation* cancellation = nullptr;
};

// The `HloModule` line is optional. Without ENTRY the last computation is it.
absl::StatusOr<std::unique_ptr<Module>> ParseModule(
    std::string_view text, const ParseOptions& options = {});

// `f32[2,3]{0,1}`
absl::StatusOr<Shape> ParseShape(Context& context, std::string_view text);

// `{devices=[2,1]<=[2]}`, or nothing for none.
absl::StatusOr<Sharding> ParseSharding(Context& context, std::string_view text);

// `f32[2] {1, 2}`, or a tuple of such: `(f32[] 1, s32[1] {2})`.
absl::StatusOr<Literal> ParseLiteral(std::string_view text);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_TEXT_PARSER_H_
