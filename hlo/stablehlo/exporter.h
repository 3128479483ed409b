// Makes a tree of a module: its functions, their regions, and the values that
// flow between the ops. What each opcode becomes is in forms.h.
//
// Functions and regions take and give the leaves of tuples, as StableHLO has
// it, so most tuples never become ops.

#ifndef HLOPIPE_HLO_STABLEHLO_EXPORTER_H_
#define HLOPIPE_HLO_STABLEHLO_EXPORTER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/ir/module.h"
#include "hlo/mlir/tree.h"
#include "hlo/stablehlo/attribute_writer.h"
#include "hlo/stablehlo/locations.h"
#include "hlo/stablehlo/stablehlo.h"
#include "hlo/stablehlo/types.h"

namespace hlopipe::stablehlo_internal {

using Values = absl::InlinedVector<mir::Value, 4>;

Values ResultsOf(const mir::Op* op);
Values ArgumentsOf(const mir::Block& block);

// The value of an instruction, or of an element of one. A tuple is known as one
// MLIR value, as its elements, or as both.
struct Result {
  // What the ops that put it together or take it apart derive from.
  const Instruction* source;
  Shape shape;
  std::optional<mir::Value> whole;
  std::vector<Result*> elements;
};

// How a function takes and gives tuples.
enum class Tuples : uint8_t { kFlat, kWhole };

class Exporter {
 public:
  // The tree points into the module.
  Exporter(const Module& module, const StableHloOptions& options,
           mir::Tree& tree);

  // Call it once.
  absl::Status Run();

  const Module& module() const { return module_; }
  mir::Tree& tree() const { return tree_; }
  TypeWriter& types() { return types_; }
  AttributeWriter& attributes() { return attributes_; }

  // --- Ops, which go to the end of the current block.

  // Adds an op with the hints and the location of `source`. Every op but a
  // terminator is made here, so none can lack them.
  mir::Op* Create(const Instruction* source, std::string_view name,
                  ValueSpan operands, TypeSpan results,
                  AttributeList attributes = {}, size_t num_regions = 0);
  // The same for an op with one result that is no instruction of its own; see
  // carried::kAdapter.
  mir::Value Adapt(const Instruction* source, std::string_view name,
                   ValueSpan operands, Shape shape,
                   mir::NamedAttributes attributes = {});
  void Terminate(const Instruction* source, std::string_view name,
                 ValueSpan operands);
  // Gives `block` its arguments, and makes it the current one. Returns the one
  // that was.
  mir::Block* Enter(mir::Block& block, TypeSpan arguments);
  void Leave(mir::Block* outer) { block_ = outer; }

  // Adds what neither an op nor an argument can say about any instruction: its
  // control edges, its origin and so on. `fields` are carried too.
  void Carry(const Instruction* instruction, absl::Span<const Field> fields,
             AttributeList& attributes);
  // Whether Carry has something to say other than metadata.
  static bool NeedsCarrying(const Instruction* instruction);
  // Whether the results of the function being written have its sharding.
  bool ResultsHaveShardingOf(const Instruction* instruction) const;

  // --- Values.

  Result*& ResultOf(const Instruction* instruction) {
    return results_[instruction->id()];
  }
  Result* Keep(Result result) { return &kept_.emplace_back(std::move(result)); }
  // Takes the leaves of `shape` from the front of `leaves`.
  Result* FromLeaves(const Instruction* source, Shape shape, ValueSpan& leaves);
  // These add the ops that it takes.
  mir::Value Whole(Result* result);
  void AppendLeaves(Result* result, Values& leaves);
  // The same leaves, with the types of those of `to`.
  Values Convert(const Instruction* source, ValueSpan leaves, Shape to);

  // --- Computations.

  // The name of the function for a computation. Its body is written later.
  Attr Function(const Computation* computation, Tuples tuples = Tuples::kFlat);
  // A private function without ops, named `like` or nearly so.
  mir::Op* AddFunction(std::string_view like);
  // Ends the current block, which is that of `function`, and gives it its type.
  void Return(const Instruction* source, mir::Op* function, ValueSpan results);
  Attr Thread(const Computation* computation);

  // Writes `callee` into a region of `op`, which derives from `caller`. It
  // takes `captured` for the leaves of its parameters, or else block arguments.
  // The floats that it takes and gives have `precision`, if there is one.
  absl::Status FillRegion(const Instruction* caller, mir::Op* op, size_t index,
                          const Computation* callee,
                          std::optional<ValueSpan> captured = {},
                          std::optional<ElementType> precision = {});

 private:
  struct PendingFunction {
    const Computation* computation;
    Tuples tuples;
    mir::Op* op;
  };

  absl::Status CheckTypes();
  absl::Status WriteFunction(PendingFunction function);
  absl::Status WriteInstructions(const Computation* computation);
  mir::Block* EnterWithArguments(mir::Block& block,
                                 const Computation* computation, Tuples tuples,
                                 std::optional<ElementType> precision = {});
  void BindParameters(const Computation* computation, ValueSpan leaves);
  void ListCaptured(const Instruction* parameter, ValueSpan captured);
  bool MayWriteInRegion(const Computation* computation);
  mir::Location LocationOf(const Instruction* instruction);

  const Module& module_;
  const StableHloOptions& options_;
  mir::Tree& tree_;
  TypeWriter types_;
  AttributeWriter attributes_;
  LocationWriter locations_;
  mir::Block* block_ = nullptr;

  std::vector<Result*> results_;  // By instruction id.
  std::deque<Result> kept_;
  std::vector<std::pair<const mir::Op*, const Instruction*>> sources_;
  absl::flat_hash_map<const Instruction*, int64_t> control_ids_;

  absl::flat_hash_map<std::pair<uint32_t, Tuples>, Attr> functions_;
  absl::flat_hash_map<std::string_view, const mir::Op*> symbols_;
  std::deque<PendingFunction> pending_;
  absl::flat_hash_set<const Computation*> written_in_regions_;
  int region_depth_ = 0;
};

}  // namespace hlopipe::stablehlo_internal

#endif  // HLOPIPE_HLO_STABLEHLO_EXPORTER_H_
