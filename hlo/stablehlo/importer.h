// Makes a module of a tree: a computation of each function that is called and
// of each region, and instructions of their ops. What each op becomes is in
// forms.h.
//
// Shapes flow forward: an instruction has the shape that its operands give it,
// which must fit its op's type. So where a type has `?`, the instruction may
// have a size, and a function is imported once for each set of shapes that it
// is called with.
//
// An op that needs a computation waits on a stack until that one is complete.

#ifndef HLOPIPE_HLO_STABLEHLO_IMPORTER_H_
#define HLOPIPE_HLO_STABLEHLO_IMPORTER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/builder/xla_builder.h"
#include "hlo/ir/module.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/mlir/tree.h"
#include "hlo/shardy/axis_sharding.h"
#include "hlo/stablehlo/annotation_reader.h"
#include "hlo/stablehlo/forms.h"
#include "hlo/stablehlo/plumbing.h"
#include "hlo/stablehlo/sizes.h"
#include "hlo/stablehlo/stablehlo.h"
#include "hlo/stablehlo/types.h"

namespace hlopipe::stablehlo_internal {

// The interned values of a function's first arguments. Null where there is
// none.
using KnownArguments = std::vector<const Literal*>;

// A function or a region that an op needs as a computation.
struct Body {
  bool is_function() const { return region < 0; }
  const mir::Block& block() const {
    return owner->regions[is_function() ? 0 : region];
  }

  bool IsKnown(size_t argument) const {
    return argument < known.size() && known[argument] != nullptr;
  }

  // The `func.func`, or the op that has the region.
  const mir::Op* owner = nullptr;
  int region = -1;
  // The shapes of what the block's arguments are given, which fill in the `?`
  // of their types. None if the types say it all.
  ShapeList given;
  // These arguments are constants in the computation, and not parameters.
  KnownArguments known;
  // Values from around the region that it takes after the block's arguments.
  // It may use other values from there only if they are constants.
  std::vector<mir::Value> captured;
  // Whether all those are one parameter, as for a loop or a branch.
  bool has_one_parameter = false;
  // Whether the captured values follow the results, as in a loop's body.
  bool returns_captured = false;
  // Of the computation, if not that of the function or the kind of the op.
  std::string_view name;
  // The region that it is in, if not that of its caller.
  shardy::ManualRegion manual;
};

// A body that is being imported.
struct Frame {
  Body body;
  XlaBuilder* builder = nullptr;
  std::unique_ptr<XlaBuilder> owned_builder;
  bool is_repeated = false;  // Whether it was imported before.
  AttributeSet scope;        // The hints of the function.
  // What values stood for outside, if they stand for something else in here.
  std::vector<std::pair<mir::Value, Instruction*>> shadowed;
  absl::flat_hash_map<int64_t, Instruction*> control_predecessors;

  // The op whose turn it is, and the operands and results of the ops before it
  // that it continues.
  const mir::Op* op = nullptr;
  std::vector<mir::Value> continued_operands, continued_results;
  // What it has planned, and those of them that are complete.
  bool is_planned = false;
  std::vector<Body> bodies;
  std::vector<XlaComputation> callees;
};

class Importer {
 public:
  // Gives an error its place in the input.
  using Locate =
      absl::FunctionRef<absl::Status(const absl::Status&, const mir::Op&)>;

  // `input_size` is that of the text or the bytecode.
  Importer(const mir::Tree& tree, size_t input_size,
           const ReadStableHloOptions& options, Locate locate);

  // Call it once. The module is verified.
  absl::StatusOr<std::unique_ptr<Module>> Run();

  const mir::Tree& tree() const { return tree_; }
  const ReadStableHloOptions& options() const { return options_; }
  Module& module() const { return module_; }
  TypeReader& types() { return types_; }
  AnnotationReader& annotations() { return annotations_; }
  Plumbing& plumbing() { return plumbing_; }
  Sizes& sizes() { return sizes_; }

  // The op of the module that has this `sym_name`; null if there is none.
  const mir::Op* FindSymbol(std::string_view name) const;

  // --- Attributes. Any number of ops may share one.

  // As MLIR prints it. Fails once all these texts are far longer than the
  // input.
  absl::StatusOr<std::string_view> Printed(const mir::Attribute* attribute);
  // What was made of it; empty at first.
  ReplicaGroups& GroupsOf(const mir::Attribute* attribute) {
    return groups_[attribute->id];
  }

  // --- Values. Errors go to the frame's builder.

  // What `value` stands for so far, in whatever computation; may be null.
  Instruction* Lookup(mir::Value value) const { return values_[value]; }
  // The same in the frame's computation, into which a constant is copied.
  XlaOp ValueIn(Frame& frame, mir::Value value) {
    Instruction* known = values_[value];
    if (known != nullptr && known->parent() == frame.builder->computation())
      return {frame.builder, known};
    return ValueFromOutside(frame, value);
  }
  // The constant that `value` is in the current body or around it, even if a
  // loop or a branch in between has captured it. Null if there is none.
  Instruction* ConstantBehind(mir::Value value) const;
  void Bind(mir::Value value, Instruction* instruction) {
    values_[value] = instruction;
  }
  // One that goes in the end if nothing uses it.
  XlaOp AddConstant(Frame& frame, const Literal& literal);
  // Binds it only until the frame ends.
  void Shadow(Frame& frame, mir::Value value, Instruction* instruction);
  // `tuples`, taken apart as far as the types of `values` ask for. There must
  // be a part for each of those.
  XlaOpList Unpack(Frame& frame, XlaOps tuples, ValueSpan values);
  Shape ShapeOf(Frame& frame, mir::Value value);

  // The `recv` that gave this token, if its `-done` is still to come.
  const mir::Op*& PendingTransfer(mir::Value token) {
    return pending_transfers_[token];
  }

 private:
  // What makes two calls of a function share a computation.
  using Instance = std::tuple<const mir::Op*, ShapeList, KnownArguments,
                              shardy::ManualRegion>;

  absl::StatusOr<const mir::Op*> FindMain();

  absl::Status Step(Frame& frame);
  absl::Status Enter(Body body);
  absl::Status Leave();
  const Form* FormOf(const mir::OpName* name);
  const Form* FormOf(const mir::Op& op);
  // Notes that the instructions since the last call come from `op`, and gives
  // the builder's error, if any, its place.
  absl::Status Finish(const Frame& frame, const mir::Op& op);
  void SweepSizes();
  void ReportUncalled();
  absl::Status Verify() const;
  XlaOp ValueFromOutside(Frame& frame, mir::Value value);
  void UnpackOne(XlaOp whole, bool may_stay_whole, ValueSpan values,
                 XlaOpList& parts);

  const mir::Tree& tree_;
  const ReadStableHloOptions& options_;
  const Locate locate_;
  XlaBuilder entry_builder_;
  Module& module_;
  TypeReader types_;
  AnnotationReader annotations_;
  Plumbing plumbing_;
  Sizes sizes_;

  std::vector<const Form*> forms_;       // By the id of the op's name.
  std::vector<Instruction*> values_;     // By value.
  std::vector<const mir::Op*> sources_;  // By instruction id.
  absl::flat_hash_map<std::string_view, const mir::Op*> symbols_;
  absl::flat_hash_map<Instance, XlaComputation> instances_;
  absl::flat_hash_set<const mir::Op*> called_, in_progress_;
  absl::flat_hash_map<mir::Value, const mir::Op*> pending_transfers_;
  // By the attribute's id.
  absl::flat_hash_map<uint32_t, std::string_view> printed_;
  absl::flat_hash_map<uint32_t, ReplicaGroups> groups_;
  size_t printable_bytes_;
  std::deque<Frame> stack_;
  XlaOp entry_root_;
  // The arguments of `main` that have no sizes, for errors.
  std::string unsized_arguments_;
  // The ops and their operands in the bodies that were imported again.
  size_t repeated_work_ = 0;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_IMPORTER_H_
