// Colours messages on a terminal, and leaves them plain in files and pipes.

#ifndef HLOPIPE_HLO_IO_TERMINAL_H_
#define HLOPIPE_HLO_IO_TERMINAL_H_

#include <string>
#include <string_view>

namespace hlopipe {

// Whether standard error is a terminal that knows escape sequences.
bool StderrIsTerminal();
// Whether StderrIsTerminal, and the environment does not set NO_COLOR.
bool StderrHasColor();

// The values are those of ANSI's escape sequences.
enum class Color { kBold = 1, kRed = 31, kGreen = 32 };

// `text`, in `color` if `enabled`.
std::string Paint(std::string_view text, Color color, bool enabled);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IO_TERMINAL_H_
