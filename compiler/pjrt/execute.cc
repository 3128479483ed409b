// One launch: from the caller's buffers to addresses, and back.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "compiler/pjrt/backend.h"
#include "compiler/pjrt/buffer.h"
#include "compiler/pjrt/c_api.h"
#include "compiler/pjrt/client.h"
#include "compiler/pjrt/compile.h"
#include "compiler/pjrt/executable.h"
#include "compiler/pjrt/memory.h"
#include "compiler/pjrt/serve.h"
#include "compiler/pjrt/signature.h"
#include "hlo/base/errors.h"
#include "hlo/base/out_of_memory.h"
#include "hlo/base/status_macros.h"

namespace hlopipe::pjrt {
namespace {

// A small operation allocates nothing for these.
template <typename T>
using Few = absl::InlinedVector<T, 8>;

// The options of the caller's version, with zero for those that it lacks.
PJRT_ExecuteOptions Whole(const PJRT_ExecuteOptions* given) {
  PJRT_ExecuteOptions options = {};
  if (given != nullptr)
    std::memcpy(&options, given, std::min(given->struct_size, sizeof(options)));
  return options;
}

// The part of a launch that is on one device. Each step is taken on all devices
// before the next, so a wrong argument costs the caller no donated buffer.
class DeviceLaunch {
 public:
  DeviceLaunch(const Signature& signature, PJRT_Device& device,
               PJRT_Buffer* const* arguments)
      : signature_(signature), device_(device), buffers_(arguments) {}

  absl::Status ShareArguments();
  absl::Status AllocateResults();
  // `kept` are the arguments that must not be donated this time.
  absl::Status TakeDonations(Dims kept);
  Launch::Device Addresses();
  absl::Status ArrangeResults();
  void GiveResults(PJRT_Buffer** buffers);

 private:
  const std::shared_ptr<Heap>& heap() const {
    return device_.memory(MemoryKind::kDevice).heap;
  }
  absl::Status ShareArgument(size_t i);

  const Signature& signature_;
  PJRT_Device& device_;
  PJRT_Buffer* const* buffers_;
  Few<Block::Ptr> arguments_;
  Few<Block::Ptr> results_;
  Few<void*> addresses_;
};

absl::Status DeviceLaunch::ShareArgument(size_t i) {
  if (buffers_[i] == nullptr) return InvalidArgument("there is no buffer");
  const ArrayForm &given = buffers_[i]->form(),
                  &wanted = signature_.arguments[i].form;
  // JAX passes any empty array for a token.
  if (wanted.is_token()) return absl::OkStatus();
  if (given.type != wanted.type || given.dims != wanted.dims)
    return InvalidArgument("it is ", given.ToString(), ", not ",
                           wanted.ToString());
  const Memory& memory = buffers_[i]->memory();
  if (memory.device != &device_)
    return InvalidArgument("it is in the ", memory.text, ", not on ",
                           device_.description->text);
  HLOPIPE_ASSIGN_OR_RETURN(arguments_[i], buffers_[i]->Share());
  if (memory.heap->is_backends() && given.is_row_major())
    return absl::OkStatus();
  HLOPIPE_ASSIGN_OR_RETURN(arguments_[i], Transfer(*arguments_[i], given,
                                                   given.InOrder({}), heap()));
  return absl::OkStatus();
}

absl::Status DeviceLaunch::ShareArguments() {
  arguments_.resize(signature_.arguments.size());
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (const absl::Status status = ShareArgument(i); !status.ok())
      return WithContext(status, absl::StrCat("argument ", i));
  }
  return absl::OkStatus();
}

absl::Status DeviceLaunch::AllocateResults() {
  results_.resize(signature_.results.size());
  for (size_t i = 0; i < results_.size(); ++i) {
    const Slot& slot = signature_.results[i];
    if (slot.donor) continue;
    HLOPIPE_ASSIGN_OR_RETURN(results_[i],
                             Block::Allocate(heap(), slot.form.bytes()));
  }
  return absl::OkStatus();
}

absl::Status DeviceLaunch::TakeDonations(Dims kept) {
  for (size_t i = 0; i < results_.size(); ++i) {
    const std::optional<size_t> donor = signature_.results[i].donor;
    if (!donor) continue;
    if (!absl::c_linear_search(kept, *donor)) buffers_[*donor]->Delete();
    Block::Ptr& block = arguments_[*donor];
    // Whoever else has the block, such as another run, an external reference
    // or a second argument, must not see it change.
    if (block.use_count() > 1 || block->is_borrowed()) {
      const ArrayForm form = signature_.arguments[*donor].form.InOrder({});
      HLOPIPE_ASSIGN_OR_RETURN(block, Transfer(*block, form, form, heap()));
    }
    // Dropping a share orders this run after those that dropped theirs, which
    // reading their count does not.
    Block::Ptr(block).reset();
    results_[i] = block;
  }
  return absl::OkStatus();
}

Launch::Device DeviceLaunch::Addresses() {
  for (const Block::Ptr& block : arguments_) {
    if (block != nullptr) addresses_.push_back(block->address());
  }
  const size_t count = addresses_.size();
  for (size_t i = 0; i < results_.size(); ++i) {
    if (!signature_.results[i].form.is_token())
      addresses_.push_back(results_[i]->address());
  }
  const absl::Span<void* const> all = addresses_;
  return {device_.id(), all.first(count), all.subspan(count)};
}

absl::Status DeviceLaunch::ArrangeResults() {
  for (size_t i = 0; i < results_.size(); ++i) {
    const Slot& slot = signature_.results[i];
    if (slot.is_as_in_program()) continue;
    HLOPIPE_ASSIGN_OR_RETURN(
        results_[i], Transfer(*results_[i], slot.form.InOrder({}), slot.form,
                              device_.memory(slot.kind).heap));
  }
  return absl::OkStatus();
}

void DeviceLaunch::GiveResults(PJRT_Buffer** buffers) {
  for (size_t i = 0; i < results_.size(); ++i) {
    const Slot& slot = signature_.results[i];
    buffers[i] = new PJRT_Buffer(slot.form, device_.memory(slot.kind),
                                 std::move(results_[i]));
  }
}

absl::StatusOr<absl::Span<PJRT_Device* const>> DevicesOf(
    const PJRT_LoadedExecutable_Execute_Args& args, const Compiled& compiled) {
  absl::Span<PJRT_Device* const> devices = args.executable->devices;
  if (PJRT_Device* const& chosen = args.execute_device; chosen != nullptr) {
    if (devices.size() > 1)
      return Unimplemented("all its devices must be launched in one call");
    if (devices.empty() ? chosen->memory(MemoryKind::kDevice).heap->backend !=
                              compiled.backend
                        : chosen != devices[0])
      return InvalidArgument("it is not loaded on ", chosen->description->text);
    devices = {&chosen, 1};
  }
  if (devices.empty())
    return InvalidArgument("it is portable, so a launch must name a device");
  if (args.num_devices != devices.size())
    return InvalidArgument("it runs on ", devices.size(), " devices, not ",
                           args.num_devices);
  return devices;
}

int64_t NextRunId() {
  static std::atomic<int64_t> next = 1;
  return next++;
}

absl::Status Run(const PJRT_LoadedExecutable_Execute_Args& args,
                 const Compiled& compiled) {
  const PJRT_ExecuteOptions options = Whole(args.options);
  if (options.num_send_ops + options.num_recv_ops > 0 ||
      options.num_hlo_output_callbacks > 0)
    return Unimplemented("a launch cannot have callbacks; use an FFI handler");
  HLOPIPE_ASSIGN_OR_RETURN(const auto devices, DevicesOf(args, compiled));
  const Signature& signature = compiled.signature;
  if (args.num_args != signature.arguments.size())
    return InvalidArgument("it takes ", signature.arguments.size(),
                           " arguments, not ", args.num_args);

  absl::InlinedVector<DeviceLaunch, 1> parts;
  parts.reserve(devices.size());
  for (size_t i = 0; i < devices.size(); ++i) {
    DeviceLaunch& part = parts.emplace_back(
        signature, *devices[i],
        args.num_args > 0 ? args.argument_lists[i] : nullptr);
    HLOPIPE_RETURN_IF_ERROR(part.ShareArguments());
    HLOPIPE_RETURN_IF_ERROR(part.AllocateResults());
  }
  Few<Launch::Device> addresses;
  for (DeviceLaunch& part : parts) {
    HLOPIPE_RETURN_IF_ERROR(
        part.TakeDonations({options.non_donatable_input_indices,
                            options.num_non_donatable_input_indices}));
    addresses.push_back(part.Addresses());
  }

  Launch launch = {addresses, {devices[0]->id(), NextRunId()}};
  if (options.context != nullptr)
    launch.context.user_data = options.context->user_data;
  absl::Status status;
  if (!CompletesInMemory([&] { status = compiled.program->Run(launch); }))
    return OutOfMemory();
  if (!status.ok()) return compiled.Locate(status);

  for (DeviceLaunch& part : parts)
    HLOPIPE_RETURN_IF_ERROR(part.ArrangeResults());
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!signature.results.empty()) parts[i].GiveResults(args.output_lists[i]);
    if (args.device_complete_events != nullptr)
      args.device_complete_events[i] = NewEvent();
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Execute(const PJRT_LoadedExecutable_Execute_Args& args) {
  HLOPIPE_ASSIGN_OR_RETURN(const CompiledPtr compiled,
                           args.executable->Share());
  return WithContext(Run(args, *compiled), compiled->name);
}

}  // namespace hlopipe::pjrt
