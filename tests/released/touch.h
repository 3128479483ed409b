#ifndef HLOPIPE_TESTS_RELEASED_TOUCH_H_
#define HLOPIPE_TESTS_RELEASED_TOUCH_H_

// For code whose only job is to compile: its arguments count as used.
template <typename... Values>
void Touch(const Values&... /*values*/) {}

#endif  // HLOPIPE_TESTS_RELEASED_TOUCH_H_
