// Lookup tables with integer keys, and the hashing of the integers that they
// lack. The initializers run at compile time, and a lookup is a binary search
// in constants.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/attr_slice.h"
#include "compiler/graph/data_type.h"
#include "compiler/graph/tensor_id.h"
#include "compiler/graph/tensor_shape.h"
#include "compiler/tf2xla/dynamic_context.h"
#include "compiler/tf2xla/feed_flag.h"
#include "compiler/tf2xla/kernel.h"
#include "compiler/tf2xla/kernels/decimal_hash.h"
#include "compiler/tf2xla/kernels/families.h"
#include "compiler/tf2xla/kernels/table_file.h"
#include "compiler/tf2xla/lookup_table.h"
#include "compiler/tf2xla/node_context.h"
#include "compiler/tf2xla/tensor_literal.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/helpers.h"
#include "hlo/builder/ops.h"
#include "hlo/decompose/arithmetic.h"
#include "hlo/decompose/arrays.h"
#include "hlo/decompose/indexing.h"
#include "hlo/decompose/sorting.h"
#include "hlo/io/input.h"

namespace hlopipe::kernels {
namespace {

using internal::DynamicContext;
using internal::LookupTable;
using internal::NodeContext;
using internal::PaddedArray;
using internal::Resource;
using internal::String;

// --- Making and filling tables.

absl::Status LowerTable(NodeContext& ctx) {
  std::string name(ctx.HasAttr("shared_name")
                       ? ctx.Attr<std::string_view>("shared_name")
                       : "");
  if (name.empty()) name = ctx.name();
  Resource*& resource = ctx.lowering().memo().tables[name];
  if (resource == nullptr) {
    auto table = std::make_shared<LookupTable>();
    HLOPIPE_RETURN_IF_ERROR(
        GetNodeAttr(ctx.attrs(), "key_dtype", &table->key_type));
    HLOPIPE_RETURN_IF_ERROR(
        GetNodeAttr(ctx.attrs(), "value_dtype", &table->value_type));
    table->is_mutable = ctx.op().starts_with("Mutable");
    table->annotations = ctx.builder()->annotations();
    table->annotations.sharding = {};
    resource = &ctx.lowering().AddResource({.name = std::move(name),
                                            .home = &ctx.lowering().entry(),
                                            .table = std::move(table)});
  }
  return ctx.ReturnValues({resource});
}

absl::StatusOr<Resource*> TableInput(const NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(Resource * resource,
                           ctx.InputAs<Resource*>(0, "a table"));
  if (resource->table != nullptr) return resource;
  return InvalidArgument("'", resource->name, "' is not a table");
}

bool HasIntegerKeys(const LookupTable& table) {
  return table.key_type == tf::DT_INT32 || table.key_type == tf::DT_INT64;
}
bool HoldsNumbers(const LookupTable& table) {
  return IsArrayType(ToElementType(table.value_type));
}

Literal Rows(const Literal& literal, absl::Span<const int64_t> rows) {
  DimVector dims(literal.dims().begin(), literal.dims().end());
  dims[0] = rows.size();
  if (literal.is_splat() && !rows.empty()) return literal.Splat(dims);
  Literal result = Literal::Uninitialized(literal.type(), dims);
  const size_t width = CheckedElementCount(literal.dims().subspan(1)) *
                       ByteWidth(literal.type());
  for (size_t i = 0; i < rows.size() && width > 0; ++i) {
    std::memcpy(result.mutable_data() + i * width,
                literal.bytes().data() + rows[i] * width, width);
  }
  return result;
}

absl::Status Fill(LookupTable& table, const Literal& keys,
                  const Literal& values) {
  if (keys.type() != ToElementType(table.key_type) ||
      (HoldsNumbers(table) && values.type() != ToElementType(table.value_type)))
    return InvalidArgument("the keys or the values have the wrong type");
  if (keys.rank() != 1 || values.rank() == 0 ||
      keys.dims()[0] != values.dims()[0])
    return InvalidArgument(
        "the table needs a vector of keys, with a value each");
  // A splat may be of any size, but has one key.
  const int64_t count =
      keys.is_splat() ? std::min<int64_t>(keys.dims()[0], 1) : keys.dims()[0];
  std::vector<std::pair<int64_t, int64_t>> sorted(count);
  for (int64_t i = 0; i < count; ++i) sorted[i] = {keys.GetInt(i), i};
  if (!std::ranges::is_sorted(sorted)) std::ranges::sort(sorted);
  std::vector<int64_t> rows;
  for (int64_t i = 0; i < count; ++i) {
    if (i == 0 || sorted[i].first != sorted[i - 1].first)
      rows.push_back(sorted[i].second);
  }
  table.contents = {Rows(keys, rows), Rows(values, rows)};
  table.keys = table.values = {};
  return absl::OkStatus();
}

// Null if there is nothing to do. A table that is not mutable keeps its first
// contents, and one of strings is refused only when it is used.
absl::StatusOr<LookupTable*> TableToFill(const NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const Resource* resource, TableInput(ctx));
  LookupTable& table = *resource->table;
  if (!HasIntegerKeys(table) || (table.contents && !table.is_mutable))
    return nullptr;
  const bool is_initializer = !ctx.lowering().library().takes_feeds();
  if (ctx.region().parent() != nullptr || (table.is_mutable && !is_initializer))
    return Unimplemented("a table cannot change while the module runs");
  return &table;
}

absl::Status LowerImport(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(LookupTable * table, TableToFill(ctx));
  if (table == nullptr) return absl::OkStatus();
  HLOPIPE_ASSIGN_OR_RETURN(const Literal keys, ctx.ConstantInput(1));
  HLOPIPE_ASSIGN_OR_RETURN(const Literal values,
                           ctx.ConstantInput(HoldsNumbers(*table) ? 2 : 1));
  return Fill(*table, keys, values);
}

absl::Status FillFromFile(const NodeContext& ctx, LookupTable& table,
                          std::string_view text) {
  const auto delimiter = ctx.Attr<std::string_view>("delimiter");
  if (delimiter.size() != 1)
    return InvalidArgument("the delimiter must be one character");
  const TableFileFormat format = {.delimiter = delimiter[0],
                                  .lines = ctx.Attr<int64_t>("vocab_size"),
                                  .offset = ctx.Attr<int64_t>("offset")};
  HLOPIPE_ASSIGN_OR_RETURN(
      const Literal keys,
      ReadTableColumn(text, format, ctx.Attr<int64_t>("key_index"),
                      ToElementType(table.key_type)));
  if (!HoldsNumbers(table)) return Fill(table, keys, keys);
  HLOPIPE_ASSIGN_OR_RETURN(
      const Literal values,
      ReadTableColumn(text, format, ctx.Attr<int64_t>("value_index"),
                      ToElementType(table.value_type)));
  return Fill(table, keys, values);
}

// Of the file's path only the last part counts, so that a graph cannot have any
// file outside the assets read.
absl::Status LowerImportFile(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(LookupTable * table, TableToFill(ctx));
  if (table == nullptr) return absl::OkStatus();
  HLOPIPE_ASSIGN_OR_RETURN(const String path, ctx.InputAs<String>(1, "a path"));
  const std::string_view name = path.text.substr(path.text.rfind('/') + 1);
  const std::string& assets = ctx.lowering().options().assets;
  if (assets.empty() || name.empty())
    return Unimplemented("the file is not an asset of a SavedModel");
  HLOPIPE_ASSIGN_OR_RETURN(const Input file,
                           Input::Read(absl::StrCat(assets, "/", name),
                                       {.decode = false, .allow_empty = true}));
  return WithContext(FillFromFile(ctx, *table, file.contents()), file.name());
}

// --- Using them.

absl::Status FetchContents(const NodeContext& ctx, const Resource& resource) {
  LookupTable& table = *resource.table;
  const auto& source = ctx.lowering().options().table_contents;
  std::optional<Literal> both;
  if (source != nullptr) {
    HLOPIPE_ASSIGN_OR_RETURN(both, source(resource.name));
  }
  if (!both) return InvalidArgument("nothing initializes it");
  if (!both->is_tuple() || both->elements().size() != 2)
    return InvalidArgument("its contents are no tuple of keys and values");
  return Fill(table, both->elements()[0], both->elements()[1]);
}

// The first input, with its contents. `dims` are those of the node's output.
absl::StatusOr<LookupTable*> FilledTable(const NodeContext& ctx,
                                         std::optional<Dims> dims) {
  HLOPIPE_ASSIGN_OR_RETURN(const Resource* resource, TableInput(ctx));
  LookupTable& table = *resource->table;
  if (!HasIntegerKeys(table)) {
    return Unimplemented("the table '", resource->name, "' has keys of type ",
                         DataTypeString(table.key_type));
  }
  const absl::Status status =
      table.contents ? absl::OkStatus() : FetchContents(ctx, *resource);
  if (status.ok()) return &table;
  std::string advice;
  if (dims && ctx.region().parent() == nullptr &&
      ctx.lowering().library().takes_feeds()) {
    advice = absl::StrCat(
        "\nto start after this node, add ",
        internal::FeedFlag({ctx.name()}, ctx.node().output_types[0],
                           PartialTensorShape(*dims)));
  }
  return MakeError(status.code(), "the table '", resource->name,
                   "': ", status.message(), advice);
}

// `made` is where the table keeps the constant for all of its users.
XlaOp ConstantOf(const NodeContext& ctx, const LookupTable& table,
                 const Literal& literal, XlaOp& made) {
  if (!made.valid()) {
    XlaBuilder* entry = &ctx.lowering().entry().builder();
    XlaScopedAnnotationsAssignment scope(entry, table.annotations);
    made = ConstantLiteral(entry, literal);
  }
  return ctx.region().Capture(made);
}

struct Found {
  XlaOp row;
  XlaOp is_there;
};

Found Search(const NodeContext& ctx, LookupTable& table, XlaOp wanted) {
  const Literal& keys = table.contents->keys;
  const int64_t count = keys.element_count();
  const int64_t first = keys.GetInt(0);
  const int64_t last = keys.GetInt(count - 1);
  if (last - (count - 1) == first) {  // The keys leave no gaps.
    const XlaOp nearest =
        Clamp(IntLike(wanted, first), wanted, IntLike(wanted, last));
    return {nearest - IntLike(wanted, first), Eq(nearest, wanted)};
  }
  const XlaOp sorted = ConstantOf(ctx, table, keys, table.keys);
  const XlaOp row =
      Reshape(SearchSorted(Reshape(sorted, {1, count}),
                           Reshape(wanted, {1, wanted.shape().element_count()}),
                           TieBreak::kBeforeEqual),
              wanted.dims());
  return {row, Eq(GatherAlong(sorted, row, 0), wanted)};
}

absl::Status LowerFind(NodeContext& ctx) {
  if (ctx.node().output_types[0] == tf::DT_STRING)
    return ctx.ReturnValues({String()});
  const DynamicContext dynamic(ctx);
  PaddedArray result = dynamic.Input(1);
  const XlaOp wanted = result.data;
  const XlaOp fallback = ctx.Input(2);
  HLOPIPE_RETURN_IF_ERROR(ctx.builder()->first_error());
  HLOPIPE_ASSIGN_OR_RETURN(
      LookupTable * table,
      FilledTable(ctx, fallback.rank() == 0 ? std::optional(wanted.dims())
                                            : std::nullopt));
  const auto& [keys, values] = *table->contents;
  if (wanted.type() != keys.type() || fallback.type() != values.type())
    return InvalidArgument("the table is from ", keys.type(), " to ",
                           DataTypeString(table->value_type));
  for (const int64_t size : values.dims().subspan(1))
    result.sizes.push_back(dynamic.Fixed(size));
  const DimVector dims = internal::BoundsOf(result.sizes);
  result.data = BroadcastTo(fallback, dims);
  if (keys.element_count() == 0) return dynamic.Return(result);
  const auto [row, is_there] = Search(ctx, *table, wanted);
  result.data = Select(
      BroadcastInDim(is_there, dims, Sequence(wanted.rank())),
      GatherAlong(ConstantOf(ctx, *table, values, table->values), row, 0),
      result.data);
  return dynamic.Return(result);
}

absl::Status LowerSize(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(const LookupTable* table, FilledTable(ctx, Dims()));
  return ctx.Return(
      ConstantR0(ctx.builder(), table->contents->keys.element_count()));
}

absl::Status LowerExport(NodeContext& ctx) {
  HLOPIPE_ASSIGN_OR_RETURN(LookupTable * table, FilledTable(ctx, std::nullopt));
  const auto& [keys, values] = *table->contents;
  const XlaOp all_keys = ConstantOf(ctx, *table, keys, table->keys);
  if (!HoldsNumbers(*table)) return ctx.ReturnValues({all_keys, String()});
  return ctx.Return({all_keys, ConstantOf(ctx, *table, values, table->values)});
}

// --- Hashing. A string is only ever the digits of an integer, from an AsString
// right before.

absl::Status LowerAsString(NodeContext& ctx) {
  const auto* numbers = std::get_if<XlaOp>(&ctx.inputs()[0]);
  if (numbers != nullptr && IsInteger(numbers->type()) &&
      ctx.Attr<int64_t>("width") < 0 &&
      ctx.Attr<std::string_view>("fill").empty())
    ctx.lowering().memo().decimals[ctx.name()] = *numbers;
  return ctx.ReturnValues({String()});
}

absl::Status LowerHashBucket(NodeContext& ctx) {
  const tf::NodeDef& def = *ctx.node().def;
  const std::string_view callers =
      ctx.name().substr(0, ctx.name().size() - def.name().size());
  const auto& decimals = ctx.lowering().memo().decimals;
  const auto integers = decimals.find(
      absl::StrCat(callers, ParseFunctionTensorName(def.input(0)).node));
  if (integers == decimals.end())
    return Unimplemented("input 0 is a string, and not an integer's digits");
  const DynamicContext dynamic(ctx);
  const PaddedArray x = dynamic.Unpack(integers->second);
  const XlaOp hashes = DecimalFingerprints(x.data);
  const XlaOp buckets =
      hashes % IntLike(hashes, ctx.Attr<int64_t>("num_buckets"));
  return dynamic.Return(
      {ConvertElementType(buckets, ElementType::kS64), x.sizes});
}

}  // namespace

void AddTableKernels(KernelRegistry& kernels) {
  kernels.AddForValues({"AnonymousHashTable", "HashTableV2",
                        "MutableHashTableOfTensorsV2", "MutableHashTableV2"},
                       LowerTable);
  kernels.AddForValues({"InitializeTableV2", "LookupTableImportV2"},
                       LowerImport);
  kernels.AddForValues({"InitializeTableFromTextFileV2"}, LowerImportFile);
  kernels.AddForValues({"LookupTableExportV2"}, LowerExport);
  kernels.AddForValues({"LookupTableFindV2"}, LowerFind);
  kernels.AddForValues({"LookupTableSizeV2"}, LowerSize);
  kernels.AddForValues({"AsString"}, LowerAsString);
  kernels.AddForValues({"StringToHashBucketFast"}, LowerHashBucket);
}

}  // namespace hlopipe::kernels
