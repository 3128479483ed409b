// A proto's map has no order, and output must be deterministic.

#ifndef HLOPIPE_COMPILER_GRAPH_SORTED_KEYS_H_
#define HLOPIPE_COMPILER_GRAPH_SORTED_KEYS_H_

#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"

namespace hlopipe {

// They point into the map.
template <typename Map>
std::vector<std::string_view> SortedKeys(const Map& map) {
  std::vector<std::string_view> keys;
  for (const auto& [key, value] : map) keys.push_back(key);
  absl::c_sort(keys);
  return keys;
}

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_GRAPH_SORTED_KEYS_H_
