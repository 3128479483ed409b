#include "compiler/pjrt/stored.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "compiler/pjrt/plugin_flags.h"
#include "compiler/pjrt/signature.h"
#include "hlo/base/errors.h"
#include "hlo/base/release.h"
#include "hlo/base/status_macros.h"
#include "hlo/io/wire.h"
#include "hlo/proto/reader.h"
#include "hlo/proto/writer.h"
#include "hlo/verify/verifier.h"

namespace hlopipe::pjrt {
namespace {

// The bytes are this, a message in protobuf's encoding, and a checksum of it.
constexpr std::string_view kMagic = "hlopipe executable\n";
constexpr size_t kChecksumSize = 16;

enum StoredField : uint8_t {
  kMaker = 1,
  kOptions,
  kFingerprint,
  kModule,
  kSaved,
  kArgument,
  kResult,
};
enum SlotField : uint8_t { kKind = 1, kOrder, kSharding };

std::string MakerOf(const Backend& backend) {
  const Backend::Description& about = backend.description();
  return absl::StrCat("the platform '", about.name, "' of version '",
                      about.version, "', on hlopipe ", kRelease,
                      " and the processor '", about.processor, "'");
}

std::string Checksum(std::string_view message) {
  return absl::StrCat(
      absl::Hex(std::hash<std::string_view>()(message), absl::kZeroPad16));
}

// Only what does not follow from the module.
std::string Serialize(const Slot& slot) {
  std::string bytes;
  AppendWireNumber(kKind, static_cast<uint64_t>(slot.kind), &bytes);
  for (const int64_t dimension : slot.form.order)
    AppendWireNumber(kOrder, dimension, &bytes);
  AppendWireBytes(kSharding, slot.sharding, &bytes);
  return bytes;
}

absl::Status ReadSlot(std::string_view bytes, Slot& slot) {
  return ForEachField(bytes, [&](const WireField& field) {
    const uint64_t number = WireReader(field.payload).NextVarint().value_or(0);
    if (field.number == kSharding) slot.sharding = field.payload;
    if (field.number == kOrder)
      slot.form.order.push_back(static_cast<int64_t>(number));
    if (field.number != kKind) return absl::OkStatus();
    if (number >= kMemoryKindNames.size())
      return InvalidArgument("there is no memory kind ", number);
    slot.kind = static_cast<MemoryKind>(number);
    return absl::OkStatus();
  });
}

}  // namespace

absl::StatusOr<std::string> Store(const Compiled& compiled) {
  std::string bytes;
  AppendWireBytes(kMaker, MakerOf(*compiled.backend), &bytes);
  AppendWireBytes(kOptions, compiled.options, &bytes);
  AppendWireBytes(kFingerprint, compiled.fingerprint, &bytes);
  {
    const std::lock_guard lock(compiled.module_mutex);
    HLOPIPE_ASSIGN_OR_RETURN(const std::string module,
                             WriteModuleProto(*compiled.module));
    AppendWireBytes(kModule, module, &bytes);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const std::string saved, compiled.program->Save());
  AppendWireBytes(kSaved, saved, &bytes);
  for (const Slot& slot : compiled.signature.arguments)
    AppendWireBytes(kArgument, Serialize(slot), &bytes);
  for (const Slot& slot : compiled.signature.results)
    AppendWireBytes(kResult, Serialize(slot), &bytes);
  return Seal(bytes);
}

std::string Seal(std::string_view message) {
  return absl::StrCat(kMagic, message, Checksum(message));
}

absl::StatusOr<CompiledPtr> Restore(std::shared_ptr<Backend> backend,
                                    std::string_view bytes) {
  if (!absl::ConsumePrefix(&bytes, kMagic) || bytes.size() < kChecksumSize)
    return InvalidArgument("these bytes are no executable of hlopipe's");
  const std::string_view message =
      bytes.substr(0, bytes.size() - kChecksumSize);
  if (!bytes.ends_with(Checksum(message)))
    return absl::DataLossError("the stored executable is damaged");

  auto compiled = std::make_shared<Compiled>(std::move(backend));
  Signature& signature = compiled->signature;
  std::string_view module, saved;
  HLOPIPE_RETURN_IF_ERROR(ForEachField(message, [&](const WireField& field) {
    // Another version may mean something else by the rest.
    if (field.number == kMaker &&
        field.payload != MakerOf(*compiled->backend)) {
      return absl::FailedPreconditionError(
          absl::StrCat("the executable was stored by ", field.payload,
                       ", and this is ", MakerOf(*compiled->backend)));
    }
    if (field.number == kOptions) compiled->options = field.payload;
    if (field.number == kFingerprint) compiled->fingerprint = field.payload;
    if (field.number == kModule) module = field.payload;
    if (field.number == kSaved) saved = field.payload;
    if (field.number == kArgument)
      return ReadSlot(field.payload, signature.arguments.emplace_back());
    if (field.number == kResult)
      return ReadSlot(field.payload, signature.results.emplace_back());
    return absl::OkStatus();
  }));
  HLOPIPE_ASSIGN_OR_RETURN(compiled->module, ReadModuleProto(module));
  HLOPIPE_RETURN_IF_ERROR(VerifyModule(*compiled->module));

  PluginFlags flags(*compiled->backend);
  HLOPIPE_RETURN_IF_ERROR(flags.Parse());
  HLOPIPE_RETURN_IF_ERROR(Load(flags.options(), saved, *compiled));
  return compiled;
}

}  // namespace hlopipe::pjrt
