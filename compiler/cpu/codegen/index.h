// Positions in flat arrays, and the loops that count through them.
//
// A position is kept as a sum of multiples of counters whose ranges are known,
// so that most divisions that turn it into coordinates are done while
// compiling. Every loop starts out flat, which is the best for the vectorizer.
// Where a division is left that two nested loops would make needless, the
// Indexer notes the cut, and the kernel is generated again.

#ifndef HLOPIPE_COMPILER_CPU_CODEGEN_INDEX_H_
#define HLOPIPE_COMPILER_CPU_CODEGEN_INDEX_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "compiler/cpu/codegen/builder.h"
#include "hlo/ir/shape.h"

namespace hlopipe::cpu_internal {

class Index {
 public:
  Index(int64_t constant = 0) : constant_(constant) {}
  // An `index` in [0, extent).
  Index(Value value, int64_t extent) {
    if (extent > 1) terms_.push_back({value, 1, extent});
  }

  friend Index operator+(Index a, const Index& b);
  friend Index operator*(Index a, int64_t factor);
  friend Index operator-(const Index& a, const Index& b) { return a + b * -1; }

  int64_t least() const;
  int64_t greatest() const;
  // Equal for equal sums.
  std::vector<int64_t> Key() const;

 private:
  friend class Indexer;

  struct Term {
    Value value;
    int64_t factor;
    int64_t extent;
  };

  int64_t constant_ = 0;
  llvm::SmallVector<Term, 2> terms_;
};

using Coordinates = std::vector<Index>;

Index Linearize(const Coordinates& coordinates, Dims dims);

// Names a nest of loops from one generation of a kernel to the next: an
// instruction, and which of its nests.
using LoopSite = std::pair<const Instruction*, int>;

// What one generation of a kernel tells the next.
struct LoopCuts {
  // Where each nest is cut, as the strides of its outer loops. Each divides the
  // next.
  absl::flat_hash_map<LoopSite, absl::btree_set<int64_t>> strides;
  // Where the innermost loop over the results is broken into several, in each
  // of which a concatenate or a pad takes the same choice throughout.
  std::vector<int64_t> breaks;
};

class Indexer {
 public:
  Indexer(Builder& builder, LoopCuts& cuts) : builder_(builder), cuts_(cuts) {}

  Builder& builder() const { return builder_; }
  bool found_new_cuts() const { return found_new_cuts_; }

  Value ToValue(const Index& index);
  // Both round down.
  Index Divide(const Index& index, int64_t divisor);
  Index Remainder(const Index& index, int64_t divisor);
  // Whether it is in [0, size).
  Value IsBelow(const Index& index, int64_t size);

  Coordinates Delinearize(const Index& position, Dims dims);
  // The sum of the position's coordinates, each times its stride.
  Index Restride(const Index& position, Dims dims, Dims strides);

  // A buffer may also be a scalar, which is then every element.
  Value Load(Value buffer, const Index& position);
  void Store(Value value, Value buffer, const Index& position);

  // Makes a cut, if it fits those that there are.
  void Cut(LoopSite site, int64_t stride);
  // The trip counts of the nest that counts to `count`, the outermost first.
  DimVector Extents(LoopSite site, int64_t count);
  // The values of the nest's innermost counter at which an IsBelow has changed
  // its answer, so far.
  const absl::btree_set<int64_t>& Boundaries(LoopSite site) {
    return boundaries_[site];
  }
  const std::vector<int64_t>& breaks() const { return cuts_.breaks; }
  void Break(std::vector<int64_t> breaks);
  // The position that the counters of such a nest stand for.
  Index Position(LoopSite site, Dims extents, mlir::ValueRange counters);

  // Runs `body` for each position below `count`. It returns the next state.
  using LoopBody =
      absl::FunctionRef<Values(const Index& position, const Values& state)>;
  Values Loop(LoopSite site, int64_t count, const Values& state, LoopBody body);

 private:
  struct Counter {
    LoopSite site;
    int64_t stride;
  };

  // {q, r}, where index = q * divisor + r and r is not negative.
  std::pair<Index, Index> Split(const Index& index, int64_t divisor);
  Values Nest(LoopSite site, Dims extents, Values counters, const Values& state,
              LoopBody body);

  Builder& builder_;
  LoopCuts& cuts_;
  llvm::DenseMap<Value, Counter> counters_;
  absl::flat_hash_map<LoopSite, absl::btree_set<int64_t>> boundaries_;
  bool found_new_cuts_ = false;
};

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_CODEGEN_INDEX_H_
