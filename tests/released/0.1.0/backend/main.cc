// Compiles a model for the board, and prints its schedule.

#include <iostream>
#include <string>

#include "absl/status/statusor.h"
#include "backend.h"
#include "compiler/api/hlopipe.h"

static absl::StatusOr<std::string> Compile(const char* path) {
  HLOPIPE_ASSIGN_OR_RETURN(const auto compiler, board::MakeCompiler());
  HLOPIPE_ASSIGN_OR_RETURN(const auto module, compiler.Load(path));
  HLOPIPE_RETURN_IF_ERROR(compiler.Run(*module, "board").status());
  return board::Schedule(*module);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: backend MODEL\n";
    return 2;
  }
  const absl::StatusOr<std::string> schedule = Compile(argv[1]);
  if (!schedule.ok()) {
    std::cerr << schedule.status().message() << "\n";
    return 1;
  }
  std::cout << *schedule;
}
