#include "hlo/base/warnings.h"

#include <cstdio>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace hlopipe {

void WarnOnStandardError(std::string_view message) {
  // In one piece, so that the lines of two threads do not mix.
  const std::string line = absl::StrCat("hlopipe: warning: ", message, "\n");
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace hlopipe
