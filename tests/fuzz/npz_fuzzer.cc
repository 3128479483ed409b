// Whatever the .npz reader accepts must be written and read back the same,
// unless it has a name that zip does not allow.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "hlo/npz/npz.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto arrays = hlopipe::ReadNpz(
      {reinterpret_cast<const char*>(data), size}, {.max_bytes = 1 << 24});
  if (!arrays.ok()) return 0;
  std::string archive;
  const auto append = [&](std::string_view bytes) { archive += bytes; };
  if (const auto status = hlopipe::WriteNpz(*arrays, append); !status.ok()) {
    if (!status.message().ends_with("invalid filename")) std::abort();
    return 0;
  }
  const auto again = hlopipe::ReadNpz(archive);
  if (!again.ok() || again->size() != arrays->size()) std::abort();
  for (size_t i = 0; i < arrays->size(); ++i) {
    const hlopipe::NpzArray &a = (*arrays)[i], &b = (*again)[i];
    if (a.name != b.name || a.is_raw != b.is_raw || a.value != b.value)
      std::abort();
  }
  return 0;
}
