// What a pass takes in braces: `my-pass{max=8,all,key=stage,ops=[dot,add]}`.
//
//   registry.Add("my-pass", "Does what my backend needs.",
//                {{"max", 16, "the most members"},
//                 {"key", "stage", "the hint to go by"},
//                 {"ops", PassOption::List{"dot"}, "the opcodes to take"}},
//                [](const PassOptionValues& values) {
//                  return MakeMyPass(values.Number("max"), values.Text("key"),
//                                    values.List("ops"));
//                });

#ifndef HLOPIPE_PASSES_CORE_PASS_OPTIONS_H_
#define HLOPIPE_PASSES_CORE_PASS_OPTIONS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace hlopipe {

struct PassOption {
  using List = std::vector<std::string>;

  std::string name;
  // Its type is the option's. A number is not negative, and a switch is 0 or 1.
  // A text or an element holds no space, comma, brace or bracket.
  std::variant<int64_t, std::string, List> value;
  std::string summary;

  // `name=value`, as it is written.
  std::string ToString() const;
};

class PassOptionValues {
 public:
  // Gives `declared` the values in `text`, which is what stood in the braces.
  static absl::StatusOr<PassOptionValues> Parse(
      std::string_view pass, absl::Span<const PassOption> declared,
      std::string_view text);

  // Zero or empty unless the pass declared the option with that type.
  int64_t Number(std::string_view name) const { return Get<int64_t>(name); }
  std::string Text(std::string_view name) const {
    return Get<std::string>(name);
  }
  PassOption::List List(std::string_view name) const {
    return Get<PassOption::List>(name);
  }

 private:
  template <typename T>
  T Get(std::string_view name) const {
    for (const PassOption& option : options_) {
      const T* value = std::get_if<T>(&option.value);
      if (option.name == name && value != nullptr) return *value;
    }
    return {};
  }

  std::vector<PassOption> options_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_PASSES_CORE_PASS_OPTIONS_H_
