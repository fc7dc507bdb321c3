/* The parts of a test program: main.c drives a network, through a generated table, on a platform. */
#ifndef HARNESS_H
#define HARNESS_H

#include <stddef.h>

/* An input or an output. A list of them ends with one whose `locate` is null. */
typedef struct {
  void *(*locate)(void *arena);
  size_t bytes;
} harness_tensor;

typedef struct {
  void *arena;
  size_t arena_bytes;
  void (*reset)(void *arena);
  int (*run)(void *arena);
  const harness_tensor *inputs, *outputs;
  unsigned long steps;
} harness_network;

/* The generated table. */
extern const harness_network harness_subject;

/* Reads the next bytes of the inputs, which lie step by step in inputs.bin. Returns 0 if it can. */
int harness_read(void *to, size_t bytes);

/* Runs the network once and returns its status. `elapsed` is in the platform's unit of time. */
int harness_time(int (*run)(void *arena), void *arena, unsigned long long *elapsed);

#endif
