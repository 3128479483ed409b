#include "hlo/decompose/einsum_equation.h"

#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace hlopipe {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(EinsumEquationTest, EllipsesLineUpAtTheirEnds) {
  const auto equation = ParseEinsumEquation("...i, i...j -> j...", {3, 3});
  ASSERT_TRUE(equation.ok()) << equation.status();
  EXPECT_THAT(equation->inputs,
              ElementsAre(ElementsAre(-2, -1, 'i'), ElementsAre('i', -1, 'j')));
  EXPECT_THAT(equation->output, ElementsAre('j', -2, -1));
}

TEST(EinsumEquationTest, Errors) {
  constexpr std::pair<const char*, const char*> kCases[] = {
      {"ij", "needs one '->'"},
      {"ij,jk->ik", "does not suit 1 operands"},
      {"ijk->i", "operand 0 has rank 2"},
      {"...ijk->i", "operand 0 has rank 2"},
      {"i..j->i", "at most one ellipsis"},
      {"...i...->i", "at most one ellipsis"},
      {"...i->i", "lacks the ellipsis"},
      {"ij->k", "no input has the label 'k'"},
  };
  for (const auto& [equation, error] : kCases) {
    EXPECT_THAT(ParseEinsumEquation(equation, {2}).status().message(),
                HasSubstr(error));
  }
}

}  // namespace
}  // namespace hlopipe
