/* A steady call of examples/c/detector.py, whose path is the argument, neither allocates nor locks.
 */

#include "check.h"
#include "counting.h"

enum { kSamples = 512, kFeatures = 64, kFirstCalls = 3, kCalls = 100 };

int main(int argc, char** argv) {
  static float chunk[kSamples], features[kFeatures], probability, earlier;
  const int64_t chunk_sizes[] = {1, kSamples}, feature_sizes[] = {1, kFeatures}, one[] = {1, 1};
  const braze_value input = braze_wrap(chunk, BRAZE_FLOAT32, 2, chunk_sizes);
  const braze_value outputs[] = {braze_wrap(&probability, BRAZE_FLOAT32, 2, one),
                                 braze_wrap(features, BRAZE_FLOAT32, 2, feature_sizes)};
  CHECK(argc == 2);
  braze_options options = braze_default_options();
  options.threads = 1;
  braze_model* model = load(argv[1], &options);
#ifndef COMPILED
  OK(braze_prepare(model, NULL, &input, 1, NULL, 0, &error));
#endif
  braze_instance* instance = NULL;
  OK(braze_instance_new(model, &instance, &error));

  for (int owns_result = 0; owns_result < 2; ++owns_result) {
    long heap = heap_calls(), locks = locks_taken();
    for (int call = 0; call < kCalls; ++call) {
      if (call == kFirstCalls) {
        /* The counters do see the model's calls. */
        CHECK(owns_result || (heap_calls() > heap && locks_taken() > locks));
        heap = heap_calls();
        locks = locks_taken();
      }
      for (int i = 0; i < kSamples; ++i) chunk[i] = (float)((i * (call + 1)) % 17) / 17;
      if (owns_result) {
        const braze_value* result = NULL;
        OK(braze_call(instance, NULL, &input, 1, &result, &error));
        probability = *(float*)result->as.items.values[0].as.tensor.data;
      } else {
        OK(braze_call_into(instance, NULL, &input, 1, outputs, 2, NULL, &error));
      }
      CHECK(probability > 0 && probability < 1 && probability != earlier);
      earlier = probability;
    }
    CHECK(heap_calls() == heap);
    CHECK(locks_taken() == locks);
  }
  braze_instance_free(instance);
  braze_model_free(model);
  return 0;
}
