// What a module says about itself, apart from its computations.

#ifndef HLOPIPE_HLO_IR_MODULE_CONFIG_H_
#define HLOPIPE_HLO_IR_MODULE_CONFIG_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hlo/ir/aliasing.h"
#include "hlo/ir/attribute_set.h"
#include "hlo/ir/origin.h"
#include "hlo/ir/shape.h"

namespace hlopipe {

// The source positions that `stack_frame_id` refers to. All ids count from 1,
// and 0 means none.
struct StackFrameIndex {
  struct Location {
    int32_t file_name_id = 0;
    int32_t function_name_id = 0;
    int32_t line = 0;
    int32_t end_line = 0;
    int32_t column = 0;
    int32_t end_column = 0;
  };
  struct Frame {
    int32_t location_id = 0;
    int32_t parent_frame_id = 0;
  };

  std::vector<std::string> file_names;
  std::vector<std::string> function_names;
  std::vector<Location> locations;
  std::vector<Frame> frames;
};

struct ProgramShape {
  std::vector<Shape> parameters;
  Shape result;
};

struct ModuleConfig {
  // An entry of the `HloModule` line.
  struct TextSetting {
    std::string key;
    // Only of a key that --allow-unknown let in: the value as it was written.
    std::string unknown_value;
  };

  // Whether several partitions run this same program.
  bool is_spmd() const {
    return num_partitions > 1 || use_auto_spmd_partitioning ||
           has_spmd_signature;
  }

  // --- Devices. A count of 1 may also mean that the input gave none.

  int64_t replica_count = 1;
  int64_t num_partitions = 1;
  bool use_auto_spmd_partitioning = false;
  // `proto_only_fields` has the shardings that XLA's partitioner recorded.
  bool has_spmd_signature = false;
  // Whether propagation may choose the sharding of each parameter, and of each
  // result. A single value stands for all.
  std::vector<bool> allow_sharding_propagation_to_parameters;
  std::vector<bool> allow_sharding_propagation_to_output;

  // --- How the program is called.

  // The layouts of the parameters and the result, where they are given.
  std::optional<ProgramShape> entry_layout;
  std::vector<InputOutputAlias> aliases;
  std::vector<BufferDonor> donors;
  // A parameter that is returned as it is need not be copied.
  bool alias_passthrough_params = false;

  // --- The rest.

  // The order of each computation's instructions is its schedule.
  bool is_scheduled = false;
  AttributeSet attributes;
  std::vector<OriginRecovery> origin_recoveries;
  std::vector<DebugAttributes> debug_attributes;
  StackFrameIndex stack_frames;
  // The settings that HLO text gave, so that it is printed in the same order.
  // The members above have the values of the known ones.
  std::vector<TextSetting> text_settings;
  // The fields of HloModuleProto for which HLO text has no syntax, such as the
  // device assignment, serialized. Only hlo/proto looks inside.
  std::string proto_only_fields;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_MODULE_CONFIG_H_
