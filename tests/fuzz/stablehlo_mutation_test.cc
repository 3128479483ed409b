// Runs the StableHLO fuzzer's check, which aborts on a finding, on seeded
// mutations. They swap words of one kind, so that most of the texts parse and
// reach the importer.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/input.h"
#include "hlo/stablehlo/stablehlo.h"
#include "hlo/text/parser.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace hlopipe {
namespace {

// Numbers, values, symbols and other words.
using WordsByKind = std::map<char, std::vector<std::string_view>>;

WordsByKind Words(std::string_view text) {
  constexpr std::string_view kLetters =
      "abcdefghijklmnopqrstuvwxyz0123456789_.%@";
  WordsByKind words;
  for (size_t at = 0; (at = text.find_first_of(kLetters, at)) != text.npos;) {
    const std::string_view word =
        text.substr(at, text.find_first_not_of(kLetters, at) - at);
    const char kind = absl::ascii_isdigit(word[0])       ? '0'
                      : word[0] == '%' || word[0] == '@' ? word[0]
                      : word.starts_with("hlopipe.")     ? 'h'
                      : word.find('.') != word.npos      ? '.'
                                                         : 'a';
    words[kind].push_back(word);
    at += word.size();
  }
  return words;
}

void Mutate(const std::string& seed, std::mt19937& random) {
  for (const auto& [kind, words] : Words(seed)) {
    for (int round = 0; round < 500; ++round) {
      const std::string_view old = words[random() % words.size()];
      std::string text = seed;
      text.replace(old.data() - seed.data(), old.size(),
                   kind == '0' && round % 8 == 0
                       ? "-1"
                       : words[random() % words.size()]);
      EXPECT_EQ(LLVMFuzzerTestOneInput(
                    reinterpret_cast<const uint8_t*>(text.data()), text.size()),
                0);
    }
  }
}

TEST(StableHloMutationTest, ChangedTextIsRefusedOrReadAndExported) {
  std::mt19937 random(1);
  for (const std::string name :
       {"annotations", "carried", "communication", "control", "data", "math"}) {
    ASSERT_OK_AND_ASSIGN(
        const Input hlo,
        Input::Read("hlo/stablehlo/testdata/" + name + ".hlo"));
    ASSERT_OK_AND_ASSIGN(const auto module, ParseModule(hlo.contents()));
    std::string seed;
    ASSERT_OK(PrintStableHlo(*module, {},
                             [&](std::string_view part) { seed += part; }));
    Mutate(seed, random);
  }
}

TEST(StableHloMutationTest, SoIsWhatHasToBeSpelledOut) {
  std::mt19937 random(1);
  ASSERT_OK_AND_ASSIGN(const Input seed,
                       Input::Read("hlo/stablehlo/testdata/spelled_out.mlir"));
  ASSERT_OK(ReadStableHlo(seed.contents()));
  Mutate(std::string(seed.contents()), random);
}

}  // namespace
}  // namespace hlopipe
