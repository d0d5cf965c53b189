/* What a C program needs to call a model, whether `braze compile` made a library of it or
 * libbraze compiles it now. C99 and C++.
 *
 * Nothing here is a symbol to link: a model carries a table of its own functions, so that any
 * number of libraries live in one process. No function prints, exits or throws. */
#ifndef BRAZE_ABI_VERSION
/* Later versions only add to the ends of `braze_api`, of options and of enumerations. */
#define BRAZE_ABI_VERSION 2

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN: this is C. */

/* Errors. A function that can fail gives a status. If it does fail and its last argument is not
 * null, that receives an error, which the caller frees with `braze_error_free`. */

typedef int32_t braze_status;
enum {
  BRAZE_OK = 0,
  BRAZE_ERROR = 1,       /* The program, its data or the machine is at fault. */
  BRAZE_MISUSE = 2,      /* This interface was given what it cannot take, such as a null pointer. */
  BRAZE_UNSUPPORTED = 3, /* A valid program that Braze does not support. */
  BRAZE_CANCELLED = 4,   /* See `braze_instance_watch`. */
  BRAZE_BUG = 70
};

/* A stretch of one line of the model's source. */
typedef struct braze_place {
  const char* file;
  int32_t line;     /* From 1; 0 if it is not known. */
  int32_t column;   /* From 1, in characters. */
  int32_t width;    /* In characters. */
  const char* text; /* The whole line. */
  const char* note; /* For a caller's place: what it called. */
} braze_place;

typedef struct braze_error {
  braze_status status;
  const char* report; /* All of it in lines, as the `braze` command shows it. */
  const char* type;   /* Python's name for it, such as "ValueError", or "". */
  const char* message;
  const braze_place* places; /* The innermost line, then its callers. */
  size_t place_count;
  void (*release)(struct braze_error* error);
} braze_error;

static inline void braze_error_free(braze_error* error) {
  if (error) error->release(error);
}

/* Values. They own nothing: they point to memory of the caller's or of an instance's. */

typedef int32_t braze_dtype;
enum {
  BRAZE_BOOL, /* One byte, 0 or 1. */
  BRAZE_UINT8,
  BRAZE_INT8,
  BRAZE_INT16,
  BRAZE_INT32,
  BRAZE_INT64,
  BRAZE_FLOAT16,
  BRAZE_BFLOAT16,
  BRAZE_FLOAT32,
  BRAZE_FLOAT64,
  BRAZE_COMPLEX64,
  BRAZE_COMPLEX128
};

typedef int32_t braze_device;
enum { BRAZE_CPU, BRAZE_CUDA };

typedef struct braze_tensor {
  void* data; /* The first element, aligned as its C type is. May be null if there is none. */
  braze_dtype dtype;
  int32_t rank;
  const int64_t* sizes;
  const int64_t* strides; /* In elements, and not negative. Null: contiguous, in row-major order. */
  braze_device device;    /* Whose address `data` is. */
} braze_tensor;

typedef int32_t braze_kind;
enum {
  BRAZE_KIND_NONE,
  BRAZE_KIND_BOOL,    /* as.integer, 0 or 1 */
  BRAZE_KIND_INT,     /* as.integer */
  BRAZE_KIND_FLOAT,   /* as.real */
  BRAZE_KIND_COMPLEX, /* as.parts: real, imaginary */
  BRAZE_KIND_STR,     /* as.text */
  BRAZE_KIND_DTYPE,   /* as.dtype */
  BRAZE_KIND_TENSOR,  /* as.tensor */
  BRAZE_KIND_TUPLE,   /* as.items */
  BRAZE_KIND_LIST,    /* as.items */
  BRAZE_KIND_DICT,    /* as.items, with keys */
  BRAZE_KIND_OBJECT,  /* as.items, its attributes. Only in results. */
  BRAZE_KIND_OPAQUE   /* as.text, how it prints: a function, say. Only in results. */
};

/* UTF-8. In a result, a zero byte follows it. */
typedef struct braze_text {
  const char* data;
  size_t size;
} braze_text;

typedef struct braze_items {
  const struct braze_value* values;
  size_t count;
  const struct braze_value* keys; /* Of a dict: one for each value. */
  const char* class_name;         /* Of an object or a named tuple in a result; else null. */
} braze_items;

typedef struct braze_value {
  braze_kind kind;
  /* Null, or the keyword of an argument, or in a result the name of a field or an attribute. */
  const char* name;
  union {
    int64_t integer;
    double real;
    double parts[2];
    braze_text text;
    braze_dtype dtype;
    braze_tensor tensor;
    braze_items items;
  } as;
} braze_value;

static inline braze_value braze_value_of_kind(braze_kind kind) {
  braze_value value;
  memset(&value, 0, sizeof value);
  value.kind = kind;
  return value;
}

static inline braze_value braze_none(void) { return braze_value_of_kind(BRAZE_KIND_NONE); }

static inline braze_value braze_bool(int truth) {
  braze_value value = braze_value_of_kind(BRAZE_KIND_BOOL);
  value.as.integer = truth != 0;
  return value;
}

static inline braze_value braze_int(int64_t number) {
  braze_value value = braze_value_of_kind(BRAZE_KIND_INT);
  value.as.integer = number;
  return value;
}

static inline braze_value braze_float(double number) {
  braze_value value = braze_value_of_kind(BRAZE_KIND_FLOAT);
  value.as.real = number;
  return value;
}

static inline braze_value braze_complex(double real, double imag) {
  braze_value value = braze_value_of_kind(BRAZE_KIND_COMPLEX);
  value.as.parts[0] = real;
  value.as.parts[1] = imag;
  return value;
}

static inline braze_value braze_str(const char* text) {
  braze_value value = braze_value_of_kind(BRAZE_KIND_STR);
  value.as.text.data = text;
  value.as.text.size = strlen(text);
  return value;
}

static inline braze_value braze_dtype_value(braze_dtype dtype) {
  braze_value value = braze_value_of_kind(BRAZE_KIND_DTYPE);
  value.as.dtype = dtype;
  return value;
}

/* A contiguous tensor in the host's memory. Neither `data` nor `sizes` is copied. */
static inline braze_value braze_wrap(void* data, braze_dtype dtype, int32_t rank,
                                     const int64_t* sizes) {
  braze_value value = braze_value_of_kind(BRAZE_KIND_TENSOR);
  value.as.tensor.data = data;
  value.as.tensor.dtype = dtype;
  value.as.tensor.rank = rank;
  value.as.tensor.sizes = sizes;
  return value;
}

static inline braze_value braze_tuple(const braze_value* items, size_t count) {
  braze_value value = braze_value_of_kind(BRAZE_KIND_TUPLE);
  value.as.items.values = items;
  value.as.items.count = count;
  return value;
}

static inline braze_value braze_list(const braze_value* items, size_t count) {
  braze_value value = braze_tuple(items, count);
  value.kind = BRAZE_KIND_LIST;
  return value;
}

static inline braze_value braze_dict(const braze_value* keys, const braze_value* values,
                                     size_t count) {
  braze_value value = braze_tuple(values, count);
  value.kind = BRAZE_KIND_DICT;
  value.as.items.keys = keys;
  return value;
}

/* The argument `name=value`. */
static inline braze_value braze_named(const char* name, braze_value value) {
  value.name = name;
  return value;
}

static inline int64_t braze_numel(const braze_tensor* tensor) {
  int64_t count = 1;
  int32_t dim;
  for (dim = 0; dim < tensor->rank; ++dim) count *= tensor->sizes[dim];
  return count;
}

/* Models and instances. */

typedef struct braze_options {
  uint32_t version; /* A BRAZE_ABI_VERSION that has all these fields. */
  int32_t threads;  /* That share a large kernel, with the caller. 0: one for each CPU. */
  /* Receives what the program prints, on the thread that called. If it gives anything but 0, the
   * call fails. Null: that text is dropped. */
  int (*print)(void* user, const char* text, size_t size);
  void* user;
} braze_options;

static inline braze_options braze_default_options(void) {
  braze_options options;
  memset(&options, 0, sizeof options);
  options.version = 1; /* The oldest, so that older libraries take them. */
  return options;
}

typedef struct braze_parameter {
  const char* name;
  const char* annotation; /* As in the source, or "". */
  int32_t has_default;
  int32_t takes_position;
  int32_t takes_keyword;
} braze_parameter;

/* It lives as long as its model. */
typedef struct braze_method {
  const char* name;                  /* "" for an entry that was not chosen by name. */
  const braze_parameter* parameters; /* Without `self`, `*args` and `**kwargs`. */
  size_t parameter_count;
  /* What a library was compiled for, such as "(x: f32[batch, 128], steps: int)". */
  const char* const* signatures;
  size_t signature_count;
} braze_method;

/* Code and weights, for any thread at any time. Only Braze makes one. */
typedef struct braze_model {
  const struct braze_api* api;
  braze_device device; /* Where it runs. */
} braze_model;

/* One stream's state, for one thread at a time. Only Braze makes one. */
typedef struct braze_instance {
  const struct braze_api* api;
} braze_instance;

/* See the functions below. */
typedef struct braze_api {
  uint32_t version;
  void (*model_free)(braze_model*);
  const braze_method* (*method_at)(braze_model*, size_t);
  braze_status (*method_named)(braze_model*, const char*, const braze_method**, braze_error**);
  braze_status (*instance_new)(braze_model*, braze_instance**, braze_error**);
  braze_status (*instance_clone)(braze_instance*, braze_instance**, braze_error**);
  braze_status (*instance_reset)(braze_instance*, braze_error**);
  void (*instance_free)(braze_instance*);
  braze_status (*call)(braze_instance*, const char*, const braze_value*, size_t,
                       const braze_value**, braze_error**);
  braze_status (*call_into)(braze_instance*, const char*, const braze_value*, size_t,
                            const braze_value*, size_t, const braze_value**, braze_error**);
  int64_t (*launched)(const braze_instance*);
  /* From version 2. */
  braze_status (*instance_watch)(braze_instance*, const volatile int*, braze_error**);
  int32_t (*reads_offsets)(const braze_model*);
} braze_api;

/* Without a model or an instance there is no library to make an error, so this one is static. */
static inline void braze_keep_error(braze_error* error) { (void)error; }
static inline braze_status braze_refuse_null(braze_error** error) {
  static braze_error refusal = {BRAZE_MISUSE,
                                "error: the model or instance is null\n",
                                "",
                                "the model or instance is null",
                                NULL,
                                0,
                                braze_keep_error};
  if (error) *error = &refusal;
  return BRAZE_MISUSE;
}

/* Its instances go on working. Free them, and all errors, before unloading its library. */
static inline void braze_model_free(braze_model* model) {
  if (model) model->api->model_free(model);
}

/* Lists the methods, the entry first. Null past the last. */
static inline const braze_method* braze_method_at(braze_model* model, size_t index) {
  return model ? model->api->method_at(model, index) : NULL;
}

/* Here and in calls, a null or empty name stands for the entry. */
static inline braze_status braze_method_named(braze_model* model, const char* name,
                                              const braze_method** method, braze_error** error) {
  return model ? model->api->method_named(model, name, method, error) : braze_refuse_null(error);
}

/* To a program, the storage of an argument's tensor starts at its `data`. This gives 0 if the
 * program cannot tell, as it might by `storage_offset()` or by giving `as_strided` an offset. */
static inline int32_t braze_reads_offsets(const braze_model* model) {
  return model && model->api->version >= 2 ? model->api->reads_offsets(model) : 1;
}

/* It starts as the constructors left the model. */
static inline braze_status braze_instance_new(braze_model* model, braze_instance** instance,
                                              braze_error** error) {
  return model ? model->api->instance_new(model, instance, error) : braze_refuse_null(error);
}

/* Another instance, which goes on from the same state. */
static inline braze_status braze_instance_clone(braze_instance* instance, braze_instance** clone,
                                                braze_error** error) {
  return instance ? instance->api->instance_clone(instance, clone, error)
                  : braze_refuse_null(error);
}

/* Goes back to the state at the start. */
static inline braze_status braze_instance_reset(braze_instance* instance, braze_error** error) {
  return instance ? instance->api->instance_reset(instance, error) : braze_refuse_null(error);
}

static inline void braze_instance_free(braze_instance* instance) {
  if (instance) instance->api->instance_free(instance);
}

/* Calls a method. The program reads and writes the arguments' tensors where they lie; one that it
 * keeps for a later call is copied as this one ends.
 *
 * `result` may be null. What it receives is the instance's, and is valid until the
 * instance's next call, of which it may be an argument. Its tensors are contiguous. One that views
 * an argument may point into that argument. */
static inline braze_status braze_call(braze_instance* instance, const char* method,
                                      const braze_value* arguments, size_t argument_count,
                                      const braze_value** result, braze_error** error) {
  return instance ? instance->api->call(instance, method, arguments, argument_count, result, error)
                  : braze_refuse_null(error);
}

/* Likewise, and then writes the result's tensors, depth first, to `outputs`: as many tensors, of
 * the same dtypes and sizes. They may overlap the arguments. If they do not fit the result, none is
 * written and the status is BRAZE_MISUSE, but the call has been made and `result` is set. */
static inline braze_status braze_call_into(braze_instance* instance, const char* method,
                                           const braze_value* arguments, size_t argument_count,
                                           const braze_value* outputs, size_t output_count,
                                           const braze_value** result, braze_error** error) {
  return instance ? instance->api->call_into(instance, method, arguments, argument_count, outputs,
                                             output_count, result, error)
                  : braze_refuse_null(error);
}

/* From now on, a call of the instance stops with BRAZE_CANCELLED soon after `*flag` is not 0. The
 * flag is the caller's, and only the caller clears it. It lasts until the instance is freed or
 * watches another, or null. Any number of instances may watch one flag; a clone watches none. */
static inline braze_status braze_instance_watch(braze_instance* instance, const volatile int* flag,
                                                braze_error** error) {
  static braze_error too_old = {BRAZE_UNSUPPORTED,
                                "error: the library is too old to be cancelled\n",
                                "",
                                "the library is too old to be cancelled",
                                NULL,
                                0,
                                braze_keep_error};
  if (!instance) return braze_refuse_null(error);
  if (instance->api->version >= 2) return instance->api->instance_watch(instance, flag, error);
  if (error) *error = &too_old;
  return BRAZE_UNSUPPORTED;
}

/* Sets such a flag, from any thread or a signal handler. */
static inline void braze_cancel(volatile int* flag) { __atomic_store_n(flag, 1, __ATOMIC_RELAXED); }

/* How many kernels and routines the last call ran. */
static inline int64_t braze_launched(const braze_instance* instance) {
  return instance ? instance->api->launched(instance) : 0;
}

/* NOLINTEND */

#ifdef __cplusplus
}
#endif

#endif
