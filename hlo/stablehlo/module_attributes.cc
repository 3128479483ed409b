#include "hlo/stablehlo/module_attributes.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/aliasing.h"
#include "hlo/ir/layout_details.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/module.h"
#include "hlo/ir/module_config.h"
#include "hlo/shardy/names.h"
#include "hlo/stablehlo/attribute_reader.h"
#include "hlo/stablehlo/attribute_writer.h"
#include "hlo/stablehlo/layouts.h"
#include "hlo/stablehlo/locations.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/signature.h"
#include "hlo/stablehlo/types.h"
#include "hlo/text/parser.h"
#include "hlo/text/value_text.h"

namespace hlopipe::stablehlo_internal {
namespace {

constexpr std::string_view kPartitions = "mhlo.num_partitions";
constexpr std::string_view kReplicas = "mhlo.num_replicas";
constexpr std::string_view kAutoSpmd = "mhlo.use_auto_spmd_partitioning";
constexpr std::string_view kAliases = "mhlo.input_output_alias";
constexpr std::string_view kDonor = "jax.buffer_donor";
constexpr std::string_view kMemoryKind = "mhlo.memory_kind";
// The rest of the `HloModule` line, and what only a proto has.
constexpr std::string_view kSettings = "hlopipe.settings";
constexpr std::string_view kProtoFields = "hlopipe.proto_fields";
constexpr std::string_view kSpmdSignature = "hlopipe.has_spmd_signature";

constexpr int64_t kHostMemorySpace = 5;

// The names for the arguments of `main`, or for its results.
struct Side {
  std::string_view dictionaries, layouts, tiles;
};
constexpr Side kArguments = {"arg_attrs",
                             "mhlo.xla_entry_computation_parameter_layouts",
                             "mhlo.xla_entry_computation_parameter_tiles"};
constexpr Side kResults = {"res_attrs",
                           "mhlo.xla_entry_computation_result_layout",
                           "mhlo.xla_entry_computation_result_tiles"};

// The entry's parameters as a tuple, or its result, and where in that each of
// the arguments or results of `main` is.
class Slots {
 public:
  // They are so many `levels` of tuples down, or are leaves.
  Slots(Shape whole, int levels) : whole_(whole), levels_(levels) {
    ShapeIndex path;
    List(whole, path);
  }

  Shape whole() const { return whole_; }
  size_t size() const { return paths_.size(); }
  Shape shape(size_t i) const { return shapes_[i]; }

  // The path to `rest` within slot `i`.
  absl::StatusOr<ShapeIndex> PathTo(int64_t i, Dims rest = {}) const {
    if (i < 0 || i >= std::ssize(paths_))
      return InvalidArgument("an alias names the argument or result ", i,
                             ", which does not exist");
    ShapeIndex path = paths_[i];
    path.insert(path.end(), rest.begin(), rest.end());
    return path;
  }

  absl::StatusOr<int64_t> NumberOf(const ShapeIndex& path) const {
    const auto found = absl::c_lower_bound(paths_, path);
    if (found != paths_.end() && *found == path) return found - paths_.begin();
    return InvalidArgument("an alias or a donor of the module does not lead ",
                           "to an array in ", whole_);
  }

  // The whole, with `change(i)` in each slot.
  Shape Map(absl::FunctionRef<Shape(size_t)> change) const {
    size_t next = 0;
    return Map(whole_, levels_, next, change);
  }

 private:
  void List(Shape shape, ShapeIndex& path) {
    if (!shape.is_tuple() || std::ssize(path) == levels_) {
      paths_.push_back(path);
      return shapes_.push_back(shape);
    }
    path.push_back(0);
    for (const Shape element : shape.elements()) {
      List(element, path);
      ++path.back();
    }
    path.pop_back();
  }

  static Shape Map(Shape shape, int levels, size_t& next,
                   absl::FunctionRef<Shape(size_t)> change) {
    if (!shape.is_tuple() || levels == 0) return change(next++);
    ShapeList elements;
    for (const Shape element : shape.elements())
      elements.push_back(Map(element, levels - 1, next, change));
    return Shape::Tuple(shape.context(), elements);
  }

  Shape whole_;
  int levels_;
  std::vector<ShapeIndex> paths_;
  ShapeList shapes_;
};

constexpr int kAllLevels = kMaxTupleDepth + 1;

Shape ParameterTuple(Context& context, const Computation* computation) {
  ShapeList shapes;
  for (const Instruction* parameter : computation->parameters())
    shapes.push_back(parameter->shape());
  return Shape::Tuple(context, shapes);
}

ShapeIndex Prefixed(int64_t first, ShapeIndex rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

// --- Importing.

// What JAX says of one argument or result.
Shape WithPlacement(Importer& importer, const AttributeReader& said,
                    Shape shape) {
  if (!shape.is_array()) return shape;
  const std::string_view mode = said.String("mhlo.layout_mode", "default");
  if (mode != "default" && mode != "auto") {
    const Shape parsed = said.Check(
        ParseShape(said.context(), absl::StrCat(shape.ToString(), mode)));
    if (parsed) shape = parsed;
  }
  const std::string_view kind = said.String(kMemoryKind, "device");
  if (kind == "pinned_host" || kind == "unpinned_host")
    return InMemorySpace(shape, kHostMemorySpace);
  if (kind != "device")
    importer.annotations().Warn(
        absl::StrCat("the memory kind '", kind, "' is left out"));
  return shape;
}

Shape ReadLayouts(Importer& importer, const AttributeReader& module,
                  const AttributeReader& main, const Side& side,
                  const Slots& slots) {
  const auto items = [&](std::string_view name) {
    const absl::Span<const Attr> all = module.Items(name);
    // XLA may list those of one tuple, which has been flattened.
    return all.size() == 1 && slots.size() > 1 ? all[0]->items : all;
  };
  const absl::Span<const Attr> layouts = items(side.layouts),
                               tiles = items(side.tiles),
                               said = main.Items(side.dictionaries);
  return slots.Map([&](size_t i) {
    Shape shape = slots.shape(i).WithDefaultLayout();
    if (i < layouts.size()) shape = WithOrder(module, shape, layouts[i]);
    if (i < tiles.size()) shape = WithTiles(module, shape, tiles[i]);
    if (i >= said.size()) return shape;
    return WithPlacement(importer, {said[i]->fields, main.builder()}, shape);
  });
}

void ReadAliases(const AttributeReader& module, const AttributeReader& main,
                 const Slots& arguments, const Slots& results,
                 ModuleConfig& config) {
  const auto add = [&](int64_t argument, Dims within,
                       absl::StatusOr<ShapeIndex> output, bool must) {
    const ShapeIndex input = module.Check(arguments.PathTo(argument, within));
    ShapeIndex output_index = module.Check(std::move(output));
    if (!module.ok()) return;
    config.aliases.push_back({std::move(output_index),
                              input[0],
                              {input.begin() + 1, input.end()},
                              must});
  };
  for (const Attr item : module.Items(kAliases)) {
    const AttributeReader entry = module.FieldsOf(item, kAliases);
    const AttributeReader alias = entry.Nested("alias");
    // XLA makes a tuple only of several results.
    DimVector output = entry.Ints("output_index");
    if (results.size() == 1 || output.empty()) output.insert(output.begin(), 0);
    add(alias.Int("parameter_number"), alias.Ints("parameter_index"),
        results.PathTo(output[0], Dims(output).subspan(1)),
        alias.String("kind") == "must_alias");
  }
  const bool is_listed = !config.aliases.empty();
  int64_t number = 0;
  for (const Attr item : main.Items(kArguments.dictionaries)) {
    const AttributeReader argument(item->fields, main.builder());
    const Attr output = argument.Find("tf.aliasing_output", AttrKind::kInteger);
    if (output != nullptr && !is_listed)
      add(number, {}, results.PathTo(output->integer), false);
    if (argument.Flag(kDonor)) {
      const ShapeIndex path = module.Check(arguments.PathTo(number));
      if (module.ok())
        config.donors.push_back({path[0], {path.begin() + 1, path.end()}});
    }
    ++number;
  }
}

int64_t ReadCount(const AttributeReader& module, std::string_view name) {
  const int64_t count = module.Int(name, 1);
  if (count < 1) module.Refuse("'", name, "' must be positive");
  return count;
}

// --- Exporting.

void SetOnSlots(AttributeWriter& make, mir::Op* main, const Side& side,
                size_t count, absl::Span<const int64_t> numbers,
                std::string_view name, Attr value) {
  if (numbers.empty()) return;
  std::vector<Attr> entries(count, make.Dictionary({}));
  if (const Attr old = main->Find(side.dictionaries))
    absl::c_copy(old->items, entries.begin());
  for (const int64_t number : numbers) {
    AttributeList list(entries[number]->fields);
    list.Set(name, value);
    entries[number] = make.Dictionary(list.span());
  }
  make.Set(main, side.dictionaries, make.Array(entries));
}

// Returns whether that is all there is to say about them.
bool WriteLayouts(Exporter& exporter, mir::Op* main, const Side& side,
                  const Slots& slots) {
  if (slots.whole().has_default_layout()) return true;
  AttributeWriter& make = exporter.attributes();
  std::vector<Attr> tilings;
  std::vector<int64_t> on_host;
  bool is_all = true;
  for (size_t i = 0; i < slots.size(); ++i) {
    const LayoutDetails& details = slots.shape(i).layout_details();
    std::vector<Attr> tiles;
    for (const std::vector<int64_t>& tile : details.tiles)
      tiles.push_back(make.Indices(tile));
    tilings.push_back(make.Array(tiles));
    LayoutDetails said = {.tiles = details.tiles};
    if (details.memory_space == kHostMemorySpace) {
      said.memory_space = kHostMemorySpace;
      on_host.push_back(static_cast<int64_t>(i));
    }
    is_all &= said == details && slots.shape(i).elements().empty();
  }
  mir::Op* module = exporter.tree().module();
  make.Set(module, side.layouts, make.Layouts(slots.whole()));
  make.Set(module, side.tiles, make.Array(tilings));
  SetOnSlots(make, main, side, slots.size(), on_host, kMemoryKind,
             make.String("pinned_host"));
  return is_all;
}

absl::Status WriteAliases(Exporter& exporter, mir::Op* main,
                          const Slots& arguments, const Slots& results) {
  const ModuleConfig& config = exporter.module().config();
  AttributeWriter& make = exporter.attributes();
  std::vector<Attr> aliases;
  for (const InputOutputAlias& alias : config.aliases) {
    HLOPIPE_ASSIGN_OR_RETURN(
        const int64_t argument,
        arguments.NumberOf(Prefixed(alias.parameter, alias.parameter_index)));
    HLOPIPE_ASSIGN_OR_RETURN(const int64_t result,
                             results.NumberOf(alias.output_index));
    const Attr source = make.Dictionary(
        {{"kind", make.String(alias.must_alias ? "must_alias" : "may_alias")},
         {"parameter_index", make.Ints({})},
         {"parameter_number", make.Int(argument)}});
    const Dims index(&result, results.size() == 1 ? 0 : 1);
    aliases.push_back(make.Dictionary(
        {{"alias", source}, {"output_index", make.Ints(index)}}));
  }
  if (!aliases.empty())
    make.Set(exporter.tree().module(), kAliases, make.Array(aliases));
  std::vector<int64_t> donors;
  for (const BufferDonor& donor : config.donors) {
    HLOPIPE_ASSIGN_OR_RETURN(
        donors.emplace_back(),
        arguments.NumberOf(Prefixed(donor.parameter, donor.parameter_index)));
  }
  SetOnSlots(make, main, kArguments, arguments.size(), donors, kDonor,
             make.Bool(true));
  return absl::OkStatus();
}

// The settings for which XLA's importer has no attribute.
ModuleConfig Unsaid(const ModuleConfig& config) {
  ModuleConfig rest;
  rest.allow_sharding_propagation_to_parameters =
      config.allow_sharding_propagation_to_parameters;
  rest.allow_sharding_propagation_to_output =
      config.allow_sharding_propagation_to_output;
  rest.alias_passthrough_params = config.alias_passthrough_params;
  rest.is_scheduled = config.is_scheduled;
  rest.origin_recoveries = config.origin_recoveries;
  rest.debug_attributes = config.debug_attributes;
  rest.text_settings = config.text_settings;
  return rest;
}

}  // namespace

ShapeList GivenArguments(Importer& importer, Frame& entry) {
  const ReadStableHloOptions& options = importer.options();
  if (options.arguments.empty() && options.input_dims.empty()) return {};
  const AttributeReader errors({}, entry.builder);
  const mir::Block& block = entry.body.block();
  ShapeList shapes = ArgumentShapes(importer, entry, entry.body);
  absl::flat_hash_map<std::string_view, size_t> numbers;
  for (size_t i = 0; i < block.argument_locations.size(); ++i)
    numbers.emplace(NameIn(block.argument_locations[i]), i);
  const auto give = [&](size_t number, std::string_view name, Dims dims) {
    const Shape given = shapes[number].WithDims(dims);
    if (given.Validate().ok() && Fits(given, shapes[number])) {
      shapes[number] = given;
    } else {
      errors.Refuse("the argument '", name, "' is ", shapes[number],
                    ", and cannot have the sizes [", absl::StrJoin(dims, ","),
                    "]");
    }
  };
  for (const auto& [name, dims] : options.arguments) {
    size_t number = shapes.size();
    if (const auto named = numbers.find(name); named != numbers.end()) {
      number = named->second;
    } else if (!absl::SimpleAtoi(absl::StripPrefix(name, "arg"), &number)) {
      number = shapes.size();
    }
    if (number >= shapes.size()) {
      errors.Fail(NotFound("none of its ", shapes.size(),
                           " arguments has the name or number '", name, "'"));
      break;
    }
    give(number, name, dims);
  }
  size_t input = 0;
  for (size_t i = 0; i < shapes.size() && input < options.input_dims.size();
       ++i) {
    if (absl::c_linear_search(shapes[i].dims(), kUnboundedSize))
      give(i, absl::StrCat(i), options.input_dims[input]);
    input += absl::c_count_if(LeafShapes(shapes[i]),
                              [](Shape leaf) { return leaf.is_array(); });
  }
  return shapes;
}

void ReadModuleAttributes(Importer& importer, Frame& entry, XlaOp root) {
  const AttributeReader module(importer.tree().module()->attributes,
                               entry.builder);
  const AttributeReader main(entry.body.owner->attributes, entry.builder);
  importer.module().SetName(module.String("sym_name", "main"));
  ModuleConfig& config = importer.module().mutable_config();
  config.attributes = importer.annotations().Hints(module);
  if (module.Flag(carried::kRepeatsResults))
    config.attributes =
        config.attributes.Without(module.context(), shardy::kResultsHint);
  config.num_partitions = ReadCount(module, kPartitions);
  config.replica_count = ReadCount(module, kReplicas);
  config.use_auto_spmd_partitioning = module.Flag(kAutoSpmd);

  // Only our exporter flattens tuples, and then it flattens all.
  const bool is_flat = main.Find(carried::kSignature) != nullptr;
  const int result_levels = entry.op->operands.size() == 1 ? 0 : 1;
  const Slots arguments(
      ParameterTuple(module.context(), entry.builder->computation()),
      is_flat ? kAllLevels : 1);
  const Slots results(root.shape(), is_flat ? kAllLevels : result_levels);
  const Shape parameters =
      ReadLayouts(importer, module, main, kArguments, arguments);
  config.entry_layout = {
      {parameters.elements().begin(), parameters.elements().end()},
      ReadLayouts(importer, module, main, kResults, results)};
  ReadAliases(module, main, arguments, results, config);

  if (const Attr text = module.Find(kSettings, AttrKind::kString)) {
    if (const absl::Status status =
            ParseSettings(text->text, importer.module());
        !status.ok())
      module.Fail(WithContext(status, kSettings));
  }
  config.proto_only_fields = module.String(kProtoFields, "");
  config.has_spmd_signature = module.Flag(kSpmdSignature);
  for (const std::string_view name :
       {"mhlo.cross_program_prefetches", "mhlo.spmd_output_sharding",
        "mhlo.spmd_parameters_shardings"}) {
    const Attr value = module.Find(name);
    if (value != nullptr && (!value->items.empty() || !value->text.empty()))
      importer.annotations().Warn(absl::StrCat(name, " is left out"));
  }
}

absl::Status WriteModuleAttributes(Exporter& exporter, mir::Op* main) {
  const Module& module = exporter.module();
  const ModuleConfig& config = module.config();
  AttributeWriter& make = exporter.attributes();
  const auto set = [&](std::string_view name, Attr value) {
    make.Set(exporter.tree().module(), name, value);
  };
  if (!module.name().empty()) set("sym_name", make.String(module.name()));
  if (!config.attributes.empty()) set(kHints, make.Hints(config.attributes));
  set(kPartitions, make.Int32(config.num_partitions));
  set(kReplicas, make.Int32(config.replica_count));
  if (config.use_auto_spmd_partitioning) set(kAutoSpmd, make.Bool(true));

  const auto& layout = config.entry_layout;
  const Slots arguments(layout
                            ? Shape::Tuple(module.context(), layout->parameters)
                            : ParameterTuple(module.context(), module.entry()),
                        kAllLevels);
  const Slots results(layout ? layout->result : module.entry()->root()->shape(),
                      kAllLevels);
  ModuleConfig rest = Unsaid(config);
  const bool says_arguments =
      WriteLayouts(exporter, main, kArguments, arguments);
  if (!WriteLayouts(exporter, main, kResults, results) || !says_arguments) {
    const auto parameters = arguments.whole().elements();
    rest.entry_layout = {{parameters.begin(), parameters.end()},
                         results.whole()};
  }
  if (const std::string text = PrintSettings(rest); !text.empty())
    set(kSettings, make.String(text));
  if (!config.proto_only_fields.empty())
    set(kProtoFields, make.String(config.proto_only_fields));
  if (config.has_spmd_signature) set(kSpmdSignature, make.Bool(true));
  return WriteAliases(exporter, main, arguments, results);
}

}  // namespace hlopipe::stablehlo_internal
