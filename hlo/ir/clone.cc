#include "hlo/ir/clone.h"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/origin.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/sharding.h"

namespace hlopipe {
namespace {

AttributeSet Import(Context& context, AttributeSet attributes) {
  absl::InlinedVector<AttributeSet::Entry, 8> entries;
  for (const Attribute& attribute : attributes)
    entries.emplace_back(attribute.key.view(), attribute.value.view());
  return AttributeSet::Get(context, entries);
}

class Importer {
 public:
  Importer(Module& module, bool whole_module)
      : module_(module), whole_module_(whole_module) {}

  // The callees must have been copied.
  Computation* Copy(const Computation* source) {
    Computation* copy = computations_[source->id()] =
        module_.AddComputation(NameFor(source->name()));
    module_.SetExecutionThread(copy, source->execution_thread());
    for (const Instruction* instruction : source->instructions())
      Copy(instruction, copy);
    module_.SetParameters(copy, CopiesOf(source->parameters()));
    module_.SetRoot(copy, instructions_[source->root()->id()]);
    return copy;
  }

  Computation* CopyOf(const Computation* source) const {
    const auto found = computations_.find(source->id());
    return found == computations_.end() ? nullptr : found->second;
  }

 private:
  std::string NameFor(std::string_view name) {
    return whole_module_ ? std::string(name) : module_.FreshName(name);
  }

  std::vector<Instruction*> CopiesOf(absl::Span<Instruction* const> sources) {
    std::vector<Instruction*> copies;
    for (const Instruction* source : sources)
      copies.push_back(instructions_[source->id()]);
    return copies;
  }

  void Copy(const Instruction* source, Computation* into) {
    Context& context = module_.context();
    std::vector<Computation*> callees;
    for (const Computation* callee : source->callees())
      callees.push_back(CopyOf(callee));
    Instruction* copy = module_.AddInstruction(
        into,
        {source->opcode(), Import(context, source->shape()),
         CopiesOf(source->operands()), Import(context, source->properties()),
         callees},
        NameFor(source->name()));
    instructions_[source->id()] = copy;
    Annotations annotations = Import(context, source->annotations());
    if (!whole_module_) {
      OpMetadata fields = annotations.metadata.fields();
      fields.stack_frame_id = 0;
      annotations.metadata = Metadata::Get(context, fields);
    }
    module_.SetAnnotations(copy, annotations);
    for (Instruction* predecessor : CopiesOf(source->control_predecessors()))
      module_.AddControlEdge(predecessor, copy);
  }

  Module& module_;
  const bool whole_module_;
  absl::flat_hash_map<uint32_t, Computation*> computations_;
  absl::flat_hash_map<uint32_t, Instruction*> instructions_;
};

}  // namespace

Annotations Import(Context& context, const Annotations& annotations) {
  return {Metadata::Get(context, annotations.metadata.fields()),
          Import(context, annotations.attributes),
          Import(context, annotations.sharding)};
}

Computation* ImportComputation(Module& module, const Computation* source) {
  Importer importer(module, /*whole_module=*/false);
  std::vector<const Computation*> stack = {source};
  while (!stack.empty()) {
    const Computation* top = stack.back();
    const size_t depth = stack.size();
    if (importer.CopyOf(top) == nullptr) {
      for (const Instruction* instruction : top->instructions()) {
        for (const Computation* callee : instruction->callees()) {
          if (importer.CopyOf(callee) == nullptr) stack.push_back(callee);
        }
      }
      if (stack.size() > depth) continue;
      importer.Copy(top);
    }
    stack.pop_back();
  }
  return importer.CopyOf(source);
}

std::unique_ptr<Module> CloneModule(const Module& source) {
  auto clone = std::make_unique<Module>(source.name());
  Context& context = clone->context();
  ModuleConfig& config = clone->mutable_config() = source.config();
  config.attributes = Import(context, config.attributes);
  if (config.entry_layout) {
    for (Shape& parameter : config.entry_layout->parameters)
      parameter = Import(context, parameter);
    config.entry_layout->result = Import(context, config.entry_layout->result);
  }
  for (OriginRecovery& recovery : config.origin_recoveries) {
    if (recovery.module.ok() && *recovery.module != nullptr)
      recovery.module = CloneModule(**recovery.module);
  }
  Importer importer(*clone, /*whole_module=*/true);
  for (const Computation* computation : source.ComputationsInPostOrder())
    importer.Copy(computation);
  if (source.entry() != nullptr)
    clone->SetEntry(importer.CopyOf(source.entry()));
  return clone;
}

}  // namespace hlopipe
