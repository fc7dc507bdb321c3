/* Runs a network on each step's inputs, and prints lines of hexadecimal bytes:
 *
 *   @time BYTES   the time that a step took, as a 64-bit integer
 *   @data BYTES   the next part of the outputs
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "harness.h"

/* GVSoC's console limits the length of a line. */
#define BYTES_PER_LINE 128
#define JUNK 0xC7

static void print_bytes(const char *tag, const void *data, size_t count) {
  static const char digits[] = "0123456789abcdef";
  const uint8_t *bytes = data;
  for (size_t i = 0; i < count; i++) {
    if (i % BYTES_PER_LINE == 0) fputs(tag, stdout);
    putchar(digits[bytes[i] >> 4]);
    putchar(digits[bytes[i] & 15]);
    if ((i + 1) % BYTES_PER_LINE == 0 || i + 1 == count) putchar('\n');
  }
}

int main(void) {
  const harness_network *network = &harness_subject;
  void *arena = network->arena;
  memset(arena, JUNK, network->arena_bytes);
  network->reset(arena);

  for (unsigned long step = 0; step < network->steps; step++) {
    for (const harness_tensor *input = network->inputs; input->locate; input++) {
      if (harness_read(input->locate(arena), input->bytes) != 0) {
        fprintf(stderr, "step %lu: cannot read the inputs\n", step);
        return 1;
      }
    }
    unsigned long long elapsed;
    const int status = harness_time(network->run, arena, &elapsed);
    if (status != 0) {
      fprintf(stderr, "step %lu: the network returned %d\n", step, status);
      return 1;
    }
    print_bytes("@time ", &elapsed, sizeof elapsed);
    for (const harness_tensor *output = network->outputs; output->locate; output++)
      print_bytes("@data ", output->locate(arena), output->bytes);
  }
  return 0;
}
