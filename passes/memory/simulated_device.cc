#include "passes/memory/simulated_device.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/dim_lists.h"
#include "hlo/ir/error_site.h"
#include "passes/memory/timeline.h"
#include "passes/schedule/liveness.h"

namespace hlopipe {
namespace {

using enum Opcode;

// Where a dynamic array has the size of that dimension.
int64_t OffsetOfSize(Shape array, const Allocation& allocation, int64_t dim) {
  return allocation.offset + BytesInMemory(array) - 4 * (array.rank() - dim);
}

// Calls `visit` for the runs of elements that are adjacent both in a literal
// and in memory, with their offsets there and their length, all in bytes.
void ForEachRun(Shape array, Dims dims,
                absl::FunctionRef<void(int64_t in_literal, int64_t in_memory,
                                       int64_t length)>
                    visit) {
  const int64_t width = ByteWidth(array.type());
  const int64_t bytes = CheckedElementCount(dims) * width;
  const DimVector strides = RowMajorStrides(dims);
  Dims order = array.minor_to_major();
  int64_t length = width;
  for (; !order.empty() && strides[order[0]] * width == length;
       order.remove_prefix(1))
    length *= dims[order[0]];
  DimVector index(dims.size());
  for (int64_t in_literal = 0, in_memory = 0; in_memory < bytes;
       in_memory += length) {
    visit(in_literal, in_memory, length);
    for (const int64_t dim : order) {
      in_literal += strides[dim] * width;
      if (++index[dim] < dims[dim]) break;
      in_literal -= std::exchange(index[dim], 0) * strides[dim] * width;
    }
  }
}

bool Suits(const Literal& literal, Shape array) {
  if (literal.type() != array.type() || literal.rank() != array.rank())
    return false;
  for (int64_t dim = 0; dim < array.rank(); ++dim) {
    const int64_t size = literal.dims()[dim];
    if (array.is_dynamic_dim(dim) ? size > array.dim(dim)
                                  : size != array.dim(dim))
      return false;
  }
  return true;
}

}  // namespace

SimulatedDevice::SimulatedDevice(const Module& module, const MemoryPlan& plan)
    : module_(module), plan_(plan) {
  for (const SpaceUsage& usage : plan.spaces())
    memories_[usage.space.number].resize(usage.bytes);
}

absl::Status SimulatedDevice::Start(absl::Span<const Literal> arguments) {
  const Computation* entry = module_.entry();
  if (arguments.size() != entry->parameters().size())
    return InvalidArgument(entry->name(), " takes ", entry->parameters().size(),
                           " arguments, not ", arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i)
    HLOPIPE_RETURN_IF_ERROR(Write(entry->parameter(i), arguments[i]));
  frames_ = {{nullptr, 0, entry->first()}};
  return absl::OkStatus();
}

const Instruction* SimulatedDevice::Next() {
  while (!frames_.empty()) {
    const auto [caller, callee, op] = frames_.back();
    if (op == nullptr) {
      frames_.pop_back();
      // A loop's condition and body take turns.
      if (caller != nullptr && caller->is(kWhile) &&
          (callee == 1 || Read(caller->callee(0)->root()).GetInt() != 0))
        Enter(caller, 1 - callee);
      continue;
    }
    frames_.back().next = op->next();
    if (HasNestedSteps(op)) {
      Enter(op, FirstCalleeOf(op));
    } else if (!PassesBuffersOn(op) && !op->is(kParameter) &&
               (op->literal() == nullptr || !Write(op, *op->literal()).ok())) {
      return op;
    }
  }
  return nullptr;
}

void SimulatedDevice::Enter(const Instruction* caller, size_t callee) {
  frames_.push_back({caller, callee, caller->callee(callee)->first()});
}

size_t SimulatedDevice::FirstCalleeOf(const Instruction* caller) const {
  if (!caller->is(kConditional)) return 0;
  const Literal selector = Read(caller->operand(0));
  if (selector.type() == ElementType::kPred) return selector.GetInt() ? 0 : 1;
  // An index that is out of range, negative too, takes the last branch.
  return std::min<size_t>(selector.GetInt(), caller->callees().size() - 1);
}

Literal SimulatedDevice::Read(const Instruction* value) const {
  const std::vector<Allocation> allocations = plan_.AllocationsOf(value);
  const Allocation* first = allocations.data();
  return ReadLeaves(value->shape(), first);
}

std::vector<Literal> SimulatedDevice::ReadOperands(
    const Instruction* instruction) const {
  std::vector<Literal> values;
  for (const Instruction* operand : instruction->operands())
    values.push_back(Read(operand));
  return values;
}

absl::Status SimulatedDevice::Write(const Instruction* value,
                                    const Literal& literal) {
  const std::vector<Allocation> allocations = plan_.AllocationsOf(value);
  const Allocation* first = allocations.data();
  if (WriteLeaves(value->shape(), literal, first)) return absl::OkStatus();
  return AtInstruction(
      InvalidArgument(value->name(), " is ", value->shape(), ", not ",
                      literal.GetShape(module_.context())),
      value);
}

Literal SimulatedDevice::ReadLeaves(Shape shape,
                                    const Allocation*& allocation) const {
  if (shape.is_tuple()) {
    std::vector<Literal> elements;
    for (const Shape element : shape.elements())
      elements.push_back(ReadLeaves(element, allocation));
    return Literal::Tuple(std::move(elements));
  }
  const Allocation& place = *allocation++;
  if (!shape.is_array()) return Literal::Token();
  const char* memory = memories_.at(place.space).data();
  DimVector dims(shape.dims().begin(), shape.dims().end());
  for (int64_t dim = 0; dim < shape.rank(); ++dim) {
    if (!shape.is_dynamic_dim(dim)) continue;
    int32_t size = 0;
    std::memcpy(&size, memory + OffsetOfSize(shape, place, dim), sizeof(size));
    dims[dim] = std::clamp<int64_t>(size, 0, dims[dim]);
  }
  Literal literal = Literal::Uninitialized(shape.type(), dims);
  char* elements = literal.mutable_data<char>();
  ForEachRun(shape, dims, [&](int64_t to, int64_t from, int64_t length) {
    std::memcpy(elements + to, memory + place.offset + from, length);
  });
  return literal;
}

bool SimulatedDevice::WriteLeaves(Shape shape, const Literal& literal,
                                  const Allocation*& allocation) {
  if (shape.is_tuple()) {
    if (!literal.is_tuple() ||
        literal.elements().size() != shape.elements().size())
      return false;
    for (size_t i = 0; i < shape.elements().size(); ++i) {
      if (!WriteLeaves(shape.element(i), literal.elements()[i], allocation))
        return false;
    }
    return true;
  }
  const Allocation& place = *allocation++;
  if (!shape.is_array()) return true;
  if (!Suits(literal, shape)) return false;
  char* memory = memories_.at(place.space).data();
  const Literal dense = literal.Dense();
  ForEachRun(shape, dense.dims(),
             [&](int64_t from, int64_t to, int64_t length) {
               std::memcpy(memory + place.offset + to,
                           dense.bytes().data() + from, length);
             });
  for (int64_t dim = 0; shape.is_dynamic() && dim < shape.rank(); ++dim) {
    const auto size = static_cast<int32_t>(literal.dims()[dim]);
    std::memcpy(memory + OffsetOfSize(shape, place, dim), &size, sizeof(size));
  }
  return true;
}

}  // namespace hlopipe
