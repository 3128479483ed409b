#include "tools/heap.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <cstddef>
#include <cstdlib>
#include <memory>

#include "absl/base/config.h"

#if defined(__GLIBC__) && !defined(ABSL_HAVE_ADDRESS_SANITIZER) && \
    !defined(ABSL_HAVE_THREAD_SANITIZER)
#include <malloc.h>

namespace hlopipe {
namespace {

bool IsUnlimited(int resource) {
  rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

}  // namespace

void PreferHugePagesForHeap() {
  constexpr size_t kReserve = size_t{384} << 20;
  constexpr size_t kHugePage = size_t{2} << 20;
  constexpr int kDefaultMaxMappings = 65536;
  // The reserve takes no memory until it is used, but counts against these.
  if (!IsUnlimited(RLIMIT_AS) || !IsUnlimited(RLIMIT_DATA)) return;
  // Grows the heap by one block, and keeps it that large once that is freed.
  if (mallopt(M_TRIM_THRESHOLD, -1) == 0) return;
  mallopt(M_MMAP_MAX, 0);
  void* const block = std::malloc(kReserve);
  mallopt(M_MMAP_MAX, kDefaultMaxMappings);
  if (block == nullptr) return;
  void* start = block;
  size_t size = kReserve;
  std::align(kHugePage, 1, start, size);
  madvise(start, size, MADV_HUGEPAGE);
  // What lies before the first huge page stays taken, and untouched. A small
  // module would otherwise live there, and spend a tenth of its time in faults.
  [[maybe_unused]] static void* const skipped =
      std::realloc(block, kReserve - size + 1);
}

}  // namespace hlopipe

#else

void hlopipe::PreferHugePagesForHeap() {}

#endif
