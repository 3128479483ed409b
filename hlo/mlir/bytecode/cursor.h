// Reads the numbers and byte strings that MLIR's bytecode is made of.
//
// The first fault is kept in the Progress that all cursors of a file share. A
// cursor that has failed is at its end and gives zeros, so a caller need only
// ask `ok()` before it uses a number as an index.

#ifndef HLOPIPE_HLO_MLIR_BYTECODE_CURSOR_H_
#define HLOPIPE_HLO_MLIR_BYTECODE_CURSOR_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "hlo/base/errors.h"

namespace hlopipe::mir::bytecode {

// The start of a file's string, made fit for a message.
std::string Printable(std::string_view text);

// How far the reading of one file has come.
struct Progress {
  explicit Progress(std::string_view bytes);

  std::string_view file;
  std::string_view producer;  // As "StableHLO_v1.7.0".
  absl::Status status;
  // A file can use one long string, list or constant many times. This is what
  // may still be made of such uses, in bytes or items.
  uint64_t allowance;
};

// A number whose lowest bit was a flag.
struct Flagged {
  uint64_t value;
  bool flag;
};

class Cursor {
 public:
  // `bytes` are a part of the file, and `section` is its name in errors.
  Cursor(Progress& progress, const char* section, std::string_view bytes)
      : progress_(&progress),
        section_(section),
        next_(bytes.data()),
        end_(bytes.data() + bytes.size()) {}

  bool ok() const { return progress_->status.ok(); }
  bool at_end() const { return next_ == end_; }
  std::string_view rest() const { return {next_, end_}; }
  uint64_t offset() const { return next_ - progress_->file.data(); }

  std::string_view Bytes(uint64_t size);
  uint8_t Byte();
  uint64_t Unsigned() {
    if (!at_end() && (*next_ & 1) != 0)
      return static_cast<uint8_t>(*next_++) >> 1;
    return LongUnsigned();
  }
  int64_t Signed() {
    const uint64_t zigzag = Unsigned();
    return static_cast<int64_t>((zigzag >> 1) ^ -(zigzag & 1));
  }
  Flagged UnsignedAndFlag() {
    const uint64_t both = Unsigned();
    return {both >> 1, (both & 1) != 0};
  }
  std::string_view Blob() { return Bytes(Unsigned()); }

  // The length of a list whose items follow, and take a byte each at least.
  size_t Count() { return CheckedCount(Unsigned()); }
  size_t CheckedCount(uint64_t count) {
    if (count <= rest().size()) return count;
    Fail("there is no room for ", count, " items");
    return 0;
  }
  // Whether all is well and `index` is in a table of `size`.
  bool CheckIndex(uint64_t index, size_t size, const char* what) {
    if (index >= size) [[unlikely]]
      Fail("there is no ", what, " number ", index);
    return ok();
  }
  // Whether all is well and the allowance had `amount` left.
  bool Spend(uint64_t amount);
  void ExpectEnd();

  // The file is wrong.
  template <typename... Parts>
  void Fail(const Parts&... parts) {
    Stop(InvalidArgument(parts...));
  }
  // What `parts` name may be of a later version than we know.
  template <typename... Parts>
  void FailAsUnknown(const Parts&... parts) {
    StopAtUnknown(Unimplemented(parts...));
  }
  // Keeps `error`, with the place added, unless there is an earlier one.
  void Stop(const absl::Status& error);

 private:
  uint64_t LongUnsigned();
  void StopAtUnknown(const absl::Status& error);

  Progress* progress_;
  const char* section_;
  const char* next_;
  const char* end_;
};

}  // namespace hlopipe::mir::bytecode

#endif  // HLOPIPE_HLO_MLIR_BYTECODE_CURSOR_H_
