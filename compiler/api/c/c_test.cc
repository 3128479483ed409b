#include <cmath>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/api/c/c_testing.h"
#include "compiler/api/c/hlopipe.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace hlopipe::c_testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;
using ::testing::StartsWith;

constexpr char kGraph[] = "examples/dense.pbtxt";

constexpr std::string_view kTwins = R"(HloModule twins
ENTRY main {
  x = f32[2] parameter(0)
  a = f32[2] sine(x), frontend_attributes={layer="1"}, metadata={op_name="a"}
  b = f32[2] sine(x), frontend_attributes={layer="2"}
  ROOT sum = f32[2] add(a, b)
})";

std::string ReadError(std::string_view bytes,
                      const OwnedOptions& options = nullptr) {
  auto* module = reinterpret_cast<hlopipe_module*>(&bytes);
  std::string error = Take(
      hlopipe_module_read(bytes.data(), bytes.size(), options.get(), &module));
  EXPECT_EQ(module, nullptr);
  return error;
}

OwnedModule Lower(const OwnedOptions& options = nullptr) {
  hlopipe_module* module = nullptr;
  EXPECT_EQ(Take(hlopipe_module_read_file(kGraph, options.get(), &module)), "");
  return OwnedModule(module);
}

const hlopipe_instruction* Root(const OwnedModule& module) {
  return hlopipe_computation_root(hlopipe_module_entry(module.get()));
}

TEST(CApiTest, HasAVersion) {
  EXPECT_THAT(hlopipe_version(), MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));
}

TEST(CApiTest, LowersAndOptimizes) {
  const OwnedModule module = Lower();
  EXPECT_THAT(Opcodes(module), HasSubstr("divide"));
  EXPECT_THAT(Optimize(module), HasSubstr(R"("kind": "eliminated")"));
  EXPECT_THAT(Opcodes(module),
              AllOf(HasSubstr("dot"), Not(HasSubstr("divide"))));
}

TEST(CApiTest, TheFirstAuditHasTheEventsOfLowering) {
  const OwnedOptions options =
      MakeOptions({{"fetch", "product"}, {"passes", "none"}});
  const OwnedModule module = Lower(options);
  EXPECT_THAT(Optimize(module, options),
              HasSubstr(R"({"pass": "lower", "kind": "dead")"));
  EXPECT_EQ(Optimize(module, options), "{\"events\": []}\n");
}

TEST(CApiTest, TakesFeedsAndFetchesOrAConfig) {
  const OwnedModule by_name = Lower(MakeOptions(
      {{"feed", "scaled:3"}, {"fetch", "relu"}, {"fetch", "bias"}}));
  EXPECT_THAT(Print(by_name), HasSubstr("f32[3]) -> (f32[3], f32[])"));

  constexpr std::string_view kConfig = R"(
      feed { id { node_name: "scaled" } shape { dim { size: 3 } } }
      fetch { id { node_name: "relu" } } fetch { id { node_name: "bias" } })";
  const OwnedOptions options = MakeOptions();
  ASSERT_EQ(Take(hlopipe_options_set_config(options.get(), kConfig.data(),
                                            kConfig.size())),
            "");
  EXPECT_EQ(Print(Lower(options)), Print(by_name));

  ASSERT_EQ(Take(hlopipe_options_set_config(options.get(), "feeds {}", 8)), "");
  hlopipe_module* module = nullptr;
  EXPECT_THAT(Take(hlopipe_module_read_file(kGraph, options.get(), &module)),
              StartsWith("3: <config>:1:"));
}

TEST(CApiTest, ListsVariables) {
  constexpr std::string_view kCounter = R"(
    node { name: "n" op: "VariableV2"
           attr { key: "dtype" value { type: DT_INT8 } }
           attr { key: "shape" value { shape { dim { size: 2 } } } }
           attr { key: "_hlopipe_name" value { s: "count" } }
           attr { key: "_hlopipe_value" value { tensor {
             dtype: DT_INT8 tensor_shape { dim { size: 2 } } int_val: 65 } } } }
    node { name: "x" op: "Placeholder"
           attr { key: "dtype" value { type: DT_INT8 } } }
    node { name: "add" op: "AssignAdd" input: ["n", "x"]
           attr { key: "T" value { type: DT_INT8 } } })";
  const OwnedOptions options = MakeOptions({{"feed", "x:2"}, {"fetch", "add"}});
  hlopipe_module* clone = nullptr;
  ASSERT_EQ(Take(hlopipe_module_clone(Read(kCounter, options).get(), &clone)),
            "");
  const OwnedModule module(clone);
  Optimize(module);
  ASSERT_EQ(hlopipe_module_variable_count(clone), 1);
  EXPECT_EQ(String(hlopipe_module_variable_name, clone, 0), "count");
  EXPECT_EQ(hlopipe_module_variable_parameter(clone, 0), 1);
  EXPECT_EQ(hlopipe_module_variable_result(clone, 0), 1);
  hlopipe_buffer* value = nullptr;
  EXPECT_EQ(Take(hlopipe_module_variable_value(clone, 0, &value)), "");
  EXPECT_EQ(Take(value), "AA");
  EXPECT_EQ(String(hlopipe_module_variable_name, clone, 1), "(null)");
  EXPECT_EQ(Take(hlopipe_module_variable_value(clone, 1, &value)),
            "5: there is no variable 1");
  EXPECT_EQ(Take(hlopipe_options_set(options.get(), "variables", "none")), "");
  EXPECT_EQ(hlopipe_module_variable_count(Read(kCounter, options).get()), 0);
}

TEST(CApiTest, FollowsPoliciesAndNumerics) {
  const OwnedModule module = Read(kTwins);
  EXPECT_THAT(Optimize(module), HasSubstr(R"("kind": "blocked")"));
  Optimize(module, MakeOptions({{"passes", "cse"},
                                {"attr-policy", "layer=union"},
                                {"attr-policy", "other=pin"}}));
  EXPECT_THAT(Print(module), HasSubstr(R"({layer="1,2"})"));

  // -0 + 0 is not -0.
  const OwnedModule strict = Lower();
  Optimize(strict, MakeOptions({{"numerics", "strict"}}));
  EXPECT_THAT(Opcodes(strict), HasSubstr("add"));

  const OwnedModule quotient = Read(R"(ENTRY main {
    x = f32[] parameter(0)
    c = f32[] constant(41)
    d = f32[] divide(x, c) })");
  Optimize(quotient, MakeOptions({{"numerics", "default"}}));
  EXPECT_THAT(Opcodes(quotient), HasSubstr("divide"));
  Optimize(quotient, MakeOptions({{"numerics", "fast"}}));
  EXPECT_THAT(Opcodes(quotient), HasSubstr("multiply"));
}

TEST(CApiTest, LegalizesForATarget) {
  const OwnedModule module = Read(R"(ENTRY main {
    x = f32[] parameter(0)
    y = f32[] logistic(x)
    z = f32[] clamp(x, y, x) })");
  Optimize(
      module,
      MakeOptions({{"passes", "legalize"},
                   {"target-json", R"({"version": 1, "without": ["clamp"]})"},
                   {"without", "logistic"}}));
  EXPECT_THAT(Opcodes(module),
              AllOf(HasSubstr("exponential"), HasSubstr("minimum")));
}

TEST(CApiTest, PrintsEveryFormat) {
  const OwnedModule module = Read(kTwins);
  for (const char* format : {"hlo", "pb", "pbtxt", "stablehlo"})
    EXPECT_EQ(Opcodes(Read(Print(module, format))), Opcodes(module)) << format;
  EXPECT_THAT(Print(module, "dot"), StartsWith("digraph"));
  EXPECT_THAT(Print(module, "html"), StartsWith("<!doctype html>"));
  EXPECT_THAT(Print(module), AllOf(HasSubstr("op_name"), HasSubstr("{0}")));
  EXPECT_THAT(
      Print(module, "hlo",
            MakeOptions({{"hide-metadata", "true"}, {"hide-layouts", "true"}})),
      AllOf(Not(HasSubstr("op_name")), Not(HasSubstr("{0}"))));
  hlopipe_buffer* buffer = nullptr;
  EXPECT_EQ(
      Take(hlopipe_module_print(module.get(), "svg", nullptr, &buffer)),
      "3: the format 'svg' is not one of hlo|pb|pbtxt|stablehlo|dot|html");
}

TEST(CApiTest, ReadsStableHlo) {
  const OwnedModule module =
      Read(R"(
    func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
      return {mhlo.frontend_attributes = {k = "v"}} %x : tensor<?xf32>
    })",
           MakeOptions({{"feed", "0:5"}, {"format", "stablehlo"}}));
  EXPECT_THAT(Optimize(module), HasSubstr(R"("read", "kind": "eliminated")"));
  EXPECT_THAT(Print(module, "stablehlo"), HasSubstr("tensor<5xf32>"));
}

TEST(CApiTest, WarnsOfWhatIsLeftOut) {
  std::vector<std::string> warnings;
  const OwnedOptions options = MakeOptions({{"color-by", "stage"}});
  const auto collect = [](void* list, const char* message) {
    static_cast<std::vector<std::string>*>(list)->push_back(message);
  };
  ASSERT_EQ(Take(hlopipe_options_set_warning_handler(options.get(), collect,
                                                     &warnings)),
            "");
  const OwnedModule module = Read(
      "HloModule m, alias_passthrough_params=true\n"
      "ENTRY e { x = f32[] parameter(0) }");
  Print(module, "pb", options);
  Print(module, "dot", options);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("alias_passthrough_params"),
                                    HasSubstr("stage")));
}

TEST(CApiTest, ClonesAreIndependent) {
  OwnedModule module = Lower();
  const std::string text = Print(module);
  hlopipe_module* clone = nullptr;
  ASSERT_EQ(Take(hlopipe_module_clone(module.get(), &clone)), "");
  Optimize(module);
  module.reset();
  EXPECT_EQ(Print(OwnedModule(clone)), text);
}

TEST(CApiTest, WalksAModule) {
  const OwnedModule module = Read(R"(HloModule walked
plus {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}
ENTRY main {
  x = f32[4] parameter(0)
  zero = f32[] constant(0)
  ROOT sum = f32[] reduce(x, zero), dimensions={0}, to_apply=plus,
    frontend_attributes={unit="a\000b",empty=""},
    metadata={op_type="Sum" op_name="loss" source_file="f.py" source_line=7}
})");
  const hlopipe_computation* entry = hlopipe_module_entry(module.get());
  const hlopipe_instruction* sum = Root(module);
  EXPECT_EQ(String(hlopipe_module_name, module.get()), "walked");
  EXPECT_EQ(hlopipe_module_computation_count(module.get()), 2);
  EXPECT_EQ(hlopipe_module_computation(module.get(), 1), entry);
  EXPECT_EQ(hlopipe_module_computation(module.get(), 2), nullptr);
  EXPECT_EQ(String(hlopipe_computation_name, entry), "main");
  EXPECT_EQ(hlopipe_computation_instruction_count(entry), 3);
  EXPECT_EQ(hlopipe_computation_parameter_count(entry), 1);
  EXPECT_EQ(Opcodes(module), "parameter constant reduce");

  EXPECT_EQ(String(hlopipe_instruction_name, sum), "sum");
  EXPECT_EQ(hlopipe_instruction_operand_count(sum), 2);
  EXPECT_EQ(hlopipe_instruction_operand(sum, 0),
            hlopipe_computation_parameter(entry, 0));
  EXPECT_EQ(hlopipe_instruction_operand(sum, 2), nullptr);
  EXPECT_EQ(hlopipe_instruction_callee_count(sum), 1);
  EXPECT_EQ(hlopipe_instruction_callee(sum, 0),
            hlopipe_module_computation(module.get(), 0));

  EXPECT_EQ(hlopipe_instruction_attribute_count(sum), 2);
  EXPECT_EQ(String(hlopipe_instruction_attribute_key, sum, 1), "unit");
  EXPECT_EQ(String(hlopipe_instruction_attribute_value, sum, 1),
            std::string("a\0b", 3));
  EXPECT_EQ(String(hlopipe_instruction_attribute_key, sum, 2), "(null)");
  EXPECT_EQ(String(hlopipe_instruction_find_attribute, sum, "empty"), "");
  EXPECT_EQ(String(hlopipe_instruction_find_attribute, sum, "no"), "(null)");

  EXPECT_EQ(String(hlopipe_instruction_op_name, sum), "loss");
  EXPECT_EQ(String(hlopipe_instruction_op_type, sum), "Sum");
  EXPECT_EQ(String(hlopipe_instruction_source_file, sum), "f.py");
  EXPECT_EQ(hlopipe_instruction_source_line(sum), 7);

  hlopipe_buffer* line = nullptr;
  ASSERT_EQ(Take(hlopipe_instruction_print(sum, nullptr, &line)), "");
  EXPECT_THAT(Take(line), StartsWith("%sum = f32[] reduce(%x, %zero), dim"));
}

TEST(CApiTest, WalksShapes) {
  const OwnedModule module =
      Read("ENTRY e { x = (s8[2,<=3,?]{0,2,1}, token[]) parameter(0) }");
  const hlopipe_shape* tuple = hlopipe_instruction_shape(Root(module));
  EXPECT_EQ(String(hlopipe_shape_element_type, tuple), "tuple");
  EXPECT_EQ(hlopipe_shape_rank(tuple), 0);
  EXPECT_EQ(hlopipe_shape_tuple_size(tuple), 2);
  EXPECT_EQ(hlopipe_shape_tuple_element(tuple, 2), nullptr);

  const hlopipe_shape* array = hlopipe_shape_tuple_element(tuple, 0);
  EXPECT_EQ(String(hlopipe_shape_element_type, array), "s8");
  EXPECT_EQ(hlopipe_shape_rank(array), 3);
  std::string axes;
  for (const size_t i : {0, 1, 2, 64}) {
    absl::StrAppend(&axes, hlopipe_shape_dimension(array, i), ",",
                    hlopipe_shape_is_dynamic_dimension(array, i), ",",
                    hlopipe_shape_minor_to_major(array, i), " ");
  }
  EXPECT_EQ(axes, "2,0,0 3,1,2 -1,1,1 0,0,0 ");
}

TEST(CApiTest, NamesUnknownOpcodes) {
  constexpr std::string_view kText = "ENTRY e { x = f32[] novelty() }";
  EXPECT_THAT(ReadError(kText), HasSubstr("novelty"));
  EXPECT_EQ(Opcodes(Read(kText, MakeOptions({{"allow-unknown", "true"}}))),
            "novelty");
}

TEST(CApiTest, ErrorsNameThePlace) {
  EXPECT_THAT(ReadError("ENTRY e {\n x = f32[] negate(y) }",
                        MakeOptions({{"input-name", "bad.hlo"}})),
              HasSubstr("bad.hlo:2:19: error:"));
  EXPECT_THAT(ReadError({}), HasSubstr("empty"));
  EXPECT_THAT(ReadError(kTwins, MakeOptions({{"format", "graph-pb"}})),
              StartsWith("3: <input>"));
  hlopipe_module* module = nullptr;
  EXPECT_THAT(Take(hlopipe_module_read_file("no/such", nullptr, &module)),
              AllOf(StartsWith("5: "), HasSubstr("no/such")));
}

TEST(CApiTest, RefusesBadOptionsAndKeepsTheOldOnes) {
  const OwnedOptions options = MakeOptions({{"passes", "cse"}});
  const auto set = [&](const char* name, const char* value) {
    return Take(hlopipe_options_set(options.get(), name, value));
  };
  EXPECT_THAT(set("pases", "dce"),
              AllOf(StartsWith("5: unknown option"), HasSubstr("'passes'")));
  EXPECT_THAT(set("passes", "algsimpl"), HasSubstr("'algsimp'"));
  EXPECT_THAT(set("attr-policy", "layer=union,x=y"), HasSubstr("attr-policy"));
  EXPECT_EQ(set("numerics", ""),
            "3: numerics: '' is not one of strict|default|fast");
  EXPECT_EQ(set("in-place", "1"), "3: in-place: '1' is not one of true|false");
  EXPECT_THAT(set("format", "mlir"), HasSubstr("auto|hlo"));
  EXPECT_EQ(Take(hlopipe_options_set_deadline(options.get(), NAN)),
            "3: the deadline is not a number");
  EXPECT_THAT(Optimize(Read(kTwins), options), HasSubstr("blocked"));
}

TEST(CApiTest, NullArgumentsAreErrors) {
  const OwnedModule module = Read(kTwins);
  const OwnedOptions options = MakeOptions();
  hlopipe_module* result = nullptr;
  hlopipe_buffer* buffer = nullptr;
  for (hlopipe_error* error : {
           hlopipe_options_set(nullptr, "passes", "cse"),
           hlopipe_options_set(options.get(), nullptr, "cse"),
           hlopipe_options_set(options.get(), "passes", nullptr),
           hlopipe_options_set_config(nullptr, "x", 1),
           hlopipe_options_set_config(options.get(), nullptr, 1),
           hlopipe_options_set_warning_handler(nullptr, nullptr, nullptr),
           hlopipe_options_set_deadline(nullptr, 1),
           hlopipe_module_read(nullptr, 1, nullptr, &result),
           hlopipe_module_read("x", 1, nullptr, nullptr),
           hlopipe_module_read_file(nullptr, nullptr, &result),
           hlopipe_module_read_file(kGraph, nullptr, nullptr),
           hlopipe_module_clone(nullptr, &result),
           hlopipe_module_clone(module.get(), nullptr),
           hlopipe_module_optimize(nullptr, nullptr, &buffer),
           hlopipe_module_print(nullptr, "hlo", nullptr, &buffer),
           hlopipe_module_print(module.get(), nullptr, nullptr, &buffer),
           hlopipe_module_print(module.get(), "hlo", nullptr, nullptr),
           hlopipe_instruction_print(nullptr, nullptr, &buffer),
           hlopipe_instruction_print(Root(module), nullptr, nullptr),
       }) {
    EXPECT_THAT(Take(error),
                MatchesRegex("3: hlopipe_[a-z_]+: [a-z]+ is null"));
  }
}

TEST(CApiTest, LookingIntoNullGivesNothing) {
  hlopipe_options_cancel(nullptr);
  EXPECT_EQ(hlopipe_error_code(nullptr), HLOPIPE_OK);
  EXPECT_STREQ(hlopipe_error_message(nullptr), "");
  EXPECT_EQ(hlopipe_buffer_data(nullptr), nullptr);
  EXPECT_EQ(hlopipe_buffer_size(nullptr), 0);
  EXPECT_EQ(hlopipe_module_computation_count(nullptr), 0);
  EXPECT_EQ(hlopipe_module_computation(nullptr, 0), nullptr);
  EXPECT_EQ(hlopipe_module_name(nullptr, nullptr), nullptr);
  EXPECT_EQ(hlopipe_shape_rank(hlopipe_instruction_shape(Root(nullptr))), 0);
  EXPECT_EQ(
      String(hlopipe_instruction_find_attribute, Root(Read(kTwins)), nullptr),
      "(null)");
}

TEST(CApiTest, StopsAtTheDeadlineOrWhenCancelled) {
  const OwnedModule module = Lower();
  const OwnedOptions options = MakeOptions();
  const auto optimize_within = [&](double seconds) {
    EXPECT_EQ(Take(hlopipe_options_set_deadline(options.get(), seconds)), "");
    return Take(hlopipe_module_optimize(module.get(), options.get(), nullptr));
  };
  EXPECT_THAT(optimize_within(-INFINITY), StartsWith("4: "));
  EXPECT_THAT(ReadError(kTwins, options), StartsWith("4: "));
  EXPECT_EQ(optimize_within(INFINITY), "");
  std::thread(hlopipe_options_cancel, options.get()).join();
  EXPECT_THAT(optimize_within(INFINITY), StartsWith("1: "));
}

TEST(CApiTest, ThreadsShareOptions) {
  const OwnedOptions options = MakeOptions({{"attr-policy", "unit=union"}});
  std::vector<std::string> texts(8);
  std::vector<std::thread> threads;
  for (std::string& text : texts) {
    threads.emplace_back([&] {
      const OwnedModule module = Lower(options);
      Optimize(module, options);
      text = Print(module, "hlo", options);
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_THAT(texts, ::testing::Each(AllOf(texts[0], HasSubstr("maximum"))));
}

}  // namespace
}  // namespace hlopipe::c_testing
