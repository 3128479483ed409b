// What PJRT's handles for an array and for a layout point to.

#ifndef HLOPIPE_COMPILER_PJRT_BUFFER_H_
#define HLOPIPE_COMPILER_PJRT_BUFFER_H_

#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "compiler/pjrt/arrays.h"
#include "compiler/pjrt/c_api.h"
#include "compiler/pjrt/client.h"
#include "compiler/pjrt/memory.h"
#include "hlo/ir/element_type.h"

// Whoever uses its block shares it meanwhile, so it may be deleted at any time.
struct PJRT_Buffer {
 public:
  using Block = hlopipe::pjrt::Block;

  PJRT_Buffer(hlopipe::pjrt::ArrayForm form, hlopipe::pjrt::Memory& memory,
              Block::Ptr block)
      : form_(std::move(form)), memory_(memory), block_(std::move(block)) {}

  const hlopipe::pjrt::ArrayForm& form() const { return form_; }
  hlopipe::pjrt::Memory& memory() const { return memory_; }

  // Fails once it is deleted.
  absl::StatusOr<Block::Ptr> Share();
  bool IsDeleted();
  void Delete();

  // While there are any, the block stays as it is, even if this is deleted or
  // donated.
  absl::Status AddExternalReference();
  absl::Status DropExternalReference();

 private:
  const hlopipe::pjrt::ArrayForm form_;
  hlopipe::pjrt::Memory& memory_;
  std::mutex mutex_;
  Block::Ptr block_;
  Block::Ptr external_;
  int external_references_ = 0;
};

struct PJRT_Layouts_MemoryLayout {
  explicit PJRT_Layouts_MemoryLayout(const hlopipe::pjrt::ArrayForm& form);

  std::string text;  // As in HLO: `{1,0}`.
};

namespace hlopipe::pjrt {

PJRT_Buffer_Type BufferTypeOf(ElementType type);

void ServeBuffers(PJRT_Api& api, PJRT_Layouts_Extension& layouts);

}  // namespace hlopipe::pjrt

#endif  // HLOPIPE_COMPILER_PJRT_BUFFER_H_
