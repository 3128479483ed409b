#include "hlo/mlir/bytecode/cursor.h"

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/escaping.h"
#include "hlo/base/errors.h"

namespace hlopipe::mir::bytecode {
namespace {

// The version up to which the tables of this directory are complete.
constexpr std::string_view kLatestStablehlo = "1.20.0";

constexpr uint64_t kAllowancePerByte = 8;
constexpr uint64_t kLeastAllowance = 1 << 20;

}  // namespace

std::string Printable(std::string_view text) {
  return absl::CHexEscape(text.substr(0, 200));
}

Progress::Progress(std::string_view bytes)
    : file(bytes),
      allowance(kLeastAllowance + kAllowancePerByte * bytes.size()) {}

std::string_view Cursor::Bytes(uint64_t size) {
  if (size > rest().size()) {
    Fail("the data is cut short");
    return rest();
  }
  next_ += size;
  return {next_ - size, size};
}

uint8_t Cursor::Byte() {
  const std::string_view byte = Bytes(1);
  return byte.empty() ? 0 : byte[0];
}

// The low zeros of the first byte count the bytes that follow it.
uint64_t Cursor::LongUnsigned() {
  const uint8_t first = Byte();
  const int more = std::countr_zero(first);
  uint64_t high = 0;
  int shift = 0;
  for (const uint8_t byte : Bytes(more)) {
    high |= uint64_t{byte} << shift;
    shift += 8;
  }
  if (!ok()) return 0;
  return first == 0 ? high : high << (7 - more) | first >> (more + 1);
}

bool Cursor::Spend(uint64_t amount) {
  if (amount <= progress_->allowance) {
    progress_->allowance -= amount;
  } else {
    Stop(ResourceExhausted("the file expands to far more than its size"));
  }
  return ok();
}

void Cursor::ExpectEnd() {
  if (!at_end()) Fail(rest().size(), " bytes are left over");
}

void Cursor::Stop(const absl::Status& error) {
  if (ok()) {
    progress_->status = MakeError(error.code(), error.message(), " (", section_,
                                  ", offset ", offset(), ")");
  }
  next_ = end_;
}

void Cursor::StopAtUnknown(const absl::Status& error) {
  Stop(Unimplemented(error.message(), " is unknown: the file was written by '",
                     Printable(progress_->producer),
                     "', and hlopipe knows StableHLO up to ",
                     kLatestStablehlo));
}

}  // namespace hlopipe::mir::bytecode
