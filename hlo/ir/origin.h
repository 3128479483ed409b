// Which values of the unoptimized module a value stands for, so that a debugger
// can compare the two modules.

#ifndef HLOPIPE_HLO_IR_ORIGIN_H_
#define HLOPIPE_HLO_IR_ORIGIN_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/ir/aliasing.h"

namespace hlopipe {

class Module;

// `{"add.1" {0,1}}`: an element of what an instruction gave.
struct OriginalArray {
  bool operator==(const OriginalArray&) const = default;

  std::string instruction;
  ShapeIndex index;
};

// The value of field::kOriginalValue: `{({"a"}, ({}, {"b" {0}}))}`.
struct OriginalValue {
  // A tree like the instruction's shape, and no deeper than a shape may be.
  struct Node {
    bool operator==(const Node&) const = default;

    bool is_tuple = false;
    std::vector<Node> elements;
    std::optional<OriginalArray> array;  // Of a leaf whose origin is known.
  };

  bool operator==(const OriginalValue&) const = default;

  // One of the two is set. A synthetic call is one that the compiler made.
  bool is_synthetic_call = false;
  std::optional<Node> root;
};

// A row of the module's `origin_recovery_table`: how to get back a value that
// is gone.
struct OriginRecovery {
  OriginalArray lost;
  OriginalArray kept;
  // Makes `lost` of `kept`; null if the two are equal. An error if `source`
  // does not parse, which matters only to those who need the module.
  absl::StatusOr<std::shared_ptr<const Module>> module =
      std::shared_ptr<const Module>();
  // The module as HLO text quoted it, if it came from there.
  std::string source;
};

// A row of the module's `debug_attributes`: how an original value is logged as
// the program runs.
struct DebugAttributes {
  // The numbers are those of XLA's `DebugLogModeProto`.
  enum class LogMode : uint8_t { kNone, kDefault, kFusionDebugger };

  struct Log {
    LogMode mode = LogMode::kNone;
    int64_t callback_id = 0;
    bool partitioned = false;
    int64_t op_id = 0;
  };

  OriginalArray array;
  std::vector<Log> logs;
};

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IR_ORIGIN_H_
