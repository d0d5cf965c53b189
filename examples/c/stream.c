/* Feeds a stream to a model with state, chunk by chunk, as an audio callback would.
 *
 *     braze compile detector.py 'f32[1,512]' -o libdetector.so
 *     cc stream.c -L. -ldetector -Wl,-rpath,'$ORIGIN' -o stream
 *     ./stream < samples.f32
 */
#include <stdio.h>

#include "detector.h"

enum { kSamples = 512, kFeatures = 64 };

static braze_status follow(braze_instance* stream, FILE* samples, braze_error** error) {
  float chunk[kSamples], probability, features[kFeatures];
  const int64_t chunk_sizes[] = {1, kSamples}, one[] = {1, 1}, feature_sizes[] = {1, kFeatures};
  const braze_value input = braze_wrap(chunk, BRAZE_FLOAT32, 2, chunk_sizes);
  const braze_value outputs[] = {braze_wrap(&probability, BRAZE_FLOAT32, 2, one),
                                 braze_wrap(features, BRAZE_FLOAT32, 2, feature_sizes)};
  while (fread(chunk, sizeof chunk, 1, samples) == 1) {
    /* After the first few, this call neither allocates nor takes a lock. */
    const braze_status status = braze_call_into(stream, NULL, &input, 1, outputs, 2, NULL, error);
    if (status != BRAZE_OK) return status;
    printf("%.6f\n", probability);
  }
  return BRAZE_OK;
}

int main(void) {
  braze_model* model = NULL;
  braze_instance* stream = NULL;
  braze_error* error = NULL;
  braze_options options = braze_default_options();
  options.threads = 1;

  const int failed = detector_load(&options, &model, &error) ||
                     braze_instance_new(model, &stream, &error) || follow(stream, stdin, &error);
  if (failed) fputs(error->report, stderr);
  braze_error_free(error);
  braze_instance_free(stream);
  braze_model_free(model);
  return failed;
}
