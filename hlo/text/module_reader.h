// The parser's state, and its grammar from modules down to attributes:
// module_reader.cc reads computations, instruction_reader.cc instructions, and
// attribute_reader.cc what follows their operands. async_reader.cc makes the
// computations that `sine-start` and its kin leave out.

#ifndef HLOPIPE_HLO_TEXT_MODULE_READER_H_
#define HLOPIPE_HLO_TEXT_MODULE_READER_H_

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/context.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/module.h"
#include "hlo/ir/names.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/properties.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/field_text.h"
#include "hlo/text/metadata_text.h"
#include "hlo/text/name_table.h"
#include "hlo/text/parser.h"
#include "hlo/text/recent_texts.h"
#include "hlo/text/scanner.h"
#include "hlo/text/shape_reader.h"
#include "hlo/text/text_cache.h"

namespace hlopipe::text_internal {

class ModuleReader {
 public:
  ModuleReader(Scanner& scanner, const ParseOptions& options, Module& module);

  // The module is whole only if the scanner is still ok afterwards.
  void Read();

 private:
  // A computation that is being read.
  struct Scope {
    Computation* computation = nullptr;
    NameTable names;
    // With their places in the text.
    std::vector<std::pair<Instruction*, const char*>> parameters;
    // What each `%p#1` stands for, by the tuple's id and the index.
    absl::flat_hash_map<std::pair<uint32_t, int64_t>, Instruction*> elements;
  };

  // Fields, and after them the four attributes that are no fields.
  using Given = std::bitset<kNumFields + 4>;

  // What stands between the name of an instruction and its '('.
  struct Head {
    Shape shape;
    Opcode opcode;
  };

  // What stands between its ')' and the end of the line.
  struct Tail {
    Opcode opcode;  // The meaning of a key depends on it.
    Given given;
    Properties properties;
    Annotations annotations;
  };

  // An instruction that is being read.
  struct Draft {
    explicit Draft(Context& context) : properties(context) {}

    const char* start = nullptr;
    std::string_view spelling;  // Of the opcode, in the text.
    const char* operand_list = nullptr;
    Opcode opcode = Opcode::kUnknown;
    bool has_rare_opcode = false;  // It is not spelled as in the table.
    // For `sine-start` and its kin, the opcode that runs asynchronously.
    std::optional<Opcode> wrapped;
    Shape shape;
    absl::InlinedVector<Instruction*, 8> operands;
    absl::InlinedVector<Computation*, 2> callees;
    PropertiesBuilder properties;
    Given given;
    Annotations annotations;
    std::vector<Instruction*> control_predecessors;
    std::string unknown_fields;

    // Whose operands and fields are written.
    Opcode written_opcode() const {
      return opcode == Opcode::kAsyncStart ? wrapped.value_or(opcode) : opcode;
    }
    // A builder cannot be assigned.
    void ResetProperties(Context& context, Properties start) {
      std::destroy_at(&properties);
      std::construct_at(&properties, context, start);
    }
    bool has(Field field) const { return given[static_cast<int>(field)]; }
  };

  // The start of names that are made up for computations.
  struct Stem {
    absl::flat_hash_set<std::string_view> taken;
    int64_t count = 0;
  };

  // --- module_reader.cc
  void ReadComputation();
  Shape ReadSignature();
  Computation* ReadBody(std::string_view name, bool braced = true);
  void NumberParameters(const Scope& scope);
  Computation* ReadCallee();
  std::string FreshComputationName(std::string_view stem);
  bool Descend();

  // --- instruction_reader.cc
  void ReadInstruction(Scope& scope);
  void ReadHead(Draft& draft);
  Shape ReadResultShape();
  Instruction* ReadNestedInstruction(Scope& scope, const char* start,
                                     Shape shape);
  void ReadArguments(Scope& scope, Draft& draft);
  void ReadOpcode(Draft& draft);
  void ReadRareOpcode(Draft& draft);
  void ReadConstant(Draft& draft);
  Properties ReadConstantValue(Shape shape);
  Instruction* ReadOperand(Scope& scope);
  Instruction* ReadElementIndices(Scope& scope, const char* start,
                                  Instruction* value);
  Instruction* FindInstruction(const Scope& scope, std::string_view name);
  void CheckArity(Opcode opcode, std::string_view spelling, size_t operands);
  void CheckCompleteness(const Draft& draft);
  void ApplyDefaults(Draft& draft);
  void InferResultShape(Draft& draft);
  Instruction* Add(Scope& scope, Draft& draft, NameParts name = {});

  // --- async_reader.cc
  void WrapInAsyncComputation(Draft& draft);
  void ContinueAsyncOperation(const Instruction* step);
  void BindParameters(Computation* wrapper, absl::Span<const Shape> shapes);
  void CheckOperandsAreBound();

  // --- attribute_reader.cc
  void ReadAttributes(const Scope& scope, Draft& draft);
  static std::optional<Tail> TailOf(const Draft& draft);
  void ReadAttribute(const Scope& scope, Draft& draft);
  bool ReadAnnotation(const Scope& scope, std::string_view key, Draft& draft);
  void ReadField(Field field, std::string_view key, Draft& draft);
  void ReadRareAttribute(std::string_view key, Draft& draft);
  void KeepUnknownAttribute(std::string_view key, Draft& draft);
  void MarkGiven(int index, std::string_view key, Draft& draft);
  Metadata ReadMetadata();

  Scanner& scanner_;
  const ParseOptions& options_;
  Module& module_;
  Context& context_;
  ShapeReader shapes_;
  FieldReader fields_;
  MetadataReader metadata_;
  RecentTexts<Head> heads_;
  RecentTexts<Tail> tails_;
  TextCache<AttributeSet> attribute_sets_;
  TextCache<Sharding> shardings_;
  // Of scalar constants, by element type.
  std::array<TextCache<Properties>, kNumElementTypes> scalars_;
  std::string_view last_metadata_text_;
  Metadata last_metadata_;

  absl::flat_hash_map<std::string_view, Computation*> computations_;
  Computation* last_computation_ = nullptr;
  // One for each depth of nesting; their tables are reused.
  std::deque<Scope> scopes_;
  int depth_ = 0;
  // They get names at the end, when it is known which are free.
  std::vector<Instruction*> unnamed_;
  absl::flat_hash_map<std::string_view, Stem> stems_;
  // The computations made for `sine-start` and its kin, with the spelling of
  // that opcode in the text; and the same by the id of each start and update.
  std::vector<std::pair<Computation*, std::string_view>> wrappers_;
  absl::flat_hash_map<uint32_t, Computation*> wrapper_of_step_;
};

}  // namespace hlopipe::text_internal

#endif  // HLOPIPE_HLO_TEXT_MODULE_READER_H_
