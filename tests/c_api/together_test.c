/* One function, `def f(x): return x + 1`, as libshared.so, as libfixed.a, in the compiler, and as
 * libplugin.so, which comes and goes. */
#define _POSIX_C_SOURCE 200809L

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

#include "check.h"
#include "fixed.h"
#include "shared.h"

enum { kSize = 1 << 17, kThreads = 3, kCalls = 20 };

/* Gives each result back as the next argument. */
static void* count_up(void* model) {
  const int64_t sizes[] = {kSize};
  float* zeros = calloc(kSize, sizeof(float));
  const braze_value start = braze_wrap(zeros, BRAZE_FLOAT32, 1, sizes);
  const braze_value* result = &start;
  braze_instance* instance = NULL;
  CHECK(braze_instance_new(model, &instance, NULL) == BRAZE_OK);
  for (int i = 0; i < kCalls; ++i) {
    CHECK(braze_call(instance, NULL, result, 1, &result, NULL) == BRAZE_OK);
  }
  CHECK(((const float*)result->as.tensor.data)[kSize - 1] == kCalls);
  CHECK(braze_call(instance, NULL, NULL, 0, NULL, NULL) == BRAZE_ERROR);
  braze_instance_free(instance);
  free(zeros);
  return NULL;
}

static void use_plugin(void) {
  void* library = dlopen("./libplugin.so", RTLD_NOW);
  braze_status (*plugin_load)(const braze_options*, braze_model**, braze_error**);
  braze_model* model = NULL;
  CHECK(library != NULL);
  *(void**)&plugin_load = dlsym(library, "plugin_load");
  OK(plugin_load(NULL, &model, &error));
  count_up(model);
  braze_model_free(model);
  CHECK(dlclose(library) == 0 && dlopen("./libplugin.so", RTLD_NOW | RTLD_NOLOAD) == NULL);
}

static size_t bytes_in_use(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

int main(void) {
  braze_model* models[3];
  pthread_t threads[3 * kThreads];
  OK(shared_load(NULL, &models[0], &error));
  OK(fixed_load(NULL, &models[1], &error));
  OK(braze_load_file("f.py", NULL, NULL, &models[2], &error));
  FAILS(braze_prepare(models[1], NULL, NULL, 0, NULL, 0, &error), BRAZE_MISUSE, "no compiler");
  for (int i = 0; i < 3 * kThreads; ++i) {
    CHECK(pthread_create(&threads[i], NULL, count_up, models[i % 3]) == 0);
  }
  for (int i = 0; i < 3 * kThreads; ++i) pthread_join(threads[i], NULL);
  for (int i = 0; i < 3; ++i) braze_model_free(models[i]);

  use_plugin();
  const size_t before = bytes_in_use();
  use_plugin();
  CHECK(bytes_in_use() < before + kSize * sizeof(float));
  return 0;
}
