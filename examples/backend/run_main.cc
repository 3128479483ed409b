#include "chip.h"
#include "tools/hlo_run.h"

int main(int argc, char** argv) {
  return hlopipe::HloRunMain(argc, argv, chip::MakeCompiler(),
                             chip::MakeSimulator());
}
