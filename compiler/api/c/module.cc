// The functions that read, optimize, run and print modules, and their results.

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/api/c/errors.h"
#include "compiler/api/c/handles.h"
#include "compiler/api/c/hlopipe.h"
#include "compiler/api/c/options.h"
#include "compiler/api/hlopipe.h"
#include "compiler/api/variables.h"
#include "hlo/base/release.h"
#include "hlo/eval/devices.h"
#include "hlo/ir/clone.h"
#include "hlo/npz/npz.h"
#include "hlo/npz/values.h"

namespace hlopipe::c_api {
namespace {

const hlopipe_options& OrDefaults(const hlopipe_options* options) {
  static const absl::NoDestructor<hlopipe_options> kDefaults;
  return options != nullptr ? *options : *kDefaults;
}

// Makes a handle of what `read` gives for those options.
template <typename Read>
absl::Status ReadInto(hlopipe_module** handle, const hlopipe_options& options,
                      const Read& read) {
  Audit audit;
  LoadOptions load = options.load;
  load.audit = &audit;
  load.graph.lowering.policies = &options.run.policies;
  load.cancellation = options.cancellation.get();
  std::vector<GraphVariable> variables;
  load.graph.variables = [&](std::vector<GraphVariable> listed) {
    variables = std::move(listed);
  };
  absl::StatusOr<std::unique_ptr<Module>> module = read(load);
  if (!module.ok()) return module.status();
  *handle = new hlopipe_module{*std::move(module), std::move(audit),
                               std::move(variables)};
  return absl::OkStatus();
}

absl::Status CheckNotLost(const hlopipe_module* module) {
  if (UnlessLost(module) != nullptr) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "the module was lost when memory ran out; it can only be freed");
}

void MarkAsLost(hlopipe_module& handle) {
  handle.module = nullptr;
  handle.computations.clear();
}

absl::Status Optimize(Module& module, const hlopipe_options& options,
                      Audit* audit) {
  HLOPIPE_RETURN_IF_ERROR(options.cancellation->Check());
  RunOptions run_options = options.run;
  run_options.audit = audit;
  run_options.cancellation = options.cancellation.get();
  run_options.warn = options.load.warn;
  if (options.in_place) run_options.stage = Stage::kBuffered;
  return Compiler().Run(module, options.passes, run_options).status();
}

absl::StatusOr<std::string> PrintAs(const Module& module,
                                    std::string_view format,
                                    const hlopipe_options& options) {
  using enum OutputFormat;
  constexpr std::pair<std::string_view, OutputFormat> kFormats[] = {
      {"hlo", kText},        {"pb", kProto},
      {"pbtxt", kTextProto}, {"stablehlo", kStableHlo},
      {"dot", kDot},         {"html", kHtml}};
  for (const auto& [name, value] : kFormats) {
    if (name != format) continue;
    return Print(module, value,
                 {.text = options.print,
                  .color_by = options.color_by,
                  .warn = options.load.warn});
  }
  return InvalidArgument("the format '", format,
                         "' is not one of hlo|pb|pbtxt|stablehlo|dot|html");
}

absl::StatusOr<std::string> RunOnArchive(const hlopipe_module& handle,
                                         std::string_view archive) {
  const Module& given = *handle.module;
  // The evaluator knows few custom calls, and `legalize` spells out many more.
  std::unique_ptr<Module> legal;
  if (given.Count(Opcode::kCustomCall) > 0) {
    legal = CloneModule(given);
    HLOPIPE_RETURN_IF_ERROR(
        Compiler()
            .Run(*legal, "legalize{partial=1}", {.warn = nullptr})
            .status());
  }
  const Module& module = legal != nullptr ? *legal : given;
  const EvaluationOptions limits;
  HLOPIPE_ASSIGN_OR_RETURN(std::vector<NpzArray> arrays, ReadNpz(archive));
  HLOPIPE_ASSIGN_OR_RETURN(arrays,
                           WithVariables(std::move(arrays), handle.variables));
  HLOPIPE_ASSIGN_OR_RETURN(const std::vector<Literal> arguments,
                           ArgumentsFromArrays(module.entry(), arrays));
  HLOPIPE_ASSIGN_OR_RETURN(const Literal result,
                           EvaluateWhole(module, arguments, limits));
  HLOPIPE_ASSIGN_OR_RETURN(arrays, ResultArrays(result, limits.max_bytes));
  std::string bytes;
  HLOPIPE_RETURN_IF_ERROR(
      WriteNpz(arrays, [&](std::string_view piece) { bytes += piece; }));
  return bytes;
}

}  // namespace

extern "C" {

const char* hlopipe_version() { return kRelease; }

const char* hlopipe_buffer_data(const hlopipe_buffer* buffer) {
  return buffer == nullptr ? nullptr : buffer->bytes.c_str();
}

size_t hlopipe_buffer_size(const hlopipe_buffer* buffer) {
  return buffer == nullptr ? 0 : buffer->bytes.size();
}

void hlopipe_buffer_free(hlopipe_buffer* buffer) { delete buffer; }

hlopipe_error* hlopipe_module_read(const void* data, size_t size,
                                   const hlopipe_options* options,
                                   hlopipe_module** module) {
  Clear(module);
  HLOPIPE_REQUIRE_ARGUMENT(module);
  if (size > 0) HLOPIPE_REQUIRE_ARGUMENT(data);
  return ErrorOfGuarded([&] {
    const hlopipe_options& settings = OrDefaults(options);
    const std::string_view bytes(static_cast<const char*>(data), size);
    return ReadInto(module, settings, [&](const LoadOptions& load) {
      return Compiler().LoadBytes(std::string(bytes), load,
                                  settings.input_name);
    });
  });
}

hlopipe_error* hlopipe_module_read_file(const char* path,
                                        const hlopipe_options* options,
                                        hlopipe_module** module) {
  Clear(module);
  HLOPIPE_REQUIRE_ARGUMENT(module);
  HLOPIPE_REQUIRE_ARGUMENT(path);
  return ErrorOfGuarded([&] {
    return ReadInto(module, OrDefaults(options), [&](const LoadOptions& load) {
      return Compiler().Load(path, load);
    });
  });
}

hlopipe_error* hlopipe_module_clone(const hlopipe_module* module,
                                    hlopipe_module** clone) {
  Clear(clone);
  HLOPIPE_REQUIRE_ARGUMENT(clone);
  HLOPIPE_REQUIRE_ARGUMENT(module);
  return ErrorOfGuarded([&] {
    HLOPIPE_RETURN_IF_ERROR(CheckNotLost(module));
    *clone = new hlopipe_module{CloneModule(Unwrap(module)), module->unreported,
                                module->variables};
    return absl::OkStatus();
  });
}

void hlopipe_module_free(hlopipe_module* module) { delete module; }

hlopipe_error* hlopipe_module_optimize(hlopipe_module* module,
                                       const hlopipe_options* options,
                                       hlopipe_buffer** audit) {
  Clear(audit);
  HLOPIPE_REQUIRE_ARGUMENT(module);
  const auto optimize = [&] {
    HLOPIPE_RETURN_IF_ERROR(CheckNotLost(module));
    Audit events = module->unreported;
    absl::Status status = Optimize(*module->module, OrDefaults(options),
                                   audit != nullptr ? &events : nullptr);
    if (module->module->entry() == nullptr) {
      MarkAsLost(*module);
    } else {
      module->computations = module->module->ComputationsInPostOrder();
    }
    if (status.ok() && audit != nullptr) {
      *audit = new hlopipe_buffer{events.ToJson()};
      module->unreported = Audit();
    }
    return status;
  };
  return ErrorOfGuarded(optimize, /*abandon=*/[&] {
    // Not even its destructor may look at a module that is half changed.
    std::ignore = module->module.release();
    MarkAsLost(*module);
  });
}

hlopipe_error* hlopipe_module_print(const hlopipe_module* module,
                                    const char* format,
                                    const hlopipe_options* options,
                                    hlopipe_buffer** buffer) {
  Clear(buffer);
  HLOPIPE_REQUIRE_ARGUMENT(buffer);
  HLOPIPE_REQUIRE_ARGUMENT(module);
  HLOPIPE_REQUIRE_ARGUMENT(format);
  return ErrorOfGuarded([&] {
    HLOPIPE_RETURN_IF_ERROR(CheckNotLost(module));
    return ToHandle(PrintAs(Unwrap(module), format, OrDefaults(options)),
                    buffer);
  });
}

hlopipe_error* hlopipe_module_run(const hlopipe_module* module,
                                  const void* arguments, size_t size,
                                  hlopipe_buffer** results) {
  Clear(results);
  HLOPIPE_REQUIRE_ARGUMENT(results);
  HLOPIPE_REQUIRE_ARGUMENT(module);
  HLOPIPE_REQUIRE_ARGUMENT(arguments);
  return ErrorOfGuarded([&] {
    HLOPIPE_RETURN_IF_ERROR(CheckNotLost(module));
    return ToHandle(
        RunOnArchive(*module, {static_cast<const char*>(arguments), size}),
        results);
  });
}

hlopipe_error* hlopipe_module_variable_value(const hlopipe_module* module,
                                             size_t index,
                                             hlopipe_buffer** value) {
  Clear(value);
  HLOPIPE_REQUIRE_ARGUMENT(value);
  HLOPIPE_REQUIRE_ARGUMENT(module);
  return ErrorOfGuarded([&]() -> absl::Status {
    HLOPIPE_RETURN_IF_ERROR(CheckNotLost(module));
    const GraphVariable* variable = VariableAt(module, index);
    if (variable == nullptr) return NotFound("there is no variable ", index);
    if (variable->value)
      *value =
          new hlopipe_buffer{std::string(variable->value->Dense().bytes())};
    return absl::OkStatus();
  });
}

hlopipe_error* hlopipe_instruction_print(const hlopipe_instruction* instruction,
                                         const hlopipe_options* options,
                                         hlopipe_buffer** buffer) {
  Clear(buffer);
  HLOPIPE_REQUIRE_ARGUMENT(buffer);
  HLOPIPE_REQUIRE_ARGUMENT(instruction);
  return ErrorOf([&] {
    *buffer = new hlopipe_buffer{
        PrintInstruction(&Unwrap(instruction), OrDefaults(options).print)};
    return absl::OkStatus();
  });
}

}  // extern "C"
}  // namespace hlopipe::c_api
