#define _GNU_SOURCE
#include "counting.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stddef.h>

void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
void __libc_free(void* block);

static long heap, locks;

static void count(long* counter) { __atomic_add_fetch(counter, 1, __ATOMIC_RELAXED); }

long heap_calls(void) { return __atomic_load_n(&heap, __ATOMIC_RELAXED); }
long locks_taken(void) { return __atomic_load_n(&locks, __ATOMIC_RELAXED); }

void* malloc(size_t size) {
  count(&heap);
  return __libc_malloc(size);
}

void* calloc(size_t items, size_t size) {
  count(&heap);
  return __libc_calloc(items, size);
}

void* realloc(void* block, size_t size) {
  count(&heap);
  return __libc_realloc(block, size);
}

void* aligned_alloc(size_t alignment, size_t size) {
  count(&heap);
  return __libc_memalign(alignment, size);
}

int posix_memalign(void** block, size_t alignment, size_t size) {
  *block = aligned_alloc(alignment, size);
  return *block ? 0 : ENOMEM;
}

void free(void* block) {
  if (block) count(&heap);
  __libc_free(block);
}

int pthread_mutex_lock(pthread_mutex_t* mutex) {
  static int (*next)(pthread_mutex_t*);
  if (!next) *(void**)&next = dlsym(RTLD_NEXT, "pthread_mutex_lock");
  count(&locks);
  return next(mutex);
}
