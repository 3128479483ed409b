// The rules for collectives. The devices that meet in one have the same sizes.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "hlo/base/errors.h"
#include "hlo/base/status_macros.h"
#include "hlo/builder/ops.h"
#include "hlo/ops/collective.h"
#include "passes/dynamic/rules.h"

namespace hlopipe::dynamic_internal {
namespace {

// Gives each of `parts` devices an equal share of the real elements along
// `dim`, and returns the size of one.
XlaOp SpreadOverParts(Padded& x, int64_t dim, int64_t parts) {
  const XlaOp share = x.sizes[dim] / Int(x.array.builder(), parts);
  const int64_t bound = x.array.dim(dim);
  x.array = Regroup(x.array, dim, {{bound, x.sizes[dim]}},
                    {{parts}, {bound / parts, share}});
  return share;
}

// The inverse: closes the gaps after the share of each device.
XlaOp JoinParts(XlaOp array, int64_t dim, int64_t parts, XlaOp share) {
  const int64_t bound = array.dim(dim);
  return Regroup(array, dim, {{parts}, {bound / parts, share}}, {{bound}});
}

Shape ResultShape(const Site& site, size_t i) {
  const Shape shape = site.old->shape();
  return shape.is_tuple() ? shape.element(i) : shape;
}

}  // namespace

XlaOpOr PadAllGather(Site& site) {
  HLOPIPE_RETURN_IF_ERROR(site.ExpectStatic(FactorKind::kNeedsReplication));
  const int64_t dim = site.old->dimensions()[0];
  const size_t count = CollectiveView(site.old).data().size();
  const XlaOp gathered = site.Copy();
  const bool is_tuple = gathered.shape().is_tuple();
  std::vector<XlaOp> results;
  bool moves = false;
  for (size_t i = 0; i < site.results.size(); ++i) {
    results.push_back(is_tuple ? GetTupleElement(gathered, i) : gathered);
    const Padded& x = site.operands[i];
    if (i >= count || !x.is_dynamic(dim) || x.array.dim(dim) == 0) continue;
    const int64_t parts = ResultShape(site, i).dim(dim) / x.array.dim(dim);
    results[i] = JoinParts(results[i], dim, parts, x.sizes[dim]);
    site.results[i][dim] = Times(x.sizes[dim], parts);
    moves = true;
  }
  if (!moves) return gathered;
  return is_tuple ? Tuple(&site.builder, results) : results[0];
}

// The gaps could be closed only once it is done.
XlaOpOr PadAllGatherStart(Site& site) {
  for (size_t i = 0; i < CollectiveView(site.old).data().size(); ++i)
    HLOPIPE_RETURN_IF_ERROR(site.ExpectStatic(i, site.old->dimensions()));
  return site.Copy();
}

XlaOpOr PadAllToAll(Site& site) {
  const CollectiveView view(site.old);
  Padded& x = site.operands[0];
  if (!view.dimension() || !x.is_dynamic(*view.dimension())) return site.Copy();
  const int64_t dim = *view.dimension();
  const int64_t parts = view.groups().empty() ? 0 : view.groups().group_size(0);
  if (parts == 0 || x.array.dim(dim) % parts != 0 ||
      view.ids() == CollectiveView::Ids::kReplicasWithAllPartitions ||
      site.old->shape().is_tuple())
    return Unimplemented(
        "it splits a dynamic dimension, and its replica_groups do not say into "
        "how many parts");
  const XlaOp share = SpreadOverParts(x, dim, parts);
  return JoinParts(site.Copy(), dim, parts, share);
}

XlaOpOr PadReduceScatter(Site& site) {
  const int64_t dim = site.old->dimensions()[0];
  for (size_t i = 0; i < CollectiveView(site.old).data().size(); ++i) {
    Padded& x = site.operands[i];
    const int64_t bound = ResultShape(site, i).dim(dim);
    if (x.is_dynamic(dim) && bound > 0)
      site.results[i][dim] = SpreadOverParts(x, dim, x.array.dim(dim) / bound);
  }
  return site.Copy();
}

}  // namespace hlopipe::dynamic_internal
