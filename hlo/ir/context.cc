#include "hlo/ir/context.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_set.h"
#include "absl/hash/hash.h"
#include "hlo/ir/interning.h"
#include "hlo/ir/literal.h"

namespace hlopipe {
namespace {

// Keeps its hash, so that growing the table reads no value again.
struct Entry {
  std::string_view bytes() const {
    return {data, reinterpret_cast<const uint64_t*>(data)[-1]};
  }

  size_t hash;
  const char* data;
};

struct Probe {
  std::string_view bytes() const { return view; }

  size_t hash;
  std::string_view view;
};

struct StoredHash {
  using is_transparent = void;
  size_t operator()(const auto& key) const { return key.hash; }
};

struct SameBytes {
  using is_transparent = void;
  bool operator()(const auto& a, const auto& b) const {
    return a.hash == b.hash && a.bytes() == b.bytes();
  }
};

struct HashedLiteral {
  bool operator==(const HashedLiteral&) const = default;

  size_t hash;
  Literal literal;
};

}  // namespace

struct Context::Tables {
  struct Record {
    bool operator==(const Record& other) const {
      return hash == other.hash && type == other.type &&
             type->equal(value, other.value);
    }

    size_t hash;
    const RecordType* type;
    const void* value;
  };

  ~Tables() {
    for (const Record& record : records) record.type->destroy(record.value);
  }

  // Apart from the instructions, so that walks over those read less memory.
  Arena values;
  absl::flat_hash_set<Entry, StoredHash, SameBytes> arrays;
  absl::node_hash_set<HashedLiteral, StoredHash> literals;
  absl::flat_hash_set<Record, StoredHash> records;  // They lie in `values`.
};

Context::Context() : tables_(std::make_unique<Tables>()) {}
Context::~Context() = default;

const void* Context::InternBytes(std::string_view bytes) {
  if (bytes.empty()) return nullptr;
  const Probe probe = {absl::HashOf(bytes), bytes};
  const auto store = [&](const auto& construct) {
    auto* size = static_cast<uint64_t*>(
        tables_->values.Allocate(sizeof(uint64_t) + bytes.size()));
    *size = bytes.size();
    std::memcpy(size + 1, bytes.data(), bytes.size());
    construct(Entry{probe.hash, reinterpret_cast<const char*>(size + 1)});
  };
  return tables_->arrays.lazy_emplace(probe, store)->data;
}

const void* Context::FindOrStore(const RecordType& type, size_t hash,
                                 void* record) {
  const auto store = [&](const auto& construct) {
    void* const place = tables_->values.Allocate(type.size);
    type.move_to(record, place);
    construct(Tables::Record{hash, &type, place});
  };
  return tables_->records
      .lazy_emplace(Tables::Record{hash, &type, record}, store)
      ->value;
}

const Literal* Context::InternLiteral(const Literal& literal) {
  const Literal compact = literal.Compact();
  return &tables_->literals.insert({compact.Hash(), compact}).first->literal;
}

}  // namespace hlopipe
