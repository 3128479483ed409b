// Shows the place of an error in a text.

#ifndef HLOPIPE_HLO_BASE_EXCERPT_H_
#define HLOPIPE_HLO_BASE_EXCERPT_H_

#include <cstddef>
#include <string>
#include <string_view>

namespace hlopipe {

// Returns `line`, or a part of it if it is long, and below it a caret under the
// byte at `column`.
std::string Excerpt(std::string_view line, size_t column);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_BASE_EXCERPT_H_
