// Tunes the heap of a program that reads a module, changes it and exits.

#ifndef HLOPIPE_TOOLS_HEAP_H_
#define HLOPIPE_TOOLS_HEAP_H_

namespace hlopipe {

// Has the first few hundred megabytes of the heap come in huge pages, which
// spares most page faults and misses in address translation. The heap then
// never shrinks, so this is for a `main` to call and not for a library. Does
// nothing where the system does not allow it.
void PreferHugePagesForHeap();

}  // namespace hlopipe

#endif  // HLOPIPE_TOOLS_HEAP_H_
