/* Calls a compiled model of one array of floats, from standard input to
 * standard output. */

#include <stdio.h>
#include <stdlib.h>

#include "model.h"

int main(void) {
  static float input[MODEL_ARG0_COUNT], output[MODEL_RESULT0_COUNT];
  if (fread(input, sizeof(input), 1, stdin) != 1) return 1;
  void* workspace = malloc(MODEL_WORKSPACE_BYTES + 1);
  const int failed = workspace == NULL || model(input, output, workspace);
  free(workspace);
  return failed || fwrite(output, sizeof(output), 1, stdout) != 1;
}
