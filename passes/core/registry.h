// Passes by name, and the text that assembles them into a pipeline.
//
//     PassRegistry registry = BuiltInPasses();
//     registry.Add("my-pass", "Does what my backend needs.", MakeMyPass);
//     const auto pipeline = registry.Parse("default,my-pass,fix(cse,dce)");

#ifndef HLOPIPE_PASSES_CORE_REGISTRY_H_
#define HLOPIPE_PASSES_CORE_REGISTRY_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "passes/core/pass.h"
#include "passes/core/pass_options.h"
#include "passes/core/pipeline.h"

namespace hlopipe {

class PassRegistry {
 public:
  using Factory = std::function<std::unique_ptr<Pass>(const PassOptionValues&)>;

  struct Entry {
    std::string summary;
    std::vector<PassOption> options;
    Factory factory;       // Of a pass.
    std::string pipeline;  // Of a name for a pipeline.
  };

  // A name that is taken gets the new meaning.
  void Add(std::string_view name, std::string_view summary,
           std::unique_ptr<Pass> (*factory)());
  void Add(std::string_view name, std::string_view summary,
           std::vector<PassOption> options, Factory factory);
  void AddPipeline(std::string_view name, std::string_view summary,
                   std::string_view pipeline);

  const absl::btree_map<std::string, Entry>& entries() const {
    return entries_;
  }

  // Names, `name{option=value}` and `fix(...)`, separated by commas. `none` is
  // no pass. What `disabled` names, a pass or one rule as `pass/rule`, is left
  // out wherever it stands.
  absl::StatusOr<Pipeline> Parse(
      std::string_view text,
      const absl::flat_hash_set<std::string>& disabled = {}) const;
  // Fails, and suggests the nearest, unless `name` is a pass or `pass/rule`.
  absl::Status CheckName(std::string_view name) const;

 private:
  absl::btree_map<std::string, Entry> entries_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_REGISTRY_H_
