/* Counts the calls of the whole process, by taking the place of the C library's functions. */
#ifndef COUNTING_H
#define COUNTING_H

#ifdef __cplusplus
extern "C" {
#endif

/* Of malloc and its kin, and of free. */
long heap_calls(void);
long locks_taken(void);

#ifdef __cplusplus
}
#endif

#endif
