// Which instructions go to a library, and how the runtime is told of them.

#ifndef HLOPIPE_COMPILER_CPU_PLAN_LIBRARY_H_
#define HLOPIPE_COMPILER_CPU_PLAN_LIBRARY_H_

#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "compiler/cpu/runtime/runtime.h"
#include "hlo/ir/instruction.h"

namespace hlopipe::cpu_internal {

// The call `function(description, operands..., result[, scratch])`; see
// runtime/runtime.h.
struct LibraryCall {
  template <typename Description>
  static LibraryCall Of(std::string_view function,
                        const Description& description) {
    std::vector<int64_t> words(sizeof(description) / sizeof(int64_t));
    std::memcpy(words.data(), &description, sizeof(description));
    return {function, words};
  }

  std::string_view function;
  std::vector<int64_t> description;
  int64_t scratch_floats = 0;
  // The addresses after the description are passed as one list.
  bool takes_list = false;
};

// The libraries count in 32 bits.
inline constexpr int64_t kMaxLibrarySize = std::numeric_limits<int32_t>::max();

// Nothing for a type that the libraries lack.
std::optional<cpu_runtime::Number> NumberOf(ElementType type);

// Nothing if no library takes the instruction as it is, or if a loop is faster.
std::optional<LibraryCall> AsLibraryCall(const Instruction* instruction);

// Whether a dot or a convolution is enough work to pay for a call.
bool IsLargeProduct(const Instruction* instruction);

// Whether it is a convolution that makes one or two features of its input, and
// slides along the last dimension. A library would fill its vectors with
// features, where a loop fills them with neighbours.
bool IsFilter(const Instruction* instruction);

// The last dimension that has more than one element; 0 if none has.
int64_t LastLongDimension(Shape shape);

// How many products each element of a dot or a convolution sums.
int64_t TermsOfProduct(const Instruction* instruction);

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_PLAN_LIBRARY_H_
