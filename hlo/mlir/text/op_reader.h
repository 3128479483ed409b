// Reads ops, regions and the names of values, as the ops' formats direct.

#ifndef HLOPIPE_HLO_MLIR_TEXT_OP_READER_H_
#define HLOPIPE_HLO_MLIR_TEXT_OP_READER_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/shape.h"
#include "hlo/mlir/text/attribute_reader.h"
#include "hlo/mlir/text/format.h"
#include "hlo/mlir/text/name_table.h"
#include "hlo/mlir/text/scanner.h"
#include "hlo/mlir/tree.h"

namespace hlopipe::mir::text_internal {

class OpReader {
 public:
  OpReader(Scanner& scanner, Tree& tree);

  // Gives the tree its module, or the scanner an error.
  void ReadFile();

 private:
  // `%name`, or `%name:count` for several results.
  struct Binding {
    std::string_view name;
    Value first = 0;
    uint32_t count = 1;
  };
  struct Argument {
    std::string_view name;
    const Type* type = nullptr;
    Location location = nullptr;
  };
  using Arguments = std::vector<Argument>;

  // An op while it is read.
  struct Draft {
    const char* start;
    const OpName* name = nullptr;
    absl::InlinedVector<Value, 4> operands;
    absl::InlinedVector<const char*, 4> operand_places;
    TypeList operand_types;
    TypeList result_types;
    FieldList attributes;
    std::vector<Block> regions;
    bool has_implied_body = false;  // That of `reduce ... applies`.
  };

  // What the text after an op's last operand gave. The same text soon comes
  // again, and is then not read. Its key is the op's format, how many operands
  // it has, and that text.
  struct Tail {
    absl::Span<const Type* const> operand_types;
    absl::Span<const Type* const> result_types;
    NamedAttributes attributes;
  };
  using TailKey = std::tuple<const Step*, size_t, std::string_view>;

  // --- op_reader.cc

  Op* ReadOp();
  Steps ReadOpName(Draft& op);
  void ReadSteps(Steps steps, Draft& op);
  void ReadStep(const Step& step, Draft& op);
  void ReadTypes(Directive directive, Draft& op);
  void ReadTail(Steps steps, Draft& op);
  void ReadOperand(Draft& op);
  void ReadOperands(Draft& op);
  void CheckOperands(const Draft& op);
  void Modernize(Draft& op);
  std::string_view ReadValueName();
  void Bind(const Binding& binding);
  // `%name: type`, its attributes if they are wanted, and its location.
  Argument ReadArgument(FieldList* attributes = nullptr);
  Arguments ReadArguments();
  // Without `arguments` the region may declare its own.
  void ReadRegion(Draft& op, const Arguments* arguments = nullptr);
  Block NewBlock(const Arguments& arguments);

  // --- irregular_reader.cc

  void ReadIrregular(Directive directive, Draft& op);
  void ReadFunction(Draft& op);
  void ReadReduce(Draft& op);
  void ImplyBody(std::string_view applied, Draft& op);
  void ReadWhile(Draft& op);
  void ReadRanges(Draft& op);
  void ReadWindow(Draft& op);
  void ReadScanOperands(Draft& op);
  // As the op's dialect keeps a list of numbers.
  const Attribute* NewList(const Draft& op, Dims values, ElementType type);

  Scanner& scanner_;
  Tree& tree_;
  AttributeReader reader_;
  std::vector<const OpName*> names_;  // By OpFormat::index.
  const OpName* function_name_;
  absl::flat_hash_map<TailKey, Tail> tails_;

  std::vector<Binding> bindings_;  // Those in scope, innermost last.
  NameTable binding_numbers_;      // In `bindings_`, from 1.
  Value first_in_function_ = 0;
  int region_depth_ = 0;
};

}  // namespace hlopipe::mir::text_internal

#endif  // HLOPIPE_HLO_MLIR_TEXT_OP_READER_H_
