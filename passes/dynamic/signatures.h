// Which sizes pass the edges of each computation.

#ifndef HLOPIPE_PASSES_DYNAMIC_SIGNATURES_H_
#define HLOPIPE_PASSES_DYNAMIC_SIGNATURES_H_

#include <cstdint>
#include <vector>

#include "hlo/ir/computation.h"
#include "hlo/ir/instruction.h"
#include "hlo/ir/module.h"
#include "hlo/ir/shape.h"

namespace hlopipe::dynamic_internal {

// HLO lets a dimension be dynamic on one side of a call and static on the
// other. Here it is dynamic if it is for any who must agree on it: a callee and
// its callers, the branches of a conditional, and all parts of a loop.
class Signatures {
 public:
  explicit Signatures(const Module& module);

  Shape ParameterShape(const Instruction* parameter) {
    return shapes_[Find(parameter->id())];
  }
  Shape ResultShape(const Computation* computation) {
    return shapes_[Find(ResultEdge(computation))];
  }
  bool IsDynamic(const Computation* computation);

 private:
  // A parameter's edge is its id.
  uint32_t ResultEdge(const Computation* computation) const {
    return first_result_ + computation->id();
  }
  uint32_t Find(uint32_t edge);
  void Admit(uint32_t edge, Shape shape);
  void Unite(uint32_t a, uint32_t b);
  void AddCaller(const Instruction* caller);

  const uint32_t first_result_;
  // Sets of edges that must agree. The leader of each has its shape.
  std::vector<uint32_t> leaders_;
  std::vector<Shape> shapes_;
};

}  // namespace hlopipe::dynamic_internal

#endif  // HLOPIPE_PASSES_DYNAMIC_SIGNATURES_H_
