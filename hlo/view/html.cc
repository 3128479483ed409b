#include "hlo/view/html.h"

#include <zlib.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/cost/cost.h"
#include "hlo/io/json.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/printer.h"
#include "hlo/view/coloring.h"
#include "hlo/view/facts.h"
#include "hlo/view/repeats.h"

namespace hlopipe {
namespace {

constexpr std::string_view kPage =
#include "hlo/view/page.inc"
    ;
constexpr std::string_view kDataMarker = "\"@MODULE@\"";

// An object that leaves out empty texts and lists, to keep the page small.
class SparseObject {
 public:
  void Add(std::string_view key, Json value) {
    members_.push_back({key, std::move(value)});
  }
  void AddText(std::string_view key, std::string_view text) {
    if (!text.empty()) Add(key, text);
  }
  template <typename Range, typename... ToJson>
  void AddList(std::string_view key, const Range& items, ToJson... to_json) {
    if (items.begin() != items.end()) Add(key, Json::Array(items, to_json...));
  }
  template <typename Range>
  void AddIds(std::string_view key, const Range& items) {
    AddList(key, items, [](const auto* item) { return item->id(); });
  }

  Json Build() { return Json::Object(absl::MakeSpan(members_)); }

 private:
  std::vector<Json::Member> members_;
};

// Values that many instructions share, which refer to them by their place.
template <typename T>
class Table {
 public:
  size_t PlaceOf(const T& value) {
    const auto [entry, is_new] = places_.try_emplace(value, values_.size());
    if (is_new) values_.push_back(value);
    return entry->second;
  }
  const std::vector<T>& values() const { return values_; }

 private:
  std::vector<T> values_;
  absl::flat_hash_map<T, size_t> places_;
};

// JSON has no infinity, which deeply nested loops may reach.
Json Amount(double value) {
  if (value < 0x1p53) return static_cast<int64_t>(value);
  return std::fmin(value, 1e300);
}

using Figures = std::array<double, 3>;

Figures FiguresOf(const Cost& cost) {
  // No trips of infinitely many operations are none.
  const auto number = [](double value) { return std::fmax(value, 0.0); };
  return {number(cost.flops), number(cost.bytes), number(cost.bytes_sent)};
}

Json FiguresToJson(const Figures& figures) {
  return Json::Object({{"flops", Amount(figures[0])},
                       {"bytes", Amount(figures[1])},
                       {"sent", Amount(figures[2])}});
}

// As pairs, since some keys mean something to a JavaScript object.
Json AttributesToJson(AttributeSet set) {
  return Json::Array(set, [](const auto& attribute) {
    return Json::Array(
        std::array{attribute.key.view(), attribute.value.view()});
  });
}

Json ShapeToJson(Shape shape) {
  SparseObject object;
  const std::string text = shape.ToString();
  object.Add("text", text);
  if (shape.is_array()) {
    std::string full;
    shape.AppendWithLayout(full);
    object.Add("type", text.substr(0, text.find('[')));
    object.Add("layout", shape.has_default_layout()
                             ? "row-major"
                             : full.substr(full.find(']') + 1));
  }
  return object.Build();
}

Json BlockToJson(const RepeatedBlock& block) {
  return Json::Array(block.copies, [](const RepeatedBlock::Copy& copy) {
    return Json::Array(std::array<uint32_t, 3>{
        copy.first->id(), copy.last->id(), copy.is_typical});
  });
}

Json MemoryToJson(const MemoryUse& use) {
  SparseObject object;
  object.Add("computation", use.computation->id());
  object.Add("space", use.space);
  object.Add("isPlaced", use.is_placed);
  object.AddIds("steps", use.steps);
  object.AddList("bytes", use.bytes, Amount);
  object.AddList("holdings", use.holdings, [](const MemoryUse::Holding& each) {
    return Json::Array(
        std::array<double, 4>{static_cast<double>(each.holder->id()),
                              each.bytes, static_cast<double>(each.first),
                              static_cast<double>(each.last)},
        Amount);
  });
  return object.Build();
}

Json PassToJson(const PassChanges& changes) {
  const auto totals = [](const Cost& cost) {
    return Json::Object({{"instructions", Amount(cost.instructions)},
                         {"cost", FiguresToJson(FiguresOf(cost))}});
  };
  const auto line_to_json = [](const PassChanges::Line& line) {
    return Json::Object({{"id", line.instruction_id},
                         {"computation", line.computation},
                         {"before", line.before},
                         {"after", line.after}});
  };
  return Json::Object({{"name", changes.pass},
                       {"before", totals(changes.cost_before)},
                       {"after", totals(changes.cost_after)},
                       {"lines", Json::Array(changes.lines, line_to_json)}});
}

// In zlib's format, as Base64. Empty if zlib lacks the memory.
std::string Pack(std::string_view text) {
  uLongf size = compressBound(text.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size,
               reinterpret_cast<const Bytef*>(text.data()),
               text.size()) != Z_OK)
    return "";
  packed.resize(size);
  return absl::Base64Escape(packed);
}

// Makes the JSON that page/model.js reads. Instructions and computations refer
// to each other by id.
class PageData {
 public:
  PageData(const Module& module, const HtmlOptions& options)
      : module_(module), options_(options) {}

  Json Build() && {
    SparseObject object;
    object.Add("name", module_.name());
    object.AddText("colorBy", ChooseColorKey(module_, options_.color_by));
    if (module_.entry() != nullptr) object.Add("entry", module_.entry()->id());
    object.AddList("palette", kPalette);
    object.AddList(
        "computations", module_.ComputationsInPostOrder(),
        [&](const Computation* each) { return OfComputation(each); });
    object.AddList("attributeSets", attribute_sets_.values(), AttributesToJson);
    object.AddList("shapes", shapes_.values(), ShapeToJson);
    object.AddList("shardings", shardings_.values(),
                   [](Sharding sharding) { return sharding.ToString(); });
    object.AddList("costs", costs_.values(), FiguresToJson);
    if (options_.costs != nullptr)
      object.Add("total", FiguresToJson(FiguresOf(options_.costs->total)));
    object.AddList("blocks", FindRepeatedBlocks(module_), BlockToJson);
    object.AddList("memory", options_.memory, MemoryToJson);
    // It may hold the module's text many times over, with small differences.
    if (!options_.passes.empty())
      object.AddText("run", Pack(OfRun().ToString()));
    return object.Build();
  }

 private:
  Json OfComputation(const Computation* computation) {
    SparseObject object;
    object.Add("id", computation->id());
    object.AddText("name", computation->name());
    if (computation->root() != nullptr)
      object.Add("root", computation->root()->id());
    if (options_.costs != nullptr)
      object.Add("runs", Amount(options_.costs->runs[computation->id()]));
    object.AddList(
        "instructions", computation->instructions(),
        [&](const Instruction* each) { return OfInstruction(each); });
    return object.Build();
  }

  Json OfInstruction(const Instruction* instruction) {
    SparseObject object;
    object.Add("id", instruction->id());
    object.AddText("name", instruction->name());
    object.AddText("opcode", instruction->is(Opcode::kUnknown)
                                 ? instruction->Get(field::kUnknownOpcode)
                                 : Name(instruction->opcode()));
    object.Add("shape", shapes_.PlaceOf(instruction->shape()));
    object.AddText("text", LineOnPage(instruction));
    object.AddIds("operands", instruction->operands());
    object.AddIds("after", instruction->control_predecessors());
    object.AddIds("callees", instruction->callees());
    if (!instruction->callees().empty() &&
        !CallsOnArrays(instruction->opcode()))
      object.Add("applies", true);
    if (IsSource(instruction)) object.Add("isSource", true);
    if (const AttributeSet set = instruction->attributes(); !set.empty())
      object.Add("attributes", attribute_sets_.PlaceOf(set));
    if (!instruction->sharding().empty())
      object.Add("sharding", shardings_.PlaceOf(instruction->sharding()));
    object.AddText("opName", instruction->metadata().fields().op_name);
    if (options_.costs != nullptr) AddCosts(instruction->id(), object);
    return object.Build();
  }

  void AddCosts(uint32_t id, SparseObject& object) {
    const CostBreakdown& costs = *options_.costs;
    const Figures own = FiguresOf(costs.own[id]);
    const Figures whole = FiguresOf(costs.with_callees[id]);
    if (own != Figures{}) object.Add("own", costs_.PlaceOf(own));
    if (whole != own) object.Add("cost", costs_.PlaceOf(whole));
    if (const auto trips = costs.trips.find(id); trips != costs.trips.end())
      object.Add("trips", trips->second);
  }

  Json OfRun() const {
    std::vector<std::pair<uint32_t, std::vector<std::string>>> histories;
    for (const Computation* computation : module_.computations()) {
      for (const Instruction* instruction : computation->instructions()) {
        if (!options_.history) continue;
        std::vector<std::string> steps = options_.history(instruction);
        if (!steps.empty())
          histories.emplace_back(instruction->id(), std::move(steps));
      }
    }
    const auto history_to_json = [](const auto& history) {
      return Json::Object(
          {{"id", history.first}, {"steps", Json::Array(history.second)}});
    };
    return Json::Object(
        {{"passes", Json::Array(options_.passes, PassToJson)},
         {"histories", Json::Array(histories, history_to_json)}});
  }

  const Module& module_;
  const HtmlOptions& options_;
  Table<AttributeSet> attribute_sets_;
  Table<Shape> shapes_;
  Table<Sharding> shardings_;
  Table<Figures> costs_;
};

}  // namespace

std::string LineOnPage(const Instruction* instruction) {
  return absl::StrCat(
      instruction->is_root() ? "ROOT " : "",
      PrintInstruction(instruction, {.large_constants = false,
                                     .style = PrintOptions::Style::kShort}));
}

std::string RenderHtml(const Module& module, const HtmlOptions& options) {
  const size_t marker = kPage.find(kDataMarker);
  const std::string data = PageData(module, options).Build().ToString();
  return absl::StrCat(kPage.substr(0, marker), data,
                      kPage.substr(marker + kDataMarker.size()));
}

}  // namespace hlopipe
