// NumPy wrote the archives in testdata/, except all_zip64.npz. That has the
// form of the weights that hlopipe 0.1.0 wrote, with every size and offset in
// 64 bits.

#include "hlo/npz/npz.h"

#include <complex>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/input.h"
#include "hlo/npz/npy.h"
#include "hlo/npz/zip.h"

namespace hlopipe {
namespace {

using enum ElementType;

std::string Sample(std::string_view name) {
  return std::string(
      Input::Read(absl::StrCat("hlo/npz/testdata/", name, ".npz"))->contents());
}

std::string Archive(absl::Span<const NpzArray> arrays) {
  std::string archive;
  EXPECT_OK(
      WriteNpz(arrays, [&](std::string_view bytes) { archive += bytes; }));
  return archive;
}

// Of one member, with a checksum that is right.
std::string ArchiveOfFile(std::string_view file) {
  std::string archive;
  const auto sink = [&](std::string_view bytes) { archive += bytes; };
  const auto member = [&](size_t) {
    return npz_internal::NewZipMember{.name = "x.npy", .body = file};
  };
  EXPECT_OK(npz_internal::WriteZip(1, member, sink));
  return archive;
}

std::string FloatFile(std::string_view shape) {
  const std::string header = absl::StrCat(
      "{'descr': '<f4', 'fortran_order': True, 'shape': ", shape, "}");
  return absl::StrCat(npz_internal::kNpyMagic,
                      std::string{1, 0, static_cast<char>(header.size()), 0},
                      header, "12345678");
}

TEST(NpzTest, ReadsEitherByteOrderAndMemoryOrder) {
  ASSERT_OK_AND_ASSIGN(const auto arrays, ReadNpz(Sample("orders")));
  ASSERT_EQ(arrays.size(), 4);
  for (int i = 0; i < 3; ++i)
    EXPECT_EQ(arrays[i].value,
              Literal::Array<int32_t>({2, 3}, {0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(arrays[3].name, "arr_3");
  EXPECT_EQ(arrays[3].value.GetComplex(), std::complex<double>(1, 2));
  EXPECT_ERROR(arrays[0].As(kF32),
               "arr_0 holds s32, not f32; save it with .astype('f4')");
}

TEST(NpzTest, ReadsCompressedAndRawArrays) {
  ASSERT_OK_AND_ASSIGN(const auto arrays, ReadNpz(Sample("compressed")));
  EXPECT_EQ(arrays[0].As(kBF16)->GetDouble(1), -2);
  EXPECT_EQ(arrays[1].As(kS4)->bytes(), "\xf8\x07");
  EXPECT_EQ(arrays[2].As(kF8E5M2)->GetDouble(0), 1.5);
  EXPECT_EQ(arrays[3].value, Literal::Scalar(0.0f).Splat({100000}));
  EXPECT_EQ(arrays[4].value, Literal::Scalar(true));
  EXPECT_ERROR(arrays[0].As(kS4), "holds raw 2-byte items, not s4");
}

TEST(NpzTest, EveryTypeSurvivesWritingAndReading) {
  for (int i = 0; i < kNumElementTypes; ++i) {
    const auto type = static_cast<ElementType>(i);
    if (!IsArrayType(type)) continue;
    for (const DimVector& dims : {DimVector{}, {3}, {2, 0}, {2, 3}}) {
      const Literal value = Literal::FromInt(type, -1).Splat(dims);
      ASSERT_OK_AND_ASSIGN(const auto arrays, ReadNpz(Archive({{"x", value}})));
      EXPECT_EQ(arrays[0].As(type).value(), value) << Name(type);
    }
  }
  EXPECT_TRUE(ReadNpz(Archive({}))->empty());
}

TEST(NpzTest, SaysWhatIsWrong) {
  const NpzArray x = {"x", Literal::Scalar(1)};
  EXPECT_ERROR(ReadNpz("1, 2, 3"), "not an .npz archive");
  EXPECT_ERROR(ReadNpz(FloatFile("(2,)")), "a single .npy array");
  EXPECT_ERROR(ReadNpz(Sample("orders").substr(0, 300)), "cut short");
  EXPECT_ERROR(ReadNpz(Sample("text")),
               "words: HLO has no type like NumPy's '<U1'");
  EXPECT_ERROR(ReadNpz(Archive({x, x})), "two arrays are called x");
  EXPECT_ERROR(ReadNpz(Archive({x}).replace(100, 1, "?")), "checksum");
  EXPECT_ERROR(ReadNpz(Sample("compressed"), {.max_bytes = 9999}),
               "limit of 9999 bytes");
}

TEST(NpzTest, ReadsWhatTheFirstReleaseWrote) {
  ASSERT_OK_AND_ASSIGN(const auto arrays, ReadNpz(Sample("all_zip64")));
  ASSERT_EQ(arrays.size(), 2);
  EXPECT_EQ(arrays[0].value, Literal::Array<int32_t>({3}, {1, 2, 3}));
  EXPECT_EQ(arrays[1].name, "arr_1");
  EXPECT_EQ(arrays[1].value, Literal::Scalar(0.5f));
}

TEST(NpzTest, WritesNoTimeAndAnEmptyArchiveThatNumpyKnows) {
  EXPECT_EQ(Archive({{"x", Literal::Scalar(1)}}).substr(10, 4),
            std::string(4, '\0'));
  EXPECT_TRUE(Archive({}).starts_with("PK\5\6"));
}

TEST(NpzTest, KeepsALongNameAndRefusesOneThatZipCannotHold) {
  const std::string name(60'000, 'n');
  EXPECT_EQ(ReadNpz(Archive({{name, Literal::Scalar(1)}}))->at(0).name, name);
  for (const std::string& bad : {name + name, "/" + name, name + '\0'})
    EXPECT_ERROR(WriteNpz({{bad, Literal::Scalar(1)}}, [](std::string_view) {}),
                 "invalid filename");
}

TEST(NpzTest, SaysWhatIsWrongWithAnEntryOfTheDirectory) {
  const auto with = [](size_t offset, std::string_view bytes) {
    std::string archive = Sample("all_zip64");
    return ReadNpz(
        archive.replace(archive.find("PK\1\2") + offset, bytes.size(), bytes));
  };
  constexpr size_t kFlags = 8, kMethod = 10, kSize = 59, kPackedSize = 67;
  EXPECT_ERROR(with(kFlags, "\1"), "arr_0: the archive is encrypted");
  EXPECT_ERROR(with(kMethod, "\14"), "compressed by method 12");
  EXPECT_ERROR(with(kSize, "\1"), "damaged or cut short");
  EXPECT_ERROR(with(kPackedSize, std::string(8, '\xff')),
               "damaged or cut short");
}

TEST(NpzTest, RefusesSizesThatTheDataDoesNotHave) {
  EXPECT_OK(ReadNpz(ArchiveOfFile(FloatFile("(1, 2)"))));
  for (const char* shape :
       {"(1000000000000,)", "(-1, -2)", "(4294967296, 4294967296)", "()"})
    EXPECT_ERROR(ReadNpz(ArchiveOfFile(FloatFile(shape))),
                 "x: its 8 bytes are not");
}

TEST(NpzTest, DamageGivesAnErrorOrSoundArrays) {
  std::mt19937 random(1);
  for (const std::string& sound : {Sample("orders"), Sample("compressed"),
                                   Sample("all_zip64"), FloatFile("(1, 2)")}) {
    for (int round = 0; round < 1000; ++round) {
      std::string bytes = sound;
      for (int i = 0; i <= round % 3; ++i)
        bytes[random() % bytes.size()] =
            static_cast<char>(round % 2 ? random() : 0xff);
      const auto arrays =
          ReadNpz(sound.starts_with("PK") ? bytes : ArchiveOfFile(bytes));
      if (!arrays.ok()) continue;
      for (const NpzArray& array : *arrays)
        EXPECT_OK(ReadNpz(Archive({{"x", array.value, array.is_raw}})));
    }
  }
}

}  // namespace
}  // namespace hlopipe
