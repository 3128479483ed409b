// The memory that runs work in. It is kept from one run to the next, since new
// pages cost more than most kernels, and is shared among executables, so that a
// thousand of them hold no more than the largest needs.

#ifndef HLOPIPE_COMPILER_CPU_RUN_WORKSPACES_H_
#define HLOPIPE_COMPILER_CPU_RUN_WORKSPACES_H_

#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>

namespace hlopipe::cpu_internal {

class Workspaces {
 public:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  struct Block {
    int64_t bytes;
    std::unique_ptr<void, Free> memory;
  };

  // It has at least so many bytes, or no memory if the system gives none.
  Block Take(int64_t bytes);
  void Return(Block block);
  // Frees the idle blocks that were made for so many bytes.
  void Forget(int64_t bytes);

 private:
  std::mutex mutex_;
  std::multimap<int64_t, std::unique_ptr<void, Free>> idle_;  // By bytes.
};

}  // namespace hlopipe::cpu_internal

#endif  // HLOPIPE_COMPILER_CPU_RUN_WORKSPACES_H_
