#include "compiler/pjrt/buffer.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/pjrt/arrays.h"
#include "compiler/pjrt/c_api.h"
#include "compiler/pjrt/client.h"
#include "compiler/pjrt/memory.h"
#include "compiler/pjrt/serve.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"

absl::StatusOr<PJRT_Buffer::Block::Ptr> PJRT_Buffer::Share() {
  const std::lock_guard lock(mutex_);
  if (block_ != nullptr) return block_;
  return hlopipe::InvalidArgument("the buffer of ", form_.ToString(),
                                  " has been deleted or donated");
}

bool PJRT_Buffer::IsDeleted() {
  const std::lock_guard lock(mutex_);
  return block_ == nullptr;
}

void PJRT_Buffer::Delete() {
  Block::Ptr freed_after_the_lock;
  const std::lock_guard lock(mutex_);
  block_.swap(freed_after_the_lock);
}

absl::Status PJRT_Buffer::AddExternalReference() {
  HLOPIPE_ASSIGN_OR_RETURN(const Block::Ptr block, Share());
  const std::lock_guard lock(mutex_);
  external_ = block;
  ++external_references_;
  return absl::OkStatus();
}

absl::Status PJRT_Buffer::DropExternalReference() {
  Block::Ptr freed_after_the_lock;
  const std::lock_guard lock(mutex_);
  if (external_references_ == 0)
    return hlopipe::InvalidArgument("the buffer has no external reference");
  if (--external_references_ == 0) external_.swap(freed_after_the_lock);
  return absl::OkStatus();
}

PJRT_Layouts_MemoryLayout::PJRT_Layouts_MemoryLayout(
    const hlopipe::pjrt::ArrayForm& form)
    : text(absl::StrCat("{", absl::StrJoin(form.MinorToMajor(), ","), "}")) {}

namespace hlopipe::pjrt {
namespace {

using enum ElementType;

// By their PJRT_Buffer_Type.
constexpr std::array kTypes = {
    kInvalid,    kPred,   kS8,       kS16,           kS32,
    kS64,        kU8,     kU16,      kU32,           kU64,
    kF16,        kF32,    kF64,      kBF16,          kC64,
    kC128,       kF8E5M2, kF8E4M3FN, kF8E4M3B11FNUZ, kF8E5M2FNUZ,
    kF8E4M3FNUZ, kS4,     kU4,       kToken,         kS2,
    kU2,         kF8E4M3, kF8E3M4,   kF8E8M0FNU,     kF4E2M1FN,
    kS1,         kU1,     kF6E2M3FN, kF6E3M2FN};
static_assert(kTypes.size() == PJRT_Buffer_Type_F6E3M2FN + 1);

// `form`, in the order that `layout` gives, if there is one.
absl::StatusOr<ArrayForm> Arrange(const ArrayForm& form,
                                  const PJRT_Buffer_MemoryLayout* layout) {
  if (layout == nullptr) return form;
  if (layout->type == PJRT_Buffer_MemoryLayout_Type_Tiled) {
    const Dims order(layout->tiled.minor_to_major,
                     layout->tiled.minor_to_major_size);
    if (layout->tiled.num_tiles > 0)
      return Unimplemented("an array cannot be laid out in tiles");
    if (order.size() != form.dims.size() || !IsPermutation(order)) {
      return InvalidArgument("{", absl::StrJoin(order, ","),
                             "} is no layout of ", form.ToString());
    }
    return form.InOrder(order);
  }
  const Dims strides(layout->strides.byte_strides,
                     layout->strides.num_byte_strides);
  if (strides.size() == form.dims.size()) {
    DimVector order = form.InOrder({}).MinorToMajor();
    absl::c_stable_sort(
        order, [&](int64_t a, int64_t b) { return strides[a] < strides[b]; });
    ArrayForm arranged = form.InOrder(order);
    const DimVector dense = arranged.ByteStrides();
    if (absl::c_all_of(order, [&](int64_t d) {
          return form.dims[d] == 1 || dense[d] == strides[d];
        }))
      return arranged;
  }
  return Unimplemented("the strides [", absl::StrJoin(strides, ","),
                       "] are no dense layout of ", form.ToString());
}

absl::StatusOr<ArrayForm> FormOf(PJRT_Buffer_Type type, Dims dims,
                                 const PJRT_Buffer_MemoryLayout* layout) {
  if (type == PJRT_Buffer_Type_INVALID || size_t{type} >= kTypes.size())
    return InvalidArgument(size_t{type}, " is no type of elements");
  const ArrayForm form = {kTypes[type], {dims.begin(), dims.end()}};
  if (dims.size() > kMaxRank || CheckedElementCount(dims) < 0)
    return InvalidArgument("an array cannot be ", form.ToString());
  return Arrange(form, layout);
}

absl::StatusOr<Memory*> ChooseMemory(PJRT_Memory* memory, PJRT_Device* device) {
  if (memory != nullptr) return &MemoryOf(memory);
  if (device != nullptr) return &device->memory(MemoryKind::kDevice);
  return InvalidArgument("a buffer needs a memory or a device");
}

// Whatever the caller allows, the array is copied before this returns.
absl::Status FromHost(PJRT_Client_BufferFromHostBuffer_Args& args) {
  if (args.host_buffer_semantics == PJRT_HostBufferSemantics_kMutableZeroCopy)
    return Unimplemented("a buffer cannot write to the host's array");
  HLOPIPE_ASSIGN_OR_RETURN(
      ArrayForm form,
      FormOf(args.type, {args.dims, args.num_dims}, args.device_layout));
  HLOPIPE_ASSIGN_OR_RETURN(Memory* const memory,
                           ChooseMemory(args.memory, args.device));
  DimVector strides(args.byte_strides,
                    args.byte_strides + args.num_byte_strides);
  if (strides.empty()) strides = form.InOrder({}).ByteStrides();
  if (strides.size() != form.dims.size())
    return InvalidArgument(form.ToString(), " cannot have ", strides.size(),
                           " strides");
  HLOPIPE_ASSIGN_OR_RETURN(Block::Ptr block,
                           Upload(args.data, strides, form, memory->heap));
  args.buffer = new PJRT_Buffer(std::move(form), *memory, std::move(block));
  args.done_with_host_buffer = NewEvent();
  return absl::OkStatus();
}

absl::Status Uninitialized(PJRT_Client_CreateUninitializedBuffer_Args& args) {
  HLOPIPE_ASSIGN_OR_RETURN(
      ArrayForm form,
      FormOf(args.shape_element_type, {args.shape_dims, args.shape_num_dims},
             args.shape_layout));
  HLOPIPE_ASSIGN_OR_RETURN(Memory* const memory,
                           ChooseMemory(args.memory, args.device));
  HLOPIPE_ASSIGN_OR_RETURN(Block::Ptr block,
                           Block::Allocate(memory->heap, form.bytes()));
  args.buffer = new PJRT_Buffer(std::move(form), *memory, std::move(block));
  return absl::OkStatus();
}

absl::Status View(PJRT_Client_CreateViewOfDeviceBuffer_Args& args) {
  HLOPIPE_ASSIGN_OR_RETURN(
      ArrayForm form,
      FormOf(args.element_type, {args.dims, args.num_dims}, args.layout));
  HLOPIPE_ASSIGN_OR_RETURN(Memory* const memory,
                           ChooseMemory(args.memory, args.device));
  void* const address = args.device_buffer_ptr;
  if (args.stream != 0 || IsNarrow(form.type))
    return Unimplemented("a view cannot have a stream or a type below 8 bits");
  if (memory->heap->is_on_host() &&
      reinterpret_cast<uintptr_t>(address) % kHostAlignment != 0) {
    return InvalidArgument("the memory of a view is not aligned to ",
                           kHostAlignment, " bytes");
  }
  auto block =
      std::make_shared<Block>(memory->heap, address, form.bytes(),
                              [address, release = args.on_delete_callback,
                               argument = args.on_delete_callback_arg] {
                                if (release != nullptr)
                                  release(address, argument);
                              });
  args.buffer = new PJRT_Buffer(std::move(form), *memory, std::move(block));
  return absl::OkStatus();
}

absl::Status ToHost(PJRT_Buffer_ToHostBuffer_Args& args) {
  const ArrayForm& form = args.src->form();
  HLOPIPE_ASSIGN_OR_RETURN(const ArrayForm to_form,
                           Arrange(form, args.host_layout));
  if (args.dst == nullptr) {
    args.dst_size = form.bytes();
    args.event = nullptr;
    return absl::OkStatus();
  }
  if (args.dst_size < form.bytes())
    return InvalidArgument(form.ToString(), " does not fit into ",
                           args.dst_size, " bytes");
  HLOPIPE_ASSIGN_OR_RETURN(const Block::Ptr block, args.src->Share());
  HLOPIPE_RETURN_IF_ERROR(Download(*block, form, to_form, args.dst));
  args.event = NewEvent();
  return absl::OkStatus();
}

absl::Status RawToHost(PJRT_Buffer_CopyRawToHost_Args& args) {
  const auto bytes = static_cast<int64_t>(args.buffer->form().bytes());
  if (args.offset < 0 || args.transfer_size < 0 ||
      args.transfer_size > bytes - args.offset) {
    return InvalidArgument("a buffer of ", bytes, " bytes has no ",
                           args.transfer_size, " at ", args.offset);
  }
  HLOPIPE_ASSIGN_OR_RETURN(const Block::Ptr block, args.buffer->Share());
  HLOPIPE_RETURN_IF_ERROR(
      block->Read(args.offset, args.transfer_size, args.dst));
  args.event = NewEvent();
  return absl::OkStatus();
}

absl::Status Copy(PJRT_Buffer& buffer, Memory& memory, PJRT_Buffer*& copy) {
  HLOPIPE_ASSIGN_OR_RETURN(Block::Ptr block, buffer.Share());
  HLOPIPE_ASSIGN_OR_RETURN(
      block, Transfer(*block, buffer.form(), buffer.form(), memory.heap));
  copy = new PJRT_Buffer(buffer.form(), memory, std::move(block));
  return absl::OkStatus();
}

constexpr auto kGiveDefaultLayout = [](auto& args) -> absl::Status {
  HLOPIPE_ASSIGN_OR_RETURN(
      const ArrayForm form,
      FormOf(args.type, {args.dims, args.num_dims}, nullptr));
  args.layout = new PJRT_Layouts_MemoryLayout(form);
  return absl::OkStatus();
};

void ServeLayouts(PJRT_Layouts_Extension& layouts) {
  Serve(layouts.PJRT_Layouts_MemoryLayout_Destroy,
        [](auto& args) { delete args.layout; });
  Serve(layouts.PJRT_Layouts_MemoryLayout_Serialize, [](auto& args) {
    Give(args.layout->text, args.serialized_bytes, args.serialized_bytes_size,
         args.serialized_layout, args.serialized_layout_deleter);
  });
  Serve(layouts.PJRT_Layouts_PJRT_Buffer_MemoryLayout, [](auto& args) {
    args.layout = new PJRT_Layouts_MemoryLayout(args.buffer->form());
  });
  Serve(layouts.PJRT_Layouts_PJRT_Client_GetDefaultLayout, kGiveDefaultLayout);
  Serve(layouts.PJRT_Layouts_PJRT_Topology_GetDefaultLayout,
        kGiveDefaultLayout);
}

void ServeQuestions(PJRT_Api& api) {
  Serve(api.PJRT_Buffer_ElementType,
        [](auto& args) { args.type = BufferTypeOf(args.buffer->form().type); });
  Serve(api.PJRT_Buffer_Dimensions, [](auto& args) {
    Lend(args.buffer->form().dims, args.dims, args.num_dims);
  });
  Serve(api.PJRT_Buffer_UnpaddedDimensions, [](auto& args) {
    Lend(args.buffer->form().dims, args.unpadded_dims, args.num_dims);
  });
  Serve(api.PJRT_Buffer_DynamicDimensionIndices, [](auto& args) {
    args.dynamic_dim_indices = nullptr;
    args.num_dynamic_dims = 0;
  });
  Serve(api.PJRT_Buffer_GetMemoryLayout, [](auto& args) {
    // Its tail is the row-major order of any rank.
    static constexpr auto kDescending = [] {
      std::array<int64_t, kMaxRank> order = {};
      for (int d = 0; d < kMaxRank; ++d) order[d] = kMaxRank - 1 - d;
      return order;
    }();
    const ArrayForm& form = args.buffer->form();
    args.layout = {.struct_size = PJRT_Buffer_MemoryLayout_STRUCT_SIZE};
    args.layout.type = PJRT_Buffer_MemoryLayout_Type_Tiled;
    args.layout.tiled = {PJRT_Buffer_MemoryLayout_Tiled_STRUCT_SIZE};
    Lend(form.is_row_major() ? Dims(kDescending).last(form.dims.size())
                             : Dims(form.order),
         args.layout.tiled.minor_to_major,
         args.layout.tiled.minor_to_major_size);
  });
  Serve(api.PJRT_Buffer_OnDeviceSizeInBytes, [](auto& args) {
    args.on_device_size_in_bytes = args.buffer->form().bytes();
  });
  Serve(api.PJRT_Buffer_Device,
        [](auto& args) { args.device = args.buffer->memory().device; });
  Serve(api.PJRT_Buffer_Memory,
        [](auto& args) { args.memory = &args.buffer->memory(); });
  // The caller then reads it in place, which narrow types do not allow.
  Serve(api.PJRT_Buffer_IsOnCpu, [](auto& args) {
    args.is_on_cpu = args.buffer->memory().heap->is_on_host() &&
                     !IsNarrow(args.buffer->form().type);
  });
  Serve(api.PJRT_Buffer_IsDeleted,
        [](auto& args) { args.is_deleted = args.buffer->IsDeleted(); });
  Serve(api.PJRT_Buffer_ReadyEvent, [](auto& args) {
    args.event = NewEvent(args.buffer->Share().status());
  });
  Serve(api.PJRT_Buffer_UnsafePointer, [](auto& args) -> absl::Status {
    HLOPIPE_ASSIGN_OR_RETURN(const Block::Ptr block, args.buffer->Share());
    args.buffer_pointer = reinterpret_cast<uintptr_t>(block->address());
    return absl::OkStatus();
  });
  Serve(api.PJRT_Buffer_OpaqueDeviceMemoryDataPointer,
        [](auto& args) -> absl::Status {
          HLOPIPE_ASSIGN_OR_RETURN(const Block::Ptr block,
                                   args.buffer->Share());
          args.device_memory_ptr = block->address();
          return absl::OkStatus();
        });
}

}  // namespace

PJRT_Buffer_Type BufferTypeOf(ElementType type) {
  const auto* found = absl::c_find(kTypes, type);
  return found != kTypes.end()
             ? static_cast<PJRT_Buffer_Type>(found - kTypes.begin())
             : PJRT_Buffer_Type_INVALID;
}

void ServeBuffers(PJRT_Api& api, PJRT_Layouts_Extension& layouts) {
  Serve(api.PJRT_Client_BufferFromHostBuffer,
        [](auto& args) { return FromHost(args); });
  Serve(api.PJRT_Client_CreateUninitializedBuffer,
        [](auto& args) { return Uninitialized(args); });
  Serve(api.PJRT_Client_CreateViewOfDeviceBuffer,
        [](auto& args) { return View(args); });
  Serve(api.PJRT_Buffer_ToHostBuffer, [](auto& args) { return ToHost(args); });
  Serve(api.PJRT_Buffer_CopyRawToHost,
        [](auto& args) { return RawToHost(args); });
  Serve(api.PJRT_Buffer_CopyToDevice, [](auto& args) {
    return Copy(*args.buffer, args.dst_device->memory(MemoryKind::kDevice),
                args.dst_buffer);
  });
  Serve(api.PJRT_Buffer_CopyToMemory, [](auto& args) {
    return Copy(*args.buffer, MemoryOf(args.dst_memory), args.dst_buffer);
  });
  Serve(api.PJRT_Buffer_IncreaseExternalReferenceCount,
        [](auto& args) { return args.buffer->AddExternalReference(); });
  Serve(api.PJRT_Buffer_DecreaseExternalReferenceCount,
        [](auto& args) { return args.buffer->DropExternalReference(); });
  Serve(api.PJRT_Buffer_Delete, [](auto& args) { args.buffer->Delete(); });
  Serve(api.PJRT_Buffer_Destroy, [](auto& args) { delete args.buffer; });
  ServeQuestions(api);
  ServeLayouts(layouts);
}

}  // namespace hlopipe::pjrt
