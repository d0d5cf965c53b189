/* Calls a compiled function once, on as many scores as it is given.
 *
 *     braze compile ranking.py 'f32[n]' 2 -o libranking.so
 *     cc rank.c -L. -lranking -Wl,-rpath,'$ORIGIN' -o rank
 *     ./rank 0.5 2 -1 1
 */
#include <stdio.h>
#include <stdlib.h>

#include "ranking.h"

static void show(const braze_value* pair) {
  const braze_tensor* shares = &pair->as.items.values[0].as.tensor;
  const int64_t* positions = pair->as.items.values[1].as.tensor.data;
  for (int64_t i = 0; i < shares->sizes[0]; ++i) {
    printf("%d: %.3f\n", (int)positions[i], ((const float*)shares->data)[i]);
  }
}

int main(int argc, char** argv) {
  const int64_t sizes[] = {argc - 1};
  float scores[argc];
  for (int i = 1; i < argc; ++i) scores[i - 1] = strtof(argv[i], NULL);
  const braze_value arguments[] = {braze_wrap(scores, BRAZE_FLOAT32, 1, sizes),
                                   braze_named("count", braze_int(2))};

  braze_model* model = NULL;
  braze_instance* instance = NULL;
  braze_error* error = NULL;
  const braze_value* result = NULL;
  const int failed = ranking_load(NULL, &model, &error) ||
                     braze_instance_new(model, &instance, &error) ||
                     braze_call(instance, NULL, arguments, 2, &result, &error);
  if (failed) {
    fputs(error->report, stderr);
  } else {
    show(result);
  }
  braze_error_free(error);
  braze_instance_free(instance);
  braze_model_free(model);
  return failed;
}
