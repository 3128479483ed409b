#include "compiler/pjrt/compile_options.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/wire.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"

namespace hlopipe::pjrt {
namespace {

// The numbers of the fields of XLA's messages.
enum OptionsField : uint8_t {
  kArgumentLayouts = 1,
  kBuildOptions = 3,
  kIsPortable = 4,
};
enum BuildOptionsField : uint8_t {
  kDeviceOrdinal = 1,
  kResultLayout = 2,
  kReplicas = 4,
  kPartitions = 5,
  kUseSpmd = 6,
  kUseAutoSpmd = 7,
  kAssignment = 9,
  kPropagatesToOutput = 12,
  kPropagatesToParameters = 18,
};
enum AssignmentField : uint8_t {
  kReplicaCount = 1,
  kComputationCount = 2,
  kComputationDevices = 3,
};
enum ShapeField : uint8_t { kType = 2, kTupleShapes = 4, kLayout = 5 };
constexpr uint32_t kReplicaDeviceIds = 1;
constexpr uint32_t kMinorToMajor = 1;

int64_t NumberIn(const WireField& field) {
  return static_cast<int64_t>(
      WireReader(field.payload).NextVarint().value_or(0));
}

template <typename List>
absl::Status AppendNumbers(const WireField& field, List& list) {
  WireReader reader(field.payload);
  while (const std::optional<uint64_t> number = reader.NextVarint())
    list.push_back(static_cast<typename List::value_type>(*number));
  return reader.status();
}

// Of the repeated field `number` of `message`.
template <typename List>
absl::Status AppendNumbers(std::string_view message, uint32_t number,
                           List& list) {
  return ForEachField(message, [&](const WireField& field) {
    return field.number == number ? AppendNumbers(field, list)
                                  : absl::OkStatus();
  });
}

absl::Status AppendOrders(std::string_view shape, int depth,
                          std::vector<DimVector>& orders) {
  if (depth > kMaxTupleDepth) return InvalidArgument("a shape is too deep");
  bool is_tuple = false;
  DimVector order;
  HLOPIPE_RETURN_IF_ERROR(ForEachField(shape, [&](const WireField& field) {
    if (field.number == kType)
      is_tuple = NumberIn(field) == static_cast<int>(ElementType::kTuple);
    if (field.HasPayload(kTupleShapes))
      return AppendOrders(field.payload, depth + 1, orders);
    if (field.HasPayload(kLayout))
      return AppendNumbers(field.payload, kMinorToMajor, order);
    return absl::OkStatus();
  }));
  if (!is_tuple) orders.push_back(order);
  return absl::OkStatus();
}

absl::Status ReadBuildOption(const WireField& field, CompileOptions& options) {
  switch (field.number) {
    case kDeviceOrdinal:
      options.device_ordinal = NumberIn(field);
      break;
    case kResultLayout:
      return AppendOrders(field.payload, 0, options.result_orders);
    case kReplicas:
      options.replicas = NumberIn(field);
      break;
    case kPartitions:
      options.partitions = NumberIn(field);
      break;
    case kUseSpmd:
      options.use_spmd_partitioning = NumberIn(field) != 0;
      break;
    case kUseAutoSpmd:
      options.use_auto_spmd_partitioning = NumberIn(field) != 0;
      break;
    case kAssignment:
      return ForEachField(field.payload, [&](const WireField& part) {
        return part.HasPayload(kComputationDevices)
                   ? AppendNumbers(part.payload, kReplicaDeviceIds,
                                   options.devices.emplace_back())
                   : absl::OkStatus();
      });
    case kPropagatesToOutput:
      return AppendNumbers(field, options.propagates_to_output);
    case kPropagatesToParameters:
      return AppendNumbers(field, options.propagates_to_parameters);
    default:
      break;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<CompileOptions> CompileOptions::Parse(std::string_view bytes) {
  CompileOptions options;
  const absl::Status status = ForEachField(bytes, [&](const WireField& field) {
    if (field.number == kIsPortable) options.is_portable = NumberIn(field) != 0;
    if (field.HasPayload(kArgumentLayouts))
      return AppendOrders(field.payload, 0, options.argument_orders);
    if (!field.HasPayload(kBuildOptions)) return absl::OkStatus();
    options.use_spmd_partitioning = false;  // A message leaves out `false`.
    return ForEachField(field.payload, [&](const WireField& option) {
      return ReadBuildOption(option, options);
    });
  });
  HLOPIPE_RETURN_IF_ERROR(WithContext(status, "the compile options"));
  if (options.replicas < 0 || options.partitions < 0) {
    return InvalidArgument("the compile options ask for ", options.replicas,
                           " replicas of ", options.partitions, " partitions");
  }
  // XLA writes -1 for none.
  if (options.device_ordinal < 0) options.device_ordinal = 0;
  return options;
}

std::string SerializeAssignment(Dims ids, int64_t replicas,
                                int64_t partitions) {
  std::string proto;
  AppendWireNumber(kReplicaCount, replicas, &proto);
  AppendWireNumber(kComputationCount, partitions, &proto);
  for (int64_t partition = 0; partition < partitions; ++partition) {
    std::string devices;
    for (int64_t replica = 0; replica < replicas; ++replica)
      AppendWireNumber(kReplicaDeviceIds, ids[replica * partitions + partition],
                       &devices);
    AppendWireBytes(kComputationDevices, devices, &proto);
  }
  return proto;
}

}  // namespace hlopipe::pjrt
