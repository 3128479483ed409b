#include "hlo/text/mesh_text.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "hlo/ir/devices.h"
#include "hlo/ir/shape.h"
#include "hlo/text/scanner.h"

namespace hlopipe::text_internal {
namespace {

// `(1,0)` or `([2])`
DeviceList ReadMeshDevices(Scanner& scanner) {
  const char* const start = scanner.Mark();
  scanner.Expect('(');
  if (scanner.Peek() == '[') {
    DeviceList iota = ReadIota(scanner);
    scanner.Expect(')');
    return iota;
  }
  if (scanner.Peek() == ')') scanner.Expected("a device");
  scanner.Seek(start);
  return scanner.Check(start, DeviceList::Of(scanner.Ints('(', ')', 0)));
}

int64_t ReadAxisIndex(Scanner& scanner, const Mesh& mesh) {
  const char* const start = scanner.Mark();
  const std::string name = scanner.String();
  const auto found = absl::c_find_if(
      mesh.axes, [&](const Mesh::Axis& axis) { return axis.name == name; });
  if (found != mesh.axes.end()) return found - mesh.axes.begin();
  // XLA also takes the axis's position, in quotes.
  uint32_t position = 0;
  if (!absl::SimpleAtoi(name, &position) || position >= mesh.axes.size())
    scanner.Refuse(start, "the mesh has no axis '", absl::CEscape(name), "'");
  return position;
}

}  // namespace

DeviceList ReadIota(Scanner& scanner) {
  const char* const start = scanner.Mark();
  const auto dims = scanner.Ints<DimVector>('[', ']');
  DimVector permutation;
  if (scanner.Adjacent() == 'T' && scanner.EatWord("T"))
    permutation = scanner.Ints<DimVector>('(', ')');
  return scanner.Check(start, DeviceList::Iota(dims, permutation));
}

bool StartsMesh(Scanner& scanner) {
  const std::string_view word = scanner.PeekWord();
  return word == "mesh" || word == "maximal_mesh";
}

Mesh ReadMesh(Scanner& scanner) {
  Mesh mesh;
  const char* const start = scanner.Mark();
  if (scanner.Word("a mesh") == "maximal_mesh") {
    scanner.Expect('[');
    scanner.ExpectKey("device_id");
    mesh.devices = scanner.Check(start, DeviceList::Of({scanner.Int(0)}));
    scanner.Expect(']');
    return mesh;
  }
  scanner.List('[', ']', [&] {
    std::string name = scanner.String();
    scanner.Expect('=');
    mesh.axes.push_back({std::move(name), scanner.Int(1)});
  });
  const char* const end = scanner.position();
  if (scanner.Eat(',') && scanner.EatWord("device_ids")) {
    scanner.Expect('=');
    mesh.devices = ReadMeshDevices(scanner);
  } else {
    scanner.Seek(end);
  }
  scanner.Fail(start, mesh.Validate());
  return mesh;
}

MeshAxisRef ReadAxis(Scanner& scanner, const Mesh& mesh) {
  MeshAxisRef axis = {.index = ReadAxisIndex(scanner, mesh)};
  if (!scanner.Eat(':')) return axis;
  scanner.Expect('(');
  axis.pre_size = scanner.Int(1);
  scanner.Expect(')');
  axis.size = scanner.Int(1);
  return axis;
}

std::vector<MeshAxisRef> ReadAxes(Scanner& scanner, const Mesh& mesh) {
  std::vector<MeshAxisRef> axes;
  scanner.List('{', '}', [&] { axes.push_back(ReadAxis(scanner, mesh)); });
  return axes;
}

}  // namespace hlopipe::text_internal
