#include "backend.h"
#include "tools/hlo_opt.h"

int main(int argc, char** argv) {
  return hlopipe::HloOptMain(argc, argv, board::MakeCompiler());
}
