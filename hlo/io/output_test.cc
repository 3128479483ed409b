#include "hlo/io/output.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hlo/base/status_testing.h"
#include "hlo/io/location.h"

namespace hlopipe {
namespace {

namespace fs = std::filesystem;

using Files = std::map<std::string, std::string>;

// Each test runs in an empty folder.
class OutputTest : public testing::Test {
 protected:
  OutputTest() {
    fs::create_directories(folder_);
    fs::current_path(folder_);
  }
  ~OutputTest() override {
    fs::permissions(".", fs::perms::all);
    fs::current_path(start_);
    fs::remove_all(folder_);
  }

  // With their contents; a folder has "/".
  static Files AllFiles() {
    Files files;
    for (const auto& entry : fs::recursive_directory_iterator(".")) {
      std::string& contents = files[entry.path().string().substr(2)] = "/";
      if (entry.is_directory()) continue;
      std::ifstream file(entry.path());
      contents.assign(std::istreambuf_iterator<char>(file), {});
    }
    return files;
  }

  // In a process of its own, which may set limits, and which permissions bind.
  static void RunUnprivileged(absl::FunctionRef<void()> test) {
    const auto run = [&] {
      std::signal(SIGXFSZ, SIG_IGN);
      __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
      __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
      ASSERT_EQ(syscall(SYS_capset, &header, none), 0);
      test();
      std::_Exit(HasFailure());
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
  }

  static void Limit(int resource, rlim_t value) {
    const rlimit limit = {value, value};
    ASSERT_EQ(setrlimit(resource, &limit), 0);
  }

  const fs::path start_ = fs::current_path();
  const fs::path folder_ = fs::path(testing::TempDir()) / "outputs";
};

TEST_F(OutputTest, NothingChangesUntilCommit) {
  ASSERT_OK(WriteFile("a", "old"));
  ASSERT_OK(WriteFile("stale", "old"));
  const Files before = AllFiles();
  for (const bool commit : {false, true}) {
    EXPECT_EQ(AllFiles(), before);
    OutputSet outputs;
    ASSERT_OK(outputs.Write("a", "new"));
    ASSERT_OK(outputs.CreateFolder("x/y/"));
    ASSERT_OK(outputs.Write("x/y/b", "new"));
    outputs.Remove("stale");
    outputs.Remove("missing");
    ASSERT_OK(outputs.Flush());
    EXPECT_EQ(AllFiles()["a"], "old");
    if (commit) ASSERT_OK(outputs.Commit());
  }
  EXPECT_EQ(AllFiles(),
            (Files{{"a", "new"}, {"x", "/"}, {"x/y", "/"}, {"x/y/b", "new"}}));
}

TEST_F(OutputTest, ARenameThatFailsUndoesTheOthers) {
  ASSERT_OK(WriteFile("a", "old"));
  const Location old = Location::Of("a", 0);
  OutputSet outputs;
  for (const char* name : {"a", "b", "c", "d"})
    ASSERT_OK(outputs.Write(name, "new"));
  fs::create_directory("c");
  EXPECT_ERROR(outputs.Commit(), "c: cannot write: Is a directory");
  EXPECT_EQ(AllFiles(), (Files{{"a", "old"}, {"c", "/"}}));
  EXPECT_EQ(Location::Of("a", 0).file, old.file);
}

TEST_F(OutputTest, ARemovalThatFailsUndoesTheRest) {
  ASSERT_OK(WriteFile("a", "old"));
  fs::create_directory("folder");
  OutputSet outputs;
  ASSERT_OK(outputs.Write("b", "new"));
  outputs.Remove("a");
  outputs.Remove("folder");
  EXPECT_ERROR(outputs.Commit(), "folder: cannot remove");
  EXPECT_EQ(AllFiles(), (Files{{"a", "old"}, {"folder", "/"}}));
}

TEST_F(OutputTest, ADeviceThatFailsKeepsTheFilesAsTheyWere) {
  OutputSet outputs;
  ASSERT_OK(outputs.Write("a", "new"));
  ASSERT_OK(outputs.Write("/dev/full", "buffered"));
  EXPECT_ERROR(outputs.Commit(), "No space left");
  EXPECT_EQ(AllFiles(), Files());
}

TEST_F(OutputTest, KeepsTheOrderOfSmallAndLargePieces) {
  OutputSet outputs;
  ASSERT_OK_AND_ASSIGN(Output* const output, outputs.Open("a"));
  std::string all;
  for (const int size : {3, 70'000, 60'000, 9'000, 1}) {
    const std::string piece(size, 'a' + size % 26);
    output->Append(piece);
    all += piece;
  }
  ASSERT_OK(outputs.Commit());
  EXPECT_EQ(AllFiles()["a"], all);
}

TEST_F(OutputTest, HoldsMoreFilesThanAProcessCanOpen) {
  RunUnprivileged([] {
    Limit(RLIMIT_NOFILE, 100);
    OutputSet outputs;
    for (int i = 0; i < 200; ++i)
      ASSERT_OK(outputs.Write(absl::StrCat(i), "new"));
    ASSERT_OK(outputs.Commit());
  });
  EXPECT_EQ(AllFiles().size(), 200);
}

TEST_F(OutputTest, KeepsPermissionsAndOwner) {
  ASSERT_OK(WriteFile("a", "old"));
  // Only root can give a file away, and not in every container.
  constexpr uid_t kNobody = 65534;
  const uid_t owner = chown("a", kNobody, -1) == 0 ? kNobody : getuid();
  fs::permissions("a", fs::perms(0640));
  ASSERT_OK(WriteFile("a", "new"));
  struct stat file;
  ASSERT_EQ(stat("a", &file), 0);
  EXPECT_EQ(file.st_mode & 0777, 0640);
  EXPECT_EQ(file.st_uid, owner);
}

TEST_F(OutputTest, WritesThroughASymbolicLink) {
  fs::create_directory("x");
  fs::create_symlink("target", "x/link");
  for (const char* text : {"dangling", "existing"}) {
    ASSERT_OK(WriteFile("x/link", text));
    EXPECT_TRUE(fs::is_symlink("x/link"));
    EXPECT_EQ(AllFiles()["x/target"], text);
  }
}

TEST_F(OutputTest, LeavesTheOtherNamesOfAFileAlone) {
  ASSERT_OK(WriteFile("a", "old"));
  fs::create_hard_link("a", "b");
  ASSERT_OK(WriteFile("b", "new"));
  EXPECT_EQ(AllFiles(), (Files{{"a", "old"}, {"b", "new"}}));
}

TEST_F(OutputTest, NeverOverwritesAFileWithOtherNames) {
  ASSERT_OK(WriteFile("a", "old"));
  fs::permissions("a", fs::perms(0666));
  fs::create_hard_link("a", "b");
  fs::permissions(".", fs::perms(0555));
  RunUnprivileged([] { EXPECT_ERROR(WriteFile("b", "new"), "hard links"); });
  EXPECT_EQ(AllFiles(), (Files{{"a", "old"}, {"b", "old"}}));
}

TEST_F(OutputTest, RefusesAReadOnlyFile) {
  ASSERT_OK(WriteFile("a", "old"));
  fs::permissions("a", fs::perms(0444));
  RunUnprivileged([] { EXPECT_ERROR(WriteFile("a", "new"), "denied"); });
  EXPECT_EQ(AllFiles(), (Files{{"a", "old"}}));
}

TEST_F(OutputTest, OverwritesAFileInAReadOnlyFolderOrPutsItBack) {
  const Files before = {{"long", std::string(2000, 'o')}, {"short", "old"}};
  for (const auto& [name, contents] : before) {
    ASSERT_OK(WriteFile(name, contents));
    fs::permissions(name, fs::perms(0666));
  }
  fs::permissions(".", fs::perms(0555));
  RunUnprivileged([&] {
    Limit(RLIMIT_FSIZE, 1000);
    EXPECT_ERROR(WriteFile("new", ""), "denied");
    for (const bool long_first : {false, true}) {
      OutputSet outputs;
      ASSERT_OK(outputs.Write(long_first ? "long" : "short", "it fits"));
      ASSERT_OK(
          outputs.Write(long_first ? "short" : "long", std::string(1500, 'n')));
      EXPECT_ERROR(outputs.Commit(), "File too large");
      EXPECT_EQ(AllFiles(), before);
    }
    ASSERT_OK(WriteFile("long", "new"));
    ASSERT_OK(WriteFile("short", "new and longer"));
  });
  EXPECT_EQ(AllFiles(), (Files{{"long", "new"}, {"short", "new and longer"}}));
}

TEST_F(OutputTest, ReservesAPrivatePath) {
  for (const bool commit : {false, true}) {
    EXPECT_EQ(AllFiles(), Files());
    OutputSet outputs;
    ASSERT_OK_AND_ASSIGN(const std::string path,
                         outputs.ReserveUniquePath("r-", ".hlo"));
    ASSERT_OK(outputs.Write(path, "new"));
    if (!commit) continue;
    ASSERT_OK(outputs.Commit());
    EXPECT_EQ(AllFiles(), (Files{{path, "new"}}));
    EXPECT_EQ(fs::status(path).permissions(), fs::perms(0600));
  }
}

TEST_F(OutputTest, ReportsFailedWrites) {
  EXPECT_ERROR(WriteFile("no/a", "x"), "no/a: cannot write: No such");
  EXPECT_ERROR(WriteFile(".", "x"), "Is a directory");
  EXPECT_ERROR(WriteFile("", "x"), "No such");
  fs::create_symlink("loop", "loop");
  EXPECT_ERROR(WriteFile("loop", "x"), "Too many levels");

  std::signal(SIGPIPE, SIG_IGN);
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
  OutputSet outputs;
  ASSERT_OK_AND_ASSIGN(Output* const output, outputs.Open("pipe"));
  close(reader);
  output->Append(std::string(1 << 20, 'x'));
  EXPECT_ERROR(output->status(), "Broken pipe");
  EXPECT_ERROR(outputs.Commit(), "Broken pipe");
}

TEST_F(OutputTest, ALocationDoesNotDependOnTheSpelling) {
  const auto file = [](std::string_view path) {
    return Location::Of(path, 0).file;
  };
  fs::create_directory("x");
  fs::create_directory_symlink("x", "y");
  fs::create_symlink("x/a", "link");
  for (const bool exists : {false, true}) {
    if (exists) ASSERT_OK(WriteFile("x/a", ""));
    for (const char* same : {"./x//a", "y/a", "link", "no/../x/a"})
      EXPECT_EQ(file(same), file(fs::absolute("x/a").string())) << same;
    for (const char* other : {"a", "x", "x/b", "x/a/a"})
      EXPECT_NE(file(other), file("x/a")) << other;
  }
  EXPECT_EQ(file("no/"), file("no"));
  EXPECT_EQ(Location::Of("/dev/stderr", 0).descriptor, STDERR_FILENO);
  EXPECT_EQ(Location::Of("-", 7).descriptor, 7);
}

}  // namespace
}  // namespace hlopipe
