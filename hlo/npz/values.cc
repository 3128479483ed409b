#include "hlo/npz/values.h"

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "hlo/base/errors.h"
#include "hlo/eval/arguments.h"

namespace hlopipe {
namespace {

std::string ArrayName(int64_t index) { return absl::StrCat("arr_", index); }

absl::flat_hash_map<std::string_view, const NpzArray*> ByName(
    absl::Span<const NpzArray> arrays) {
  absl::flat_hash_map<std::string_view, const NpzArray*> by_name;
  for (const NpzArray& array : arrays) by_name[array.name] = &array;
  return by_name;
}

int64_t CountArrays(Shape shape) {
  int64_t count = shape.is_array();
  for (Shape element : shape.elements()) count += CountArrays(element);
  return count;
}

Literal RandomArray(Shape shape, std::mt19937_64& random) {
  return GenerateArray(shape, [&](Literal& parts, int64_t i) {
    const ElementType type = parts.type();
    if (!IsFloat(type)) {
      parts.SetInt(i, random() % (type == ElementType::kPred ? 2 : 8));
      return;
    }
    const double fraction = static_cast<double>(random() >> 11) * 0x1p-53;
    // f8e8m0fnu has no sign, so its values are in (0, 1].
    parts.SetDouble(
        i, type == ElementType::kF8E8M0FNU ? 1 - fraction : 2 * fraction - 1);
  });
}

// Appends the arrays in `value`, and takes their bytes from `room`. Returns
// false once that has run out.
bool AppendArrays(const Literal& value, int64_t& room,
                  std::vector<NpzArray>& arrays) {
  if (!IsArrayType(value.type())) {
    return absl::c_all_of(value.elements(), [&](const Literal& element) {
      return AppendArrays(element, room, arrays);
    });
  }
  arrays.push_back({ArrayName(std::ssize(arrays)), value});
  room -= value.element_count() * ByteWidth(value.type());
  return room >= 0;
}

}  // namespace

int64_t CountInputArrays(const Computation* entry) {
  int64_t count = 0;
  for (const Instruction* parameter : entry->parameters())
    count += CountArrays(parameter->shape());
  return count;
}

std::vector<std::vector<int64_t>> InputDims(absl::Span<const NpzArray> arrays) {
  const auto by_name = ByName(arrays);
  std::vector<std::vector<int64_t>> all;
  while (true) {
    const auto found = by_name.find(ArrayName(std::ssize(all)));
    if (found == by_name.end()) return all;
    const Dims dims = found->second->value.dims();
    all.emplace_back(dims.begin(), dims.end());
  }
}

absl::StatusOr<std::vector<Literal>> ArgumentsFromArrays(
    const Computation* entry, absl::Span<const NpzArray> arrays) {
  if (const int64_t wanted = CountInputArrays(entry);
      wanted != std::ssize(arrays))
    return InvalidArgument("the program takes ", wanted,
                           wanted == 1 ? " array" : " arrays",
                           ", but the archive has ", arrays.size());
  const auto by_name = ByName(arrays);
  int64_t next = 0;
  return MakeArguments(entry, [&](Shape shape) -> absl::StatusOr<Literal> {
    const std::string name = ArrayName(next++);
    const auto found = by_name.find(name);
    if (found == by_name.end())
      return InvalidArgument(
          "the archive has no ", name, ", but names such as ",
          absl::CHexEscape(arrays[next - 1].name),
          "; pass the arrays to np.savez in order, without keywords");
    return found->second->As(shape.type());
  });
}

absl::StatusOr<std::vector<Literal>> RandomArguments(
    const Computation* entry, absl::Span<const Shape> shapes, uint64_t seed,
    int64_t max_bytes) {
  std::mt19937_64 random(seed);
  int64_t room = max_bytes;
  return MakeArguments(
      entry, shapes, [&](Shape shape) -> absl::StatusOr<Literal> {
        if (absl::c_linear_search(shape.dims(), kUnboundedSize))
          return InvalidArgument("nothing tells the sizes of ", shape,
                                 "; give it with --inputs");
        room -= shape.ByteSize();
        if (room < 0)
          return ResourceExhausted("the inputs take more than the limit of ",
                                   max_bytes, " bytes");
        return RandomArray(shape, random);
      });
}

absl::StatusOr<std::vector<NpzArray>> ResultArrays(const Literal& result,
                                                   int64_t max_bytes) {
  std::vector<NpzArray> arrays;
  int64_t room = max_bytes;
  if (!AppendArrays(result, room, arrays))
    return ResourceExhausted("the results take more than the limit of ",
                             max_bytes, " bytes");
  return arrays;
}

}  // namespace hlopipe
