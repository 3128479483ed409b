// How hlopipe tells of what it leaves out or undone while it reads, lowers,
// runs passes or prints.
//
//   const WarningHandler warn = [&](std::string_view text) { Log(text); };
//   auto module = compiler.Load(path, {.warn = warn});
//
// A handler runs on the thread of the call, and must not use the module. With a
// null one, nobody hears.

#ifndef HLOPIPE_HLO_BASE_WARNINGS_H_
#define HLOPIPE_HLO_BASE_WARNINGS_H_

#include <functional>
#include <string_view>

namespace hlopipe {

using WarningHandler = std::function<void(std::string_view message)>;

// The default. Writes the line "hlopipe: warning: MESSAGE".
void WarnOnStandardError(std::string_view message);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_BASE_WARNINGS_H_
