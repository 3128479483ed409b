// Collects printed text, and hands it on in chunks if there is a sink.

#ifndef HLOPIPE_HLO_TEXT_TEXT_BUFFER_H_
#define HLOPIPE_HLO_TEXT_TEXT_BUFFER_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace hlopipe::text_internal {

class TextBuffer {
 public:
  using Sink = absl::FunctionRef<absl::Status(std::string_view)>;

  TextBuffer() = default;
  explicit TextBuffer(Sink sink) : sink_(sink) {}

  // What has not been handed on. Writers append to it.
  std::string& text() { return text_; }

  // Writers call this often, and stop once it is false: the sink has failed.
  bool Drain() {
    if (text_.size() >= kChunkSize && sink_) Flush();
    return status_.ok();
  }
  // Hands on the rest. Only with a sink.
  absl::Status Finish() {
    Flush();
    return status_;
  }

 private:
  static constexpr size_t kChunkSize = size_t{1} << 17;

  void Flush() {
    if (status_.ok() && !text_.empty()) status_ = (*sink_)(text_);
    text_.clear();
  }

  std::optional<Sink> sink_;
  std::string text_;
  absl::Status status_;
};

}  // namespace hlopipe::text_internal

#endif  // HLOPIPE_HLO_TEXT_TEXT_BUFFER_H_
