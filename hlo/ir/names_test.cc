#include "hlo/ir/names.h"

#include <cstdint>
#include <random>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace hlopipe {
namespace {

TEST(NameParts, ANumberHasUpToSevenDigits) {
  for (const uint32_t number : {0, 7, 10, 4096, 100200, 9999999}) {
    for (const std::string_view stem : {"a", "x1", "a.1", "get-tuple-element"})
      EXPECT_EQ(NameParts::Of(absl::StrCat(stem, ".", number)),
                (NameParts{stem, number}));
  }
  for (const std::string_view name : {"", "7", ".7", "a.", "a7", "a.07", "a.00",
                                      "a.1x", "a.:", "a./", "a.10000000"})
    EXPECT_EQ(NameParts::Of(name), NameParts{name}) << name;
}

TEST(NameStore, GivesBackAnyText) {
  constexpr std::string_view kCharacters = "a..0011239/:\xb1";
  std::mt19937 random(1);
  NameStore store;
  for (uint32_t owner = 0; owner < 20000; ++owner) {
    std::string name(random() % 13, ' ');
    for (char& c : name) c = kCharacters[random() % kCharacters.size()];
    ASSERT_EQ(store.TextOf(store.Store(NameParts::Of(name)), owner), name);
  }
}

}  // namespace
}  // namespace hlopipe
