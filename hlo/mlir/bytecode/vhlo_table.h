// The ops of VHLO, and what becomes of their attributes in today's StableHLO.

#ifndef HLOPIPE_HLO_MLIR_BYTECODE_VHLO_TABLE_H_
#define HLOPIPE_HLO_MLIR_BYTECODE_VHLO_TABLE_H_

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace hlopipe::mir::bytecode {

// The value that VHLO gives an attribute which today's op lacks.
enum class Default : uint8_t {
  kNone,
  kEmpty,  // Of a string, a list, a dictionary or a tensor.
  kZero,   // Or false; of a tensor, in all elements.
  kOne,    // Likewise.
  kMinusOne,
  kFirstCase,       // DEFAULT or NOTYPE: of an enumeration, of all in a list
                    // of them, or of an accuracy without tolerances.
  kNoLayoutsAtAll,  // Empty, if the operands' and the results' both are.
  kAny,             // Today's op never has it.
};

// What an attribute becomes.
enum class Form : uint8_t {
  kSame,
  kIntegers,  // A tensor becomes `array<...>`.
  kUnit,
  kSymbol,
  kSymbols,
  kChannel,   // With a `channel_type`, if there is one, a `channel_handle`.
  kGathered,  // A field of another attribute.
};

struct VhloAttribute {
  std::string_view name;
  Form form = Form::kSame;
  Default absent_if = Default::kNone;
  // The versions of the op that have it.
  uint8_t since = 1;
  uint8_t until = UINT8_MAX;
};

// An attribute whose fields VHLO has as attributes of the same names. It is
// absent if they are of the type `none`.
struct Gathering {
  std::string_view attribute;
  std::string_view record;
};

struct VhloOp {
  std::string_view name;  // Without dialect and version.
  uint8_t last_version = 1;
  // Sorted by name, as properties are written.
  std::initializer_list<VhloAttribute> attributes;
  std::initializer_list<Gathering> gatherings;
};

// Null if there is none.
const VhloOp* FindVhloOp(std::string_view name);

}  // namespace hlopipe::mir::bytecode

#endif  // HLOPIPE_HLO_MLIR_BYTECODE_VHLO_TABLE_H_
