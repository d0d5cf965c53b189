/* Calls calls.py, whose path is the argument. */

#include "check.h"

static const int64_t four[] = {4};
static braze_model* model;
static braze_instance* instance;
static const braze_value* result;

static braze_value vector(float* data) { return braze_wrap(data, BRAZE_FLOAT32, 1, four); }

static int equals(const float* x, float a, float b, float c, float d) {
  return x[0] == a && x[1] == b && x[2] == c && x[3] == d;
}

static int holds(const braze_value* value, float a, float b, float c, float d) {
  return value->kind == BRAZE_KIND_TENSOR && braze_numel(&value->as.tensor) == 4 &&
         value->as.tensor.dtype == BRAZE_FLOAT32 && equals(value->as.tensor.data, a, b, c, d);
}

static braze_status call(const char* method, braze_value x, braze_value y) {
  const braze_value arguments[] = {x, y};
  return braze_call(instance, method, arguments, 2, &result, &error);
}

static braze_status call_into(const char* method, float* x, float* y, const braze_value* outputs,
                              size_t count) {
  const braze_value arguments[] = {vector(x), vector(y)};
  return braze_call_into(instance, method, arguments, 2, outputs, count, &result, &error);
}

static void takes_arguments_by_position_or_keyword(void) {
  float x[] = {5, 6, 7, 8}, y[] = {1, 1, 2, 2};
  OK(call(NULL, vector(x), vector(y)));
  CHECK(holds(result, 4, 5, 5, 6) && braze_launched(instance) == 1);
  OK(call("", braze_named("y", vector(x)), braze_named("x", vector(y))));
  CHECK(holds(result, -4, -5, -5, -6));
}

static void gives_results_of_every_kind(void) {
  float x[] = {1, 2, 3, 4};
  OK(call("shapes", vector(x), vector(x)));
  CHECK(result->kind == BRAZE_KIND_TUPLE && result->as.items.count == 4);
  const braze_value* parts = result->as.items.values;
  const braze_items pair = parts[0].as.items, dict = parts[2].as.items, box = parts[3].as.items;
  const braze_value* list = parts[1].as.items.values;

  CHECK(!strcmp(pair.class_name, "Pair") && !strcmp(pair.values[1].name, "count"));
  CHECK(holds(&pair.values[0], 2, 4, 6, 8) && pair.values[1].as.integer == 4);
  CHECK(parts[1].kind == BRAZE_KIND_LIST && list[0].kind == BRAZE_KIND_NONE);
  CHECK(list[1].kind == BRAZE_KIND_BOOL && list[1].as.integer == 1 && list[2].as.real == 0.5);
  CHECK(list[3].as.parts[1] == 1 && !strcmp(list[4].as.text.data, "\xc3\xa9"));
  CHECK(!strcmp(dict.keys[0].as.text.data, "k") && dict.values[0].as.dtype == BRAZE_FLOAT32);
  CHECK(parts[3].kind == BRAZE_KIND_OBJECT && !strcmp(box.values[0].name, "content"));
  CHECK(holds(&box.values[0], 1, 3, 2, 4) && box.values[0].as.tensor.strides[0] == 2);
}

static void writes_in_place_to_the_callers_memory(void) {
  float x[] = {1, 2, 3, 4};
  OK(call("write", vector(x), vector(x)));
  CHECK(equals(x, 2, 4, 6, 8) && result->as.tensor.data == x);

  float both[] = {1, 10, 100, 1000, 10000};
  OK(call("write", vector(both + 1), vector(both)));
  CHECK(equals(both + 1, 11, 110, 1100, 11000));
}

static void takes_its_last_result_as_an_argument(void) {
  float x[] = {1, 2, 3, 4}, ones[] = {1, 1, 1, 1};
  OK(call(NULL, vector(x), vector(ones)));
  for (int i = 0; i < 3; ++i) OK(call("write", *result, vector(ones)));
  for (int i = 0; i < 3; ++i) OK(call(NULL, *result, vector(ones)));
  CHECK(holds(result, 0, 1, 2, 3));
  OK(call("keep", vector(x), *result));
  OK(call("recall", vector(x), vector(x)));
  CHECK(holds(result, 0, 1, 2, 3));
}

static void copies_the_arguments_that_it_keeps(void) {
  float other[4] = {0}, both[] = {1, 2, 3, 4, 5, 6};
  OK(call("keep", vector(both), vector(both + 2)));
  memset(both, 0, sizeof both);
  /* They still overlap, so that the write to the first shows in the second. */
  OK(call("recall", vector(other), vector(other)));
  CHECK(holds(result, 4, 5, 5, 6) && equals(both, 0, 0, 0, 0));

  float negative[] = {-1, -2, -3, -4};
  FAILS(call("keep", vector(negative), vector(negative)), BRAZE_ERROR, "ValueError: negative");
  memset(negative, 0, sizeof negative);
  OK(call("recall", vector(other), vector(other)));
  CHECK(holds(result, 0, -1, -2, -3));
}

static void writes_to_outputs_that_overlap_the_arguments(void) {
  float x[] = {1, 2, 3, 4}, y[] = {5, 6, 7, 8};
  const braze_value outputs[] = {vector(x), vector(y)};
  OK(call_into("swap", x, y, outputs, 2));
  CHECK(equals(x, 5, 6, 7, 8) && equals(y, 1, 2, 3, 4));
  CHECK(result->as.items.values[1].as.tensor.data == y);

  OK(call_into("keep", x, y, outputs + 1, 1));
  CHECK(equals(y, 10, 12, 14, 16));
  OK(call("recall", vector(x), vector(x)));
  CHECK(holds(result, 1, 2, 3, 4));
}

static void writes_to_a_strided_output(void) {
  float x[] = {1, 2, 3, 4}, zeros[4] = {0}, stereo[8] = {0};
  const int64_t two[] = {2};
  braze_value right = vector(stereo + 1);
  right.as.tensor.strides = two;
  OK(call_into(NULL, x, zeros, &right, 1));
  CHECK(equals(stereo, 0, 1, 0, 2) && equals(stereo + 4, 0, 3, 0, 4));
}

static void keeps_the_result_if_the_outputs_do_not_fit(void) {
  float x[] = {1, 2, 3, 4}, y[4] = {0};
  const braze_value outputs[] = {vector(y), braze_wrap(x, BRAZE_INT32, 1, four)};
  FAILS(call_into("swap", y, x, outputs, 2), BRAZE_MISUSE, "outputs[1] is i32[4], but the result");
  FAILS(call_into(NULL, x, y, NULL, 0), BRAZE_MISUSE, "number of outputs is 0");
  CHECK(holds(result, 1, 2, 3, 4) && equals(y, 0, 0, 0, 0));
  FAILS(call_into(NULL, x, y, result, 1), BRAZE_MISUSE, "lies in the instance's last result");
}

static void has_a_state_for_each_instance(void) {
  float x[] = {1, 2, 3, 4};
  braze_instance* original = instance;
  OK(call("keep", vector(x), vector(x)));
  OK(braze_instance_clone(original, &instance, &error));
  OK(braze_instance_reset(original, &error));
  OK(call("recall", vector(x), vector(x)));
  CHECK(holds(result, 2, 3, 4, 5));
  braze_instance_free(instance);
  instance = original;
  OK(call("recall", vector(x), vector(x)));
  CHECK(holds(result, 0, 0, 0, 0));
}

static void gives_an_error_its_place(void) {
  float x[] = {-1, 0, 0, 0};
  CHECK(call("keep", vector(x), vector(x)) == BRAZE_ERROR && result == NULL);
  CHECK(!strcmp(error->type, "ValueError") && !strcmp(error->message, "negative"));
  CHECK(strstr(error->places[0].file, "calls.py") && error->places[0].column == 13);
  CHECK(error->places[0].line > 1 && strstr(error->places[0].text, "raise ValueError"));
  braze_error_free(error);
  CHECK(braze_call(instance, "absent", NULL, 0, NULL, NULL) == BRAZE_ERROR);
}

static void refuses_malformed_arguments(void) {
  float x[5] = {0};
  const int64_t negative[] = {-1}, huge[] = {INT64_MAX};
  braze_value bad = vector(x), loop = braze_list(&loop, 1);

  bad.as.tensor.data = (char*)x + 1;
  FAILS(call(NULL, vector(x), bad), BRAZE_MISUSE, "arguments[1]: the data of a float32 tensor");
  FAILS(call(NULL, vector(NULL), bad), BRAZE_MISUSE, "data is null");
  FAILS(call(NULL, braze_wrap(x, 99, 1, four), bad), BRAZE_MISUSE, "99 is no braze_dtype");
  FAILS(call(NULL, braze_wrap(x, BRAZE_INT8, 1, NULL), bad), BRAZE_MISUSE, "sizes is null");
  FAILS(call(NULL, braze_wrap(x, BRAZE_INT8, 1, negative), bad), BRAZE_MISUSE, "negative size");
  FAILS(call(NULL, braze_wrap(x, BRAZE_INT8, 1, huge), bad), BRAZE_MISUSE, "overflow");
  bad = vector(x + 3);
  bad.as.tensor.strides = negative;
  FAILS(call(NULL, bad, bad), BRAZE_MISUSE, "negative stride");
  FAILS(call(NULL, loop, bad), BRAZE_MISUSE, "contains itself");
  FAILS(call(NULL, braze_value_of_kind(77), bad), BRAZE_MISUSE, "77 is no braze_kind");
  FAILS(braze_call(instance, NULL, NULL, 2, NULL, &error), BRAZE_MISUSE, "arguments is null");
  FAILS(braze_call(NULL, NULL, NULL, 0, NULL, &error), BRAZE_MISUSE, "instance is null");
}

static void reads_a_strided_argument_unless_compiled_for_others(void) {
  float stereo[] = {1, 10, 2, 20, 3, 30, 4, 40};
  const int64_t two[] = {2};
  braze_value left = vector(stereo), right = vector(stereo + 1);
  left.as.tensor.strides = right.as.tensor.strides = two;
#ifdef COMPILED
  FAILS(call("write", right, left), BRAZE_ERROR, "not compiled for (strided f32[4]");
#else
  OK(call("write", right, left));
  CHECK(equals(stereo, 1, 11, 2, 22) && equals(stereo + 4, 3, 33, 4, 44));
#endif
}

static char printed[64];

static int print(void* user, const char* text, size_t size) {
  FAILS(braze_instance_reset(instance, &error), BRAZE_MISUSE, "in the middle of a call");
  if (strlen(user) > 0) return 1;
  strncat(user, text, size);
  return 0;
}

static void prints_through_the_host(void) {
  float x[] = {1, 2, 3, 4};
  OK(call("speak", vector(x), vector(x)));
  CHECK(!strcmp(printed, "sum 10\n") && result->kind == BRAZE_KIND_NONE);
  FAILS(call("speak", vector(x), vector(x)), BRAZE_ERROR, "print callback failed");
}

static void is_cancelled_while_its_flag_is_set(void) {
  float x[] = {1, 2, 3, 4};
  int flag = 0;
  OK(braze_instance_watch(instance, &flag, &error));
  braze_cancel(&flag);
  FAILS(call("write", vector(x), vector(x)), BRAZE_CANCELLED, "KeyboardInterrupt");
  flag = 0;
  OK(call("write", vector(x), vector(x)));
  CHECK(x[3] == 8);
  OK(braze_instance_watch(instance, NULL, &error));
}

static void describes_its_methods(void) {
  const braze_method* method = NULL;
  OK(braze_method_named(model, "swap", &method, &error));
  CHECK(method->parameter_count == 2 && !strcmp(method->parameters[1].name, "y"));
#ifdef COMPILED
  CHECK(!strcmp(method->signatures[0], "(x: f32[4], y: f32[4])"));
#endif
  size_t count = 0;
  while (braze_method_at(model, count) && braze_method_at(model, count) != method) ++count;
  CHECK(braze_method_at(model, count) == method && braze_method_at(model, 99) == NULL);
  OK(braze_method_named(model, NULL, &method, &error));
  CHECK(method == braze_method_at(model, 0));
  FAILS(braze_method_named(model, "absent", &method, &error), BRAZE_ERROR, "absent");
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  braze_options options = braze_default_options();
  options.print = print;
  options.user = printed;
  model = load(argv[1], &options);
  OK(braze_instance_new(model, &instance, &error));
  describes_its_methods();
  /* The instance outlives it. */
  braze_model_free(model);

  takes_arguments_by_position_or_keyword();
  gives_results_of_every_kind();
  writes_in_place_to_the_callers_memory();
  takes_its_last_result_as_an_argument();
  copies_the_arguments_that_it_keeps();
  writes_to_outputs_that_overlap_the_arguments();
  writes_to_a_strided_output();
  keeps_the_result_if_the_outputs_do_not_fit();
  has_a_state_for_each_instance();
  gives_an_error_its_place();
  refuses_malformed_arguments();
  reads_a_strided_argument_unless_compiled_for_others();
  is_cancelled_while_its_flag_is_set();
  prints_through_the_host();
  braze_instance_free(instance);
  return 0;
}
