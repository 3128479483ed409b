// A program: its computations, and everything that they refer to.
//
//     Module module("magnitude");
//     Shape f32 = Shape::Scalar(module.context(), ElementType::kF32);
//     Computation* main = module.AddComputation("main");
//     Instruction* x = module.AddInstruction(main, {Opcode::kParameter, f32});
//     Instruction* y = module.AddInstruction(main, {Opcode::kAbs, f32, {x}});
//     module.SetParameters(main, {x});
//     module.SetRoot(main, y);
//     module.SetEntry(main);
//
// The mutators are for readers, the builder and the Rewriter. They keep the
// links consistent and check nothing; VerifyModule does that. Programs are
// easier to write with XlaBuilder, and passes must use the Rewriter.
//
// One thread at a time may use a module, even a const one. Modules share
// nothing that changes.

#ifndef HLOPIPE_HLO_IR_MODULE_H_
#define HLOPIPE_HLO_IR_MODULE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/context.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module_config.h"
#include "hlo/ir/names.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/stage.h"

namespace hlopipe {

class Module {
 public:
  explicit Module(std::string_view name);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  std::string_view name() const { return name_; }
  Context& context() const { return context_; }
  const ModuleConfig& config() const { return config_; }
  ModuleConfig& mutable_config() { return config_; }

  Computation* entry() const { return entry_; }
  // All of them, in the order of their creation.
  std::vector<Computation*> computations() const;
  // All of them, each after its callees, and the entry as late as it can be.
  // Calls must not be recursive.
  std::vector<Computation*> ComputationsInPostOrder() const;

  size_t instruction_count() const { return instruction_count_; }
  // How many instructions have the opcode: a pass may have nothing to look for.
  size_t Count(Opcode opcode) const {
    return opcode_counts_[static_cast<int>(opcode)];
  }
  uint32_t instruction_id_limit() const { return next_instruction_id_; }
  uint32_t computation_id_limit() const { return computations_.size(); }

  // --- The stage. It is kept in what every format holds, so a module that is
  // written and read again has the same one.

  // kScheduled if the config says so. Else kLaidOut if the module has a
  // bitcast, or the frontend attribute `hlopipe_stage="laid_out"`. Never
  // kBuffered; see buffer_stage and RunOptions::stage.
  Stage stage() const;
  // Makes sure that the stage is at least kLaidOut.
  void MarkAsLaidOut();
  // The values `buffered` and `assigned` of that attribute say so.
  BufferStage buffer_stage() const;
  // Makes sure that it is at least `stage`.
  void AdvanceBufferStage(BufferStage stage);
  // Removes that attribute and the schedule.
  void ForgetStage();

  // Whether its shapes are those of one device. The frontend attribute
  // `hlopipe_partitioned="true"` says so, since nothing else in HLO does.
  bool is_partitioned() const;
  void MarkAsPartitioned();

  // --- Names. A name that is given is kept as it is: whoever gives it must see
  // that it is unique.

  // An unused name: `like`, with a new numeric suffix in place of its own.
  // Characters that HLO text does not allow in a name become '_'.
  std::string FreshName(std::string_view like);
  // The same for the name of an instruction, without making any text.
  NameParts FreshNameLike(const Instruction* instruction);
  NameParts NameOf(const Instruction* instruction) const {
    return names_.PartsOf(instruction->name_);
  }
  void SetName(std::string_view name) { name_ = name; }
  void SetName(Instruction* instruction, std::string_view name);

  // --- Computations.

  Computation* AddComputation(std::string_view name);
  void SetEntry(Computation* computation) { entry_ = computation; }
  void SetRoot(Computation* computation, Instruction* root) {
    computation->root_ = root;
  }
  // In the order of their numbers.
  void SetParameters(Computation* computation,
                     absl::Span<Instruction* const> parameters);
  void SetExecutionThread(Computation* computation, std::string_view thread);
  // Erases its instructions too. Nothing may call it.
  void Erase(Computation* computation);

  // --- Instructions.

  // Adds it in front of `before`, or at the end. Without a name it gets a fresh
  // one after its opcode. It may have at most kMaxCallees callees.
  Instruction* AddInstruction(Computation* computation,
                              const InstructionSpec& spec,
                              std::string_view name = {},
                              Instruction* before = nullptr) {
    return AddNamedInstruction(computation, spec, NameParts::Of(name), before);
  }
  Instruction* AddNamedInstruction(Computation* computation,
                                   const InstructionSpec& spec, NameParts name,
                                   Instruction* before = nullptr);
  // It must have no users. Its control edges go with it.
  void Erase(Instruction* instruction);
  // Within its computation; to the end if `before` is null.
  void Move(Instruction* instruction, Instruction* before);

  void SetOperand(Instruction* user, size_t index, Instruction* value);
  // If `old_value` is the root of its computation, `new_value` becomes the
  // root.
  void ReplaceAllUses(Instruction* old_value, Instruction* new_value);
  void SetCallee(Instruction* caller, size_t index, Computation* callee);
  void SetShape(Instruction* instruction, Shape shape) {
    instruction->shape_ = shape;
  }
  void SetProperties(Instruction* instruction, Properties properties) {
    instruction->properties_ = properties;
  }
  void SetAnnotations(Instruction* instruction,
                      const Annotations& annotations) {
    instruction->annotations_ = annotations;
  }
  void AddControlEdge(Instruction* predecessor, Instruction* successor);

 private:
  friend class Instruction;

  struct ControlEdges {
    std::vector<Instruction*> predecessors;
    std::vector<Instruction*> successors;
  };

  uint64_t FreshSuffix();
  void ReserveSuffixOf(std::string_view name);
  NameParts FreshNameWith(std::string_view stem);
  NameStore::Handle StoreName(NameParts name);
  void DropControlEdges(Instruction* instruction);
  static void Link(Instruction* instruction, Instruction* before);
  static void Unlink(Instruction* instruction);
  static void AddCall(Instruction* caller, Computation* callee);
  static void AddUse(Instruction* user, size_t index, Instruction* value);
  static void RemoveUse(Instruction* user, size_t index);

  std::string name_;
  mutable Context context_;
  NameStore names_;
  ModuleConfig config_;
  std::vector<std::unique_ptr<Computation>> computations_;
  Computation* entry_ = nullptr;
  uint32_t next_instruction_id_ = 0;
  size_t instruction_count_ = 0;
  std::array<uint32_t, kNumOpcodes> opcode_counts_ = {};
  absl::flat_hash_map<uint32_t, ControlEdges> control_edges_;
  // Fresh suffixes count up from the largest in use, so no table of names is
  // needed. Only those too large to count from are listed.
  uint64_t last_suffix_ = 0;
  absl::flat_hash_set<uint64_t> huge_suffixes_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_MODULE_H_
