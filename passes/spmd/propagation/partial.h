// What is known so far of how an array is split.

#ifndef HLOPIPE_PASSES_SPMD_PROPAGATION_PARTIAL_H_
#define HLOPIPE_PASSES_SPMD_PROPAGATION_PARTIAL_H_

#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/container/node_hash_set.h"
#include "absl/status/statusor.h"
#include "hlo/ir/sharding.h"
#include "passes/spmd/split.h"

namespace hlopipe::spmd {

// Propagation only ever appends axes to the open dimensions of one.
struct Partial {
  bool operator==(const Partial&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Partial& partial) {
    return H::combine(std::move(hash), partial.split, partial.barred,
                      partial.closed);
  }

  bool is_closed(int64_t dim) const { return closed >> dim & 1; }
  // The axes that can split it no further.
  Axes Taken() const;

  Split split;
  // Axes, of the order of `split`, that propagation may not add.
  Axes barred;
  uint64_t closed = 0;  // A bit for each dimension.
  // Whether any dimension has an axis. Interning sets it.
  bool is_cut = false;
};

// What a sharding in the program says of an array.
struct Statement {
  // A dimension that is closed and uncut until the turn of its priority.
  struct Deferred {
    int64_t priority;
    int64_t dim;
    Axes axes;
    bool is_closed;
  };

  const Partial* at_first = nullptr;
  std::vector<Deferred> deferred;
};

// Owns them. Equal Partials are the same pointer.
class Partials {
 public:
  explicit Partials(Context& context, Splits& splits)
      : context_(context), splits_(splits) {}

  Splits& splits() { return splits_; }

  const Partial* Intern(Partial partial);
  // Uncut, and open in all dimensions.
  const Partial* Open(int64_t rank);

  // `sharding` is no tuple. If it has no note that tells, the bits of `open`
  // are the dimensions that may be split further.
  absl::StatusOr<const Statement*> Read(Sharding sharding, int64_t rank,
                                        uint64_t open = 0);

 private:
  Context& context_;
  Splits& splits_;
  absl::node_hash_set<Partial> interned_;
  std::vector<const Partial*> open_;  // By rank.
  absl::node_hash_map<std::tuple<Sharding, int64_t, uint64_t>, Statement> read_;
};

// The longest major part of `axes` whose size divides `size`.
Axes PrefixThatDivides(AxisSpan axes, int64_t size);

}  // namespace hlopipe::spmd

#endif  // HLOPIPE_PASSES_SPMD_PROPAGATION_PARTIAL_H_
