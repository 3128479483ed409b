// Reads a module from XLA's HloModuleProto, HloProto or HloSnapshot, binary or
// text, of old releases and new.
//
//   HLOPIPE_ASSIGN_OR_RETURN(Format format, DetectFormat(bytes));
//   HLOPIPE_ASSIGN_OR_RETURN(auto module, ReadModuleProto(bytes, format));
//   HLOPIPE_RETURN_IF_ERROR(VerifyModule(*module));
//
// It checks what the text parser checks: references, names, arity, shapes and
// the form of every field. An error names the computation and the instruction.
// The module keeps no reference to the bytes. Thread-safe.

#ifndef HLOPIPE_HLO_PROTO_READER_H_
#define HLOPIPE_HLO_PROTO_READER_H_

#include <functional>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "hlo/base/cancellation.h"
#include "hlo/io/format.h"
#include "hlo/ir/module.h"

namespace hlopipe {

struct ProtoReadOptions {
  // Keeps unknown opcodes and fields, which are otherwise errors.
  bool allow_unknown = false;
  // Hears once of each kind of thing that is no part of the program and is left
  // out, such as a profile in the metadata.
  std::function<void(std::string_view message)> warn;
  // Hears of stretches of the input that have been read; see Input::Release.
  std::function<void(std::string_view part)> release;
  // Asked for each instruction.
  const Cancellation* cancellation = nullptr;
};

// Of an HloProto or an HloSnapshot only the module is read.
absl::StatusOr<std::unique_ptr<Module>> ReadModuleProto(
    std::string_view bytes, Format format = {Content::kHloModuleProto, false},
    const ProtoReadOptions& options = {});

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_PROTO_READER_H_
