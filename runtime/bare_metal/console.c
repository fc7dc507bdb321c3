/* What picolibc and the boot code need from the chip: standard output, and a way to stop. */
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#define CONSOLE (*(volatile uint32_t *)0x1A10F000)
#define EXIT_STATUS (*(volatile uint32_t *)0x1A1040A0)
#define EXITED 0x80000000u

static int put(char character, FILE *stream) {
  (void)stream;
  CONSOLE = (unsigned char)character;
  return (unsigned char)character;
}

static FILE console = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
FILE *const stdout = &console;
FILE *const stderr = &console;

void _exit(int status) {
  EXIT_STATUS = EXITED | (uint32_t)status;
  for (;;) __asm__ volatile("wfi");
}

void pulp_report_trap(unsigned core, unsigned cause, unsigned address) {
  printf("\npulp: core %u: trap %u at 0x%08x\n", core, cause, address);
  _exit(1);
}
