// Reads the tensors of a TensorFlow checkpoint: the file PREFIX.index, and the
// data files PREFIX.data-00000-of-00002 and so on.
//
//     HLOPIPE_ASSIGN_OR_RETURN(Checkpoint checkpoint,
//                              Checkpoint::Open("model/variables/variables"));
//     HLOPIPE_ASSIGN_OR_RETURN(Literal bias, checkpoint.Read("dense/bias"));
//
// All that is read has its checksum verified. Errors name the file and the
// tensor. A data file is mapped when it is first needed, and the literals keep
// it alive. Not thread-safe.

#ifndef HLOPIPE_COMPILER_SAVED_MODEL_CHECKPOINT_H_
#define HLOPIPE_COMPILER_SAVED_MODEL_CHECKPOINT_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/numeric/int128.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "compiler/graph/proto/checkpoint.pb.h"
#include "hlo/io/input.h"
#include "hlo/ir/literal.h"

namespace hlopipe {

class Checkpoint {
 public:
  static absl::StatusOr<Checkpoint> Open(std::string_view prefix);
  // The same for files that are not on a disk.
  using FileOpener =
      std::function<absl::StatusOr<Input>(const std::string& path)>;
  static absl::StatusOr<Checkpoint> Open(std::string_view prefix,
                                         FileOpener open);

  // The names of the tensors, sorted.
  std::vector<std::string_view> Names() const;

  // Unimplemented for strings and the other types that HLO lacks.
  absl::StatusOr<Literal> Read(std::string_view name);

 private:
  struct Shard {
    // What the index says that its tensors take together.
    absl::uint128 claimed_bytes = 0;
    std::shared_ptr<const Input> file;
  };

  Checkpoint(std::string_view prefix, FileOpener open)
      : prefix_(prefix), open_(std::move(open)) {}

  absl::Status AddEntry(std::string_view key, std::string_view value);
  absl::StatusOr<std::shared_ptr<const Input>> OpenShard(int id);
  absl::StatusOr<Literal> ReadStored(const tf::BundleEntryProto& entry);
  absl::StatusOr<Literal> ReadSliced(std::string_view name,
                                     const tf::BundleEntryProto& entry);

  std::string prefix_;
  FileOpener open_;
  int num_shards_ = 0;
  absl::flat_hash_map<std::string, tf::BundleEntryProto> entries_;
  absl::flat_hash_map<int, Shard> shards_;
};

}  // namespace hlopipe

#endif  // HLOPIPE_COMPILER_SAVED_MODEL_CHECKPOINT_H_
