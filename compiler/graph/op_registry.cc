#include "compiler/graph/op_registry.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/graph/op_def_util.h"
#include "compiler/graph/op_spec.h"
#include "compiler/graph/proto/graph.pb.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/suggest.h"

namespace hlopipe {
namespace {

constexpr std::string_view kBuiltinSpecs[] = {
#include "compiler/graph/builtin_ops.inc"
};

constexpr auto kBuiltinNames = [] {
  std::array<std::string_view, std::size(kBuiltinSpecs)> names;
  for (size_t i = 0; i < names.size(); ++i)
    names[i] = kBuiltinSpecs[i].substr(0, kBuiltinSpecs[i].find('('));
  return names;
}();
static_assert(std::is_sorted(kBuiltinNames.begin(), kBuiltinNames.end()));

class BuiltinRegistry final : public OpRegistryInterface {
 public:
  const tf::OpDef* Find(std::string_view name) const override {
    const size_t index =
        absl::c_lower_bound(kBuiltinNames, name) - kBuiltinNames.begin();
    if (index == kBuiltinNames.size() || kBuiltinNames[index] != name)
      return nullptr;
    Entry& entry = entries_[index];
    // A test parses and validates every entry.
    std::call_once(entry.once, [&] {
      entry.op = std::make_unique<tf::OpDef>(
          ParseOpSpec(kBuiltinSpecs[index]).value());
    });
    return entry.op.get();
  }

  std::vector<std::string_view> Names() const override {
    return {kBuiltinNames.begin(), kBuiltinNames.end()};
  }

 private:
  struct Entry {
    // Not abseil's, which waits in code that ThreadSanitizer cannot see.
    std::once_flag once;
    std::unique_ptr<const tf::OpDef> op;
  };
  mutable Entry entries_[std::size(kBuiltinSpecs)];
};

}  // namespace

absl::StatusOr<const tf::OpDef*> OpRegistryInterface::LookUp(
    std::string_view name) const {
  if (const tf::OpDef* op = Find(name)) return op;
  return NotFound("unknown op '", name, "'", DidYouMean(name, Names()));
}

const OpRegistryInterface& BuiltinOps() {
  static const absl::NoDestructor<BuiltinRegistry> registry;
  return *registry;
}

absl::Status OpRegistry::Register(const tf::OpDef& op) {
  HLOPIPE_RETURN_IF_ERROR(ValidateOpDef(op));
  if (Find(op.name()) != nullptr)
    return InvalidArgument("op '", op.name(), "' is registered already");
  ops_.emplace(op.name(), op);
  return absl::OkStatus();
}

absl::Status OpRegistry::Register(std::string_view spec) {
  HLOPIPE_ASSIGN_OR_RETURN(const tf::OpDef op, ParseOpSpec(spec));
  return Register(op);
}

const tf::OpDef* OpRegistry::Find(std::string_view name) const {
  if (const auto it = ops_.find(name); it != ops_.end()) return &it->second;
  return base_ != nullptr ? base_->Find(name) : nullptr;
}

std::vector<std::string_view> OpRegistry::Names() const {
  std::vector<std::string_view> names;
  if (base_ != nullptr) names = base_->Names();
  for (const auto& [name, op] : ops_) names.push_back(name);
  return names;
}

}  // namespace hlopipe
