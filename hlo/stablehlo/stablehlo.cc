#include "hlo/stablehlo/stablehlo.h"

#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/module.h"
#include "hlo/mlir/bytecode/reader.h"
#include "hlo/mlir/text/parser.h"
#include "hlo/mlir/text/printer.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/exporter.h"
#include "hlo/stablehlo/global_constants.h"
#include "hlo/stablehlo/importer.h"
#include "hlo/stablehlo/locations.h"
#include "hlo/stablehlo/quantization.h"
#include "hlo/text/source_map.h"

namespace hlopipe {

absl::StatusOr<std::unique_ptr<Module>> ReadStableHlo(
    std::string_view bytes, const ReadStableHloOptions& options) {
  const bool is_bytecode = mir::IsBytecode(bytes);
  const absl::StatusOr<std::unique_ptr<mir::Tree>> tree =
      is_bytecode ? mir::ReadBytecode(bytes)
                  : mir::ParseText(bytes, options.file_name);
  if (!tree.ok())
    return is_bytecode ? WithContext(tree.status(), options.file_name)
                       : tree.status();
  const auto locate = [&](const absl::Status& error, const mir::Op& op) {
    if (!is_bytecode)
      return ErrorAtOffset(WithContext(error, op.name->text), options.file_name,
                           bytes, op.offset);
    return WithContext(
        error, absl::StrCat(options.file_name, ": ", op.name->text, " at ",
                            stablehlo_internal::Describe(op.location)));
  };
  stablehlo_internal::NameExportedArguments(**tree);
  if (options.platform_index)
    stablehlo_internal::FixPlatformIndex(**tree, *options.platform_index);
  HLOPIPE_RETURN_IF_ERROR(WithContext(stablehlo_internal::FixLeadingArguments(
                                          **tree, options.leading_constants),
                                      options.file_name));
  HLOPIPE_RETURN_IF_ERROR(
      stablehlo_internal::SpellOutQuantizedOps(**tree, locate));
  return stablehlo_internal::Importer(**tree, bytes.size(), options, locate)
      .Run();
}

absl::Status PrintStableHlo(const Module& module,
                            const StableHloOptions& options,
                            absl::FunctionRef<void(std::string_view)> sink) {
  mir::Tree tree;
  HLOPIPE_RETURN_IF_ERROR(
      stablehlo_internal::Exporter(module, options, tree).Run());
  mir::PrintText(tree, {.locations = options.locations}, sink);
  return absl::OkStatus();
}

}  // namespace hlopipe
