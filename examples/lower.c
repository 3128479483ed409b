/* Lowers a TensorFlow graph and optimizes it, through the C API.
 *
 *   lower dense.pbtxt [OPTION VALUE]...
 *
 * Prints the HLO, and then each instruction with its frontend attributes. */

#include <hlopipe.h>
#include <stdio.h>

static void list_instructions(const hlopipe_computation* computation) {
  for (const hlopipe_instruction* instruction =
           hlopipe_computation_first(computation);
       instruction != NULL;
       instruction = hlopipe_instruction_next(instruction)) {
    size_t size;
    const char* text = hlopipe_instruction_opcode(instruction, &size);
    printf("// %.*s", (int)size, text);
    const size_t count = hlopipe_instruction_attribute_count(instruction);
    for (size_t i = 0; i < count; ++i) {
      text = hlopipe_instruction_attribute_key(instruction, i, &size);
      printf(" %.*s", (int)size, text);
      text = hlopipe_instruction_attribute_value(instruction, i, &size);
      printf("=%.*s", (int)size, text);
    }
    printf("\n");
  }
}

int main(int argc, char** argv) {
  if (argc < 2 || argc % 2 != 0) {
    fprintf(stderr, "usage: lower MODEL [OPTION VALUE]...\n");
    return 2;
  }
  hlopipe_options* options = hlopipe_options_new();
  hlopipe_module* module = NULL;
  hlopipe_buffer* text = NULL;
  hlopipe_error* error = hlopipe_options_set_deadline(options, 600);
  for (int i = 2; i < argc && !error; i += 2)
    error = hlopipe_options_set(options, argv[i], argv[i + 1]);
  if (!error) error = hlopipe_module_read_file(argv[1], options, &module);
  if (!error) error = hlopipe_module_optimize(module, options, NULL);
  if (!error) error = hlopipe_module_print(module, "hlo", options, &text);

  const int failed = error != NULL;
  if (failed) {
    fprintf(stderr, "lower: %s\n", hlopipe_error_message(error));
  } else {
    fputs(hlopipe_buffer_data(text), stdout);
    list_instructions(hlopipe_module_entry(module));
  }
  hlopipe_error_free(error);
  hlopipe_buffer_free(text);
  hlopipe_module_free(module);
  hlopipe_options_free(options);
  return failed;
}
