// Reads the instructions of a module from serialized HloInstructionProtos.
//
// Most instructions repeat the shape, the hints, the sharding and the fields of
// an earlier one. So only the outermost level of the message is walked, and
// each part is converted when its bytes are first seen.

#ifndef HLOPIPE_HLO_PROTO_INSTRUCTION_READER_H_
#define HLOPIPE_HLO_PROTO_INSTRUCTION_READER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/io/wire.h"
#include "hlo/ir/module.h"
#include "hlo/proto/messages.h"

namespace hlopipe::internal {

// The instructions of one computation, as the proto refers to them.
struct ComputationScope {
  // Null if there is none. Recent XLA has the computation's id in the high half
  // of an instruction's id, and may leave it out of a reference.
  Instruction* Find(int64_t id) const;

  Computation* computation = nullptr;
  absl::flat_hash_map<int64_t, Instruction*> by_id;
  absl::flat_hash_set<std::string_view> names;
  int64_t high_half = 0;
};

using ComputationsById = absl::flat_hash_map<int64_t, Computation*>;

class InstructionReader {
 public:
  // All of these must outlive it. `computations` are those that may be called.
  InstructionReader(Module& module, const ComputationsById& computations,
                    absl::Span<const std::string_view> payloads,
                    LossPolicy& losses)
      : module_(module),
        computations_(computations),
        payloads_(payloads),
        losses_(losses) {}

  // Adds the instruction to the end of `scope`.
  absl::Status Read(std::string_view bytes, ComputationScope& scope);

 private:
  // The bytes of a message field. If it occurs twice, protobuf merges the two.
  class Part {
   public:
    void Add(std::string_view payload);
    bool present() const { return present_; }
    std::string_view bytes() const {
      return merged_.empty() ? first_ : merged_;
    }

   private:
    bool present_ = false;
    std::string_view first_;
    std::string merged_;
  };

  struct Parts {
    std::string_view name, opcode;
    int64_t id = 0;
    Part shape, metadata, literal, sharding, attributes;
  };

  template <typename T>
  using Cache = absl::flat_hash_map<std::string, T>;

  absl::Status Split(const WireField& field, Parts& parts);
  absl::Status Add(const Parts& parts, ComputationScope& scope);
  absl::Status Register(Instruction* instruction, int64_t id,
                        ComputationScope& scope);
  absl::StatusOr<Opcode> ReadOpcode(std::string_view name);
  absl::Status ReadOperands(Opcode opcode, const ComputationScope& scope);
  absl::Status ReadCallees(Opcode opcode);
  absl::StatusOr<Shape> ReadShape(const Part& part);
  absl::StatusOr<Annotations> ReadAnnotations(const Parts& parts);
  absl::StatusOr<Properties> ReadProperties(Opcode opcode, Shape shape,
                                            const Parts& parts);
  absl::StatusOr<Properties> ReadFields(Opcode opcode);
  absl::StatusOr<const Literal*> ReadLiteral(Opcode opcode, Shape shape,
                                             const Part& part);

  Module& module_;
  const ComputationsById& computations_;
  absl::Span<const std::string_view> payloads_;
  LossPolicy& losses_;

  Cache<Shape> shapes_;
  Cache<AttributeSet> attribute_sets_;
  Cache<Sharding> shardings_;
  std::vector<Cache<Properties>> properties_by_opcode_{kNumOpcodes};

  // Of the current instruction; members, so that their memory is reused.
  std::vector<int64_t> operand_ids_, predecessor_ids_, callee_ids_;
  std::vector<Instruction*> operands_;
  std::vector<Computation*> callees_;
  std::string other_fields_;
};

}  // namespace hlopipe::internal

#endif  // HLOPIPE_HLO_PROTO_INSTRUCTION_READER_H_
