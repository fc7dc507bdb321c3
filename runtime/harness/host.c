/* The harness on a POSIX host. Time is in nanoseconds. */
#define _POSIX_C_SOURCE 199309L
#include <stdio.h>
#include <time.h>

#include "harness.h"

int harness_read(void *to, size_t bytes) {
  static FILE *inputs;
  if (!inputs) inputs = fopen("inputs.bin", "rb");
  return !inputs || fread(to, 1, bytes, inputs) != bytes;
}

static unsigned long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}

int harness_time(int (*run)(void *arena), void *arena, unsigned long long *elapsed) {
  const unsigned long long start = now();
  const int status = run(arena);
  *elapsed = now() - start;
  return status;
}
