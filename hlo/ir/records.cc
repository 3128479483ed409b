// The structs that Context::InternRecord takes.

#include <bit>
#include <cstdint>

#include "hlo/ir/aliasing.h"
#include "hlo/ir/context.h"
#include "hlo/ir/field_records.h"
#include "hlo/ir/interning.h"
#include "hlo/ir/layout_details.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/origin.h"

namespace hlopipe {

HLOPIPE_HASH_MEMBERS(OperandAlias, self.output_index, self.operand,
                     self.operand_index)
HLOPIPE_HASH_MEMBERS(OperandAliasing, self.entries)
HLOPIPE_HASH_MEMBERS(BoolList, self.values)
HLOPIPE_HASH_MEMBERS(IntLists, self.lists)
HLOPIPE_HASH_MEMBERS(ExactDouble, std::bit_cast<uint64_t>(self.value))
HLOPIPE_HASH_MEMBERS(ResultAccuracy::Tolerance, self.atol, self.rtol, self.ulps)
HLOPIPE_HASH_MEMBERS(ResultAccuracy, self.highest, self.tolerance)
HLOPIPE_HASH_MEMBERS(StatisticsViz::Statistic, self.name, self.value)
HLOPIPE_HASH_MEMBERS(StatisticsViz, self.visualizing_index, self.statistics)
HLOPIPE_HASH_MEMBERS(SparsityConfig::Operand, self.num_non_zero,
                     self.block_size, self.dimension, self.stride)
HLOPIPE_HASH_MEMBERS(SparsityConfig, self.lhs, self.rhs)
HLOPIPE_HASH_MEMBERS(ShardingDomain, self.entry, self.exit)
HLOPIPE_HASH_MEMBERS(LayoutDetails::Split, self.dimension, self.indices)
HLOPIPE_HASH_MEMBERS(LayoutDetails, self.tiles, self.tail_padding_alignment,
                     self.index_type, self.pointer_type,
                     self.element_size_in_bits, self.memory_space, self.splits,
                     self.dynamic_shape_metadata_prefix_bytes)
HLOPIPE_HASH_MEMBERS(RareMetadata, self.profile_types, self.payload,
                     self.unknown)
HLOPIPE_HASH_MEMBERS(OriginalArray, self.instruction, self.index)
HLOPIPE_HASH_MEMBERS(OriginalValue::Node, self.is_tuple, self.elements,
                     self.array)
HLOPIPE_HASH_MEMBERS(OriginalValue, self.is_synthetic_call, self.root)

template const BoolList* Context::InternRecord(BoolList);
template const IntLists* Context::InternRecord(IntLists);
template const LayoutDetails* Context::InternRecord(LayoutDetails);
template const OperandAliasing* Context::InternRecord(OperandAliasing);
template const OriginalValue* Context::InternRecord(OriginalValue);
template const RareMetadata* Context::InternRecord(RareMetadata);
template const ResultAccuracy* Context::InternRecord(ResultAccuracy);
template const ShardingDomain* Context::InternRecord(ShardingDomain);
template const SparsityConfig* Context::InternRecord(SparsityConfig);
template const StatisticsViz* Context::InternRecord(StatisticsViz);

}  // namespace hlopipe
