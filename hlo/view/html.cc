#include "hlo/view/html.h"

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/io/json.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module.h"
#include "hlo/ir/opcode.h"
#include "hlo/text/printer.h"
#include "hlo/view/coloring.h"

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

// As pairs, since some keys mean something to a JavaScript object.
Json AttributesToJson(AttributeSet set) {
  return Json::Array(set, [](const auto& attribute) {
    return Json::Array(
        std::array{attribute.key.view(), attribute.value.view()});
  });
}

// Makes the JSON that page/model.js reads. Instructions and computations refer
// to each other by id, and to attribute sets by their place in a list.
class PageData {
 public:
  explicit PageData(const HtmlOptions& options) : options_(options) {}

  Json OfModule(const Module& module) {
    SparseObject object;
    object.Add("name", module.name());
    object.Add("hasHistory", static_cast<bool>(options_.history));
    object.AddText("colorBy", ChooseColorKey(module, options_.color_by));
    if (module.entry() != nullptr) object.Add("entry", module.entry()->id());
    object.AddList("palette", kPalette);
    object.AddList(
        "computations", module.ComputationsInPostOrder(),
        [&](const Computation* each) { return OfComputation(each); });
    object.AddList("attributeSets", sets_, AttributesToJson);
    return object.Build();
  }

 private:
  Json OfComputation(const Computation* computation) {
    SparseObject object;
    object.Add("id", computation->id());
    object.AddText("name", computation->name());
    if (computation->root() != nullptr)
      object.Add("root", computation->root()->id());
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
    object.AddText("shape", instruction->shape().ToString());
    object.AddText(
        "text",
        PrintInstruction(instruction, {.large_constants = false,
                                       .style = PrintOptions::Style::kShort}));
    object.AddIds("operands", instruction->operands());
    object.AddIds("after", instruction->control_predecessors());
    object.AddIds("callees", instruction->callees());
    if (!instruction->attributes().empty())
      object.Add("attributes", NumberOf(instruction->attributes()));
    object.AddText("opName", instruction->metadata().fields().op_name);
    if (options_.history)
      object.AddList("history", options_.history(instruction));
    return object.Build();
  }

  size_t NumberOf(AttributeSet set) {
    const auto [entry, is_new] = set_numbers_.try_emplace(set, sets_.size());
    if (is_new) sets_.push_back(set);
    return entry->second;
  }

  const HtmlOptions& options_;
  std::vector<AttributeSet> sets_;
  absl::flat_hash_map<AttributeSet, size_t> set_numbers_;
};

}  // namespace

std::string RenderHtml(const Module& module, const HtmlOptions& options) {
  const size_t marker = kPage.find(kDataMarker);
  const std::string data = PageData(options).OfModule(module).ToString();
  return absl::StrCat(kPage.substr(0, marker), data,
                      kPage.substr(marker + kDataMarker.size()));
}

}  // namespace hlopipe
