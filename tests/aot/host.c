/* Calls both libraries of models.py, and prints their answers as JSON. Also valid C++. */
#include <stdio.h>
#include <stdlib.h>

#include "mixed.h"
#include "tally.h"

static braze_error* error;

static void check(braze_status status) {
  if (status == BRAZE_OK) return;
  fputs(error->report, stderr);
  exit(1);
}

static void print(const braze_value* result) {
  const float* elements = (const float*)result->as.tensor.data;
  for (int64_t i = 0; i < braze_numel(&result->as.tensor); ++i) {
    printf("%s%.8e", i > 0 ? ", " : "[", elements[i]);
  }
  printf("], ");
}

int main(void) {
  braze_model *tally, *mixed;
  braze_instance *counter, *mixer;
  const braze_value* result;
  check(tally_load(NULL, &tally, &error));
  check(mixed_load(NULL, &mixed, &error));
  check(braze_instance_new(tally, &counter, &error));
  check(braze_instance_new(mixed, &mixer, &error));
  printf("[");

  float steps[] = {1, 2, 3, 4};
  const int64_t four = 4;
  const braze_value x = braze_wrap(steps, BRAZE_FLOAT32, 1, &four);
  check(braze_call(counter, NULL, &x, 1, NULL, &error));
  check(braze_call(counter, "halve", NULL, 0, NULL, &error));
  check(braze_call(counter, NULL, &x, 1, &result, &error));
  print(result);

  int64_t tokens[] = {3, 1, 4, 1, 5, 9, 2};
  const int64_t length = 7;
  const braze_value text = braze_wrap(tokens, BRAZE_INT64, 1, &length);
  check(braze_call(mixer, NULL, &text, 1, &result, &error));
  print(result);

  /* An exception is thrown and caught within the library. */
  tokens[2] = 10;
  if (braze_call(mixer, NULL, &text, 1, &result, &error) != BRAZE_ERROR) return 1;
  printf("\"%s\"]\n", error->type);

  braze_error_free(error);
  braze_instance_free(counter);
  braze_instance_free(mixer);
  braze_model_free(tally);
  braze_model_free(mixed);
  return 0;
}
