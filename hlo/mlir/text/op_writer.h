// Prints ops, regions and the names of values, as the ops' formats direct.
//
// A method that returns false has found that the format cannot say the op. What
// it wrote is then taken back, and the op is written generically.

#ifndef HLOPIPE_HLO_MLIR_TEXT_OP_WRITER_H_
#define HLOPIPE_HLO_MLIR_TEXT_OP_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "hlo/ir/element_type.h"
#include "hlo/mlir/text/attribute_writer.h"
#include "hlo/mlir/text/format.h"
#include "hlo/mlir/text/printer.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::text_internal {

class OpWriter {
 public:
  OpWriter(const Tree& tree, const PrintOptions& options,
           absl::FunctionRef<void(std::string_view)> write);

  void WriteFile();

 private:
  using Types = absl::InlinedVector<const Type*, 4>;

  // `%3`, `%3#1` or `%arg3`.
  struct ValueName {
    uint32_t number = 0;
    uint32_t result = 0;  // From 1, if the op has several.
    bool is_argument = false;
  };

  // An op while it is written.
  struct Progress {
    const Op& op;
    // The attributes that a dictionary of the others leaves out.
    absl::Span<const std::string_view> own_attributes;
    Types operand_types;
    Types result_types;
    size_t operands_written = 0;
    size_t regions_written = 0;
    bool results_written = false;
  };

  // --- op_writer.cc

  void WriteOp(const Op& op, const Op* parent);
  bool WriteWith(Steps steps, absl::Span<const std::string_view> own_attributes,
                 const Op& op);
  bool WriteSteps(Steps steps, Progress& progress);
  bool WriteStep(const Step& step, Progress& progress);
  bool WriteTypes(Directive directive, Progress& progress);
  // Those that are the op's own, or else the others.
  void WriteAttributes(const Progress& progress, bool own,
                       std::string_view before, std::string_view after = {});
  void WriteValue(Value value);
  void WriteOperands(Progress& progress, size_t count);
  void WriteLocation(Location location);
  void NameArguments(const Block& block);
  void WriteArgument(const Block& block, size_t i,
                     NamedAttributes attributes = {});
  void WriteArguments(const Block& block);
  // With `declare` it names and shows its arguments itself.
  bool WriteRegion(Progress& progress, bool declare);
  void NewLine();

  // --- irregular_writer.cc

  bool WriteIrregular(Directive directive, Progress& progress);
  bool WriteFunction(Progress& progress);
  bool WriteReduce(Progress& progress);
  bool HasImpliedBody(const Progress& progress) const;
  bool WriteWhile(Progress& progress);
  bool WriteRanges(const Op& op);
  bool WriteWindow(const Op& op);
  bool WriteScanOperands(Progress& progress);
  bool HasTypes(const Block& block, absl::Span<const Type* const> types) const;

  const Tree& tree_;
  PrintOptions options_;
  absl::FunctionRef<void(std::string_view)> write_;
  std::string out_;
  AttributeWriter writer_;
  std::vector<const OpFormat*> formats_;  // By OpName::id.
  std::vector<ValueName> names_;
  uint32_t next_result_ = 0;
  uint32_t next_argument_ = 0;
  size_t indent_ = 0;
  // While a format is only tried, what regions hold is not written.
  bool is_trial_ = false;
};

}  // namespace hlopipe::mir::text_internal

#endif  // HLOPIPE_HLO_MLIR_TEXT_OP_WRITER_H_
