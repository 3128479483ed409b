#include "passes/core/registry.h"

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/suggest.h"

namespace hlopipe {
namespace {

// Also ends a named pipeline that names itself.
constexpr int kMaxNesting = 16;

template <typename Map>
std::vector<std::string_view> KeysOf(const Map& map) {
  std::vector<std::string_view> keys;
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

absl::Status UnknownPass(const PassRegistry& registry, std::string_view name) {
  return NotFound("unknown pass '", name, "'",
                  DidYouMean(name, KeysOf(registry.entries())));
}

class PipelineParser {
 public:
  PipelineParser(const PassRegistry& registry,
                 const absl::flat_hash_set<std::string>& disabled,
                 std::string_view text)
      : registry_(registry), disabled_(disabled), rest_(text) {}

  absl::StatusOr<Pipeline> ParseAll(int depth) {
    HLOPIPE_ASSIGN_OR_RETURN(Pipeline pipeline, ParseList(depth));
    if (!rest_.empty()) return Expected("','");
    return pipeline;
  }

 private:
  absl::Status Expected(std::string_view what) const {
    return rest_.empty()
               ? InvalidArgument("expected ", what, " at the end of the passes")
               : InvalidArgument("expected ", what, " at '", rest_, "'");
  }

  bool Consume(std::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  std::string_view TakeUntil(std::string_view delimiters) {
    const std::string_view taken =
        rest_.substr(0, rest_.find_first_of(delimiters));
    rest_.remove_prefix(taken.size());
    return absl::StripAsciiWhitespace(taken);
  }

  absl::StatusOr<Pipeline> ParseList(int depth) {
    if (depth > kMaxNesting)
      return InvalidArgument("pipelines are nested deeper than ", kMaxNesting);
    Pipeline pipeline;
    do {
      HLOPIPE_RETURN_IF_ERROR(ParseItem(depth, pipeline));
    } while (Consume(","));
    return pipeline;
  }

  absl::Status ParseItem(int depth, Pipeline& pipeline) {
    const std::string_view name = TakeUntil(",(){}");
    if (name.empty()) return Expected("the name of a pass");
    if (name == "none") return absl::OkStatus();
    if (name == "fix") {
      if (!Consume("(")) return Expected("'('");
      HLOPIPE_ASSIGN_OR_RETURN(Pipeline body, ParseList(depth + 1));
      pipeline.AddFixedPoint(std::move(body));
      return Consume(")") ? absl::OkStatus() : Expected("')'");
    }
    const auto found = registry_.entries().find(name);
    if (found == registry_.entries().end()) return UnknownPass(registry_, name);
    const PassRegistry::Entry& entry = found->second;
    std::string_view options;
    if (Consume("{")) {
      options = TakeUntil("}");
      if (!Consume("}")) return Expected("'}'");
    }
    HLOPIPE_ASSIGN_OR_RETURN(
        const PassOptionValues values,
        PassOptionValues::Parse(name, entry.options, options));
    if (disabled_.contains(name)) return absl::OkStatus();
    if (entry.factory != nullptr) {
      std::unique_ptr<Pass> pass = entry.factory(values);
      for (std::string_view rule : disabled_) {
        if (absl::ConsumePrefix(&rule, name) && absl::ConsumePrefix(&rule, "/"))
          pass->DisableRule(rule);
      }
      pipeline.Add(std::move(pass));
      return absl::OkStatus();
    }
    HLOPIPE_ASSIGN_OR_RETURN(
        Pipeline steps, PipelineParser(registry_, disabled_, entry.pipeline)
                            .ParseAll(depth + 1));
    pipeline.Add(std::move(steps));
    return absl::OkStatus();
  }

  const PassRegistry& registry_;
  const absl::flat_hash_set<std::string>& disabled_;
  std::string_view rest_;
};

}  // namespace

void PassRegistry::Add(std::string_view name, std::string_view summary,
                       std::unique_ptr<Pass> (*factory)()) {
  Add(name, summary, {},
      [factory](const PassOptionValues&) { return factory(); });
}

void PassRegistry::Add(std::string_view name, std::string_view summary,
                       std::vector<PassOption> options, Factory factory) {
  entries_[name] = {std::string(summary), std::move(options),
                    std::move(factory)};
}

void PassRegistry::AddPipeline(std::string_view name, std::string_view summary,
                               std::string_view pipeline) {
  entries_[name] = {.summary = std::string(summary),
                    .pipeline = std::string(pipeline)};
}

absl::StatusOr<Pipeline> PassRegistry::Parse(
    std::string_view text,
    const absl::flat_hash_set<std::string>& disabled) const {
  return PipelineParser(*this, disabled, text).ParseAll(/*depth=*/0);
}

absl::Status PassRegistry::CheckName(std::string_view name) const {
  if (entries_.contains(name)) return absl::OkStatus();
  const std::string_view pass = name.substr(0, name.find('/'));
  const auto found = entries_.find(pass);
  if (found == entries_.end()) return UnknownPass(*this, pass);
  const Entry& entry = found->second;
  std::unique_ptr<Pass> instance;
  if (entry.factory != nullptr)
    instance = entry.factory(*PassOptionValues::Parse(pass, entry.options, ""));
  const std::vector<std::string_view> rules =
      instance != nullptr ? instance->RuleNames()
                          : std::vector<std::string_view>();
  const std::string_view rule = name.substr(pass.size() + 1);
  if (absl::c_linear_search(rules, rule)) return absl::OkStatus();
  return NotFound(pass, " has no rule '", rule, "'", DidYouMean(rule, rules));
}

}  // namespace hlopipe
