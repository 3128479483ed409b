#include "hlo/mlir/bytecode/reader.h"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/mlir/bytecode/builtin.h"
#include "hlo/mlir/bytecode/container.h"
#include "hlo/mlir/bytecode/cursor.h"
#include "hlo/mlir/bytecode/decoder.h"
#include "hlo/mlir/bytecode/properties.h"
#include "hlo/mlir/bytecode/vhlo_ops.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir {
namespace bytecode {
namespace {

// The bits that say which parts an op has.
constexpr uint8_t kHasAttributes = 1;
constexpr uint8_t kHasResults = 2;
constexpr uint8_t kHasOperands = 4;
constexpr uint8_t kHasSuccessors = 8;
constexpr uint8_t kHasRegions = 16;
constexpr uint8_t kHasUseListOrders = 32;
constexpr uint8_t kHasProperties = 64;

constexpr const char* kSection = "IR section";
constexpr Value kUndefined = std::numeric_limits<Value>::max();
constexpr uint64_t kAbsent = std::numeric_limits<uint64_t>::max();

// As ` "jit(f)/add" at f.py:3:8`: the outermost name and the innermost place.
std::string Describe(Location location) {
  std::string name;
  for (; location != nullptr; location = location->items[0]) {
    if (location->kind == Attribute::Kind::kFileLocation) {
      return absl::StrCat(name, " at ", Printable(location->text), ":",
                          location->integers[0], ":", location->integers[1]);
    }
    if (location->kind == Attribute::Kind::kNameLocation && name.empty())
      name = absl::StrCat(" \"", Printable(location->text), "\"");
    if (location->items.empty()) break;
  }
  return name;
}

// The order of a value's uses means nothing to a program.
void SkipUseListOrders(Cursor& in, size_t num_values) {
  const bool is_one_of_many = num_values > 1;
  for (size_t left = is_one_of_many ? in.Count() : 1; left > 0; --left) {
    if (is_one_of_many) in.Unsigned();
    for (size_t n = in.CheckedCount(in.UnsignedAndFlag().value); n > 0; --n)
      in.Unsigned();
  }
}

class OpReader {
 public:
  OpReader(Progress& progress, const Container& container, Tree& tree)
      : progress_(progress),
        container_(container),
        tree_(tree),
        decoder_(progress, container, tree),
        kinds_(container.op_names.size()),
        module_(tree.Name("builtin.module")),
        function_(tree.Name("func.func")),
        function_return_(tree.Name("func.return")),
        region_return_(tree.Name("stablehlo.return")),
        cast_(tree.Name("builtin.unrealized_conversion_cast")) {}

  // Ops that are not in a module are put into one, as in text.
  Op* ReadModule() {
    Cursor in(progress_, kSection, container_.ops);
    Block top;
    ReadBlock(in, top);
    in.ExpectEnd();
    if (top.first != nullptr && top.first == top.last &&
        top.first->name == module_)
      return top.first;
    Op* module = tree_.NewOp(module_, {}, {});
    module->regions = tree_.Keep<Block>({top});
    return module;
  }

 private:
  // What an entry of the table of op names stands for.
  struct OpKind {
    const OpName* name = nullptr;  // Today's.
    VersionedOp versioned;         // Without an op unless it is of VHLO.
  };

  // Values are numbered from the nearest region that is marked as isolated. A
  // region takes the numbers for all its values at once, as a run of `values_`.
  struct Scope {
    const OpName* parent = nullptr;
    int depth = 0;
    size_t origin = 0;         // Where number 0 is.
    size_t first_visible = 0;  // Where the function's values begin.
    size_t next = 0;           // Where the next one is defined.
  };

  const OpKind& KindAt(Cursor& in, size_t index) {
    OpKind& kind = kinds_[index];
    if (kind.name != nullptr) return kind;
    const Container::OpNameEntry& entry = container_.op_names[index];
    const Container::DialectEntry& dialect = container_.dialects[entry.dialect];
    in.Spend(dialect.name.size() + entry.name.size());
    if (dialect.known_as == Dialect::kVhlo) {
      kind.versioned = FindVersionedOp(entry.name);
      if (kind.versioned.op == nullptr) in.FailAsUnknown("this op");
    }
    kind.name = tree_.Name(kind.versioned.op != nullptr
                               ? UpgradedName(kind.versioned)
                               : absl::StrCat(dialect.name, ".", entry.name));
    return kind;
  }

  void ReadProperties(Cursor& in, size_t kind_index, uint64_t index) {
    if (!in.CheckIndex(index, container_.properties.size(), "property list"))
      return;
    Cursor list(progress_, "properties section", container_.properties[index]);
    const OpKind& kind = kinds_[kind_index];
    if (!container_.op_names[kind_index].was_registered) {
      ReadDictionary(list, list.Unsigned());
    } else if (kind.versioned.op != nullptr) {
      DecodeVersionedProperties(decoder_, kind.versioned, list, attributes_);
    } else {
      DecodeProperties(decoder_, kind.name->text, list, attributes_);
    }
    list.ExpectEnd();
  }

  void ReadDictionary(Cursor& in, uint64_t index) {
    const Attribute* dictionary = decoder_.AttributeAt(in, index);
    if (dictionary->kind != Attribute::Kind::kDictionary)
      in.Fail("expected a dictionary");
    const NamedAttributes fields = dictionary->fields;
    if (in.Spend(fields.size()))
      attributes_.insert(attributes_.end(), fields.begin(), fields.end());
  }

  // Ops that were written with the same attributes share them.
  NamedAttributes ReadAttributes(Cursor& in, size_t kind_index, uint8_t parts) {
    if ((parts & (kHasAttributes | kHasProperties)) == 0) return {};
    const uint64_t dictionary =
        (parts & kHasAttributes) != 0 ? in.Unsigned() : kAbsent;
    const uint64_t properties =
        (parts & kHasProperties) != 0 ? in.Unsigned() : kAbsent;
    const auto [known, is_new] =
        known_attributes_.try_emplace({kind_index, dictionary, properties});
    if (!is_new) return known->second;
    attributes_.clear();
    if (properties != kAbsent) ReadProperties(in, kind_index, properties);
    if (dictionary != kAbsent) ReadDictionary(in, dictionary);
    const VersionedOp& versioned = kinds_[kind_index].versioned;
    if (versioned.op != nullptr && in.ok())
      UpgradeAttributes(decoder_, versioned, in, attributes_);
    SortByName(in, absl::MakeSpan(attributes_));
    return known->second = tree_.Keep<NamedAttribute>(attributes_);
  }

  void ReadOperands(Cursor& in) {
    operands_.resize(in.Count());
    for (Value& operand : operands_) {
      const uint64_t number = in.Unsigned();
      if (!in.CheckIndex(number, values_.size() - scope_.origin, "value"))
        return;
      const size_t slot = scope_.origin + number;
      operand = values_[slot];
      if (operand == kUndefined)
        return in.Fail("an operand is used before it is defined");
      if (slot < scope_.first_visible)
        return in.Fail("an operand is defined outside the function");
    }
  }

  void Define(Cursor& in, Value first, size_t count) {
    if (count > values_.size() - scope_.next)
      return in.Fail("a region has more values than it says");
    for (size_t i = 0; i < count; ++i) values_[scope_.next++] = first + i;
  }

  // The casts between VHLO's types and the builtin ones are such.
  bool IsIdleCast(const OpName* name) const {
    return name == cast_ && operands_.size() == 1 && types_.size() == 1 &&
           tree_.TypeOf(operands_[0]) == types_[0];
  }

  void ReadOp(Cursor& in, Block& block) {
    const uint64_t offset = in.offset();
    const uint64_t kind_index = in.Unsigned();
    if (!in.CheckIndex(kind_index, kinds_.size(), "op name")) return;
    const uint8_t parts = in.Byte();
    const Location location = decoder_.ReadLocation(in);
    const OpKind& kind = KindAt(in, kind_index);
    const OpName* name = kind.name;
    // VHLO has one op for both.
    if (name == region_return_ && kind.versioned.op != nullptr &&
        scope_.parent == function_)
      name = function_return_;

    const NamedAttributes attributes = ReadAttributes(in, kind_index, parts);
    types_.clear();
    operands_.clear();
    if ((parts & kHasResults) != 0) decoder_.ReadTypes(in, types_);
    if ((parts & kHasOperands) != 0) ReadOperands(in);
    if ((parts & kHasSuccessors) != 0)
      in.Stop(Unimplemented("branches between blocks are not supported"));
    if ((parts & kHasUseListOrders) != 0) SkipUseListOrders(in, types_.size());

    if (in.ok() && IsIdleCast(name) && (parts & kHasRegions) == 0) {
      Define(in, operands_[0], 1);
    } else if (in.ok()) {
      Op* op = tree_.NewOp(name, operands_, types_);
      op->attributes = attributes;
      op->location = location;
      op->offset = offset;
      Tree::Append(block, op);
      if ((parts & kHasRegions) != 0) ReadRegions(in, *op);
      Define(in, op->first_result, op->num_results);
    }
    if (!in.ok() && !std::exchange(has_blamed_an_op_, true)) {
      progress_.status =
          WithContext(progress_.status,
                      absl::StrCat(Printable(name->text), Describe(location)));
    }
  }

  void ReadRegions(Cursor& in, Op& op) {
    const auto [count, is_isolated] = in.UnsignedAndFlag();
    if (scope_.depth == kMaxNesting) {
      return in.Stop(ResourceExhausted("regions are nested more than ",
                                       kMaxNesting, " deep"));
    }
    const Scope outer = scope_;
    scope_.parent = op.name;
    ++scope_.depth;
    if (is_isolated) scope_.origin = values_.size();
    if (op.name == function_ || op.name == module_)
      scope_.first_visible = values_.size();
    if (is_isolated && container_.version >= kWithRegionsAsSections) {
      Cursor section(progress_, kSection, ReadRegionSection(in));
      op.regions = ReadRegionList(section, count);
      section.ExpectEnd();
    } else {
      op.regions = ReadRegionList(in, count);
    }
    scope_ = outer;
  }

  absl::Span<Block> ReadRegionList(Cursor& in, uint64_t count) {
    // Regions within each other could all claim the same bytes.
    if (!in.Spend(in.CheckedCount(count))) return {};
    const absl::Span<Block> regions = tree_.NewArray<Block>(count);
    for (Block& region : regions) {
      const uint64_t num_blocks = in.Unsigned();
      if (num_blocks == 0) continue;
      if (num_blocks > 1)
        in.Stop(Unimplemented("a region has ", num_blocks, " blocks, not one"));
      const size_t num_values = in.Count();
      if (!in.Spend(num_values)) break;
      const size_t start = values_.size();
      scope_.next = start;
      values_.resize(start + num_values, kUndefined);
      ReadBlock(in, region);
      values_.resize(start);
    }
    return regions;
  }

  void ReadArguments(Cursor& in, Block& block) {
    types_.resize(in.Count());
    absl::Span<Location> locations;
    for (size_t i = 0; i < types_.size(); ++i) {
      const auto [type, has_location] =
          container_.version >= kWithOptionalArgumentLocations
              ? in.UnsignedAndFlag()
              : Flagged{in.Unsigned(), true};
      types_[i] = decoder_.TypeAt(in, type);
      const Location location =
          has_location ? decoder_.ReadLocation(in) : nullptr;
      if (location == nullptr) continue;
      if (locations.empty())
        locations = tree_.NewArray<Location>(types_.size());
      locations[i] = location;
    }
    block.first_argument = tree_.NewValues(types_);
    block.num_arguments = types_.size();
    block.argument_locations = locations;
    Define(in, block.first_argument, block.num_arguments);
    if (container_.version >= kWithUseListOrders && in.Byte() != 0)
      SkipUseListOrders(in, block.num_arguments);
  }

  void ReadBlock(Cursor& in, Block& block) {
    const auto [num_ops, has_arguments] = in.UnsignedAndFlag();
    if (has_arguments) ReadArguments(in, block);
    for (size_t left = in.CheckedCount(num_ops); left > 0 && in.ok(); --left)
      ReadOp(in, block);
  }

  Progress& progress_;
  const Container& container_;
  Tree& tree_;
  Decoder decoder_;
  std::vector<OpKind> kinds_;
  const OpName* const module_;
  const OpName* const function_;
  const OpName* const function_return_;
  const OpName* const region_return_;
  const OpName* const cast_;
  // By the numbers of an op's name, dictionary and properties.
  absl::flat_hash_map<std::tuple<size_t, uint64_t, uint64_t>, NamedAttributes>
      known_attributes_;
  std::vector<Value> values_;
  Scope scope_;
  bool has_blamed_an_op_ = false;

  // Of the op being read, until its regions are.
  std::vector<NamedAttribute> attributes_;
  std::vector<const Type*> types_;
  std::vector<Value> operands_;
};

}  // namespace
}  // namespace bytecode

bool IsBytecode(std::string_view bytes) {
  return bytes.starts_with(bytecode::kMagic);
}

absl::StatusOr<std::unique_ptr<Tree>> ReadBytecode(std::string_view bytes) {
  bytecode::Progress progress(bytes);
  const bytecode::Container container = bytecode::ReadContainer(progress);
  if (!progress.status.ok()) return progress.status;
  auto tree = std::make_unique<Tree>();
  tree->set_module(bytecode::OpReader(progress, container, *tree).ReadModule());
  if (!progress.status.ok()) return progress.status;
  return tree;
}

}  // namespace hlopipe::mir
