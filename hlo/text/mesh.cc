#include "hlo/text/mesh.h"

#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hlo/ir/limits.h"
#include "hlo/ir/shape.h"
#include "hlo/text/append.h"
#include "hlo/text/scanner.h"

namespace hlopipe::text_internal {
namespace {

void ReadMeshDevices(Scanner& scanner, int64_t count, Mesh& mesh) {
  const char* const start = scanner.Mark();
  scanner.Expect('(');
  if (scanner.Peek() == '[') {
    mesh.iota = ReadIotaDevices(scanner, count);
    scanner.Expect(')');
    return;
  }
  scanner.Seek(start);
  mesh.device_ids = scanner.Ints('(', ')', 0);
  if (std::ssize(mesh.device_ids) != count) {
    scanner.Refuse(start, "the mesh has ", count, " devices, but ",
                   mesh.device_ids.size(), " are listed");
  }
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

int64_t CountDevices(Scanner& scanner, const char* at, Dims sizes) {
  const int64_t count = CheckedElementCount(sizes);
  if (count <= 0)
    scanner.Refuse(at, "these sizes do not multiply to a number of devices");
  return count;
}

IotaDevices ReadIotaDevices(Scanner& scanner, int64_t device_count) {
  IotaDevices iota;
  const char* const start = scanner.Mark();
  iota.dims = scanner.Ints('[', ']');
  const int64_t count = CountDevices(scanner, start, iota.dims);
  if (count != device_count || iota.dims.empty()) {
    scanner.Refuse(start, "expected an array of ", device_count,
                   " devices, found one of ", iota.dims.empty() ? 0 : count);
  }
  if (scanner.Adjacent() != 'T' || !scanner.EatWord("T")) return iota;
  const char* const order = scanner.Mark();
  iota.permutation = scanner.Ints('(', ')');
  if (iota.permutation.size() != iota.dims.size() ||
      !IsPermutation(iota.permutation)) {
    scanner.Refuse(order, "the transpose must name each of the ",
                   iota.dims.size(), " dimensions once");
  }
  return iota;
}

void AppendIotaDevices(const IotaDevices& iota, std::string& out) {
  AppendInts(iota.dims, out, "[]");
  // XLA wants the transpose of every array that has several dimensions.
  if (iota.dims.size() == 1 && iota.permutation.size() <= 1) return;
  out += 'T';
  const DimVector identity = Sequence(std::ssize(iota.dims));
  AppendInts(iota.permutation.empty() ? Dims(identity) : Dims(iota.permutation),
             out, "()");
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
    mesh.device_ids = {scanner.Int()};
    scanner.Expect(']');
    return mesh;
  }
  DimVector sizes;
  scanner.List('[', ']', [&] {
    const char* const at = scanner.Mark();
    std::string name = scanner.String();
    if (sizes.size() == kMaxRank)
      scanner.Refuse(at, "a mesh has at most ", kMaxRank, " axes");
    for (const Mesh::Axis& axis : mesh.axes) {
      if (axis.name == name) scanner.Refuse(at, "the mesh has this axis twice");
    }
    scanner.Expect('=');
    sizes.push_back(scanner.Int(1));
    mesh.axes.push_back({std::move(name), sizes.back()});
  });
  const int64_t count = CountDevices(scanner, start, sizes);
  const char* const end = scanner.position();
  if (scanner.Eat(',') && scanner.EatWord("device_ids")) {
    scanner.Expect('=');
    ReadMeshDevices(scanner, count, mesh);
  } else {
    scanner.Seek(end);
  }
  return mesh;
}

void AppendMesh(const Mesh& mesh, std::string& out) {
  if (mesh.axes.empty() && mesh.device_ids.size() == 1) {
    absl::StrAppend(&out, "maximal_mesh[device_id=", mesh.device_ids[0], "]");
    return;
  }
  out += "mesh[";
  AppendList(mesh.axes, ",", out, [&](const Mesh::Axis& axis) {
    AppendQuoted(axis.name, out, '\'');
    absl::StrAppend(&out, "=", axis.size);
  });
  out += ']';
  if (!mesh.iota.dims.empty()) {
    out += ", device_ids=(";
    AppendIotaDevices(mesh.iota, out);
    out += ')';
  } else if (!mesh.device_ids.empty()) {
    out += ", device_ids=";
    AppendInts(mesh.device_ids, out, "()");
  }
}

MeshAxisRef ReadAxis(Scanner& scanner, const Mesh& mesh) {
  const char* const start = scanner.Mark();
  MeshAxisRef axis = {.index = ReadAxisIndex(scanner, mesh)};
  if (!scanner.Eat(':')) return axis;
  scanner.Expect('(');
  axis.pre_size = scanner.Int(1);
  scanner.Expect(')');
  axis.size = scanner.Int(1);
  const int64_t whole = mesh.axes[axis.index].size;
  if (whole % axis.pre_size != 0 || whole / axis.pre_size % axis.size != 0)
    scanner.Refuse(start, "this is no factor of an axis of size ", whole);
  return axis;
}

void AppendAxis(const Mesh& mesh, const MeshAxisRef& axis, std::string& out) {
  if (axis.index >= 0 && axis.index < std::ssize(mesh.axes)) {
    AppendQuoted(mesh.axes[axis.index].name, out, '\'');
  } else {
    AppendInt(axis.index, out);  // Which CheckedText then refuses.
  }
  if (axis.size != 0)
    absl::StrAppend(&out, ":(", axis.pre_size, ")", axis.size);
}

std::vector<MeshAxisRef> ReadAxes(Scanner& scanner, const Mesh& mesh) {
  std::vector<MeshAxisRef> axes;
  scanner.List('{', '}', [&] { axes.push_back(ReadAxis(scanner, mesh)); });
  return axes;
}

void AppendAxes(const Mesh& mesh, absl::Span<const MeshAxisRef> axes,
                std::string& out) {
  out += '{';
  AppendList(axes, ",", out,
             [&](const MeshAxisRef& axis) { AppendAxis(mesh, axis, out); });
  out += '}';
}

}  // namespace hlopipe::text_internal
