// What comes before the computations: the `HloModule` line, and the tables of
// stack frames.

#ifndef HLOPIPE_HLO_TEXT_MODULE_HEADER_H_
#define HLOPIPE_HLO_TEXT_MODULE_HEADER_H_

#include <string>

#include "hlo/ir/module.h"
#include "hlo/ir/module_config.h"
#include "hlo/text/record_text.h"
#include "hlo/text/scanner.h"
#include "hlo/text/shape_reader.h"

namespace hlopipe::text_internal {

// Reads both, as far as they are there.
void ReadModuleHeader(Scanner& scanner, ShapeReader& shapes, bool allow_unknown,
                      Module& module);

// `print` is for the modules that a recovery table holds.
void AppendModuleLine(const Module& module, bool with_layouts,
                      ModulePrinter print, std::string& out);
void AppendStackFrames(const StackFrameIndex& index, std::string& out);

}  // namespace hlopipe::text_internal

#endif  // HLOPIPE_HLO_TEXT_MODULE_HEADER_H_
