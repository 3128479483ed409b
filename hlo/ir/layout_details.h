// What a layout says beyond the order of the dimensions. HLO text has it after
// a colon: `f32[16,256]{1,0:T(8,128)S(1)}`.
//
//     LayoutDetails details = {.tiles = {{8, 128}}, .memory_space = 1};
//     Shape tiled = shape.WithLayout({shape.minor_to_major(), &details});

#ifndef HLOPIPE_HLO_IR_LAYOUT_DETAILS_H_
#define HLOPIPE_HLO_IR_LAYOUT_DETAILS_H_

#include <cstdint>
#include <limits>
#include <vector>

#include "absl/status/status.h"
#include "hlo/ir/element_type.h"

namespace hlopipe {

struct LayoutDetails {
  // As the size of a tile's dimension: merged into the next one. Written `*`.
  static constexpr int64_t kCombinedDimension =
      std::numeric_limits<int64_t>::min();

  // Where a dimension is cut into pieces that lie in different memories.
  struct Split {
    bool operator==(const Split&) const = default;

    int64_t dimension = 0;
    std::vector<int64_t> indices;
  };

  // Fails on a negative number, or a type of indices that is no integer.
  absl::Status Validate() const;
  bool operator==(const LayoutDetails&) const = default;

  std::vector<std::vector<int64_t>> tiles;           // T(8,128)(2,1)
  int64_t tail_padding_alignment = 1;                // L(4)
  ElementType index_type = ElementType::kInvalid;    // #(u32)
  ElementType pointer_type = ElementType::kInvalid;  // *(u64)
  int64_t element_size_in_bits = 0;                  // E(4)
  int64_t memory_space = 0;                          // S(1)
  std::vector<Split> splits;                         // SC(0:2,4)
  int64_t dynamic_shape_metadata_prefix_bytes = 0;   // M(8)
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_LAYOUT_DETAILS_H_
