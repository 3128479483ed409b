// Builds HLO from C++, with the names that XLA's users know. The operations are
// the free functions of ops.h.
//
//     XlaBuilder builder("axpy");
//     XlaOp x = Parameter(&builder, 0, builder.MakeShape(kF32, {8}), "x");
//     XlaOp scaled;
//     {
//       XlaScopedFrontendAttributesAssignment scope(&builder, {{"k", "v"}});
//       scaled = x * ConstantR0<float>(&builder, 2);  // And its broadcast.
//     }
//     HLOPIPE_ASSIGN_OR_RETURN(auto module, builder.BuildModule(scaled + x));
//
// A pass uses the same operations through a RewriteBuilder; see
// passes/builder/rewrite_builder.h.
//
// Errors: the first one is kept, later operations do nothing, and building
// returns it.
//
// Ownership: a builder, its sub-builders and their computations share one
// module. Shapes and attribute sets are handles into its `context()`. An XlaOp
// is valid as long as its builder. One thread at a time may use them all.

#ifndef HLOPIPE_HLO_BUILDER_XLA_BUILDER_H_
#define HLOPIPE_HLO_BUILDER_XLA_BUILDER_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/builder/emitter.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"

namespace hlopipe {

class XlaBuilder;

namespace internal {
struct SharedModule;
}  // namespace internal

// A value in a computation that is being built.
class XlaOp {
 public:
  XlaOp() = default;
  XlaOp(XlaBuilder* builder, Instruction* instruction)
      : builder_(builder), instruction_(instruction) {}

  bool valid() const { return instruction_ != nullptr; }
  XlaBuilder* builder() const { return builder_; }
  Instruction* instruction() const { return instruction_; }

  // These need a valid op. An operation that failed gives a `pred[]`, so test
  // the builder's `first_error()` before indexing the dimensions of a result.
  Shape shape() const { return instruction_->shape(); }
  ElementType type() const { return shape().type(); }
  Dims dims() const { return shape().dims(); }
  int64_t dim(int64_t i) const { return shape().dim(i); }
  int64_t rank() const { return shape().rank(); }

  bool IsIdenticalTo(XlaOp other) const {
    return instruction_ == other.instruction_;
  }

 private:
  XlaBuilder* builder_ = nullptr;
  Instruction* instruction_ = nullptr;
};

using XlaOps = absl::Span<const XlaOp>;

// A finished computation. Any builder may call it: an unrelated one makes a
// copy. It keeps its module alive, unless it comes from a RewriteBuilder.
class XlaComputation {
 public:
  XlaComputation() = default;

  // Also true once BuildModule has given the module away.
  bool IsNull() const { return computation() == nullptr; }
  Computation* computation() const;

  // A new module that has a copy of this computation as its entry.
  absl::StatusOr<std::unique_ptr<Module>> ToModule() const;

 private:
  friend class XlaBuilder;

  XlaComputation(std::shared_ptr<internal::SharedModule> shared,
                 Computation* computation)
      : shared_(std::move(shared)), computation_(computation) {}

  // Null if no builder owns the computation's module.
  std::shared_ptr<internal::SharedModule> shared_;
  Computation* computation_ = nullptr;
};

class XlaBuilder : private Emitter {
 public:
  using AttributeEntries = absl::Span<const AttributeSet::Entry>;
  // Emits the instructions of a computation, and returns its root.
  using Body = absl::FunctionRef<XlaOp(XlaOps parameters, XlaBuilder*)>;

  explicit XlaBuilder(std::string_view name);
  ~XlaBuilder() override;

  // A builder for a computation that this one will call. It starts with this
  // one's attributes and metadata, and must not outlive it.
  std::unique_ptr<XlaBuilder> CreateSubBuilder(std::string_view name);

  using Emitter::context;
  Shape MakeShape(ElementType type, Dims dims = {}) const {
    return Shape::Array(context(), type, dims);
  }
  Shape MakeTupleShape(absl::Span<const Shape> elements) const {
    return Shape::Tuple(context(), elements);
  }

  // --- The annotations of every instruction from now on, implicit broadcasts
  // included. The XlaScoped... classes below set them for a scope.

  AttributeSet frontend_attributes() const { return annotations_.attributes; }
  void SetFrontendAttributes(AttributeSet attributes) {
    annotations_.attributes = attributes;
  }
  void SetFrontendAttributes(AttributeEntries entries);
  // On a duplicate key the new value wins.
  void MergeFrontendAttributes(AttributeSet attributes);
  void MergeFrontendAttributes(AttributeEntries entries);
  void ClearFrontendAttributes() { annotations_.attributes = {}; }

  OpMetadata op_metadata() const { return annotations_.metadata.fields(); }
  void SetOpMetadata(const OpMetadata& metadata);
  void ClearOpMetadata() { annotations_.metadata = {}; }

  // A sharding goes only to the instructions whose shape it suits.
  Sharding sharding() const { return annotations_.sharding; }
  void SetSharding(Sharding sharding) { annotations_.sharding = sharding; }
  void ClearSharding() { annotations_.sharding = {}; }

  // Attributes, metadata and sharding at once.
  const Annotations& annotations() const { return annotations_; }
  void SetAnnotations(const Annotations& annotations) {
    annotations_ = annotations;
  }

  // These change one instruction alone, and replace what it had.
  absl::Status SetInstructionFrontendAttribute(XlaOp op, std::string_view key,
                                               std::string_view value);
  absl::Status SetInstructionSharding(XlaOp op, Sharding sharding);

  // --- Errors.

  const absl::Status& first_error() const { return emitter_.status(); }
  // Keeps the first error, and returns what stands in for a result.
  XlaOp ReportError(const absl::Status& error);
  XlaOp ReportErrorOrReturn(absl::FunctionRef<absl::StatusOr<XlaOp>()> make);
  absl::StatusOr<Shape> GetShape(XlaOp op) const;

  // --- Finishing. The root is by default the last instruction. Afterwards the
  // builder accepts nothing more.

  absl::StatusOr<XlaComputation> Build(XlaOp root = {});
  // For a sub-builder: an error goes to the parent, and the result is null.
  XlaComputation BuildAndNoteError(XlaOp root = {});
  // Gives away the module, with this computation as its entry and without
  // those that it does not call. Sub-builders and their computations expire.
  absl::StatusOr<std::unique_ptr<Module>> BuildModule(XlaOp root = {});

  // Erases what neither `root` nor a side effect needs. Parameters stay.
  void RemoveUnused(XlaOp root);

  // --- Computations for this builder to call; helpers.h has shorthands. After
  // an error the result is null.

  // What `body` makes of parameters of those shapes, in this builder's scope.
  virtual XlaComputation MakeComputation(std::string_view name,
                                         absl::Span<const Shape> parameters,
                                         Body body);
  // `(x, y) -> opcode(x, y)` on scalars. A builder's own module has one for
  // each opcode and type, which therefore has no annotations.
  XlaComputation ScalarComputation(Opcode opcode, ElementType type);

  // --- For those who write operations of their own.

  XlaOp AddParameter(int64_t number, Shape shape, std::string_view name);
  // `shape` may be null unless InferShape needs it.
  XlaOp AddInstruction(Opcode opcode, XlaOps operands,
                       Properties properties = {}, Shape shape = {},
                       absl::Span<const XlaComputation* const> callees = {});
  // Checks the operands and, unless there is an error, calls `emit` with their
  // instructions.
  XlaOp EmitWith(XlaOps operands,
                 absl::FunctionRef<Instruction*(Emitter&, Instructions)> emit);

  // --- Only for a builder that owns its module, which a RewriteBuilder does
  // not.

  // Whether the instruction, or anything that it calls, has a side effect.
  bool HasSideEffect(const Instruction* instruction) const;
  // The module and the computation that are being built.
  Module& module() const;
  Computation* computation() const { return computation_; }

  // Lets a builder call, and so copy, a computation that no builder made. Its
  // module must outlive the result.
  static XlaComputation Borrow(Computation* computation) {
    return {nullptr, computation};
  }

 protected:
  // A builder that owns no module. `host` places and annotates the instructions
  // and keeps the first error, so it is an error to annotate, to add a
  // parameter or to build. The subclass overrides MakeComputation and Adopt.
  explicit XlaBuilder(Emitter& host);

  // `callee`, which is not null, as a computation of the module being built.
  virtual absl::StatusOr<Computation*> Adopt(const XlaComputation& callee);
  // Whether an instruction may be added now.
  virtual absl::Status CheckOpen() const;

 private:
  XlaBuilder(std::shared_ptr<internal::SharedModule> shared,
             std::string_view name, XlaBuilder* parent);

  Instruction* Add(const InstructionSpec& spec) override;
  bool is_hosted() const { return shared_ == nullptr; }
  absl::Status CheckOwnsModule(std::string_view action) const;
  absl::Status CheckOperand(XlaOp op) const;
  absl::StatusOr<AttributeSet> MakeAttributes(AttributeEntries entries) const;
  absl::Status Finish(XlaOp root);

  Emitter& emitter_;  // This builder itself, or its host.
  std::shared_ptr<internal::SharedModule> shared_;  // Null if it has a host.
  XlaBuilder* const parent_ = nullptr;
  Computation* computation_ = nullptr;
  bool built_ = false;
  Annotations annotations_;
  absl::flat_hash_map<int64_t, Instruction*> parameters_;
  Instruction* stand_in_ = nullptr;
};

// Merges attributes into the builder's for as long as it lives, and then
// restores exactly what was there. With nullopt it changes nothing, on entry or
// on exit.
class XlaScopedFrontendAttributesAssignment {
 public:
  XlaScopedFrontendAttributesAssignment(XlaBuilder* builder,
                                        std::optional<AttributeSet> attributes);
  XlaScopedFrontendAttributesAssignment(
      XlaBuilder* builder, std::initializer_list<AttributeSet::Entry> entries);
  XlaScopedFrontendAttributesAssignment(
      const XlaScopedFrontendAttributesAssignment&) = delete;
  void operator=(const XlaScopedFrontendAttributesAssignment&) = delete;
  ~XlaScopedFrontendAttributesAssignment();

 private:
  XlaBuilder* const builder_;
  std::optional<AttributeSet> saved_;
};

// Replaces the builder's metadata for as long as it lives.
class XlaScopedOpMetadataAssignment {
 public:
  XlaScopedOpMetadataAssignment(XlaBuilder* builder,
                                const OpMetadata& metadata);
  XlaScopedOpMetadataAssignment(const XlaScopedOpMetadataAssignment&) = delete;
  void operator=(const XlaScopedOpMetadataAssignment&) = delete;
  ~XlaScopedOpMetadataAssignment();

 private:
  XlaBuilder* const builder_;
  const Metadata saved_;
};

// Replaces the builder's sharding for as long as it lives. As in XLA, nullopt
// means no sharding.
class XlaScopedShardingAssignment {
 public:
  XlaScopedShardingAssignment(XlaBuilder* builder,
                              std::optional<Sharding> sharding)
      : builder_(builder), saved_(builder->sharding()) {
    builder->SetSharding(sharding.value_or(Sharding()));
  }
  XlaScopedShardingAssignment(const XlaScopedShardingAssignment&) = delete;
  void operator=(const XlaScopedShardingAssignment&) = delete;
  ~XlaScopedShardingAssignment() { builder_->SetSharding(saved_); }

 private:
  XlaBuilder* const builder_;
  const Sharding saved_;
};

// Replaces attributes, metadata and sharding for as long as it lives.
class XlaScopedAnnotationsAssignment {
 public:
  XlaScopedAnnotationsAssignment(XlaBuilder* builder,
                                 const Annotations& annotations)
      : builder_(builder), saved_(builder->annotations()) {
    builder->SetAnnotations(annotations);
  }
  XlaScopedAnnotationsAssignment(const XlaScopedAnnotationsAssignment&) =
      delete;
  void operator=(const XlaScopedAnnotationsAssignment&) = delete;
  ~XlaScopedAnnotationsAssignment() { builder_->SetAnnotations(saved_); }

 private:
  XlaBuilder* const builder_;
  const Annotations saved_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_BUILDER_XLA_BUILDER_H_
