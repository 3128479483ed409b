// Reads a file the way people have it: compressed, with a byte-order mark, in
// UTF-16, or from a pipe.
//
//     HLOPIPE_ASSIGN_OR_RETURN(Input input, Input::Read(path));
//     Parse(input.name(), input.contents());
//
// Errors name the file. An Input owns its bytes, and its const methods may be
// called from several threads at once.

#ifndef HLOPIPE_HLO_IO_INPUT_H_
#define HLOPIPE_HLO_IO_INPUT_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace hlopipe {

struct InputOptions {
  // The largest input, before and after decompression.
  size_t max_bytes = size_t{16} << 30;
  // Unpacks gzip, drops a byte-order mark and turns UTF-16 into UTF-8. No
  // protocol buffer, archive or bytecode begins as those do, so this is safe
  // for them; turn it off for raw data.
  bool decode = true;
  // Whether an empty input is accepted; if not, it is an error.
  bool allow_empty = false;
};

class Input {
 public:
  // Reads `path`, or standard input if it is "-". A regular file is mapped, not
  // copied, so it must not shrink while the Input lives.
  static absl::StatusOr<Input> Read(std::string_view path,
                                    const InputOptions& options = {});

  // Treats `bytes` as the contents of a file called `name`.
  static absl::StatusOr<Input> FromBytes(std::string_view name,
                                         std::string bytes,
                                         const InputOptions& options = {});

  // What to call the input in messages: its path, or "<stdin>".
  const std::string& name() const { return name_; }

  // Valid as long as this Input, or the one that it is moved to.
  std::string_view contents() const { return contents_; }

  // Says that `part` of contents() is not needed soon, so that the pages of a
  // mapped file stop counting as this process's memory. They stay readable.
  // Costs a system call: do it every few megabytes, not for every token.
  void Release(std::string_view part) const;

 private:
  explicit Input(std::string_view name) : name_(name) {}

  absl::Status Load(int descriptor, size_t max_bytes);
  absl::Status Decode(const InputOptions& options);
  absl::Status Finish(const InputOptions& options);
  void Own(std::string bytes);

  std::string name_;
  std::shared_ptr<const void> storage_;
  std::string_view contents_;
  bool mapped_ = false;
};

// Whether `path` names a folder, or a link to one.
bool IsFolder(std::string_view path);

}  // namespace hlopipe

#endif  // HLOPIPE_HLO_IO_INPUT_H_
