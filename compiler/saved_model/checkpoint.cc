#include "compiler/saved_model/checkpoint.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "compiler/graph/data_type.h"
#include "compiler/graph/proto/checkpoint.pb.h"
#include "compiler/graph/tensor.h"
#include "compiler/graph/tensor_shape.h"
#include "compiler/graph/versions.h"
#include "compiler/saved_model/table.h"
#include "compiler/saved_model/tensor_box.h"
#include "compiler/tf2xla/tensor_literal.h"
#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/base/suggest.h"
#include "hlo/io/byte_reader.h"
#include "hlo/io/input.h"
#include "hlo/ir/element_type.h"
#include "hlo/ir/literal.h"

namespace hlopipe {
namespace {

using internal::TensorBox;

// The version of the format that this reads.
constexpr int kVersion = 1;

absl::StatusOr<int> NumShards(std::string_view serialized_header) {
  tf::BundleHeaderProto header;
  if (!header.ParseFromString(serialized_header) || header.num_shards() < 1)
    return InvalidArgument("the header is malformed");
  if (header.endianness() != tf::BundleHeaderProto::LITTLE)
    return Unimplemented("a big-endian machine wrote the checkpoint");
  HLOPIPE_RETURN_IF_ERROR(
      CheckVersions("the checkpoint", header.version(), kVersion));
  return header.num_shards();
}

bool IsSliceKey(std::string_view key) { return key.starts_with('\0'); }

}  // namespace

absl::StatusOr<Checkpoint> Checkpoint::Open(std::string_view prefix) {
  return Open(prefix, [](const std::string& path) {
    return Input::Read(
        path, {.max_bytes = SIZE_MAX, .decode = false, .allow_empty = true});
  });
}

absl::StatusOr<Checkpoint> Checkpoint::Open(std::string_view prefix,
                                            FileOpener open) {
  HLOPIPE_ASSIGN_OR_RETURN(const Input index,
                           open(absl::StrCat(prefix, ".index")));
  Checkpoint checkpoint(prefix, std::move(open));
  const absl::Status status = internal::ReadTable(
      index.contents(), [&](std::string_view key, std::string_view value) {
        return checkpoint.AddEntry(key, value);
      });
  HLOPIPE_RETURN_IF_ERROR(WithContext(status, index.name()));
  return checkpoint;
}

// The header has the empty key, so it comes first.
absl::Status Checkpoint::AddEntry(std::string_view key,
                                  std::string_view value) {
  if (num_shards_ == 0) {
    if (!key.empty()) return InvalidArgument("the header is missing");
    HLOPIPE_ASSIGN_OR_RETURN(num_shards_, NumShards(value));
    return absl::OkStatus();
  }
  tf::BundleEntryProto& entry = entries_[key];
  if (!entry.ParseFromString(value) || entry.offset() < 0 || entry.size() < 0 ||
      entry.shard_id() < 0 || entry.shard_id() >= num_shards_)
    return InvalidArgument("the entry of '", absl::CHexEscape(key),
                           "' is malformed");
  shards_[entry.shard_id()].claimed_bytes += entry.size();
  return absl::OkStatus();
}

std::vector<std::string_view> Checkpoint::Names() const {
  std::vector<std::string_view> names;
  for (const auto& [key, entry] : entries_) {
    if (!IsSliceKey(key)) names.push_back(key);
  }
  absl::c_sort(names);
  return names;
}

absl::StatusOr<std::shared_ptr<const Input>> Checkpoint::OpenShard(int id) {
  Shard& shard = shards_[id];
  if (shard.file != nullptr) return shard.file;
  HLOPIPE_ASSIGN_OR_RETURN(
      Input file,
      open_(absl::StrFormat("%s.data-%05d-of-%05d", prefix_, id, num_shards_)));
  // This also keeps many entries from naming the same bytes.
  if (file.contents().size() < shard.claimed_bytes) {
    return InvalidArgument(
        file.name(), " is cut short: it has ", file.contents().size(),
        " bytes, and its tensors take ", shard.claimed_bytes);
  }
  shard.file = std::make_shared<const Input>(std::move(file));
  return shard.file;
}

absl::StatusOr<Literal> Checkpoint::ReadStored(
    const tf::BundleEntryProto& entry) {
  HLOPIPE_ASSIGN_OR_RETURN(TensorShape shape,
                           TensorShape::FromProto(entry.shape()));
  HLOPIPE_ASSIGN_OR_RETURN(const auto file, OpenShard(entry.shard_id()));
  ByteReader reader(file->contents(), entry.offset());
  const std::string_view bytes = reader.Bytes(entry.size());
  if (!reader.ok())
    return InvalidArgument("it is past the end of ", file->name());
  if (internal::MaskedCrc32c(bytes) != entry.crc32c())
    return InvalidArgument("its bytes in ", file->name(),
                           " have a wrong checksum");
  HLOPIPE_ASSIGN_OR_RETURN(
      const Tensor tensor,
      Tensor::FromBytes(entry.dtype(), std::move(shape), bytes, file));
  return TensorToLiteral(tensor);
}

absl::StatusOr<Literal> Checkpoint::ReadSliced(
    std::string_view name, const tf::BundleEntryProto& entry) {
  HLOPIPE_ASSIGN_OR_RETURN(const TensorShape shape,
                           TensorShape::FromProto(entry.shape()));
  std::vector<std::pair<TensorBox, Literal>> parts;
  absl::flat_hash_set<const tf::BundleEntryProto*> used;
  int64_t count = 0;
  for (const tf::TensorSliceProto& slice : entry.slices()) {
    HLOPIPE_ASSIGN_OR_RETURN(TensorBox box,
                             internal::BoxFromProto(slice, shape.dims()));
    const auto stored = entries_.find(internal::SliceKey(name, slice));
    if (stored == entries_.end() || stored->second.dtype() != entry.dtype() ||
        !used.insert(&stored->second).second)
      return InvalidArgument("a slice is missing");
    HLOPIPE_ASSIGN_OR_RETURN(const Literal part, ReadStored(stored->second));
    if (part.dims() != box.sizes)
      return InvalidArgument("a slice has the wrong shape");
    count += part.element_count();
    parts.emplace_back(std::move(box), part.Dense());
  }
  const auto incomplete = [] {
    return InvalidArgument("its slices do not cover it");
  };
  if (count != CheckedElementCount(shape.dims())) return incomplete();
  Literal whole =
      Literal::Uninitialized(ToElementType(entry.dtype()), shape.dims());
  Literal covered = Literal::Uninitialized(ElementType::kPred, shape.dims());
  std::fill_n(covered.mutable_data(), count, 0);
  for (const auto& [box, part] : parts) {
    internal::PasteBox(part, box, whole);
    internal::PasteBox(Literal::Scalar(true).Splat(box.sizes).Dense(), box,
                       covered);
  }
  if (absl::StrContains(covered.bytes(), '\0')) return incomplete();
  return whole;
}

absl::StatusOr<Literal> Checkpoint::Read(std::string_view name) {
  const auto found = entries_.find(name);
  if (found == entries_.end())
    return NotFound(prefix_, ".index has no tensor '", name, "'",
                    DidYouMean(name, Names()));
  const tf::BundleEntryProto& entry = found->second;
  absl::StatusOr<Literal> value =
      Unimplemented("HLO has no type ", DataTypeString(entry.dtype()));
  if (IsArrayType(ToElementType(entry.dtype())))
    value =
        entry.slices().empty() ? ReadStored(entry) : ReadSliced(name, entry);
  if (value.ok()) return value;
  return WithContext(value.status(),
                     absl::StrCat(prefix_, ".index: tensor '", name, "'"));
}

}  // namespace hlopipe
