// Runs the SavedModel fuzzer's check, which aborts on a finding, on seeded
// mutations of single fields.

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/graph/proto/meta_graph.pb.h"
#include "compiler/graph/proto_io.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace hlopipe {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Walks down to some field, and clears it, shortens it or renumbers it.
void Mutate(Message* message, std::mt19937& random) {
  constexpr std::array kIds = {-1, 0, 1, 2, 3, 5, 1 << 30};
  while (true) {
    const auto& reflection = *message->GetReflection();
    std::vector<const FieldDescriptor*> fields;
    reflection.ListFields(*message, &fields);
    if (fields.empty()) return;
    const FieldDescriptor* field = fields[random() % fields.size()];
    const bool is_list = field->is_repeated();
    const int size = is_list ? reflection.FieldSize(*message, field) : 1;
    const auto index = static_cast<int>(random() % size);
    if (field->message_type() != nullptr && random() % 8 != 0) {
      message = is_list
                    ? reflection.MutableRepeatedMessage(message, field, index)
                    : reflection.MutableMessage(message, field);
      continue;
    }
    const bool is_id = field->cpp_type() == FieldDescriptor::CPPTYPE_INT32;
    const int id = kIds[random() % kIds.size()];
    if (is_id && is_list) {
      reflection.SetRepeatedInt32(message, field, index, id);
    } else if (is_id) {
      reflection.SetInt32(message, field, id);
    } else if (is_list) {
      reflection.SwapElements(message, field, index, size - 1);
      reflection.RemoveLast(message, field);
    } else {
      reflection.ClearField(message, field);
    }
    return;
  }
}

class SavedModelMutationTest : public testing::TestWithParam<std::string_view> {
};

TEST_P(SavedModelMutationTest, ChangedModelsAreRefusedOrVerify) {
  tf::SavedModel seed;
  ASSERT_OK(ReadProtoFile(absl::StrCat("compiler/saved_model/testdata/",
                                       GetParam(), "/saved_model.pb"),
                          &seed));
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    tf::SavedModel model = seed;
    for (int i = 0; i <= round % 6; ++i)
      Mutate(model.mutable_meta_graphs(0), random);
    const std::string bytes = model.SerializeAsString();
    EXPECT_EQ(LLVMFuzzerTestOneInput(
                  reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()),
              0);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, SavedModelMutationTest,
                         testing::Values("functions", "objects", "sessions"));

}  // namespace
}  // namespace hlopipe
