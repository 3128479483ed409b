// Makes allocations fail, one after another, in each function of the API.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <tuple>

#include "absl/base/config.h"
#include "absl/functional/function_ref.h"
#include "compiler/api/c/c_testing.h"
#include "compiler/api/c/hlopipe.h"
#include "gtest/gtest.h"

// A sanitizer has its own operator new, and would report the leaks.
#ifndef ABSL_HAVE_ADDRESS_SANITIZER

namespace {
// Negative while no allocation is to fail.
thread_local int64_t allocations_until_failure = -1;
}  // namespace

void* operator new(size_t size) {
  // Throws std::bad_alloc, which code without exceptions cannot spell.
  if (allocations_until_failure-- == 0)
    std::ignore = std::allocator<int>().allocate(SIZE_MAX);
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace hlopipe::c_testing {
namespace {

constexpr std::string_view kText = R"(
ENTRY main {
  x = f32[2] parameter(0)
  a = f32[2] sine(x), frontend_attributes={a_key_with_a_long_name="1"}
  b = f32[2] sine(x), frontend_attributes={a_key_with_a_long_name="2"}
  c = f32[2] constant({1, 2})
  d = f32[2] negate(c)
  sum = f32[2] add(a, b)
  ROOT product = f32[2] multiply(sum, d)
})";

// Runs `call` again and again, and fails its first allocation, then its second,
// and so on. `after` hears whether each run succeeded.
void FailEachAllocation(absl::FunctionRef<hlopipe_error*()> call,
                        absl::FunctionRef<void(bool)> after) {
  // What is built on first use is safe only from a real shortage, which is
  // noticed before the work starts.
  ASSERT_EQ(Take(call()), "");
  after(true);
  int failures = 0;
  for (int64_t index = 0;; ++index) {
    allocations_until_failure = index;
    hlopipe_error* const error = call();
    const bool all_succeeded = allocations_until_failure >= 0;
    allocations_until_failure = -1;
    if (error != nullptr) {
      ++failures;
      EXPECT_TRUE(hlopipe_error_is_out_of_memory(error));
      ASSERT_EQ(Take(error), "8: out of memory");
    }
    after(error == nullptr);
    if (all_succeeded) break;
  }
  EXPECT_GT(failures, 0);
}

TEST(CMemoryTest, ReadingAndCloningGiveAModuleOrAnError) {
  const OwnedModule original = Read(kText);
  hlopipe_module* module = nullptr;
  const auto check = [&](bool succeeded) {
    const OwnedModule owned(module);
    ASSERT_EQ(module != nullptr, succeeded);
    if (succeeded) EXPECT_EQ(Opcodes(owned), Opcodes(original));
  };
  for (const std::string& bytes : {std::string(kText), Print(original, "pb")}) {
    FailEachAllocation(
        [&] {
          return hlopipe_module_read(bytes.data(), bytes.size(), nullptr,
                                     &module);
        },
        check);
  }
  FailEachAllocation(
      [&] { return hlopipe_module_clone(original.get(), &module); }, check);
}

TEST(CMemoryTest, LoweringGivesAModuleOrAnError) {
  hlopipe_module* module = nullptr;
  FailEachAllocation(
      [&] {
        return hlopipe_module_read_file("examples/dense.pbtxt", nullptr,
                                        &module);
      },
      [&](bool succeeded) {
        EXPECT_EQ(OwnedModule(module) != nullptr, succeeded);
      });
}

TEST(CMemoryTest, PrintingLeavesTheModuleAsItWas) {
  const OwnedModule module = Read(kText);
  for (const char* format : {"hlo", "pb", "pbtxt", "dot", "html"}) {
    const std::string expected = Print(module, format);
    hlopipe_buffer* buffer = nullptr;
    FailEachAllocation(
        [&] {
          return hlopipe_module_print(module.get(), format, nullptr, &buffer);
        },
        [&](bool succeeded) {
          EXPECT_EQ(Take(buffer), succeeded ? expected : "");
        });
  }
}

TEST(CMemoryTest, AModuleThatIsHalfOptimizedIsLost) {
  for (const char* in_place : {"false", "true"}) {
    const OwnedOptions options = MakeOptions({{"in-place", in_place}});
    OwnedModule module = Read(kText);
    hlopipe_buffer* audit = nullptr;
    int lost = 0;
    const auto check = [&](bool succeeded) {
      EXPECT_EQ(Take(audit).empty(), !succeeded);
      if (hlopipe_module_entry(module.get()) != nullptr) {
        EXPECT_NE(Read(Print(module)), nullptr);
      } else {
        ++lost;
        EXPECT_FALSE(succeeded);
        EXPECT_EQ(hlopipe_module_computation_count(module.get()), 0);
        EXPECT_EQ(Take(hlopipe_module_optimize(module.get(), nullptr, nullptr)),
                  "9: the module was lost when memory ran out; it can only be "
                  "freed");
      }
      module = Read(kText);
    };
    FailEachAllocation(
        [&] {
          return hlopipe_module_optimize(module.get(), options.get(), &audit);
        },
        check);
    EXPECT_GT(lost, 0);
  }
}

TEST(CMemoryTest, OptionsStayAsTheyWere) {
  OwnedOptions options = MakeOptions();
  FailEachAllocation(
      [&] {
        return hlopipe_options_set(options.get(), "attr-policy",
                                   "a_key_with_a_long_name=union");
      },
      [&](bool succeeded) {
        const OwnedModule module = Read(kText);
        EXPECT_EQ(Optimize(module, options).find("united") != std::string::npos,
                  succeeded);
        options = MakeOptions();
      });
  allocations_until_failure = 0;
  EXPECT_EQ(hlopipe_options_new(), nullptr);
}

TEST(CMemoryTest, AnotherErrorIsNoLackOfMemory) {
  hlopipe_error* const error = hlopipe_options_set(nullptr, "a", "b");
  EXPECT_FALSE(hlopipe_error_is_out_of_memory(error));
  EXPECT_NE(Take(error), "");
}

}  // namespace
}  // namespace hlopipe::c_testing

#endif
