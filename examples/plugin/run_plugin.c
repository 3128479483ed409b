// Runs a StableHLO file on the first device of a PJRT plugin, and prints its
// results. All arrays are of f32; an argument is its sizes and its elements.
//
//     run_plugin ./libevaluator.so affine.mlir 2x3=1,2,3,4,5,6 3=1,0,1 2=10,20

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/pjrt/c_api.h"

enum { kMaxRank = 8 };

static const PJRT_Api* api;

static void Fail(const char* what, const char* why) {
  fprintf(stderr, "run_plugin: %s: %s\n", what, why);
  exit(1);
}

static void Check(PJRT_Error* error) {
  if (error == NULL) return;
  PJRT_Error_Message_Args args = {.struct_size = sizeof(args), .error = error};
  api->PJRT_Error_Message(&args);
  fprintf(stderr, "run_plugin: %.*s\n", (int)args.message_size, args.message);
  exit(1);
}

// Declares the arguments of a function as `name`, and calls it.
#define CALL(name, function, ...)                                    \
  function##_Args name = {.struct_size = sizeof(name), __VA_ARGS__}; \
  Check(api->function(&(name)))

static void* Allocate(size_t count, size_t size) {
  void* memory = calloc(count + 1, size);
  if (memory == NULL) Fail("calloc", "out of memory");
  return memory;
}

static void Await(PJRT_Event* event) {
  CALL(await, PJRT_Event_Await, .event = event);
  CALL(destroy, PJRT_Event_Destroy, .event = event);
}

static PJRT_LoadedExecutable* Compile(PJRT_Client* client, const char* path) {
  FILE* file = fopen(path, "rb");
  const long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  if (size < 0 || fseek(file, 0, SEEK_SET) != 0) Fail(path, "cannot be read");
  PJRT_Program program = {.struct_size = sizeof(program),
                          .code = Allocate(size, 1),
                          .format = "mlir",
                          .format_size = 4};
  program.code_size = fread(program.code, 1, size, file);
  fclose(file);
  CALL(compile, PJRT_Client_Compile, .client = client, .program = &program);
  free(program.code);
  return compile.executable;
}

static PJRT_Buffer* Upload(PJRT_Client* client, PJRT_Device* device,
                           char* text) {
  int64_t dims[kMaxRank];
  size_t rank = 0, given = 0;
  double count = 1;
  char* next = text;
  for (; *next != '=' && *next != '\0' && rank < kMaxRank; ++rank) {
    dims[rank] = strtol(next + (rank > 0), &next, 10);
    count *= (double)dims[rank];
  }
  float* values = Allocate(strlen(text), sizeof(float));
  while (*next == (given == 0 ? '=' : ','))
    values[given++] = strtof(next + 1, &next);
  if (*next != '\0' || (double)given != count)
    Fail(text, "is no array such as 2x2=1,2,3,4");
  CALL(upload, PJRT_Client_BufferFromHostBuffer, .client = client,
       .data = values, .type = PJRT_Buffer_Type_F32, .dims = dims,
       .num_dims = rank, .device = device);
  Await(upload.done_with_host_buffer);
  free(values);
  return upload.buffer;
}

static void Print(PJRT_Buffer* buffer) {
  CALL(type, PJRT_Buffer_ElementType, .buffer = buffer);
  if (type.type != PJRT_Buffer_Type_F32) Fail("a result", "is not of f32");
  CALL(size, PJRT_Buffer_ToHostBuffer, .src = buffer);
  float* values = Allocate(size.dst_size, 1);
  CALL(download, PJRT_Buffer_ToHostBuffer, .src = buffer, .dst = values,
       .dst_size = size.dst_size);
  Await(download.event);
  for (size_t i = 0; i < size.dst_size / sizeof(float); ++i)
    printf(i > 0 ? ",%g" : "%g", values[i]);
  printf("\n");
  free(values);
}

static void Destroy(PJRT_Buffer** buffers, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    CALL(destroy, PJRT_Buffer_Destroy, .buffer = buffers[i]);
  }
  free((void*)buffers);
}

int main(int argc, char** argv) {
  if (argc < 3) Fail("usage", "run_plugin PLUGIN PROGRAM [SIZES=ELEMENTS]...");
  void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  const PJRT_Api* (*get_api)(void) = NULL;
  if (plugin != NULL) *(void**)&get_api = dlsym(plugin, "GetPjrtApi");
  if (get_api == NULL) Fail("no plugin", dlerror());
  api = get_api();

  CALL(initialize, PJRT_Plugin_Initialize, .extension_start = NULL);
  CALL(create, PJRT_Client_Create, .num_options = 0);
  CALL(devices, PJRT_Client_AddressableDevices, .client = create.client);
  PJRT_LoadedExecutable* loaded = Compile(create.client, argv[2]);
  CALL(get, PJRT_LoadedExecutable_GetExecutable, .loaded_executable = loaded);
  CALL(outputs, PJRT_Executable_NumOutputs, .executable = get.executable);

  const size_t count = argc - 3;
  PJRT_Buffer** arguments = (PJRT_Buffer**)Allocate(count, sizeof(void*));
  PJRT_Buffer** results =
      (PJRT_Buffer**)Allocate(outputs.num_outputs, sizeof(void*));
  for (size_t i = 0; i < count; ++i)
    arguments[i] =
        Upload(create.client, devices.addressable_devices[0], argv[i + 3]);
  PJRT_ExecuteOptions options = {.struct_size = sizeof(options)};
  CALL(execute, PJRT_LoadedExecutable_Execute, .executable = loaded,
       .options = &options,
       .argument_lists = (PJRT_Buffer* const* const*)&arguments,
       .num_devices = 1, .num_args = count, .output_lists = &results);
  for (size_t i = 0; i < outputs.num_outputs; ++i) Print(results[i]);

  Destroy(arguments, count);
  Destroy(results, outputs.num_outputs);
  CALL(drop, PJRT_Executable_Destroy, .executable = get.executable);
  CALL(unload, PJRT_LoadedExecutable_Destroy, .executable = loaded);
  CALL(end, PJRT_Client_Destroy, .client = create.client);
  return 0;
}
