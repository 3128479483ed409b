// The values of the rarer fields that have a structure. An instruction points
// to its context's copy, or has null if the field is not set.
//
//     const ResultAccuracy& wanted = OrDefault(i->Get(field::kResultAccuracy));

#ifndef HLOPIPE_HLO_IR_FIELD_RECORDS_H_
#define HLOPIPE_HLO_IR_FIELD_RECORDS_H_

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hlo/ir/sharding.h"

namespace hlopipe {

// Equal only if the bits are, so that interning keeps NaNs and signed zeros.
struct ExactDouble {
  bool operator==(const ExactDouble& other) const {
    return std::bit_cast<uint64_t>(value) ==
           std::bit_cast<uint64_t>(other.value);
  }

  double value = 0;
};

// field::kParameterReplication, with a value for each leaf: `{true,false}`.
struct BoolList {
  bool operator==(const BoolList&) const = default;

  std::vector<bool> values;
};

// field::kPermuteSliceSizes: `{{1,2},{3,4}}`.
struct IntLists {
  bool operator==(const IntLists&) const = default;

  std::vector<std::vector<int64_t>> lists;
};

// field::kResultAccuracy: `{mode=highest}` or
// `{tolerance={atol=0,rtol=0,ulps=2}}`.
struct ResultAccuracy {
  struct Tolerance {
    bool operator==(const Tolerance&) const = default;

    ExactDouble atol;
    ExactDouble rtol;
    int64_t ulps = 0;
  };

  bool operator==(const ResultAccuracy&) const = default;

  // At most one of the two is set.
  bool highest = false;
  std::optional<Tolerance> tolerance;
};

// field::kStatistics: `{visualizing_index=0,flops=12.5}`.
struct StatisticsViz {
  struct Statistic {
    bool operator==(const Statistic&) const = default;

    std::string name;  // Of the same form as the key of a frontend attribute.
    ExactDouble value;
  };

  bool operator==(const StatisticsViz&) const = default;

  int64_t visualizing_index = 0;
  std::vector<Statistic> statistics;
};

// field::kSparsityConfig: `{lhs={sparsity=2x4 dimension=1 stride=1}}`.
struct SparsityConfig {
  struct Operand {
    bool operator==(const Operand&) const = default;

    int64_t num_non_zero = 0;
    int64_t block_size = 0;
    int64_t dimension = 0;
    int64_t stride = 0;
  };

  bool operator==(const SparsityConfig&) const = default;

  std::optional<Operand> lhs;
  std::optional<Operand> rhs;
};

// field::kDomain: the shardings on the two sides of a `domain`. A side without
// one has the empty tuple.
struct ShardingDomain {
  bool operator==(const ShardingDomain&) const = default;

  Sharding entry;
  Sharding exit;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_FIELD_RECORDS_H_
