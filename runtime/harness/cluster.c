/* The harness on a PULP cluster. Time is in cycles, from a cold instruction cache. */
#include <stdint.h>
#include <string.h>

#include "harness.h"

#define TIMER_CONTROL (*(volatile uint32_t *)0x10200400)
#define TIMER_COUNT (*(volatile uint32_t *)0x10200408)
#define RESET_AND_START 3
#define CACHE_FLUSH (*(volatile uint32_t *)0x10201404)

extern const uint8_t harness_inputs[], harness_inputs_end[];
__asm__(".pushsection .rodata\n"
        "harness_inputs: .incbin \"inputs.bin\"\n"
        "harness_inputs_end:\n"
        ".popsection");

int harness_read(void *to, size_t bytes) {
  static const uint8_t *next = harness_inputs;
  if (bytes > (uintptr_t)harness_inputs_end - (uintptr_t)next) return 1;
  memcpy(to, next, bytes);
  next += bytes;
  return 0;
}

/* Aligned, so that the count does not depend on where the linker puts this function. */
__attribute__((aligned(16))) int harness_time(int (*run)(void *arena), void *arena,
                                              unsigned long long *elapsed) {
  CACHE_FLUSH = UINT32_MAX;
  TIMER_CONTROL = RESET_AND_START;
  const int status = run(arena);
  *elapsed = TIMER_COUNT;
  return status;
}
