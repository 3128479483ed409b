// Turns running out of memory into a status, at the edge of the library.
//
//     const auto run = [&] { return pipeline.Run(module, options).status(); };
//     return GuardMemory(run, /*abandon=*/[&] { Forget(module); });
//
// The library is built without exceptions, and neither abseil's containers nor
// protobuf survive a failed allocation. So there are two lines of defence:
//
// 1. Work that polls a Cancellation stops while a margin of memory is left. It
//    returns as from any error, and frees what it had.
// 2. If an allocation fails all the same, std::bad_alloc passes through the
//    library's frames without running a destructor. What they held is never
//    touched again, nor freed. A reserve is then released, so that the caller
//    can go on.

#ifndef HLOPIPE_HLO_BASE_OUT_OF_MEMORY_H_
#define HLOPIPE_HLO_BASE_OUT_OF_MEMORY_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace hlopipe {

inline constexpr char kOutOfMemoryMessage[] = "out of memory";

// A ResourceExhausted, which IsOutOfMemory tells from the refusal of an input
// that is past a limit, even after it has been given a context.
absl::Status OutOfMemory();
bool IsOutOfMemory(const absl::Status& status);

// Runs `work` under both defences. After a failed allocation it calls
// `abandon`, which must keep everybody from using or destroying what `work` was
// changing. If the program has called std::set_new_handler, no margin is
// watched and no reserve is held.
absl::Status GuardMemory(
    absl::FunctionRef<absl::Status()> work,
    absl::FunctionRef<void()> abandon = [] {});

// Runs `work` under the second defence alone, without a reserve, and returns
// false if an allocation failed. It is for work too small to be worth
// GuardMemory's system calls.
bool CompletesInMemory(absl::FunctionRef<void()> work);

// Whether this thread is inside GuardMemory, and has used up the margin. Cheap.
bool MemoryIsShort();

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_BASE_OUT_OF_MEMORY_H_
