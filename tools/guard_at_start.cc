// Guards a tool's process before its shared libraries initialize themselves,
// since memory may run out there already. Only an executable can link this.

#include <cstring>

#include "tools/process.h"

namespace {

void GuardAtStart(int argc, char** argv, char**) {
  const char* path = argc > 0 ? argv[0] : "";
  const char* slash = std::strrchr(path, '/');
  hlopipe::GuardProcess(slash != nullptr ? slash + 1 : path);
}

[[gnu::used, gnu::section(".preinit_array")]]
void (*const kAtStart)(int, char**, char**) = GuardAtStart;

}  // namespace
