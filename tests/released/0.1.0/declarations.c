/* The C API as programs were compiled against it. C refuses a second
 * declaration of another type. */

#include <hlopipe.h>

_Static_assert(HLOPIPE_OK == 0, "");
_Static_assert(HLOPIPE_CANCELLED == 1, "");
_Static_assert(HLOPIPE_INVALID_ARGUMENT == 3, "");
_Static_assert(HLOPIPE_DEADLINE_EXCEEDED == 4, "");
_Static_assert(HLOPIPE_NOT_FOUND == 5, "");
_Static_assert(HLOPIPE_RESOURCE_EXHAUSTED == 8, "");
_Static_assert(HLOPIPE_UNIMPLEMENTED == 12, "");
_Static_assert(HLOPIPE_INTERNAL == 13, "");

const char* hlopipe_version(void);
int hlopipe_error_code(const hlopipe_error* error);
const char* hlopipe_error_message(const hlopipe_error* error);
void hlopipe_error_free(hlopipe_error* error);
const char* hlopipe_buffer_data(const hlopipe_buffer* buffer);
size_t hlopipe_buffer_size(const hlopipe_buffer* buffer);
void hlopipe_buffer_free(hlopipe_buffer* buffer);
hlopipe_options* hlopipe_options_new(void);
void hlopipe_options_free(hlopipe_options* options);
hlopipe_error* hlopipe_options_set(hlopipe_options* options, const char* name,
                                   const char* value);
hlopipe_error* hlopipe_options_set_config(hlopipe_options* options,
                                          const void* data, size_t size);
hlopipe_error* hlopipe_options_set_warning_handler(
    hlopipe_options* options,
    void (*handler)(void* context, const char* message), void* context);
hlopipe_error* hlopipe_options_set_deadline(hlopipe_options* options,
                                            double seconds);
void hlopipe_options_cancel(hlopipe_options* options);
hlopipe_error* hlopipe_module_read(const void* data, size_t size,
                                   const hlopipe_options* options,
                                   hlopipe_module** module);
hlopipe_error* hlopipe_module_read_file(const char* path,
                                        const hlopipe_options* options,
                                        hlopipe_module** module);
hlopipe_error* hlopipe_module_clone(const hlopipe_module* module,
                                    hlopipe_module** clone);
void hlopipe_module_free(hlopipe_module* module);
hlopipe_error* hlopipe_module_optimize(hlopipe_module* module,
                                       const hlopipe_options* options,
                                       hlopipe_buffer** audit);
hlopipe_error* hlopipe_module_print(const hlopipe_module* module,
                                    const char* format,
                                    const hlopipe_options* options,
                                    hlopipe_buffer** buffer);
const char* hlopipe_module_name(const hlopipe_module* module, size_t* size);
const hlopipe_computation* hlopipe_module_entry(const hlopipe_module* module);
size_t hlopipe_module_computation_count(const hlopipe_module* module);
const hlopipe_computation* hlopipe_module_computation(
    const hlopipe_module* module, size_t index);
const char* hlopipe_computation_name(const hlopipe_computation* computation,
                                     size_t* size);
const hlopipe_instruction* hlopipe_computation_root(
    const hlopipe_computation* computation);
size_t hlopipe_computation_parameter_count(
    const hlopipe_computation* computation);
const hlopipe_instruction* hlopipe_computation_parameter(
    const hlopipe_computation* computation, size_t index);
size_t hlopipe_computation_instruction_count(
    const hlopipe_computation* computation);
const hlopipe_instruction* hlopipe_computation_first(
    const hlopipe_computation* computation);
const hlopipe_instruction* hlopipe_instruction_next(
    const hlopipe_instruction* instruction);
const char* hlopipe_instruction_name(const hlopipe_instruction* instruction,
                                     size_t* size);
const char* hlopipe_instruction_opcode(const hlopipe_instruction* instruction,
                                       size_t* size);
const hlopipe_shape* hlopipe_instruction_shape(
    const hlopipe_instruction* instruction);
size_t hlopipe_instruction_operand_count(
    const hlopipe_instruction* instruction);
const hlopipe_instruction* hlopipe_instruction_operand(
    const hlopipe_instruction* instruction, size_t index);
size_t hlopipe_instruction_callee_count(const hlopipe_instruction* instruction);
const hlopipe_computation* hlopipe_instruction_callee(
    const hlopipe_instruction* instruction, size_t index);
size_t hlopipe_instruction_attribute_count(
    const hlopipe_instruction* instruction);
const char* hlopipe_instruction_attribute_key(
    const hlopipe_instruction* instruction, size_t index, size_t* size);
const char* hlopipe_instruction_attribute_value(
    const hlopipe_instruction* instruction, size_t index, size_t* size);
const char* hlopipe_instruction_find_attribute(
    const hlopipe_instruction* instruction, const char* key, size_t* size);
const char* hlopipe_instruction_op_name(const hlopipe_instruction* instruction,
                                        size_t* size);
const char* hlopipe_instruction_op_type(const hlopipe_instruction* instruction,
                                        size_t* size);
const char* hlopipe_instruction_source_file(
    const hlopipe_instruction* instruction, size_t* size);
int32_t hlopipe_instruction_source_line(const hlopipe_instruction* instruction);
hlopipe_error* hlopipe_instruction_print(const hlopipe_instruction* instruction,
                                         const hlopipe_options* options,
                                         hlopipe_buffer** buffer);
const char* hlopipe_shape_element_type(const hlopipe_shape* shape,
                                       size_t* size);
size_t hlopipe_shape_rank(const hlopipe_shape* shape);
int64_t hlopipe_shape_dimension(const hlopipe_shape* shape, size_t index);
int hlopipe_shape_is_dynamic_dimension(const hlopipe_shape* shape,
                                       size_t index);
int64_t hlopipe_shape_minor_to_major(const hlopipe_shape* shape, size_t index);
size_t hlopipe_shape_tuple_size(const hlopipe_shape* shape);
const hlopipe_shape* hlopipe_shape_tuple_element(const hlopipe_shape* shape,
                                                 size_t index);
