// Which values of the unoptimized module a value stands for. See codec.h.

#ifndef HLOPIPE_HLO_TEXT_ORIGIN_H_
#define HLOPIPE_HLO_TEXT_ORIGIN_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hlo/text/scanner.h"

namespace hlopipe {

// `{"add.1" {0,1}}`: an element of what an instruction gave.
struct OriginalArray {
  std::string instruction;
  std::vector<int64_t> index;
};

// The parts of field::kOriginalValue: `{({"a"}, ({}, {"b" {0}}))}`.
struct OriginalValue {
  // A tree like the instruction's shape.
  struct Node {
    bool is_tuple = false;
    std::vector<Node> elements;
    std::optional<OriginalArray> array;  // Of a leaf whose origin is known.
  };

  bool is_synthetic_call = false;  // `{[synthetic_call]}`, without a tree.
  Node root;
};

// The module's `origin_recovery_table`: how to get back values that are gone.
struct OriginRecoveryTable {
  struct Entry {
    OriginalArray lost;
    OriginalArray kept;
    std::string module;  // HLO text that makes `lost` of `kept`; may be empty.
  };

  std::vector<Entry> entries;
};

// The module's `debug_attributes`: which original values are logged as the
// program runs, and how.
struct DebugAttributeTable {
  // The numbers are those of XLA's `DebugLogModeProto`.
  enum class LogMode : uint8_t { kNone, kDefault, kFusionDebugger };

  struct Log {
    LogMode mode = LogMode::kNone;
    int64_t callback_id = 0;
    bool partitioned = false;
    int64_t op_id = 0;
  };
  struct Entry {
    OriginalArray array;
    std::vector<Log> logs;
  };

  std::vector<Entry> entries;
};

void ReadText(text_internal::Scanner& scanner, OriginalValue& value);
void ReadText(text_internal::Scanner& scanner, DebugAttributeTable& table);
void ReadText(text_internal::Scanner& scanner, OriginRecoveryTable& table);
void AppendText(const OriginalValue& value, std::string& out);
void AppendText(const DebugAttributeTable& table, std::string& out);
void AppendText(const OriginRecoveryTable& table, std::string& out);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_TEXT_ORIGIN_H_
