/* What the tests of the C interface share. Each runs on the compiler, and with COMPILED defined on
 * a library that was made of the same model. */
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef COMPILED
#include "model.h"
#else
#include "braze/braze.h"
#endif

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
/* Of a call whose last argument is `&error`. */
#define OK(call) check_status(call, BRAZE_OK, "", __FILE__, __LINE__)
#define FAILS(call, status, text) check_status(call, status, text, __FILE__, __LINE__)

static braze_error* error;

static inline void check(int holds, const char* what, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: %s\n", file, line, what);
  exit(1);
}

static inline void check_status(braze_status status, braze_status expected, const char* text,
                                const char* file, int line) {
  check(status == expected, error ? error->report : "it succeeded", file, line);
  if (status == BRAZE_OK) return;
  check(error->status == status && strstr(error->report, text), error->report, file, line);
  braze_error_free(error);
  error = NULL;
}

static inline braze_model* load(const char* path, const braze_options* options) {
  braze_model* model = NULL;
#ifdef COMPILED
  (void)path;
  OK(model_load(options, &model, &error));
#else
  OK(braze_load_file(path, NULL, options, &model, &error));
#endif
  return model;
}

#endif
