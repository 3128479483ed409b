#include "passes/core/pieces.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "passes/core/guards.h"

namespace hlopipe {
namespace {

using enum Opcode;

// Shorter chains are left to be walked one rewrite at a time, in which the
// audit sees each step.
constexpr int64_t kMinDepthForShortcuts = 8;

size_t MainOperand(const Instruction* value) {
  if (!value->is(kConcatenate)) return 0;
  const auto is_smaller = [](const Instruction* a, const Instruction* b) {
    return a->shape().element_count() < b->shape().element_count();
  };
  const Instructions operands = value->operands();
  return absl::c_max_element(operands, is_smaller) - operands.begin();
}

// Whether a rewrite that may look through `outer` may do so through `inner`.
bool ContinuesChain(const Instruction* outer, const Instruction* inner) {
  return (inner->is(kConcatenate) || inner->is(kPad) || inner->is(kSlice)) &&
         inner->attributes() == outer->attributes() &&
         inner->sharding().empty() && !inner->has_control_edges() &&
         inner->shape().has_default_layout();
}

void Move(Pieces::Region& region, Dims shift) {
  for (size_t i = 0; i < region.size(); ++i) {
    region[i].start -= shift[i];
    region[i].limit -= shift[i];
  }
}

}  // namespace

bool Pieces::Link::Holds(const Region& region) const {
  return absl::c_equal(window, region, [](SliceDim outer, SliceDim inner) {
    return outer.start <= inner.start && inner.limit <= outer.limit;
  });
}

Pieces::Link Pieces::Link::Then(const Link& next) const {
  Link both = {next.to, window, shift};
  for (size_t i = 0; i < window.size(); ++i) {
    SliceDim& dim = both.window[i];
    dim.start = std::max(dim.start, next.window[i].start + shift[i]);
    dim.limit = std::min(dim.limit, next.window[i].limit + shift[i]);
    both.shift[i] += next.shift[i];
    // The shifts of links that nothing can follow would only overflow.
    if (dim.start >= dim.limit) dim = {}, both.shift[i] = 0;
  }
  return both;
}

Pieces::Link Pieces::LinkToOperand(const Node& node, size_t index) {
  const Instruction* value = node.value;
  Link link;
  for (int64_t i = 0; i < value->shape().rank(); ++i) {
    int64_t shift = 0;
    bool is_contiguous = true;
    if (value->is(kPad)) {
      shift = value->Get(field::kPadding)[i].low;
      is_contiguous = value->Get(field::kPadding)[i].interior == 0;
    } else if (value->is(kSlice)) {
      shift = -value->Get(field::kSlice)[i].start;
      is_contiguous = value->Get(field::kSlice)[i].stride == 1;
    } else if (index > 0 && i == value->dimensions()[0]) {
      shift = node.ends[index - 1];
    }
    const int64_t end = std::min(value->shape().dim(i),
                                 shift + value->operand(index)->shape().dim(i));
    link.window.push_back(
        {std::max<int64_t>(shift, 0), is_contiguous ? end : 0});
    link.shift.push_back(shift);
  }
  return link;
}

const Pieces::Node& Pieces::AddNode(Instruction* value, const Node* below) {
  Node& node = nodes_.emplace_back();
  by_id_[value->id()] = &node;
  node.value = value;
  node.is_opaque = IsOpaque(value) || value->shape().is_dynamic();
  if (node.is_opaque) return node;
  if (value->is(kConcatenate)) {
    int64_t end = 0;
    for (const Instruction* piece : value->operands())
      node.ends.push_back(end += piece->shape().dim(value->dimensions()[0]));
  }
  if (below == nullptr || below->is_opaque) return node;
  node.depth = below->depth + 1;
  node.step = LinkToOperand(node, MainOperand(value));
  node.step.to = below;
  const Node* middle = below->shortcut.to;
  const bool joins_two_of_a_length =
      middle != nullptr && middle->depth > 0 &&
      below->depth - middle->depth ==
          middle->depth - middle->shortcut.to->depth;
  node.shortcut = joins_two_of_a_length
                      ? node.step.Then(below->shortcut).Then(middle->shortcut)
                      : node.step;
  return node;
}

const Pieces::Node& Pieces::NodeOf(Instruction* value) {
  std::vector<Instruction*> unseen;
  const Node* node = nullptr;
  while (true) {
    if (const auto found = by_id_.find(value->id()); found != by_id_.end()) {
      node = found->second;
      break;
    }
    unseen.push_back(value);
    value = value->operand(MainOperand(value));
    if (!ContinuesChain(unseen.back(), value)) break;
  }
  for (; !unseen.empty(); unseen.pop_back())
    node = &AddNode(unseen.back(), node);
  return *node;
}

Instruction* Pieces::Find(Instruction* whole, Region& region) {
  const Node& top = NodeOf(whole);
  if (top.is_opaque) return nullptr;

  const auto leads_on = [&](const Link& link) {
    return !link.to->value->is_erased() && link.Holds(region);
  };
  const Node* node = &top;
  while (node->depth >= kMinDepthForShortcuts) {
    const Link& link = leads_on(node->shortcut) ? node->shortcut : node->step;
    if (!leads_on(link)) break;
    Move(region, link.shift);
    node = link.to;
  }
  if (node != &top) return node->value;

  size_t index = 0;
  if (whole->is(kConcatenate)) {
    index =
        absl::c_upper_bound(top.ends, region[whole->dimensions()[0]].start) -
        top.ends.begin();
  }
  const Link link = LinkToOperand(top, index);
  if (!link.Holds(region)) return nullptr;
  Move(region, link.shift);
  return whole->operand(index);
}

}  // namespace hlopipe
