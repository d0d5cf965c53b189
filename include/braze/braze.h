/* The compiler, from C. Its models are called as those of compiled libraries are: see abi.h. */
#ifndef BRAZE_BRAZE_H
#define BRAZE_BRAZE_H

#include "braze/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN: this is C. */

/* An operator of the host's: `torch.ops.SPACE.NAME` in source, and SPACE::NAME in an archive. */
typedef struct braze_operator {
  const char* name;   /* "SPACE::NAME" */
  const char* source; /* Python that defines the function NAME. */
} braze_operator;

/* Which model to make of a source. Each text may be null. */
typedef struct braze_compiler_options {
  uint32_t version; /* BRAZE_ABI_VERSION */
  /* An expression in the source's scope that gives a function, a module or a method; for an
   * archive, a method's name. By default `model`, `forward`, `main`, or the only function. */
  const char* entry;
  /* The module's `state_dict`: a safetensors file, a `torch.save` file or an index of shards. */
  const char* weights_file;
  /* Or else tensors with their names in it. The model reads their elements where they lie, and
   * never writes them; they must last as long as it and its instances do. */
  const braze_value* weights;
  size_t weight_count;
  braze_device device;
  const char* target; /* Such as "sm_80". By default this machine's processor. */
  /* If not 0, only `braze_prepare` compiles, and a call that it did not cover is an error. */
  int32_t only_prepared;
  const braze_operator* operators;
  size_t operator_count;
} braze_compiler_options;

static inline braze_compiler_options braze_default_compiler_options(void) {
  braze_compiler_options options;
  memset(&options, 0, sizeof options);
  options.version = BRAZE_ABI_VERSION;
  return options;
}

/* Runs the top level of a Python file, or loads what `torch.jit.save` wrote, and evaluates the
 * entry. Kernels are compiled by the first call. Null options are the defaults. */
braze_status braze_load_file(const char* path, const braze_compiler_options* compiler,
                             const braze_options* options, braze_model** model,
                             braze_error** error);

/* Likewise from Python source. `name` stands for its file in errors. */
braze_status braze_load_text(const char* text, const char* name,
                             const braze_compiler_options* compiler, const braze_options* options,
                             braze_model** model, braze_error** error);

/* Attributes are got and set by calls: "get:decoder.state" gives a copy of that attribute, and
 * "set:decoder.state" takes one argument. Only that instance sees the change. */

typedef struct braze_file {
  const char* name;
  braze_text bytes; /* Any bytes, and then a zero. */
} braze_file;

/* What `torch.jit.save` was given as `_extra_files`. They live as long as the model. */
braze_status braze_extra_files(braze_model* model, const braze_file** files, size_t* count,
                               braze_error** error);

/* Likewise from the bytes of either kind of file, which are copied. */
braze_status braze_load_memory(const void* bytes, size_t size, const char* name,
                               const braze_compiler_options* compiler, const braze_options* options,
                               braze_model** model, braze_error** error);

/* A size of an example's tensor that may be another in each call. Those of one name are equal. */
typedef struct braze_open_size {
  const char* name;
  const braze_value* tensor; /* One of the arguments, or an item in one. */
  int32_t dim;
} braze_open_size;

/* Compiles now what calls with such arguments need: with other elements in the tensors, other open
 * sizes, and other ints and floats, except those that pick a dimension or the like. The tensors'
 * `data` is not read, and may be null. */
braze_status braze_prepare(braze_model* model, const char* method, const braze_value* arguments,
                           size_t argument_count, const braze_open_size* open_sizes,
                           size_t open_size_count, braze_error** error);

/* From now on, all that this thread asks of the compiler and its models watches `flag`, as with
 * `braze_instance_watch`: loading and `braze_prepare` too. Null ends that. An instance that has a
 * flag of its own watches only that. */
void braze_watch(const volatile int* flag);

/* NOLINTEND */

#ifdef __cplusplus
}
#endif

#endif
