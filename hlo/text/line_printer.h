// Writes the lines of HLO text that stand for instructions, and the line that
// opens a computation.

#ifndef HLOPIPE_HLO_TEXT_LINE_PRINTER_H_
#define HLOPIPE_HLO_TEXT_LINE_PRINTER_H_

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/computation.h"
#include "hlo/ir/field.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/names.h"
#include "hlo/ir/opcode.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"
#include "hlo/ir/sharding.h"
#include "hlo/text/printer.h"
#include "hlo/text/text_buffer.h"

namespace hlopipe::text_internal {

class LinePrinter {
 public:
  LinePrinter(const Module& module, const PrintOptions& options,
              TextBuffer& buffer);

  // All that stands before the `{`.
  void WriteHeading(const Computation* computation);
  // Without indentation, `ROOT` and the end of the line.
  void WriteInstruction(const Instruction* instruction);
  // A whole line for each instruction.
  void WriteLines(const Computation* computation);

 private:
  class Scratch;

  // What follows the `)`, for an instruction that names no other there.
  struct Tail {
    Opcode opcode = Opcode::kConstant;  // Never that of a known tail.
    Properties properties;
    Annotations annotations;
    std::string text;
  };

  NameParts NameOf(const Instruction* instruction) const;
  std::string NameOf(const Computation* computation) const;
  void WriteName(const Instruction* instruction, Scratch& scratch);
  void WriteName(const Computation* computation);
  std::string_view TextOf(Shape shape, bool with_layout);

  void WriteInstruction(const Instruction* instruction, Scratch& scratch);
  void WriteOperands(const Instruction* instruction, Scratch& scratch);
  void WriteConstant(const Literal* literal);
  Tail* SlotForTail(const Instruction* instruction);
  void WriteTail(const Instruction* instruction);
  void WriteKey(std::string_view key);
  void WriteField(const Instruction* instruction, FieldUse use);
  void WriteCommonField(const Instruction* instruction, Field field);
  void WriteUnknownFields(const Instruction* instruction);
  void WriteAnnotations(const Instruction* instruction);

  const Module& module_;
  const PrintOptions& options_;
  TextBuffer& buffer_;
  std::string& out_;
  // By id; empty unless names are canonical.
  std::vector<uint32_t> instruction_numbers_;
  std::vector<uint32_t> computation_numbers_;
  // Values that recur are formatted once: shapes without and with layouts.
  std::array<absl::flat_hash_map<Shape, std::string>, 2> shapes_;
  absl::flat_hash_map<AttributeSet, std::string> attribute_sets_;
  absl::flat_hash_map<Sharding, std::string> shardings_;
  absl::flat_hash_map<ReplicaGroups, std::string> groups_;
  // Tails are too varied to keep them all. Empty until lines are written.
  std::vector<Tail> recent_tails_;
};

}  // namespace hlopipe::text_internal

#endif  // HLOPIPE_HLO_TEXT_LINE_PRINTER_H_
