// How large the parts of a module may be. The limits are far above real use;
// they keep sizes from overflowing and recursion over shapes shallow.

#ifndef HLOPIPE_HLO_IR_LIMITS_H_
#define HLOPIPE_HLO_IR_LIMITS_H_

#include <cstdint>

namespace hlopipe {

inline constexpr int kMaxRank = 64;
inline constexpr int kMaxTupleDepth = 64;
inline constexpr int64_t kMaxTupleLeaves = int64_t{1} << 24;
// Leaves room to multiply by the bits of the widest element.
inline constexpr int64_t kMaxElementCount = int64_t{1} << 55;
// A few characters can stand for any number of devices. No more than this many
// are ever spelled out.
inline constexpr int64_t kMaxListedDevices = int64_t{1} << 20;
inline constexpr int kMaxCallees = 65535;
inline constexpr int64_t kMaxInstructions = int64_t{1} << 30;

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_LIMITS_H_
