// What the node of a variable says about it.

#ifndef HLOPIPE_COMPILER_TF2XLA_VARIABLE_NODES_H_
#define HLOPIPE_COMPILER_TF2XLA_VARIABLE_NODES_H_

#include <string>
#include <string_view>

#include "compiler/graph/proto/graph.pb.h"

namespace hlopipe::internal {

// A resource variable, or one of TF1's references.
bool IsVariableOp(std::string_view op);

// Equal for the nodes of one variable. Empty if no other node can mean it.
std::string SharedName(const tf::NodeDef& node);

}  // namespace hlopipe::internal

#endif  // HLOPIPE_COMPILER_TF2XLA_VARIABLE_NODES_H_
