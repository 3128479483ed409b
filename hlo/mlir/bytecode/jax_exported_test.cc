#include "hlo/mlir/bytecode/jax_exported.h"

#include <cstddef>
#include <string>
#include <string_view>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/input.h"
#include "hlo/ir/element_type.h"
#include "hlo/mlir/bytecode/reader.h"

namespace hlopipe::mir {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

const std::string kTestData = "hlo/mlir/bytecode/testdata/";

TEST(JaxExportedTest, GivesTheModuleAndHowToCallIt) {
  ASSERT_OK_AND_ASSIGN(const Input file,
                       Input::Read(kTestData + "scale.exported"));
  ASSERT_OK_AND_ASSIGN(const JaxExported exported,
                       ReadJaxExported(file.contents()));
  EXPECT_OK(ReadBytecode(exported.module));
  EXPECT_EQ(exported.function_name, "scale");
  EXPECT_THAT(exported.platforms, ElementsAre("cpu", "tpu"));
  const auto matrix = FieldsAre(ElementType::kF32, ElementsAre("2*b", "3"));
  EXPECT_THAT(
      exported.arguments,
      ElementsAre(matrix, FieldsAre(ElementType::kS8, IsEmpty()), matrix));
  EXPECT_THAT(exported.kept_arguments, ElementsAre(0, 1, 2));
  EXPECT_THAT(exported.ordered_effects, IsEmpty());
  EXPECT_EQ(exported.num_devices, 1);
  EXPECT_EQ(exported.calling_convention_version, 10);
  EXPECT_TRUE(exported.uses_global_constants);
}

TEST(JaxExportedTest, SaysWhichArgumentsAreKept) {
  ASSERT_OK_AND_ASSIGN(const Input file,
                       Input::Read(kTestData + "scale_static.exported"));
  ASSERT_OK_AND_ASSIGN(const JaxExported exported,
                       ReadJaxExported(file.contents()));
  EXPECT_THAT(exported.kept_arguments, ElementsAre(0, 2));
  EXPECT_FALSE(exported.uses_global_constants);
}

TEST(JaxExportedTest, IsToldFromOtherFormats) {
  for (const std::string name :
       {"scale.exported", "sharded.mlir", "sharded.1.17.0.mlirbc"}) {
    ASSERT_OK_AND_ASSIGN(const Input file, Input::Read(kTestData + name));
    EXPECT_EQ(IsJaxExported(file.contents()), name == "scale.exported");
  }
  EXPECT_FALSE(IsJaxExported(""));
}

TEST(JaxExportedTest, RefusesAFileThatIsCutShort) {
  ASSERT_OK_AND_ASSIGN(const Input file,
                       Input::Read(kTestData + "scale.exported"));
  const std::string_view bytes = file.contents();
  for (size_t size = 0; size < bytes.rfind("scale"); ++size)
    ASSERT_FALSE(ReadJaxExported(bytes.substr(0, size)).ok()) << size;
}

}  // namespace
}  // namespace hlopipe::mir
