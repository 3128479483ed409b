#include "passes/control_flow/loop_config.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "hlo/io/json.h"

namespace hlopipe {
namespace {

// The JSON of a protocol buffer may spell each field in two ways.
constexpr std::string_view kTripCount = "known_trip_count";
constexpr std::string_view kTripCountInCamelCase = "knownTripCount";
constexpr std::string_view kCountingKeys[] = {kTripCount,
                                              kTripCountInCamelCase,
                                              "known_init_step",
                                              "knownInitStep",
                                              "n",
                                              "init",
                                              "step"};

std::optional<std::vector<JsonKey>> KeysOf(std::string_view config) {
  if (absl::StripAsciiWhitespace(config).empty()) return std::vector<JsonKey>();
  return KeysOfJsonObject(config);
}

}  // namespace

bool IgnoresElements(std::string_view config) {
  const std::optional<std::vector<JsonKey>> keys = KeysOf(config);
  return keys && absl::c_all_of(*keys, [](const JsonKey& key) {
           return absl::c_linear_search(kCountingKeys, key.name);
         });
}

std::optional<int64_t> KnownTripCount(std::string_view config) {
  const absl::StatusOr<JsonNode> json = ParseJson("backend_config", config);
  if (!json.ok()) return std::nullopt;
  for (const JsonNode& member : json->children) {
    if (member.kind != JsonNode::Kind::kObject ||
        (member.key != kTripCount && member.key != kTripCountInCamelCase))
      continue;
    // Protobuf's JSON leaves out a zero.
    if (member.children.empty()) return 0;
    const JsonNode& n = member.children[0];
    int64_t trips = n.integer;
    const bool is_number =
        n.kind == JsonNode::Kind::kInteger || absl::SimpleAtoi(n.text, &trips);
    if (n.key == "n" && is_number && trips >= 0) return trips;
  }
  return std::nullopt;
}

bool MayAddTripCount(std::string_view config) {
  const std::optional<std::vector<JsonKey>> keys = KeysOf(config);
  return keys && absl::c_none_of(*keys, [](const JsonKey& key) {
           return key.is_top_level &&
                  (key.name == kTripCount || key.name == kTripCountInCamelCase);
         });
}

std::string WithTripCount(std::string_view config, int64_t trips) {
  // Protobuf's JSON writes a 64-bit integer as a string.
  std::string result =
      Json::Object({{kTripCount, Json::Object({{"n", absl::StrCat(trips)}})}})
          .ToString();
  const std::optional<std::vector<JsonKey>> keys = KeysOf(config);
  if (!keys || keys->empty()) return result;
  // The two objects are joined as text. Printing the old one again would round
  // its long numbers, and would recurse as deeply as it is nested.
  result.back() = ',';
  absl::StrAppend(&result, config.substr(config.find('{') + 1));
  return result;
}

}  // namespace hlopipe
