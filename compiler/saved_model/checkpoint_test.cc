#include "compiler/saved_model/checkpoint.h"

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "compiler/graph/proto/checkpoint.pb.h"
#include "compiler/graph/proto_io.h"
#include "compiler/saved_model/checkpoint_testing.h"
#include "compiler/saved_model/table.h"
#include "compiler/saved_model/tensor_box.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/status_testing.h"
#include "hlo/ir/literal.h"
#include "hlo/ir/shape.h"

namespace hlopipe {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;

constexpr std::string_view kHeader = "\x08\x01";  // One shard.

std::string Entry(std::string_view fields, std::string_view checked_bytes) {
  tf::BundleEntryProto entry;
  EXPECT_OK(ParseProto("entry", fields, &entry, /*is_text=*/true));
  entry.set_crc32c(internal::MaskedCrc32c(checked_bytes));
  return entry.SerializeAsString();
}

std::string Index(std::map<std::string, std::string> entries) {
  entries.try_emplace("", kHeader);
  return TableOfBlock(MakeBlock(entries));
}

absl::StatusOr<Literal> ReadOne(std::string_view fields,
                                std::string_view data) {
  HLOPIPE_ASSIGN_OR_RETURN(
      Checkpoint checkpoint,
      OpenInMemory(Index({{"v", Entry(fields, data)}}), data));
  return checkpoint.Read("v");
}

absl::StatusOr<std::string> EntriesOfSnappyBlock(std::string_view packed) {
  std::string entries;
  HLOPIPE_RETURN_IF_ERROR(
      internal::ReadTable(TableOfBlock(packed, /*compression=*/1),
                          [&](std::string_view key, std::string_view value) {
                            absl::StrAppend(&entries, key, "=", value);
                            return absl::OkStatus();
                          }));
  return entries;
}

TEST(SnappyTest, UnpacksABlock) {
  // The size, six bytes, a copy of five from two before, and eight bytes.
  ASSERT_OK_AND_ASSIGN(
      const std::string entries,
      EntriesOfSnappyBlock("\x13\x14\0\1\7kxy\x05\x02\x1c\0\0\0\0\1\0\0\0"sv));
  EXPECT_EQ(entries, "k=xyxyxyx");
}

TEST(SnappyTest, RefusesMalformedData) {
  for (const std::string_view packed :
       {""sv, "\x02\x04x"sv, "\x01\x04xy"sv, "\x05\0x\x01\x02"sv,
        "\x05\0x\x01\0"sv, "\xff\xff\xff\xff\x0f\0x"sv,
        "\xff\xff\xff\xff\xff\x0f\0x"sv})
    EXPECT_ERROR(EntriesOfSnappyBlock(packed), "Snappy data is malformed");
}

TEST(CheckpointTest, ReadsTensorsByName) {
  const std::string index = Index({
      {"dense/bias",
       Entry("dtype: DT_INT8 shape { dim { size: 1 } } size: 1", "\x07")},
      {"dense/kernel",
       Entry("dtype: DT_UINT16 shape { dim { size: 2 } } offset: 1 size: 4",
             "\1\1\2\1")},
  });
  ASSERT_OK_AND_ASSIGN(Checkpoint checkpoint,
                       OpenInMemory(index, "\x07\1\1\2\1"));
  EXPECT_THAT(checkpoint.Names(), ElementsAre("dense/bias", "dense/kernel"));
  ASSERT_OK_AND_ASSIGN(const Literal kernel, checkpoint.Read("dense/kernel"));
  EXPECT_EQ(kernel, Literal::Vector<uint16_t>({257, 258}));
  EXPECT_ERROR(checkpoint.Read("dense/kernal"), "did you mean 'dense/kernel'");
}

TEST(CheckpointTest, ReadsCompressedBlocks) {
  const std::string block =
      MakeBlock({{"", std::string(kHeader)},
                 {"v", Entry("dtype: DT_INT8 size: 1", "\x05")}});
  const std::string one_literal =
      std::string{static_cast<char>(block.size()),
                  static_cast<char>((block.size() - 1) << 2)} +
      block;
  ASSERT_OK_AND_ASSIGN(Checkpoint checkpoint,
                       OpenInMemory(TableOfBlock(one_literal, 1), "\x05"));
  ASSERT_OK_AND_ASSIGN(const Literal value, checkpoint.Read("v"));
  EXPECT_EQ(value, Literal::Scalar<int8_t>(5));
  EXPECT_ERROR(OpenInMemory(TableOfBlock(block, 2), ""),
               "unknown compression 2");
}

TEST(CheckpointTest, RefusesDamagedFiles) {
  std::string index = Index({{"v", Entry("dtype: DT_INT8 size: 1", "\x05")}});
  ASSERT_OK_AND_ASSIGN(Checkpoint changed, OpenInMemory(index, "\x06"));
  EXPECT_ERROR(
      changed.Read("v"),
      "tensor 'v': its bytes in c.data-00000-of-00001 have a wrong checksum");
  ASSERT_OK_AND_ASSIGN(Checkpoint emptied, OpenInMemory(index, ""));
  EXPECT_ERROR(emptied.Read("v"), "is cut short");
  EXPECT_ERROR(OpenInMemory(index.substr(0, index.size() - 1), ""),
               "c.index: not the index of a checkpoint");
  index[3] ^= 1;
  EXPECT_ERROR(OpenInMemory(index, ""), "block at byte 0 has a wrong checksum");
  EXPECT_ERROR(Checkpoint::Open("nowhere"), "nowhere.index");
}

TEST(CheckpointTest, RefusesWrongEntries) {
  EXPECT_ERROR(ReadOne("dtype: DT_INT8 size: 1 shard_id: 1", "x"),
               "entry of 'v' is malformed");
  EXPECT_ERROR(ReadOne("dtype: DT_INT8 size: 1 offset: 1", "x"),
               "past the end");
  EXPECT_ERROR(ReadOne("dtype: DT_STRING size: 1", "x"), "no type string");
  EXPECT_ERROR(
      ReadOne("dtype: DT_INT8 size: 1 shape { dim { size: 1000000000000 } }",
              "x"),
      "tensor 'v'");
  EXPECT_ERROR(OpenInMemory(Index({{"", "\x08\x01\x10\x01"}}), ""),
               "big-endian");
  EXPECT_ERROR(OpenInMemory(TableOfBlock(MakeBlock({{"v", ""}})), ""),
               "header is missing");
}

TEST(CheckpointTest, RefusesKeysThatOutgrowTheFile) {
  std::map<std::string, std::string> entries;
  for (int i = 0; i < 1000; ++i)
    entries[absl::StrCat(std::string(10000, 'k'), i)];
  EXPECT_ERROR(OpenInMemory(Index(entries), ""), "keys are too long");
}

// A vector of four bytes, stored as slices of two that begin at `starts`.
absl::StatusOr<Literal> ReadSlices(Dims starts) {
  std::map<std::string, std::string> entries;
  std::string whole = "dtype: DT_INT8 shape { dim { size: 4 } }";
  const std::string_view data = "\1\2\3\4";
  for (const int64_t start : starts) {
    tf::TensorSliceProto slice;
    slice.add_extent()->set_start(start);
    slice.mutable_extent(0)->set_length(2);
    absl::StrAppend(&whole, " slices { extent { length: 2 start: ", start,
                    " } }");
    entries[internal::SliceKey("v", slice)] = Entry(
        absl::StrCat(
            "dtype: DT_INT8 shape { dim { size: 2 } } size: 2 offset: ", start),
        data.substr(start, 2));
  }
  entries["v"] = Entry(whole, "");
  HLOPIPE_ASSIGN_OR_RETURN(Checkpoint checkpoint,
                           OpenInMemory(Index(entries), data));
  return checkpoint.Read("v");
}

TEST(CheckpointTest, JoinsSlicesThatCoverTheTensor) {
  ASSERT_OK_AND_ASSIGN(const Literal whole, ReadSlices({2, 0}));
  EXPECT_EQ(whole, Literal::Vector<int8_t>({1, 2, 3, 4}));
  EXPECT_ERROR(ReadSlices({0}), "do not cover");
  EXPECT_ERROR(ReadSlices({0, 1}), "do not cover");
  EXPECT_ERROR(ReadSlices({0, 3}), "not inside the shape [4]");
}

TEST(TensorBoxTest, CutsWhatRestoreNames) {
  const Literal whole = Literal::Array<int>({2, 3}, {1, 2, 3, 4, 5, 6});
  ASSERT_OK_AND_ASSIGN(const internal::TensorBox box,
                       internal::ParseBox("2 3 -:1,2", whole.dims()));
  EXPECT_EQ(internal::CutBox(whole, box),
            Literal::Array<int>({2, 2}, {2, 3, 5, 6}));
  for (const std::string_view text :
       {"2 4 -:-", "2 3 -", "2 3 -:2,2", "2 3 -:x"})
    EXPECT_ERROR(internal::ParseBox(text, whole.dims()), "the shape [2,3]");
}

}  // namespace
}  // namespace hlopipe
