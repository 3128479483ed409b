// Reads the arrangements of devices that shardings and replica groups have in
// common. hlo/ir/notation.h writes them.

#ifndef HLOPIPE_HLO_TEXT_MESH_TEXT_H_
#define HLOPIPE_HLO_TEXT_MESH_TEXT_H_

#include <vector>

#include "hlo/ir/devices.h"
#include "hlo/text/scanner.h"

namespace hlopipe::text_internal {

// `[2,4]T(1,0)`
DeviceList ReadIota(Scanner& scanner);

bool StartsMesh(Scanner& scanner);
// The result is valid unless the scanner has failed.
Mesh ReadMesh(Scanner& scanner);

// `'x'` or `'y':(1)2`
MeshAxisRef ReadAxis(Scanner& scanner, const Mesh& mesh);
// `{'x','y'}`
std::vector<MeshAxisRef> ReadAxes(Scanner& scanner, const Mesh& mesh);

}  // namespace hlopipe::text_internal

#endif  // HLOPIPE_HLO_TEXT_MESH_TEXT_H_
