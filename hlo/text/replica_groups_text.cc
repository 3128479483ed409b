#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hlo/ir/append.h"
#include "hlo/ir/context.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/notation.h"
#include "hlo/ir/replica_groups.h"
#include "hlo/ir/shape.h"
#include "hlo/text/mesh_text.h"
#include "hlo/text/record_text.h"
#include "hlo/text/scanner.h"

namespace hlopipe::text_internal {

ReplicaGroups ReadReplicaGroups(Scanner& scanner, Context& context) {
  const char* const start = scanner.Mark();
  if (StartsMesh(scanner)) {
    Mesh mesh = ReadMesh(scanner);
    std::vector<MeshAxisRef> axes = ReadAxes(scanner, mesh);
    return scanner.Check(
        start, ReplicaGroups::Along(context, std::move(mesh), std::move(axes)));
  }
  if (scanner.Eat('[')) {
    const int64_t group_count = scanner.Int();
    scanner.Expect(',');
    const int64_t group_size = scanner.Int();
    scanner.Expect(']');
    scanner.Expect("<=");
    return scanner.Check(start,
                         ReplicaGroups::Iota(context, group_count, group_size,
                                             ReadIota(scanner)));
  }
  ReplicaGroups::Lists lists;
  scanner.List('{', '}', [&] { lists.push_back(scanner.Ints('{', '}', 0)); });
  return scanner.Check(start, ReplicaGroups::Of(context, std::move(lists)));
}

void AppendText(ReplicaGroups groups, std::string& out) {
  switch (groups.form()) {
    case ReplicaGroups::Form::kLists:
      if (groups.empty()) return;
      out += '{';
      AppendList(groups.lists(), ",", out,
                 [&](Dims group) { AppendInts(group, out); });
      out += '}';
      return;
    case ReplicaGroups::Form::kIota:
      absl::StrAppend(&out, "[", groups.group_count(), ",",
                      groups.group_size(0), "]<=");
      return AppendIota(groups.iota(), out);
    case ReplicaGroups::Form::kMesh:
      AppendMesh(groups.mesh(), out);
      out += ' ';
      return AppendAxes(groups.mesh(), groups.axes(), out);
  }
}

}  // namespace hlopipe::text_internal
