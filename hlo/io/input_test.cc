#include "hlo/io/input.h"

#include <unistd.h>
#include <zlib.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/output.h"

namespace hlopipe {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

class InputTest : public testing::Test {
 protected:
  InputTest() { fs::create_directories(folder_); }
  ~InputTest() override { fs::remove_all(folder_); }

  std::string Path(std::string_view name) const { return folder_ / name; }

  static std::string Contents(std::string_view path) {
    const auto input = Input::Read(path, {.decode = false});
    return input.ok() ? std::string(input->contents()) : "unreadable";
  }

  static std::string Decoded(const std::string& bytes) {
    const auto input = Input::FromBytes("f", bytes);
    return std::string(input.ok() ? input->contents()
                                  : input.status().message());
  }

  std::string Gzip(std::string_view text) const {
    gzFile file = gzopen(Path("gz").c_str(), "wb");
    gzwrite(file, text.data(), text.size());
    gzclose(file);
    return Contents(Path("gz"));
  }

  const fs::path folder_ = fs::path(testing::TempDir()) / "files";
};

TEST_F(InputTest, ReleasedPagesStayReadable) {
  const std::string text(100'000, 'x');
  ASSERT_OK(WriteFile(Path("a"), text));
  ASSERT_OK_AND_ASSIGN(const Input input, Input::Read(Path("a")));
  input.Release(input.contents().substr(10, 90'000));
  input.Release(text);  // Not its own.
  EXPECT_EQ(input.contents(), text);
  EXPECT_EQ(text.back(), 'x');
}

TEST_F(InputTest, ReadsAndWritesAPipe) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  EXPECT_OK(WriteFile(absl::StrCat("/dev/fd/", ends[1]), "piped"));
  close(ends[1]);
  EXPECT_EQ(Contents(absl::StrCat("/dev/fd/", ends[0])), "piped");
  close(ends[0]);
}

TEST_F(InputTest, SaysWhyThereIsNothingToRead) {
  EXPECT_ERROR(Input::Read(Path("none")), "none: cannot open: No such file");
  EXPECT_ERROR(Input::Read(Path("")), "this is a folder");
  ASSERT_OK(WriteFile(Path("empty"), ""));
  EXPECT_ERROR(Input::Read(Path("empty")), "empty: the input is empty");
  EXPECT_OK(Input::Read(Path("empty"), {.allow_empty = true}));
}

TEST_F(InputTest, RefusesWhatIsPastTheLimit) {
  ASSERT_OK(WriteFile(Path("a"), "12345"));
  EXPECT_OK(Input::Read(Path("a"), {.max_bytes = 5}));
  EXPECT_ERROR(Input::Read(Path("a"), {.max_bytes = 4}), "limit of 4 bytes");
  EXPECT_ERROR(Input::Read("/dev/zero", {.max_bytes = 1000}), "limit of 1000");
  EXPECT_ERROR(Input::FromBytes("f", Gzip(std::string(1 << 20, ' ')),
                                {.max_bytes = 9999}),
               "unpacks to more than the limit");
}

TEST_F(InputTest, UnpacksGzip) {
  const std::string text(200'000, 'a');
  EXPECT_EQ(Decoded(Gzip(text)), text);
  EXPECT_EQ(Decoded(Gzip("one") + Gzip("two") + "\0\0"s), "onetwo");
  EXPECT_EQ(Decoded(Gzip("\xEF\xBB\xBFmarked")), "marked");
  EXPECT_ERROR(Input::FromBytes("f", Gzip(text).substr(0, 50)), "cut short");
  EXPECT_ERROR(Input::FromBytes("f", Gzip("a") + "junk"), "damaged");
}

TEST_F(InputTest, DecodesUtf16) {
  EXPECT_EQ(Decoded("\xFF\xFEx\0\xE9\0\xAC\x20\x3D\xD8\0\xDE"s), "xé€😀");
  EXPECT_EQ(Decoded("\xFE\xFF\0x\x20\xAC"s), "x€");
  EXPECT_ERROR(Input::FromBytes("f", "\xFF\xFEx"), "ends within a character");
  EXPECT_ERROR(Input::FromBytes("f", "\xFF\xFE\x3D\xD8"), "UTF-16 at byte 2");
}

TEST_F(InputTest, RefusesOtherWideText) {
  for (const std::string& unmarked : {"H\0l\0o\0M\0"s, "\0k\0=\0p\0i\0n"s})
    EXPECT_ERROR(Input::FromBytes("f", unmarked),
                 "UTF-16 without a byte-order mark; save the text as UTF-8");
  // UTF-32, and the halves of a surrogate pair without each other.
  EXPECT_ERROR(Input::FromBytes("f", "\xFF\xFE\0\0x\0\0\0"s), "at byte 2");
  EXPECT_ERROR(Input::FromBytes("f", "\xFF\xFEx\0\0\xDEx\0"s), "at byte 4");
  EXPECT_ERROR(Input::FromBytes("f", "\xFF\xFEx\0\x3D\xD8x\0"s), "at byte 4");
}

TEST_F(InputTest, LeavesBinaryProtosAlone) {
  const std::string proto = "\n\0\x12\0\x1A\0 \0(\0\x30\0\x38\0@\0H\0P\0"s;
  EXPECT_EQ(Decoded(proto), proto);
}

}  // namespace
}  // namespace hlopipe
