// What the tests of the C API share.

#ifndef HLOPIPE_COMPILER_API_C_C_TESTING_H_
#define HLOPIPE_COMPILER_API_C_C_TESTING_H_

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/api/c/hlopipe.h"
#include "gtest/gtest.h"

namespace hlopipe::c_testing {

struct Free {
  void operator()(hlopipe_module* module) const { hlopipe_module_free(module); }
  void operator()(hlopipe_options* options) const {
    hlopipe_options_free(options);
  }
};
using OwnedModule = std::unique_ptr<hlopipe_module, Free>;
using OwnedOptions = std::unique_ptr<hlopipe_options, Free>;

// "CODE: message", or "" for success. Frees the error.
inline std::string Take(hlopipe_error* error) {
  if (error == nullptr) return "";
  std::string text = absl::StrCat(hlopipe_error_code(error), ": ",
                                  hlopipe_error_message(error));
  hlopipe_error_free(error);
  return text;
}

inline std::string Take(hlopipe_buffer* buffer) {
  if (buffer == nullptr) return "";
  std::string bytes(hlopipe_buffer_data(buffer), hlopipe_buffer_size(buffer));
  hlopipe_buffer_free(buffer);
  return bytes;
}

inline OwnedOptions MakeOptions(
    std::initializer_list<std::pair<const char*, const char*>> values = {}) {
  OwnedOptions options(hlopipe_options_new());
  for (const auto& [name, value] : values)
    EXPECT_EQ(Take(hlopipe_options_set(options.get(), name, value)), "");
  return options;
}

inline OwnedModule Read(std::string_view bytes,
                        const OwnedOptions& options = nullptr) {
  hlopipe_module* module = nullptr;
  EXPECT_EQ(Take(hlopipe_module_read(bytes.data(), bytes.size(), options.get(),
                                     &module)),
            "");
  return OwnedModule(module);
}

// Returns the audit.
inline std::string Optimize(const OwnedModule& module,
                            const OwnedOptions& options = nullptr) {
  hlopipe_buffer* audit = nullptr;
  EXPECT_EQ(Take(hlopipe_module_optimize(module.get(), options.get(), &audit)),
            "");
  return Take(audit);
}

inline std::string Print(const OwnedModule& module, const char* format = "hlo",
                         const OwnedOptions& options = nullptr) {
  hlopipe_buffer* buffer = nullptr;
  EXPECT_EQ(
      Take(hlopipe_module_print(module.get(), format, options.get(), &buffer)),
      "");
  return Take(buffer);
}

// What a function with a `size` gives; "(null)" for null.
template <typename Function, typename... Arguments>
std::string String(Function function, Arguments... arguments) {
  size_t size = 99;
  const char* data = function(arguments..., &size);
  if (data != nullptr) return {data, size};
  EXPECT_EQ(size, 0);
  return "(null)";
}

// The opcodes of the entry, in order.
inline std::string Opcodes(const OwnedModule& module) {
  std::string opcodes;
  for (const hlopipe_instruction* instruction =
           hlopipe_computation_first(hlopipe_module_entry(module.get()));
       instruction != nullptr;
       instruction = hlopipe_instruction_next(instruction)) {
    absl::StrAppend(&opcodes, opcodes.empty() ? "" : " ",
                    String(hlopipe_instruction_opcode, instruction));
  }
  return opcodes;
}

}  // namespace hlopipe::c_testing

#endif  // HLOPIPE_COMPILER_API_C_C_TESTING_H_
