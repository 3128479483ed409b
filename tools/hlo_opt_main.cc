#include "compiler/api/hlopipe.h"
#include "tools/hlo_opt.h"

int main(int argc, char** argv) {
  return hlopipe::HloOptMain(argc, argv, hlopipe::Compiler());
}
