// Compiles a model for the chip, and lists each step of its entry with the
// layout and the address of its result. A real backend would emit code here.

#include <iostream>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "chip.h"
#include "passes/memory/memory_plan.h"

static absl::Status List(const char* path) {
  HLOPIPE_ASSIGN_OR_RETURN(const auto compiler, chip::MakeCompiler());
  HLOPIPE_ASSIGN_OR_RETURN(const auto module, compiler.Load(path));
  HLOPIPE_RETURN_IF_ERROR(compiler.Run(*module, "compile").status());
  HLOPIPE_ASSIGN_OR_RETURN(const auto plan,
                           hlopipe::MemoryPlan::Of(*module, compiler.target()));
  for (const hlopipe::Instruction* op : module->entry()->instructions()) {
    std::cout << absl::StrCat(op->opcode(), " ", op->shape(), "{",
                              absl::StrJoin(op->shape().minor_to_major(), ","),
                              "}");
    for (const hlopipe::Allocation& array : plan.AllocationsOf(op))
      std::cout << (array.space == 0 ? " hbm+" : " scratchpad+")
                << array.offset;
    std::cout << " " << op->attributes().Find("layer").value_or("-") << "\n";
  }
  return absl::OkStatus();
}

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: backend MODEL\n";
    return 2;
  }
  const absl::Status status = List(argv[1]);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
