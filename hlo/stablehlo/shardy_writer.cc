#include "hlo/stablehlo/shardy_writer.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/ir/module.h"
#include "hlo/ir/sharding.h"
#include "hlo/mlir/text/parser.h"
#include "hlo/mlir/tree.h"
#include "hlo/shardy/attributes.h"
#include "hlo/shardy/axis_sharding.h"
#include "hlo/shardy/classic.h"
#include "hlo/shardy/names.h"
#include "hlo/stablehlo/attribute_writer.h"
#include "hlo/stablehlo/names.h"
#include "hlo/stablehlo/types.h"
#include "hlo/text/parser.h"

namespace hlopipe::stablehlo_internal {
namespace {

using shardy::AxisSharding;

void ForEachOp(mir::Op* op, absl::FunctionRef<void(mir::Op*)> visit) {
  visit(op);
  for (const mir::Block& region : op->regions) {
    for (mir::Op* inner = region.first; inner != nullptr; inner = inner->next)
      ForEachOp(inner, visit);
  }
}

std::string_view TargetOf(const mir::Op* op) {
  const Attr target = op->Find("call_target_name");
  return target != nullptr ? target->text : "";
}

bool HasHint(mir::NamedAttributes attributes, std::string_view key) {
  const Attr hints = mir::Find(attributes, kHints);
  return hints != nullptr && mir::Find(hints->fields, key) != nullptr;
}

absl::Span<const Attr> EntriesOf(const mir::Op* function,
                                 std::string_view list) {
  const Attr found = function->Find(list);
  return found != nullptr ? found->items : absl::Span<const Attr>();
}

// What leaves a value of that type to propagation.
AxisSharding Open(const mir::Type* type) {
  AxisSharding open;
  open.named.dimensions.assign(type->dims.size(), {.is_closed = false});
  open.priorities.resize(type->dims.size());
  return open;
}

class Writer {
 public:
  Writer(Exporter& exporter, mir::Op* main)
      : tree_(exporter.tree()),
        context_(exporter.module().context()),
        make_(exporter.attributes()),
        main_(main) {}

  absl::Status Run() {
    bool has_hints = HasHint(tree_.module()->attributes, shardy::kMeshesHint);
    ForEachOp(tree_.module(), [&](mir::Op* op) {
      if (op->name->text == "func.func") functions_.push_back(op);
      if (op->Find(kSharding) != nullptr) sharded_.push_back(op);
      const std::string_view target = TargetOf(op);
      has_hints |= target.starts_with("xla.sdy.");
      if (target == shardy::kResultTarget) stated_results_.insert(op->result());
    });
    if (has_hints) {
      HideClassicSignatures();
      return absl::OkStatus();
    }
    needs_shardy_ = HasUnreducedSignature();
    if (MaySayBoth()) return SayBoth();
    if (!needs_shardy_) return absl::OkStatus();
    return Unimplemented(
        "XLA cannot compile an unreduced argument or result together with a "
        "manual region, a sharding group or a classic sharding");
  }

 private:
  // Has `change` edit the attributes of each argument, or of each result.
  void EditEntries(mir::Op* function, std::string_view list,
                   absl::FunctionRef<void(size_t, AttributeList&)> change) {
    std::vector<Attr> entries;
    for (const Attr entry : EntriesOf(function, list)) {
      AttributeList fields(entry->fields);
      change(entries.size(), fields);
      entries.push_back(make_.Dictionary(fields.span()));
    }
    if (!entries.empty()) make_.Set(function, list, make_.Array(entries));
  }

  // --- A module with `xla.sdy.*`.

  void HideClassicSignatures() {
    if (absl::c_any_of(sharded_, [](const mir::Op* op) {
          return TargetOf(op) == shardy::kConstraintTarget &&
                 !HasHint(op->attributes, shardy::kShardingHint) &&
                 !IsNamed(op->Find(kSharding));
        }))
      return;
    const auto hide = [](AttributeList& fields) {
      const Attr sharding = fields.Find(kSharding);
      if (sharding == nullptr || IsNamed(sharding)) return;
      fields.Set(carried::kHiddenSharding, sharding);
      fields.Set(kSharding, nullptr);
    };
    for (mir::Op* function : functions_) {
      const auto returned = function->regions[0].last->operands;
      EditEntries(function, "res_attrs", [&](size_t i, AttributeList& fields) {
        if (!stated_results_.contains(returned[i])) hide(fields);
      });
      if (function == main_) continue;
      EditEntries(function, "arg_attrs", [&](size_t, AttributeList& fields) {
        if (!HasHint(fields.span(), shardy::kShardingHint)) hide(fields);
      });
    }
  }

  // Shardy takes a sharding that names its mesh for one of its own.
  static bool IsNamed(Attr sharding) {
    return absl::StrContains(sharding->text, "mesh");
  }

  // --- A module that was read from Shardy.

  // What the `mhlo.sharding` among `attributes` was made of, for each value.
  // Empty if there is none, or Shardy cannot say it outside a manual region.
  absl::Span<const AxisSharding> AxesAmong(mir::NamedAttributes attributes) {
    const Attr text = mir::Find(attributes, kSharding);
    if (text == nullptr) return {};
    const auto [known, is_new] = axes_.try_emplace(text->text);
    std::vector<AxisSharding>& all = known->second;
    if (!is_new) return all;
    const Sharding whole =
        ParseSharding(context_, text->text).value_or(Sharding());
    for (const Sharding leaf :
         whole.is_tuple() ? whole.leaves() : absl::MakeConstSpan(&whole, 1)) {
      std::optional<AxisSharding> axes = shardy::AxesOf(context_, leaf);
      if (!axes || !axes->named.manual_axes.empty()) {
        all.clear();
        break;
      }
      // XLA would hand them on to its classic partitioner; see
      // shardy::Unreduced.
      if (!needs_shardy_) axes->named.unreduced_axes.clear();
      all.push_back(*std::move(axes));
    }
    return all;
  }

  // Whether the attributes have a sharding that only XLA's classic form says.
  bool IsOnlyClassic(mir::NamedAttributes attributes) {
    const Attr text = mir::Find(attributes, kSharding);
    return text != nullptr && text->text != "{unknown}" &&
           AxesAmong(attributes).empty();
  }

  bool MaySayBoth() {
    for (const mir::Op* op : sharded_) {
      if (TargetOf(op) == shardy::kConstraintTarget &&
          AxesAmong(op->attributes).empty())
        return false;
    }
    bool has_any = absl::c_any_of(sharded_, [&](const mir::Op* op) {
      return !AxesAmong(op->attributes).empty();
    });
    for (const mir::Op* function : functions_) {
      for (const std::string_view list : {"arg_attrs", "res_attrs"}) {
        for (const Attr entry : EntriesOf(function, list)) {
          if (IsOnlyClassic(entry->fields)) return false;
          has_any |= !AxesAmong(entry->fields).empty();
        }
      }
    }
    return has_any;
  }

  bool HasUnreducedSignature() {
    for (const std::string_view list : {"arg_attrs", "res_attrs"}) {
      for (const Attr entry : EntriesOf(main_, list)) {
        const Attr text = mir::Find(entry->fields, kSharding);
        if (text == nullptr || !absl::StrContains(text->text, "unreduced"))
          continue;
        const Sharding sharding =
            ParseSharding(context_, text->text).value_or(Sharding());
        if (sharding.Involves(Sharding::Kind::kUnreduced) &&
            shardy::AxesOf(context_, sharding))
          return true;
      }
    }
    return false;
  }

  // Null after an error.
  Attr Parse(const std::string& text) {
    Attr& known = parsed_[text];
    if (known != nullptr) return known;
    const absl::StatusOr<Attr> attribute =
        mir::ParseAttributeText(tree_.KeepString(text), tree_);
    status_.Update(attribute.status());
    return known = attribute.value_or(nullptr);
  }

  static bool Fits(const AxisSharding& sharding, const mir::Type* type) {
    return type->kind != mir::Type::Kind::kTuple &&
           shardy::CheckRank(sharding, type->dims.size()).ok();
  }

  bool FitsResults(absl::Span<const AxisSharding> shardings,
                   const mir::Op* op) const {
    if (op->num_results == 0)
      return shardings.size() == 1 && shardings[0].named.dimensions.empty();
    if (shardings.size() != op->num_results) return false;
    for (size_t i = 0; i < shardings.size(); ++i) {
      if (!Fits(shardings[i], tree_.TypeOf(op->result(i)))) return false;
    }
    return true;
  }

  absl::Status SayBoth() {
    for (mir::Op* op : sharded_) {
      const auto shardings = AxesAmong(op->attributes);
      if (FitsResults(shardings, op))
        make_.Set(op, kShardySharding, Parse(shardy::PerValueText(shardings)));
    }
    for (mir::Op* function : functions_) {
      EditEntries(function, "arg_attrs", [&](size_t i, AttributeList& fields) {
        const mir::Type* type = tree_.TypeOf(function->regions[0].argument(i));
        const auto shardings = AxesAmong(fields.span());
        if (shardings.size() == 1 && Fits(shardings[0], type))
          fields.Set(kShardySharding,
                     Parse(shardy::ShardingText(shardings[0])));
      });
    }
    if (absl::c_any_of(functions_, [](const mir::Op* function) {
          return !EntriesOf(function, "res_attrs").empty();
        }))
      SayResults();
    return status_;
  }

  // XLA turns the `sdy.sharding` of a result into a custom call that its
  // classic partitioner refuses. This hint of the module says the same to
  // Shardy.
  void SayResults() {
    mir::Op* module = tree_.module();
    if (HasHint(module->attributes, shardy::kResultsHint)) return;
    const absl::Span<const Attr> entries = EntriesOf(main_, "res_attrs");
    std::vector<AxisSharding> results;
    for (const mir::Value value : main_->regions[0].last->operands) {
      const mir::Type* type = tree_.TypeOf(value);
      const auto said = results.size() < entries.size()
                            ? AxesAmong(entries[results.size()]->fields)
                            : absl::Span<const AxisSharding>();
      results.push_back(said.size() == 1 && Fits(said[0], type) ? said[0]
                                                                : Open(type));
    }
    const Attr old = module->Find(kHints);
    AttributeList hints(old != nullptr ? old->fields : mir::NamedAttributes());
    hints.Set(shardy::kResultsHint,
              make_.String(shardy::PerValueText(results)));
    make_.Set(module, kHints, make_.Dictionary(hints.span()));
    make_.Set(module, carried::kRepeatsResults, make_.Unit());
  }

  mir::Tree& tree_;
  Context& context_;
  AttributeWriter& make_;
  mir::Op* const main_;
  absl::Status status_;
  bool needs_shardy_ = false;

  std::vector<mir::Op*> functions_;
  std::vector<mir::Op*> sharded_;
  // Those of the calls of `xla.sdy.FuncResultSharding`.
  absl::flat_hash_set<mir::Value> stated_results_;
  absl::node_hash_map<std::string_view, std::vector<AxisSharding>> axes_;
  absl::node_hash_map<std::string, Attr> parsed_;
};

}  // namespace

absl::Status WriteForShardy(Exporter& exporter, mir::Op* main) {
  return Writer(exporter, main).Run();
}

}  // namespace hlopipe::stablehlo_internal
