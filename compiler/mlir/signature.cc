#include "compiler/mlir/signature.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/mlir/attributes.h"
#include "compiler/mlir/exporter.h"
#include "compiler/mlir/types.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/module.h"
#include "hlo/ir/sharding.h"
#include "llvm/ADT/SmallVector.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

namespace hlopipe::stablehlo_internal {
namespace {

using Dictionaries = llvm::SmallVector<mlir::Attribute>;

// Appends one for each argument that a parameter becomes, or for each result
// that a root does. The hints of a root are on its op.
void AppendDictionaries(mlir::Builder& builder, const Instruction* hlo,
                        Tuples tuples, bool is_argument, Dictionaries& out) {
  const std::vector<std::string> shardings =
      tuples == Tuples::kFlat ? LeafShardings(hlo)
                              : std::vector{hlo->sharding().ToString()};
  const BoolList& replicated =
      OrDefault(hlo->Get(field::kParameterReplication));
  for (size_t i = 0; i < shardings.size(); ++i) {
    mlir::NamedAttrList list;
    if (!shardings[i].empty())
      list.append(kSharding, builder.getStringAttr(shardings[i]));
    if (is_argument && !hlo->attributes().empty())
      list.append(kFrontendAttributes, HintsAttr(builder, hlo->attributes()));
    if (is_argument && replicated.values.size() == shardings.size())
      list.append("mhlo.parameter_replication",
                  builder.getBoolArrayAttr({replicated.values[i]}));
    out.push_back(list.getDictionary(builder.getContext()));
  }
}

Dictionaries DescribeArguments(mlir::Builder& builder,
                               const Computation* computation, Tuples tuples) {
  Dictionaries arguments;
  for (const Instruction* parameter : computation->parameters())
    AppendDictionaries(builder, parameter, tuples, /*is_argument=*/true,
                       arguments);
  return arguments;
}

// Tells which of the leaves of a shape an index leads to.
class LeafNumbers {
 public:
  explicit LeafNumbers(Shape shape) : shape_(shape) {
    for (const Shape element : shape.elements()) {
      starts_.push_back(count_);
      count_ += element.leaf_count();
      elements_.emplace_back(element);
    }
  }

  absl::StatusOr<int64_t> At(Dims index) const {
    if (index.empty() && !shape_.is_tuple()) return 0;
    if (index.empty() || index[0] < 0 || index[0] >= starts_.size())
      return InvalidArgument("an alias or a donor of the module does not ",
                             "lead to an array in ", shape_);
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t inner,
                             elements_[index[0]].At(index.subspan(1)));
    return starts_[index[0]] + inner;
  }

  absl::StatusOr<int64_t> At(int64_t first, std::vector<int64_t> rest) const {
    rest.insert(rest.begin(), first);
    return At(rest);
  }

 private:
  Shape shape_;
  int64_t count_ = 0;
  std::vector<int64_t> starts_;
  std::vector<LeafNumbers> elements_;
};

// The entry's parameters, as a tuple, and its result.
struct EntryShapes {
  Shape parameters;
  Shape result;
};

EntryShapes GetEntryShapes(const Module& module) {
  if (const auto& layout = module.config().entry_layout)
    return {Shape::Tuple(module.context(), layout->parameters), layout->result};
  std::vector<Shape> parameters;
  for (const Instruction* parameter : module.entry()->parameters())
    parameters.push_back(parameter->shape());
  return {Shape::Tuple(module.context(), parameters),
          module.entry()->root()->shape()};
}

absl::Status DescribeAliases(const Module& module, EntryShapes entry,
                             mlir::ModuleOp op) {
  if (module.config().aliases.empty()) return absl::OkStatus();
  mlir::Builder builder(op);
  const LeafNumbers arguments(entry.parameters), results(entry.result);
  Dictionaries aliases;
  for (const InputOutputAlias& alias : module.config().aliases) {
    HLOPIPE_ASSIGN_OR_RETURN(
        const int64_t argument,
        arguments.At(alias.parameter, alias.parameter_index));
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t result,
                             results.At(alias.output_index));
    const mlir::Attribute source = builder.getDictionaryAttr(
        {{"kind",
          builder.getStringAttr(alias.must_alias ? "must_alias" : "may_alias")},
         {"parameter_index", IntsAttr(builder, {})},
         {"parameter_number", builder.getI64IntegerAttr(argument)}});
    // XLA makes a tuple only of several results.
    const Dims index(&result, entry.result.leaf_count() == 1 ? 0 : 1);
    aliases.push_back(builder.getDictionaryAttr(
        {{"alias", source}, {"output_index", IntsAttr(builder, index)}}));
  }
  op->setAttr("mhlo.input_output_alias", builder.getArrayAttr(aliases));
  return absl::OkStatus();
}

absl::Status DescribeDonors(const Module& module, Shape parameters,
                            mlir::func::FuncOp main) {
  if (module.config().donors.empty()) return absl::OkStatus();
  mlir::Builder builder(main);
  const LeafNumbers numbers(parameters);
  llvm::SmallVector<mlir::DictionaryAttr> arguments;
  main.getAllArgAttrs(arguments);
  for (const BufferDonor& donor : module.config().donors) {
    HLOPIPE_ASSIGN_OR_RETURN(
        const int64_t i, numbers.At(donor.parameter, donor.parameter_index));
    mlir::NamedAttrList list(arguments[i]);
    list.set("jax.buffer_donor", builder.getBoolAttr(true));
    arguments[i] = list.getDictionary(builder.getContext());
  }
  main.setAllArgAttrs(arguments);
  return absl::OkStatus();
}

void DescribeLayouts(Shape shape, std::string_view layouts_name,
                     std::string_view tiles_name, mlir::ModuleOp op) {
  if (shape.has_default_layout()) return;
  mlir::Builder builder(op);
  llvm::SmallVector<mlir::Attribute> tilings;
  for (const Shape leaf : LeafShapes(shape)) {
    llvm::SmallVector<mlir::Attribute> tiles;
    for (const std::vector<int64_t>& tile : leaf.layout_details().tiles)
      tiles.push_back(IndicesAttr(builder, tile));
    tilings.push_back(builder.getArrayAttr(tiles));
  }
  op->setAttr(layouts_name, LayoutsAttr(builder, shape));
  op->setAttr(tiles_name, builder.getArrayAttr(tilings));
}

}  // namespace

std::vector<std::string> LeafShardings(const Instruction* instruction) {
  std::vector<std::string> texts;
  for (const Sharding leaf :
       instruction->sharding().OfLeaves(instruction->shape()))
    texts.push_back(leaf.ToString());
  return texts;
}

mlir::Attribute ThreadAttr(mlir::Builder& builder,
                           const Computation* computation) {
  const std::string_view thread = computation->execution_thread();
  return builder.getStringAttr(thread.empty() ? "main" : thread);
}

absl::Status DescribeFunction(const Computation* computation, Tuples tuples,
                              mlir::func::FuncOp function) {
  mlir::Builder builder(function);
  const Dictionaries arguments =
      DescribeArguments(builder, computation, tuples);
  Dictionaries results;
  AppendDictionaries(builder, computation->root(), tuples,
                     /*is_argument=*/false, results);
  function.setAllArgAttrs(arguments);
  function.setAllResultAttrs(results);
  return absl::OkStatus();
}

// The arguments of a block cannot have attributes, so its op holds them.
absl::Status DescribeRegion(const Computation* computation, mlir::Operation* op,
                            int index) {
  if (absl::c_all_of(computation->parameters(), [](const Instruction* hlo) {
        return hlo->attributes().empty() && hlo->sharding().empty();
      }))
    return absl::OkStatus();
  mlir::Builder builder(op);
  const Dictionaries arguments =
      DescribeArguments(builder, computation, Tuples::kFlat);
  op->setAttr(absl::StrCat("hlopipe.region", index, "_arg_attrs"),
              builder.getArrayAttr(arguments));
  return absl::OkStatus();
}

absl::Status DescribeModule(const Module& module, mlir::ModuleOp op,
                            mlir::func::FuncOp main) {
  mlir::Builder builder(op);
  if (const AttributeSet hints = module.config().attributes; !hints.empty())
    op->setAttr(kFrontendAttributes, HintsAttr(builder, hints));
  const ModuleConfig& config = module.config();
  for (const auto& [name, count] :
       {std::pair("mhlo.num_partitions", config.num_partitions),
        std::pair("mhlo.num_replicas", config.replica_count)})
    op->setAttr(name, builder.getI32IntegerAttr(static_cast<int32_t>(count)));
  if (config.use_auto_spmd_partitioning)
    op->setAttr("mhlo.use_auto_spmd_partitioning", builder.getBoolAttr(true));
  const EntryShapes entry = GetEntryShapes(module);
  DescribeLayouts(entry.parameters,
                  "mhlo.xla_entry_computation_parameter_layouts",
                  "mhlo.xla_entry_computation_parameter_tiles", op);
  DescribeLayouts(entry.result, "mhlo.xla_entry_computation_result_layout",
                  "mhlo.xla_entry_computation_result_tiles", op);
  HLOPIPE_RETURN_IF_ERROR(DescribeAliases(module, entry, op));
  return DescribeDonors(module, entry.parameters, main);
}

}  // namespace hlopipe::stablehlo_internal
