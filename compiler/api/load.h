// Turns a file into a verified module, whatever form the program has in it.
//
//   HLOPIPE_ASSIGN_OR_RETURN(auto module, LoadModule("model.hlo"));
//
// An error names the place in the input. Safe to call from several threads.

#ifndef HLOPIPE_COMPILER_API_LOAD_H_
#define HLOPIPE_COMPILER_API_LOAD_H_

#include <memory>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/api/load_options.h"
#include "hlo/io/input.h"
#include "hlo/ir/module.h"

namespace hlopipe {

class Graph;

// In seconds. Reading includes lowering.
struct LoadTimes {
  double read = 0;
  double verify = 0;
};

// `path` may be "-", for standard input.
absl::StatusOr<std::unique_ptr<Module>> LoadModule(
    std::string_view path, const LoadOptions& options = {},
    LoadTimes* times = nullptr);

// The same for bytes that have been read already.
absl::StatusOr<std::unique_ptr<Module>> LoadModule(
    const Input& input, const LoadOptions& options = {},
    LoadTimes* times = nullptr);

// The same for a graph in memory.
absl::StatusOr<std::unique_ptr<Module>> LoadModule(const Graph& graph,
                                                   const LoadOptions& options);

// For a later `error` about the module that `input` and `options` gave: the
// same with the place in the input of its ErrorSite. Nothing if it has none, or
// if a pass made that instruction. It reads the input again, so that a load
// need not remember any place.
std::optional<absl::Status> LocateInInput(const absl::Status& error,
                                          const Input& input,
                                          LoadOptions options);

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_API_LOAD_H_
