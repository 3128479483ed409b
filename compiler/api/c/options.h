// The options of the C API, in the terms of the C++ one.

#ifndef HLOPIPE_COMPILER_API_C_OPTIONS_H_
#define HLOPIPE_COMPILER_API_C_OPTIONS_H_

#include <memory>
#include <string>

#include "compiler/api/load_options.h"
#include "hlo/base/cancellation.h"
#include "hlo/text/printer.h"
#include "passes/core/options.h"
#include "passes/core/target.h"

struct hlopipe_options {
  // Their pointers are set for each call. `load.warn` serves passes and
  // printing too.
  hlopipe::LoadOptions load = {.warn = nullptr};
  hlopipe::RunOptions run;
  hlopipe::PrintOptions print;

  std::unique_ptr<hlopipe::Target> target;  // That of `run`.
  std::string input_name = "<input>";
  std::string passes = "default";
  bool in_place = false;
  std::string color_by;
  std::unique_ptr<hlopipe::Cancellation> cancellation =
      std::make_unique<hlopipe::Cancellation>();
};

#endif  // HLOPIPE_COMPILER_API_C_OPTIONS_H_
