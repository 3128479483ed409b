#include "passes/schedule/liveness.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/types/span.h"

namespace hlopipe {
namespace {

std::vector<Instruction*> InstructionsOf(const Computation* computation) {
  std::vector<Instruction*> all;
  for (Instruction* instruction : computation->instructions())
    all.push_back(instruction);
  return all;
}

// Appends a buffer like `buffer` for each leaf.
void AppendBuffers(Shape shape, Buffer buffer, std::vector<Buffer>& buffers) {
  if (!shape.is_tuple()) {
    buffer.bytes = shape.ByteSize();
    return buffers.push_back(buffer);
  }
  for (Shape element : shape.elements())
    AppendBuffers(element, buffer, buffers);
}

// An asynchronous operation reads its operands until it is done.
const Instruction* StartOf(const Instruction* instruction) {
  do instruction = instruction->operand(0);
  while (instruction->is(Opcode::kAsyncUpdate));
  return instruction;
}

}  // namespace

bool PassesBuffersOn(const Instruction* instruction) {
  switch (instruction->opcode()) {
    case Opcode::kAddDependency:
    case Opcode::kBitcast:
    case Opcode::kDomain:
    case Opcode::kGetTupleElement:
    case Opcode::kOptimizationBarrier:
    case Opcode::kTuple:
      return true;
    default:
      return false;
  }
}

Liveness::Liveness(const Computation* computation)
    : Liveness(computation, InstructionsOf(computation)) {}

Liveness::Liveness(const Computation* computation,
                   absl::Span<Instruction* const> order)
    : positions_(order.size()) {
  leaves_by_id_.reserve(order.size());
  buffers_.reserve(order.size());
  leaves_.reserve(order.size());
  for (int64_t position = 0; position < positions_; ++position) {
    const Instruction* instruction = order[position];
    Define(instruction, position);
    if (PassesBuffersOn(instruction)) continue;
    const auto read_operands = [&](const Instruction* reader) {
      for (const Instruction* operand : reader->operands()) {
        for (int64_t buffer : BuffersOf(operand))
          buffers_[buffer].last = position;
      }
    };
    read_operands(instruction);
    if (FinishesAsync(instruction->opcode()))
      read_operands(StartOf(instruction));
  }
  for (int64_t index : BuffersOf(computation->root())) {
    Buffer& buffer = buffers_[index];
    buffer.last = positions_ - 1;
    if (buffer.kind == Buffer::Kind::kTemporary)
      buffer.kind = Buffer::Kind::kResult;
  }
}

void Liveness::Define(const Instruction* instruction, int64_t position) {
  Leaves leaves = {leaves_.size(),
                   static_cast<size_t>(instruction->shape().leaf_count())};
  if (instruction->is(Opcode::kTuple)) {
    for (const Instruction* operand : instruction->operands()) {
      const Leaves part = leaves_by_id_.at(operand->id());
      for (size_t i = 0; i < part.count; ++i)
        leaves_.push_back(leaves_[part.start + i]);
    }
  } else if (PassesBuffersOn(instruction)) {
    leaves.start = leaves_by_id_.at(instruction->operand(0)->id()).start;
    if (instruction->is(Opcode::kGetTupleElement))
      leaves.start += FirstLeafOf(instruction->operand(0)->shape(),
                                  instruction->Get(field::kTupleIndex));
  } else {
    using enum Buffer::Kind;
    const Buffer::Kind kind = instruction->is(Opcode::kParameter)  ? kParameter
                              : instruction->is(Opcode::kConstant) ? kConstant
                                                                   : kTemporary;
    for (size_t i = 0; i < leaves.count; ++i)
      leaves_.push_back(buffers_.size() + i);
    AppendBuffers(instruction->shape(),
                  {instruction, kind, 0, position, position}, buffers_);
  }
  leaves_by_id_[instruction->id()] = leaves;
}

int64_t Liveness::FirstLeafOf(Shape tuple, int64_t element) {
  std::vector<int64_t>& firsts =
      first_leaves_.try_emplace(tuple, 1, 0).first->second;
  while (std::ssize(firsts) <= element)
    firsts.push_back(firsts.back() +
                     tuple.element(firsts.size() - 1).leaf_count());
  return firsts[element];
}

absl::Span<const int64_t> Liveness::BuffersOf(const Instruction* value) const {
  const Leaves leaves = leaves_by_id_.at(value->id());
  return absl::MakeConstSpan(leaves_).subspan(leaves.start, leaves.count);
}

int64_t Liveness::PeakBytes() const {
  std::vector<absl::int128> growth(positions_ + 1, 0);
  for (const Buffer& buffer : buffers_) {
    if (buffer.kind != Buffer::Kind::kTemporary &&
        buffer.kind != Buffer::Kind::kResult)
      continue;
    growth[buffer.first] += buffer.bytes;
    growth[buffer.last + 1] -= buffer.bytes;
  }
  absl::int128 live = 0, peak = 0;
  for (absl::int128 bytes : growth) peak = std::max(peak, live += bytes);
  return static_cast<int64_t>(std::min<absl::int128>(peak, kMaxBufferBytes));
}

}  // namespace hlopipe
