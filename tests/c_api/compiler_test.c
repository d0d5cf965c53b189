/* What only the compiler's side of the C interface has. The argument is an archive's path. */

#include "check.h"

static braze_model* model;
static braze_instance* instance;
static const braze_value* result;

static void start(const char* source, const braze_compiler_options* compiler) {
  braze_instance_free(instance);
  braze_model_free(model);
  OK(braze_load_text(source, "test.py", compiler, NULL, &model, &error));
  OK(braze_instance_new(model, &instance, &error));
}

static void takes_arguments_of_every_kind(void) {
  const int64_t none[] = {0, 3};
  const braze_value keys[] = {braze_str("a"), braze_int(2)};
  const braze_value items[] = {braze_float(0.5), braze_complex(1, -2)};
  const braze_value arguments[] = {braze_none(),
                                   braze_bool(7),
                                   braze_dtype_value(BRAZE_INT16),
                                   braze_tuple(items, 2),
                                   braze_list(NULL, 0),
                                   braze_dict(keys, items, 2),
                                   braze_named("x", braze_wrap(NULL, BRAZE_INT8, 2, none))};
  start("def f(*all, x):\n  return f'{all} {x.shape}'", NULL);
  OK(braze_call(instance, NULL, arguments, 7, &result, &error));
  CHECK(!strcmp(result->as.text.data,
                "(None, True, torch.int16, (0.5, (1-2j)), [], {'a': 0.5, 2: (1-2j)}) "
                "torch.Size([0, 3])"));
}

static void calls_only_what_was_prepared(void) {
  float x[] = {1, 2, 3, 4, 5};
  const int64_t three[] = {3}, five[] = {5};
  const braze_value example = braze_wrap(NULL, BRAZE_FLOAT32, 1, three);
  const braze_value longer = braze_wrap(x, BRAZE_FLOAT32, 1, five);
  const braze_value ints = braze_wrap(x, BRAZE_INT32, 1, five);
  const braze_open_size open = {"n", &example, 0};
  braze_compiler_options compiler = braze_default_compiler_options();
  compiler.entry = "total";
  compiler.only_prepared = 1;
  start("def main(): pass\ndef total(x): return x.sum().item()", &compiler);

  FAILS(braze_prepare(model, NULL, &longer, 1, &open, 1, &error), BRAZE_MISUSE, "open size 'n'");
  OK(braze_prepare(model, NULL, &example, 1, &open, 1, &error));
  OK(braze_call(instance, NULL, &longer, 1, &result, &error));
  CHECK(result->as.real == 15);
  FAILS(braze_call(instance, NULL, &ints, 1, &result, &error), BRAZE_ERROR, "i32[5]");
}

static void takes_weights_from_memory(void) {
  float weight[] = {3, 4}, x[] = {1, 10};
  const int64_t sizes[] = {1, 2};
  const braze_value named = braze_named("weight", braze_wrap(weight, BRAZE_FLOAT32, 2, sizes));
  const braze_value input = braze_wrap(x, BRAZE_FLOAT32, 2, sizes);
  braze_compiler_options compiler = braze_default_compiler_options();
  compiler.weights = &named;
  compiler.weight_count = 1;
  start("import torch\nmodel = torch.nn.Linear(2, 1, bias=False)", &compiler);
  OK(braze_call(instance, NULL, &input, 1, &result, &error));
  CHECK(*(float*)result->as.tensor.data == 43);
}

static void refuses_a_result_that_contains_itself(void) {
  const braze_value once = braze_int(1);
  start("def f(n):\n  a = []\n  for _ in range(n): a.append(a)\n  return a", NULL);
  FAILS(braze_call(instance, NULL, &once, 1, &result, &error), BRAZE_ERROR, "contains itself");
}

static void reports_why_it_cannot_load(void) {
  braze_model* none = model;
  braze_options options = braze_default_options();
  FAILS(braze_load_text("def f(:", "a.py", NULL, NULL, &none, &error), BRAZE_ERROR, "a.py:1:6");
  CHECK(none == NULL);
  FAILS(braze_load_file("absent.py", NULL, NULL, &none, &error), BRAZE_ERROR, "absent.py");
  FAILS(braze_load_file(NULL, NULL, NULL, &none, &error), BRAZE_MISUSE, "the path is null");
  options.threads = -1;
  FAILS(braze_load_text("", "a.py", NULL, &options, &none, &error), BRAZE_MISUSE, "threads");
  options.version = BRAZE_ABI_VERSION + 1;
  FAILS(braze_load_text("", "a.py", NULL, &options, &none, &error), BRAZE_MISUSE, "version");
}

static void loads_an_archive_from_memory(const char* path) {
  static char bytes[1 << 16];
  FILE* file = fopen(path, "rb");
  CHECK(file != NULL);
  const size_t size = fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  braze_model* loaded = NULL;
  OK(braze_load_memory(bytes, size, "small.pt", NULL, NULL, &loaded, &error));
  CHECK(braze_method_at(loaded, 0)->parameter_count > 0);
  braze_model_free(loaded);
  FAILS(braze_load_memory(bytes, size / 2, "half.pt", NULL, NULL, &loaded, &error), BRAZE_ERROR,
        "half.pt");
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  takes_arguments_of_every_kind();
  calls_only_what_was_prepared();
  takes_weights_from_memory();
  refuses_a_result_that_contains_itself();
  reports_why_it_cannot_load();
  loads_an_archive_from_memory(argv[1]);
  braze_instance_free(instance);
  braze_model_free(model);
  return 0;
}
