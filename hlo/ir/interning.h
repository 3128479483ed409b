// The definition of Context::InternRecord. Only this package includes it, so
// the set of records is closed, and public headers need no hashing code.

#ifndef HLOPIPE_HLO_IR_INTERNING_H_
#define HLOPIPE_HLO_IR_INTERNING_H_

#include <cstddef>
#include <memory>
#include <utility>

#include "absl/hash/hash.h"
#include "hlo/ir/arena.h"
#include "hlo/ir/context.h"

namespace hlopipe {

// Makes `Type` hashable by the given members of `self`.
#define HLOPIPE_HASH_MEMBERS(Type, ...)              \
  template <typename H>                              \
  H AbslHashValue(H hash, const Type& self) {        \
    return H::combine(std::move(hash), __VA_ARGS__); \
  }

struct Context::RecordType {
  size_t size;
  bool (*equal)(const void* a, const void* b);
  void (*move_to)(void* record, void* place);
  void (*destroy)(const void* record);
};

template <typename T>
const T* Context::InternRecord(T record) {
  static_assert(alignof(T) <= Arena::kAlignment);
  static constexpr RecordType kType = {
      sizeof(T),
      [](const void* a, const void* b) {
        return *static_cast<const T*>(a) == *static_cast<const T*>(b);
      },
      [](void* from, void* place) {
        std::construct_at(static_cast<T*>(place),
                          std::move(*static_cast<T*>(from)));
      },
      [](const void* stored) {
        std::destroy_at(static_cast<const T*>(stored));
      }};
  if (record == T()) return nullptr;
  return static_cast<const T*>(
      FindOrStore(kType, absl::HashOf(record), &record));
}

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_INTERNING_H_
