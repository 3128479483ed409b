/* The C API of hlopipe: read HLO or StableHLO, or lower a TensorFlow graph; run
 * passes; walk the result and print it. It is C99, and all that libhlopipe.so
 * exports.
 *
 *   hlopipe_module* module = NULL;
 *   hlopipe_buffer* text = NULL;
 *   hlopipe_error* error = hlopipe_module_read_file("model.pb", NULL, &module);
 *   if (!error) error = hlopipe_module_optimize(module, NULL, NULL);
 *   if (!error) error = hlopipe_module_print(module, "hlo", NULL, &text);
 *   puts(error ? hlopipe_error_message(error) : hlopipe_buffer_data(text));
 *   hlopipe_error_free(error);
 *   hlopipe_buffer_free(text);
 *   hlopipe_module_free(module);
 *
 * Errors. A function that can fail returns an error, or NULL for success. On
 * failure it sets its result to NULL. A null pointer where none is allowed is
 * an error like any other. The remaining functions only look something up:
 * given NULL or an index out of range they return NULL or 0.
 *
 * Memory. Running out of it is an error too, and other modules stay usable.
 * Reading and optimizing mostly stop in time, and free what they took. A call
 * that fails within an allocation cannot free what it took. If that call is
 * hlopipe_module_optimize, its module is lost: hlopipe_module_entry gives NULL,
 * and all that can be done with the module is to free it.
 *
 * Ownership. The caller frees errors, buffers, options and modules, each with
 * its `_free` function, which accepts NULL. Computations, instructions, shapes
 * and their strings belong to the module, and are valid until it is optimized
 * or freed. Equal pointers mean the same computation or instruction. The
 * library keeps no pointer that it is given, but those of a warning handler.
 *
 * Strings. An argument without a size ends with a NUL. A result that comes with
 * a size does not: print it with "%.*s". `size` may be NULL. Names are ASCII;
 * metadata and the values of attributes may hold any bytes.
 *
 * Threads. There is no global state and nothing to initialize. One thread at a
 * time may use a module, even a const one, and what belongs to it. Options that
 * are not being set may serve many threads at once.
 *
 * Versions. Later releases add functions, options, formats and error codes, and
 * never remove or change one. No type has a layout that a caller could see.
 */

#ifndef HLOPIPE_COMPILER_API_C_HLOPIPE_H_
#define HLOPIPE_COMPILER_API_C_HLOPIPE_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hlopipe_error hlopipe_error;
typedef struct hlopipe_buffer hlopipe_buffer;
typedef struct hlopipe_options hlopipe_options;
typedef struct hlopipe_module hlopipe_module;
typedef struct hlopipe_computation hlopipe_computation;
typedef struct hlopipe_instruction hlopipe_instruction;
typedef struct hlopipe_shape hlopipe_shape;

/* The release of the library, as "MAJOR.MINOR.PATCH". */
const char* hlopipe_version(void);

/* --- Errors --------------------------------------------------------------- */

/* The numbers are those of absl::StatusCode, whose others may occur too. */
enum {
  HLOPIPE_OK = 0,
  HLOPIPE_CANCELLED = 1,
  HLOPIPE_INVALID_ARGUMENT = 3, /* The input or an argument is wrong. */
  HLOPIPE_DEADLINE_EXCEEDED = 4,
  HLOPIPE_NOT_FOUND = 5,          /* A file or a name does not exist. */
  HLOPIPE_RESOURCE_EXHAUSTED = 8, /* Past a limit, or out of memory. */
  HLOPIPE_UNIMPLEMENTED = 12,     /* The input is right, and not supported. */
  HLOPIPE_INTERNAL = 13           /* A bug in hlopipe. */
};

/* HLOPIPE_OK for NULL. */
int hlopipe_error_code(const hlopipe_error* error);
/* Names the place in the input. It lives as long as the error; "" for NULL. */
const char* hlopipe_error_message(const hlopipe_error* error);
/* Tells a lack of memory from the other HLOPIPE_RESOURCE_EXHAUSTED errors. */
int hlopipe_error_is_out_of_memory(const hlopipe_error* error);
void hlopipe_error_free(hlopipe_error* error);

/* --- Buffers -------------------------------------------------------------- */

/* The bytes are followed by a NUL, which the size does not count. */
const char* hlopipe_buffer_data(const hlopipe_buffer* buffer);
size_t hlopipe_buffer_size(const hlopipe_buffer* buffer);
void hlopipe_buffer_free(hlopipe_buffer* buffer);

/* --- Options -------------------------------------------------------------- */

/* One set serves reading, optimizing and printing; each takes what concerns
 * it. Wherever options are const, NULL stands for the defaults. This
 * returns NULL if there is no memory. */
hlopipe_options* hlopipe_options_new(void);
void hlopipe_options_free(hlopipe_options* options);

/* Sets an option. Most are hlo-opt's flags of the same name. Those marked + add
 * to what was set before. A switch is "true" or "false", and is false at first.
 * An error leaves the options as they were.
 *
 * Reading:
 *   format           "auto", which goes by the contents, or "hlo", "pb",
 *                    "pbtxt", "stablehlo", "graph-pb" or "graph-pbtxt"
 *   input-name       what messages call an input that is given as bytes
 *   allow-unknown    switch: keep unknown opcodes and fields, and waive XLA's
 *                    further checks
 *   feed +           "NAME[:OUTPUT][:TYPE][:1x224x224x3]": a tensor of a graph
 *                    that becomes a parameter; by default, its placeholders.
 *                    "ARGUMENT:SIZES": for StableHLO with symbolic shapes
 *   fetch +          "NAME[:OUTPUT]": a tensor that becomes a result; by
 *                    default, those that nothing consumes
 *   signature        which of a SavedModel's to lower, if not serving_default
 *   platform         "cpu", "tpu", ...: which of those that JAX exported a
 *                    program for; by default the CPU, or else the first.
 *                    Bare StableHLO has no names for them, and takes an index
 *   variables        "written", "all" or "none": which of a graph's become
 *                    parameters and results. The others are constants
 * Optimizing:
 *   passes           "a,b{n=1},fix(c,d)", "default" or "none"
 *   attr-policy +    "KEY=keep|union|root|pin|agree,..."; for lowering too
 *   numerics         "strict", "default" or "fast"; see docs/numerics.md
 *   target +         the path of a file that describes the chip; see
 *                    docs/targets.md
 *   target-json +    the same, as the file's contents
 *   without +        "sort,s64,...": opcodes and types that the chip lacks
 *   in-place         switch: XLA has assigned layouts and inserted its copies,
 *                    so loops and updates overwrite their operands. Passes then
 *                    change no layout, and add the copies that keep this safe.
 * Printing:
 *   elide-constants  switch: {...} for constants of more than ten elements
 *   hide-metadata    switch
 *   hide-layouts     switch
 *   color-by         the attribute whose values colour a picture
 */
hlopipe_error* hlopipe_options_set(hlopipe_options* options, const char* name,
                                   const char* value);

/* Gives a graph's feeds and fetches as a tf2xla Config, in binary or text. */
hlopipe_error* hlopipe_options_set_config(hlopipe_options* options,
                                          const void* data, size_t size);

/* `handler` hears of what reading or printing leaves out, on the thread of that
 * call. It must not use the module. By default, or if NULL, nobody hears. */
hlopipe_error* hlopipe_options_set_warning_handler(
    hlopipe_options* options,
    void (*handler)(void* context, const char* message), void* context);

/* Once `seconds` from now have passed, reading and optimizing with these
 * options fail with HLOPIPE_DEADLINE_EXCEEDED. Infinity lifts the deadline. */
hlopipe_error* hlopipe_options_set_deadline(hlopipe_options* options,
                                            double seconds);

/* Makes reading and optimizing with these options fail with HLOPIPE_CANCELLED,
 * whether under way on another thread or yet to come. */
void hlopipe_options_cancel(hlopipe_options* options);

/* --- Modules -------------------------------------------------------------- */

/* Reads and verifies HLO text, an HloModuleProto or HloProto, or StableHLO as
 * text, bytecode, a portable artifact or JAX's serialized Exported; or lowers a
 * GraphDef or MetaGraphDef. Protocol buffers may be in binary or in text. */
hlopipe_error* hlopipe_module_read(const void* data, size_t size,
                                   const hlopipe_options* options,
                                   hlopipe_module** module);

/* The same for a file, or for the folder of a SavedModel. "-" is standard
 * input. */
hlopipe_error* hlopipe_module_read_file(const char* path,
                                        const hlopipe_options* options,
                                        hlopipe_module** module);

hlopipe_error* hlopipe_module_clone(const hlopipe_module* module,
                                    hlopipe_module** clone);
void hlopipe_module_free(hlopipe_module* module);

/* Runs the passes. Unless `audit` is NULL, it gets what became of attributes:
 *   {"events": [{"pass", "kind", "instruction", "key", "values"}, ...]}
 * The first audit of a module from a graph or from StableHLO begins with the
 * events of loading it, whose pass is "lower" or "read".
 * A module that is cancelled or out of time is sound, and partly optimized. */
hlopipe_error* hlopipe_module_optimize(hlopipe_module* module,
                                       const hlopipe_options* options,
                                       hlopipe_buffer** audit);

/* `format` is "hlo" for text, "pb" or "pbtxt" for an HloModuleProto,
 * "stablehlo" for MLIR text, or "dot" or "html" for a picture. */
hlopipe_error* hlopipe_module_print(const hlopipe_module* module,
                                    const char* format,
                                    const hlopipe_options* options,
                                    hlopipe_buffer** buffer);

/* Computes the module's result with the evaluator. `arguments` and `results`
 * are NumPy's .npz archives, as for hlo-run: arr_0, arr_1, ..., with tuples
 * flattened. A partitioned module takes and gives whole values. A variable
 * that `arguments` lacks, under that name and its own, starts from its value.
 */
hlopipe_error* hlopipe_module_run(const hlopipe_module* module,
                                  const void* arguments, size_t size,
                                  hlopipe_buffer** results);

const char* hlopipe_module_name(const hlopipe_module* module, size_t* size);
const hlopipe_computation* hlopipe_module_entry(const hlopipe_module* module);
/* Each computation comes after those that it calls. */
size_t hlopipe_module_computation_count(const hlopipe_module* module);
const hlopipe_computation* hlopipe_module_computation(
    const hlopipe_module* module, size_t index);

/* --- Variables ------------------------------------------------------------ */

/* The variables of a TensorFlow graph that are parameters of its module, in the
 * order of those; see docs/lowering.md. Clones and passes keep them. */
size_t hlopipe_module_variable_count(const hlopipe_module* module);
/* The user's name for it, which may hold any bytes. */
const char* hlopipe_module_variable_name(const hlopipe_module* module,
                                         size_t index, size_t* size);
size_t hlopipe_module_variable_parameter(const hlopipe_module* module,
                                         size_t index);
/* Where the tuple of results has its new value; -1 if it is not there. */
int64_t hlopipe_module_variable_result(const hlopipe_module* module,
                                       size_t index);
/* What it starts from: the elements of its parameter's shape, row-major. If the
 * model has no value for it, `value` is NULL, and that is no error. */
hlopipe_error* hlopipe_module_variable_value(const hlopipe_module* module,
                                             size_t index,
                                             hlopipe_buffer** value);

/* --- Computations --------------------------------------------------------- */

const char* hlopipe_computation_name(const hlopipe_computation* computation,
                                     size_t* size);
const hlopipe_instruction* hlopipe_computation_root(
    const hlopipe_computation* computation);
size_t hlopipe_computation_parameter_count(
    const hlopipe_computation* computation);
const hlopipe_instruction* hlopipe_computation_parameter(
    const hlopipe_computation* computation, size_t index);

/* The instructions are a list, in an order in which they could run:
 *
 *   for (const hlopipe_instruction* i = hlopipe_computation_first(entry); i;
 *        i = hlopipe_instruction_next(i)) ...
 */
size_t hlopipe_computation_instruction_count(
    const hlopipe_computation* computation);
const hlopipe_instruction* hlopipe_computation_first(
    const hlopipe_computation* computation);
const hlopipe_instruction* hlopipe_instruction_next(
    const hlopipe_instruction* instruction);

/* --- Instructions --------------------------------------------------------- */

const char* hlopipe_instruction_name(const hlopipe_instruction* instruction,
                                     size_t* size);
/* As in HLO text: "add", "get-tuple-element". */
const char* hlopipe_instruction_opcode(const hlopipe_instruction* instruction,
                                       size_t* size);
const hlopipe_shape* hlopipe_instruction_shape(
    const hlopipe_instruction* instruction);

size_t hlopipe_instruction_operand_count(
    const hlopipe_instruction* instruction);
const hlopipe_instruction* hlopipe_instruction_operand(
    const hlopipe_instruction* instruction, size_t index);

/* The computations that it calls. A loop's are its condition and its body. */
size_t hlopipe_instruction_callee_count(const hlopipe_instruction* instruction);
const hlopipe_computation* hlopipe_instruction_callee(
    const hlopipe_instruction* instruction, size_t index);

/* Its frontend attributes, sorted by key. */
size_t hlopipe_instruction_attribute_count(
    const hlopipe_instruction* instruction);
const char* hlopipe_instruction_attribute_key(
    const hlopipe_instruction* instruction, size_t index, size_t* size);
const char* hlopipe_instruction_attribute_value(
    const hlopipe_instruction* instruction, size_t index, size_t* size);
/* The value of `key`, or NULL if it has none. An empty value is not NULL. */
const char* hlopipe_instruction_find_attribute(
    const hlopipe_instruction* instruction, const char* key, size_t* size);

/* Its metadata: the name and the op of the graph's node, and the place in the
 * user's source. What is not known is empty, or 0. */
const char* hlopipe_instruction_op_name(const hlopipe_instruction* instruction,
                                        size_t* size);
const char* hlopipe_instruction_op_type(const hlopipe_instruction* instruction,
                                        size_t* size);
const char* hlopipe_instruction_source_file(
    const hlopipe_instruction* instruction, size_t* size);
int32_t hlopipe_instruction_source_line(const hlopipe_instruction* instruction);

/* Its line of HLO text, which has all its other fields. */
hlopipe_error* hlopipe_instruction_print(const hlopipe_instruction* instruction,
                                         const hlopipe_options* options,
                                         hlopipe_buffer** buffer);

/* --- Shapes --------------------------------------------------------------- */

/* As in HLO text, "f32" or "pred", or else "tuple", "token", "opaque" or
 * "buffer". Later releases may know more. */
const char* hlopipe_shape_element_type(const hlopipe_shape* shape,
                                       size_t* size);

/* Of an array; other shapes have rank 0. The size of a dynamic dimension is its
 * bound, or -1 if it has none. */
size_t hlopipe_shape_rank(const hlopipe_shape* shape);
int64_t hlopipe_shape_dimension(const hlopipe_shape* shape, size_t index);
int hlopipe_shape_is_dynamic_dimension(const hlopipe_shape* shape,
                                       size_t index);
/* Its layout: the dimension at index 0 varies fastest in memory. */
int64_t hlopipe_shape_minor_to_major(const hlopipe_shape* shape, size_t index);

/* Of a tuple. A buffer has its array as its one element; others have none. */
size_t hlopipe_shape_tuple_size(const hlopipe_shape* shape);
const hlopipe_shape* hlopipe_shape_tuple_element(const hlopipe_shape* shape,
                                                 size_t index);

#ifdef __cplusplus
}
#endif

#endif /* HLOPIPE_COMPILER_API_C_HLOPIPE_H_ */
