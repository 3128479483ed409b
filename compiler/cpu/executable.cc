#include "compiler/cpu/executable.h"

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "compiler/cpu/codegen/codegen.h"
#include "compiler/cpu/codegen/loader.h"
#include "compiler/cpu/plan/plan.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"

namespace hlopipe {
namespace {

constexpr char kFunctionName[] = "hlopipe.entry";
constexpr int64_t kHugePage = 2 << 20;

using Memory = std::unique_ptr<void, decltype(&std::free)>;

Memory AllocateWorkspace(int64_t bytes) {
  const int64_t alignment = bytes >= kHugePage ? kHugePage : 64;
  bytes = (bytes / alignment + 1) * alignment;
  Memory memory(std::aligned_alloc(alignment, bytes), std::free);
  if (memory != nullptr && alignment == kHugePage)
    madvise(memory.get(), bytes, MADV_HUGEPAGE);
  return memory;
}

// Adds the arrays of `value`, and returns whether it has the shape.
bool Flatten(const Literal& value, Shape shape, std::vector<Literal>& arrays) {
  if (value.type() != shape.type() || value.dims() != shape.dims() ||
      value.elements().size() != shape.elements().size())
    return false;
  if (shape.is_array()) arrays.push_back(value.Dense());
  for (size_t i = 0; i < shape.elements().size(); ++i) {
    if (!Flatten(value.elements()[i], shape.element(i), arrays)) return false;
  }
  return true;
}

Literal Allocate(Shape shape, std::vector<Literal>& arrays) {
  if (shape.is_array())
    return arrays.emplace_back(
        Literal::Uninitialized(shape.type(), shape.dims()));
  if (!shape.is_tuple()) return Literal::Token();
  std::vector<Literal> elements;
  for (Shape element : shape.elements())
    elements.push_back(Allocate(element, arrays));
  return Literal::Tuple(std::move(elements));
}

}  // namespace

struct CpuExecutable::State {
  Context context;
  std::vector<Shape> parameters;
  Shape result;
  cpu_internal::Code code;
  cpu_internal::LoadedFunction function;
  Memory workspace = {nullptr, std::free};
  std::vector<int64_t> laps;
};

CpuExecutable::CpuExecutable(std::unique_ptr<State> state)
    : state_(std::move(state)) {}
CpuExecutable::CpuExecutable(CpuExecutable&&) noexcept = default;
CpuExecutable& CpuExecutable::operator=(CpuExecutable&&) noexcept = default;
CpuExecutable::~CpuExecutable() = default;

absl::StatusOr<CpuExecutable> CpuExecutable::Compile(
    const Module& module, const CpuOptions& options,
    std::string_view profile_key) {
  auto state = std::make_unique<State>();
  for (const Instruction* parameter : module.entry()->parameters())
    state->parameters.push_back(Import(state->context, parameter->shape()));
  state->result = Import(state->context, module.entry()->root()->shape());

  HLOPIPE_ASSIGN_OR_RETURN(const std::unique_ptr<Module> planned,
                           cpu_internal::PlanForCpu(module, options.passes));
  HLOPIPE_ASSIGN_OR_RETURN(
      state->code, cpu_internal::GenerateCode(
                       *planned, {.stage = cpu_internal::Stage::kObjectToLoad,
                                  .function_name = kFunctionName,
                                  .profile_key = std::string(profile_key),
                                  .max_bytes = options.max_bytes}));
  const int64_t workspace_bytes = state->code.workspace_bytes;
  if (state->result.ByteSize() > options.max_bytes - workspace_bytes)
    return ResourceExhausted(module.name(), " needs ", workspace_bytes,
                             " bytes to work in and ", state->result.ByteSize(),
                             " for its results, and the limit is ",
                             options.max_bytes);
  state->workspace = AllocateWorkspace(workspace_bytes);
  if (state->workspace == nullptr)
    return ResourceExhausted(
        module.name(), " needs ", workspace_bytes,
        " bytes to work in, which the system does not give");
  HLOPIPE_ASSIGN_OR_RETURN(state->function,
                           cpu_internal::Load(state->code, kFunctionName));
  return CpuExecutable(std::move(state));
}

absl::StatusOr<Literal> CpuExecutable::Run(
    absl::Span<const Literal> arguments) {
  const std::vector<Shape>& parameters = state_->parameters;
  if (arguments.size() != parameters.size())
    return InvalidArgument("the program takes ", parameters.size(),
                           " arguments, not ", arguments.size());
  std::vector<Literal> arrays;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!Flatten(arguments[i], parameters[i], arrays))
      return InvalidArgument("argument ", i, " is ",
                             arguments[i].GetShape(state_->context), ", not ",
                             parameters[i]);
  }
  Literal result = Allocate(state_->result, arrays);
  std::vector<void*> addresses;
  for (Literal& array : arrays) addresses.push_back(array.mutable_data());
  state_->laps.assign(state_->code.profiled.size() + 1, 0);
  addresses.insert(addresses.end(),
                   {state_->workspace.get(), state_->laps.data()});
  if (const int failure = state_->function.call(addresses.data()))
    return Internal("oneDNN failed with status ", failure);
  return result;
}

std::vector<CpuExecutable::ProfileEntry> CpuExecutable::Profile() const {
  std::vector<ProfileEntry> entries;
  for (size_t slot = 1; slot < state_->laps.size(); ++slot)
    entries.push_back({state_->code.profiled[slot - 1],
                       1e-9 * static_cast<double>(state_->laps[slot])});
  absl::c_stable_sort(entries,
                      [](const ProfileEntry& a, const ProfileEntry& b) {
                        return a.seconds > b.seconds;
                      });
  return entries;
}

}  // namespace hlopipe
