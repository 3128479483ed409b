// Test assertions for absl::Status and absl::StatusOr.
//
//     ASSERT_OK_AND_ASSIGN(auto module, ParseModule(text));
//     EXPECT_OK(VerifyModule(*module));
//     EXPECT_ERROR(ParseModule("x"), "1:1: error");

#ifndef HLOPIPE_HLO_BASE_STATUS_TESTING_H_
#define HLOPIPE_HLO_BASE_STATUS_TESTING_H_

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gtest/gtest.h"
#include "hlo/base/status_macros.h"

namespace hlopipe {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

inline testing::AssertionResult IsOk(const absl::Status& status) {
  if (status.ok()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << status.ToString();
}

inline testing::AssertionResult IsErrorMentioning(const absl::Status& status,
                                                  std::string_view words) {
  if (!status.ok() && status.message().find(words) != std::string_view::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "expected an error with \"" << words
                                     << "\", got " << status.ToString();
}

}  // namespace hlopipe

#define EXPECT_OK(...) \
  EXPECT_TRUE(::hlopipe::IsOk(::hlopipe::StatusOf(__VA_ARGS__)))
#define ASSERT_OK(...) \
  ASSERT_TRUE(::hlopipe::IsOk(::hlopipe::StatusOf(__VA_ARGS__)))

// Expects an error whose message contains `words`.
#define EXPECT_ERROR(expression, words) \
  EXPECT_TRUE(                          \
      ::hlopipe::IsErrorMentioning(::hlopipe::StatusOf(expression), words))

#define ASSERT_OK_AND_ASSIGN(target, ...)                                 \
  HLOPIPE_ASSERT_OK_AND_ASSIGN_AS_(HLOPIPE_CONCAT_(result_, __COUNTER__), \
                                   target, __VA_ARGS__)

#define HLOPIPE_ASSERT_OK_AND_ASSIGN_AS_(result, target, ...) \
  auto result = (__VA_ARGS__);                                \
  ASSERT_OK(result);                                          \
  target = *std::move(result)

#endif  // HLOPIPE_HLO_BASE_STATUS_TESTING_H_
