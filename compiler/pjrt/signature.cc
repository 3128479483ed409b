#include "compiler/pjrt/signature.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "compiler/api/load_options.h"
#include "compiler/pjrt/arrays.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/module.h"
#include "hlo/ir/sharding.h"
#include "hlo/mlir/bytecode/reader.h"
#include "hlo/mlir/text/parser.h"
#include "hlo/mlir/tree.h"
#include "hlo/proto/writer.h"

namespace hlopipe::pjrt {
namespace {

constexpr int64_t kHostMemorySpace = 5;
constexpr std::string_view kPlacementTarget = "annotate_device_placement";
constexpr std::string_view kLayoutTarget = "LayoutConstraint";

ProgramShape ShapeOfEntry(const Module& module) {
  ProgramShape shape = {.result = module.entry()->root()->shape()};
  for (const Instruction* parameter : module.entry()->parameters())
    shape.parameters.push_back(parameter->shape());
  return shape;
}

std::vector<Shape> LeavesOf(absl::Span<const Shape> shapes) {
  std::vector<Shape> leaves;
  for (const Shape shape : shapes) AppendLeaves(shape, leaves);
  return leaves;
}

// The number of the first leaf of each shape.
std::vector<size_t> FirstLeaves(absl::Span<const Shape> shapes) {
  std::vector<size_t> firsts = {0};
  for (const Shape shape : shapes)
    firsts.push_back(firsts.back() + shape.leaf_count());
  return firsts;
}

// `orders` are empty, or win over the shapes'.
absl::StatusOr<std::vector<Slot>> SlotsOf(absl::Span<const Shape> shapes,
                                          absl::Span<const DimVector> orders) {
  const std::vector<Shape> leaves = LeavesOf(shapes);
  if (!orders.empty() && orders.size() != leaves.size())
    return InvalidArgument("the compile options give ", orders.size(),
                           " layouts for ", leaves.size(), " arrays");
  std::vector<Slot> slots;
  for (const Shape leaf : leaves) {
    if (leaf.is_dynamic() || leaf.is_tiled() ||
        !(leaf.is_array() || leaf.is_token())) {
      std::string text;
      leaf.AppendWithLayout(text);
      return Unimplemented("a program cannot take or give ", text,
                           ", only tokens and static arrays without tiles");
    }
    const Dims order = orders.empty() ? Dims() : orders[slots.size()];
    if (!order.empty() &&
        (order.size() != leaf.rank() || !IsPermutation(order)))
      return InvalidArgument("{", absl::StrJoin(order, ","),
                             "} is no layout of ", leaf);
    Slot& slot = slots.emplace_back(ArrayForm::Of(leaf));
    if (!order.empty()) slot.form = slot.form.InOrder(order);
    if (leaf.layout_details().memory_space == kHostMemorySpace)
      slot.kind = MemoryKind::kPinnedHost;
  }
  return slots;
}

bool IsUnaryCall(const Instruction* instruction) {
  return instruction->is(Opcode::kCustomCall) &&
         instruction->num_operands() == 1;
}

void MarkUnpinned(const mir::Attribute* dictionaries,
                  std::vector<Slot>& slots) {
  if (dictionaries == nullptr || dictionaries->items.size() != slots.size())
    return;
  for (size_t i = 0; i < slots.size(); ++i) {
    const mir::Attribute* kind =
        mir::Find(dictionaries->items[i]->fields, "mhlo.memory_kind");
    if (kind != nullptr && kind->text == Name(MemoryKind::kUnpinnedHost))
      slots[i].kind = MemoryKind::kUnpinnedHost;
  }
}

// Neither changes a value, and between its edges a program has one memory and
// the backend's layouts.
void DropPlacementCalls(Module& module, Audit& audit) {
  if (module.Count(Opcode::kCustomCall) == 0) return;
  for (const Computation* computation : module.computations()) {
    for (Instruction *call = computation->last(), *previous; call != nullptr;
         call = previous) {
      previous = call->previous();
      if (!IsUnaryCall(call) || call->has_control_edges() ||
          !Compatible(call->shape(), call->operand(0)->shape()))
        continue;
      const std::string_view target = call->Get(field::kCustomCallTarget);
      if (target != kPlacementTarget && target != kLayoutTarget) continue;
      for (const auto& [key, value] : call->attributes()) {
        audit.Record({std::string(kReadingPass),
                      AuditEvent::Kind::kEliminated,
                      std::string(call->name()),
                      std::string(key.view()),
                      {std::string(value.view())}});
      }
      Instruction* value = call->operand(0);
      if (!call->sharding().empty()) {
        value = module.AddInstruction(
            call->parent(), {Opcode::kCopy, call->shape(), {value}}, {}, call);
        module.SetAnnotations(value, {call->metadata(), {}, call->sharding()});
      }
      module.ReplaceAllUses(call, value);
      module.Erase(call);
    }
  }
}

absl::Status AppendShardings(const Instruction* instruction,
                             std::vector<std::string>& protos) {
  const Shape shape = instruction->shape();
  const Sharding replicated = Sharding::Replicated(shape.context());
  const Sharding whole =
      instruction->sharding().empty() ? replicated : instruction->sharding();
  for (Sharding sharding : whole.OfLeaves(shape)) {
    if (sharding.kind() == Sharding::Kind::kUnknown) sharding = replicated;
    HLOPIPE_ASSIGN_OR_RETURN(sharding, sharding.WithMetadata({}));
    HLOPIPE_ASSIGN_OR_RETURN(protos.emplace_back(),
                             WriteShardingProto(sharding));
  }
  return absl::OkStatus();
}

absl::Status CheckCount(size_t count, absl::Span<const Slot> slots) {
  if (count == slots.size()) return absl::OkStatus();
  return Internal("the entry has ", count, " arrays where it had ",
                  slots.size());
}

absl::Status TakeForms(absl::Span<const Shape> shapes,
                       std::vector<Slot>& slots) {
  const std::vector<Shape> leaves = LeavesOf(shapes);
  HLOPIPE_RETURN_IF_ERROR(CheckCount(leaves.size(), slots));
  for (size_t i = 0; i < slots.size(); ++i) {
    const ArrayForm form = ArrayForm::Of(leaves[i]);
    const DimVector& order = slots[i].form.order;
    if (!form.is_row_major() || leaves[i].is_tiled())
      return Internal("the entry's ", leaves[i], " is no longer row-major");
    if (!order.empty() &&
        (order.size() != form.dims.size() || !IsPermutation(order)))
      return Internal("the entry's ", leaves[i], " has changed its rank");
    slots[i].form = form.InOrder(order);
  }
  return absl::OkStatus();
}

// Calls `visit` with the path to each array in `shape`.
template <typename Visit>
void ForEachArray(Shape shape, ShapeIndex& path, const Visit& visit) {
  if (shape.is_array()) return visit(path, shape.WithDefaultLayout());
  path.push_back(0);
  for (const Shape element : shape.elements()) {
    ForEachArray(element, path, visit);
    ++path.back();
  }
  path.pop_back();
}

}  // namespace

absl::StatusOr<Signature> TakePlacement(const CompileOptions& options,
                                        Module& module, Audit& audit) {
  std::optional<ProgramShape>& layout = module.mutable_config().entry_layout;
  if (!layout) layout = ShapeOfEntry(module);
  Signature signature;
  HLOPIPE_ASSIGN_OR_RETURN(
      signature.arguments,
      SlotsOf(layout->parameters, options.argument_orders));
  HLOPIPE_ASSIGN_OR_RETURN(signature.results,
                           SlotsOf({layout->result}, options.result_orders));
  for (Shape& parameter : layout->parameters)
    parameter = parameter.WithDefaultLayout();
  layout->result = layout->result.WithDefaultLayout();
  DropPlacementCalls(module, audit);
  return signature;
}

void TellHostMemoriesApart(std::string_view mlir, Signature& signature) {
  const auto is_on_host = [](const Slot& slot) {
    return slot.kind != MemoryKind::kDevice;
  };
  if (absl::c_none_of(signature.arguments, is_on_host) &&
      absl::c_none_of(signature.results, is_on_host))
    return;
  const auto tree = mir::IsBytecode(mlir) ? mir::ReadBytecode(mlir)
                                          : mir::ParseText(mlir, "");
  if (!tree.ok()) return;  // Such as a compressed one.
  for (const mir::Op* op = (*tree)->module()->regions[0].first; op != nullptr;
       op = op->next) {
    const mir::Attribute* name = op->Find("sym_name");
    if (name == nullptr || name->text != "main") continue;
    MarkUnpinned(op->Find("arg_attrs"), signature.arguments);
    MarkUnpinned(op->Find("res_attrs"), signature.results);
  }
}

absl::Status RecordShardings(const Module& module, Signature& signature) {
  if (module.config().num_partitions == 1) return absl::OkStatus();
  const auto record = [](absl::Span<Instruction* const> instructions,
                         std::vector<Slot>& slots) {
    std::vector<std::string> protos;
    for (const Instruction* instruction : instructions)
      HLOPIPE_RETURN_IF_ERROR(AppendShardings(instruction, protos));
    HLOPIPE_RETURN_IF_ERROR(CheckCount(protos.size(), slots));
    for (size_t i = 0; i < slots.size(); ++i)
      slots[i].sharding = std::move(protos[i]);
    return absl::OkStatus();
  };
  HLOPIPE_RETURN_IF_ERROR(
      record(module.entry()->parameters(), signature.arguments));
  return record({module.entry()->root()}, signature.results);
}

void PairDonorsWithResults(Module& module) {
  ModuleConfig& config = module.mutable_config();
  if (config.aliases.empty() && config.donors.empty()) return;
  const ProgramShape entry = ShapeOfEntry(module);
  const auto argument_of = [&](const auto& donor) {
    return entry.parameters[donor.parameter]
        .At(donor.parameter_index)
        .WithDefaultLayout();
  };
  // Partitioning may have given the two sides of a pair different sizes.
  std::set<ShapeIndex> taken;
  for (InputOutputAlias& alias : std::exchange(config.aliases, {})) {
    if (Compatible(argument_of(alias), entry.result.At(alias.output_index))) {
      taken.insert(alias.output_index);
      config.aliases.push_back(std::move(alias));
    } else {
      config.donors.push_back({alias.parameter, alias.parameter_index});
    }
  }
  // In order, since a step tends to return its state as it got it.
  absl::flat_hash_map<Shape, std::vector<BufferDonor>> waiting;
  absl::c_reverse(config.donors);
  for (BufferDonor& donor : std::exchange(config.donors, {}))
    waiting[argument_of(donor)].push_back(std::move(donor));
  ShapeIndex path;
  ForEachArray(entry.result, path, [&](const ShapeIndex& index, Shape shape) {
    std::vector<BufferDonor>& donors = waiting[shape];
    if (donors.empty() || taken.contains(index)) return;
    config.aliases.push_back(
        {index, donors.back().parameter, donors.back().parameter_index});
    donors.pop_back();
  });
}

absl::Status Complete(const Module& module, Signature& signature) {
  const ProgramShape entry =
      module.config().entry_layout.value_or(ShapeOfEntry(module));
  HLOPIPE_RETURN_IF_ERROR(TakeForms(entry.parameters, signature.arguments));
  HLOPIPE_RETURN_IF_ERROR(TakeForms({entry.result}, signature.results));
  const std::vector<size_t> first_arguments = FirstLeaves(entry.parameters);
  const std::vector<size_t> first_results =
      FirstLeaves(entry.result.elements());
  for (const InputOutputAlias& alias : module.config().aliases) {
    const Shape parameter = entry.parameters[alias.parameter];
    const Dims path = alias.output_index;
    if (!entry.result.At(path).is_array()) continue;
    const size_t result =
        path.empty()
            ? 0
            : first_results[path[0]] +
                  LeavesBefore(entry.result.element(path[0]), path.subspan(1));
    const size_t argument = first_arguments[alias.parameter] +
                            LeavesBefore(parameter, alias.parameter_index);
    if (!parameter.At(alias.parameter_index).is_array() ||
        signature.arguments[argument].form.bytes() !=
            signature.results[result].form.bytes())
      return Internal("result ", result, " does not fit argument ", argument);
    signature.results[result].donor = argument;
  }
  return absl::OkStatus();
}

}  // namespace hlopipe::pjrt
