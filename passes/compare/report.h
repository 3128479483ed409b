// Writes comparisons for people and for programs.
//
//   std::cout << ComparisonsToText({CompareModules(before, after)});

#ifndef HLOPIPE_PASSES_COMPARE_REPORT_H_
#define HLOPIPE_PASSES_COMPARE_REPORT_H_

#include <string>

#include "absl/types/span.h"
#include "passes/compare/finding.h"

namespace hlopipe {

// The findings by section, and a line of totals. Unless `is_full`, findings
// with one cause share a line, minor ones are cut short, and work that is gone
// is only counted.
std::string ComparisonsToText(absl::Span<const Comparison> comparisons,
                              bool is_full = false);

// {"modules": [{"module", "findings": [...]}, ...], "summary": {...}}
std::string ComparisonsToJson(absl::Span<const Comparison> comparisons);

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_COMPARE_REPORT_H_
