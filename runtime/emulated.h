/* The port for any host with POSIX threads. Each core is a thread.
 *
 * It is as unforgiving as the interface allows. L1 has exactly the stated size and starts as
 * junk. A transfer poisons its destination at the start and copies only at the wait, so a
 * missing wait gives wrong numbers. A broken rule aborts with a message.
 */
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PULP_JUNK 0xA5
#define PULP_POISON 0xDB
#define PULP_MAX_PENDING_COMMANDS 65536

typedef struct {
  pulp_future transfer;
  uint8_t *to;
  const uint8_t *from;
  uint32_t bytes, row_bytes, to_stride, from_stride;
} pulp_command;

static uint8_t pulp_l1[PULP_L1_BYTES > 0 ? PULP_L1_BYTES : 1] __attribute__((aligned(16)));
static __thread int32_t pulp_core;

static pthread_mutex_t pulp_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t pulp_barrier_opened = PTHREAD_COND_INITIALIZER;
static struct {
  pulp_body *body;
  uint8_t *arena;
  int32_t cores, waiting, returned;
  uint32_t barriers_passed;
} pulp_team;

/* Futures count up from 1 and are not reused, which exposes a second wait. */
static struct {
  pulp_future newest, pending[PULP_DMA_TRANSFERS];
  uint32_t command_count;
  pulp_command commands[PULP_MAX_PENDING_COMMANDS];
} pulp_dma;

PULP_FUNCTION void pulp_require(int holds, const char *fault) {
  if (holds) return;
  fprintf(stderr, "pulp: core %d: %s\n", (int)pulp_core, fault);
  abort();
}

/* The address that a pointer into L1 would have on the chip. */
PULP_FUNCTION uint32_t pulp_l1_address(const void *pointer) {
  return PULP_L1_ADDRESS + (uint32_t)((uintptr_t)pointer - (uintptr_t)pulp_l1);
}

/* The bytes at an address of the chip, which must all be in L1. */
PULP_FUNCTION uint8_t *pulp_l1_at(uint32_t address, uint32_t bytes) {
  const uint32_t offset = address - PULP_L1_ADDRESS;
  if ((uint64_t)offset + bytes > PULP_L1_BYTES) {
    fprintf(stderr, "pulp: core %d: %lu bytes at 0x%08lx are outside the %lu bytes of L1\n",
            (int)pulp_core, (unsigned long)bytes, (unsigned long)address,
            (unsigned long)PULP_L1_BYTES);
    abort();
  }
  return pulp_l1 + offset;
}

/* Adds the calling core to one of the team's counts. Needs the lock. */
static void pulp_count_core(int32_t *count) {
  ++*count;
  pulp_require(pulp_team.waiting == 0 || pulp_team.returned == 0,
               "a core has returned while another waits at a barrier");
}

PULP_FUNCTION void pulp_barrier(void) {
  pthread_mutex_lock(&pulp_lock);
  const uint32_t barrier = pulp_team.barriers_passed;
  pulp_count_core(&pulp_team.waiting);
  if (pulp_team.waiting == pulp_team.cores) {
    pulp_team.waiting = 0;
    pulp_team.barriers_passed++;
    pthread_cond_broadcast(&pulp_barrier_opened);
  }
  while (pulp_team.barriers_passed == barrier) pthread_cond_wait(&pulp_barrier_opened, &pulp_lock);
  pthread_mutex_unlock(&pulp_lock);
}

static void *pulp_run_core(void *core) {
  pulp_core = (int32_t)(intptr_t)core;
  pulp_team.body(pulp_team.arena, pulp_l1, pulp_core);
  pthread_mutex_lock(&pulp_lock);
  pulp_count_core(&pulp_team.returned);
  pthread_mutex_unlock(&pulp_lock);
  return NULL;
}

PULP_FUNCTION int pulp_fork(pulp_body *body, void *arena, int32_t cores) {
  if (cores < PULP_CORES || cores > PULP_MAX_CORES) return 1;
  memset(pulp_l1, PULP_JUNK, sizeof pulp_l1);
  pulp_team.body = body;
  pulp_team.arena = arena;
  pulp_team.cores = cores;
  pulp_team.returned = 0;

  pthread_t threads[PULP_MAX_CORES];
  for (intptr_t core = 1; core < cores; core++) {
    const int error = pthread_create(&threads[core], NULL, pulp_run_core, (void *)core);
    pulp_require(error == 0, "cannot start a thread");
  }
  pulp_run_core(NULL);
  for (int32_t core = 1; core < cores; core++) pthread_join(threads[core], NULL);

  for (int id = 0; id < PULP_DMA_TRANSFERS; id++)
    pulp_require(pulp_dma.pending[id] == PULP_READY, "a transfer is pending at the join");
  return 0;
}

/* The entry of the pending transfers that holds `transfer`, which must exist. */
static pulp_future *pulp_pending(pulp_future transfer, const char *fault) {
  int id = 0;
  while (id < PULP_DMA_TRANSFERS && pulp_dma.pending[id] != transfer) id++;
  pulp_require(id < PULP_DMA_TRANSFERS, fault);
  return pulp_dma.pending + id;
}

/* Copies a command's rows, or poisons their destination. */
static void pulp_write_rows(const pulp_command *command, int poison) {
  for (size_t row = 0, left = command->bytes; left > 0; row++) {
    const size_t bytes = left < command->row_bytes ? left : command->row_bytes;
    uint8_t *to = command->to + row * command->to_stride;
    if (poison)
      memset(to, PULP_POISON, bytes);
    else
      memcpy(to, command->from + row * command->from_stride, bytes);
    left -= bytes;
  }
}

static void pulp_enqueue(const void *l1, pulp_command command) {
  pulp_require(command.bytes > 0 && command.row_bytes > 0, "a DMA command is empty");
  pulp_require(command.bytes <= PULP_DMA_MAX_BYTES, "a DMA command is too long");
  pulp_require(pulp_l1_at(pulp_l1_address(l1), command.bytes) == l1, "a pointer is outside L1");
  pulp_require(pulp_dma.command_count < PULP_MAX_PENDING_COMMANDS, "too many DMA commands");
  pulp_require(pulp_dma.newest != PULP_READY, "a DMA command has no open transfer");
  command.transfer = *pulp_pending(pulp_dma.newest, "a DMA command has no open transfer");
  pulp_write_rows(&command, 1);
  pulp_dma.commands[pulp_dma.command_count++] = command;
}

PULP_FUNCTION pulp_future pulp_transfer(void) {
  if (pulp_core != PULP_DMA_CORE) return PULP_READY;
  if (++pulp_dma.newest == PULP_READY) ++pulp_dma.newest;
  return *pulp_pending(PULP_READY, "too many transfers are pending") = pulp_dma.newest;
}

PULP_FUNCTION void pulp_load_rows(void *l1, const void *l2, uint32_t bytes, uint32_t row_bytes,
                                  uint32_t l2_stride) {
  if (pulp_core != PULP_DMA_CORE) return;
  pulp_enqueue(l1, (pulp_command){PULP_READY, l1, l2, bytes, row_bytes, row_bytes, l2_stride});
}

PULP_FUNCTION void pulp_store_rows(const void *l1, void *l2, uint32_t bytes, uint32_t row_bytes,
                                   uint32_t l2_stride) {
  if (pulp_core != PULP_DMA_CORE) return;
  pulp_enqueue(l1, (pulp_command){PULP_READY, l2, l1, bytes, row_bytes, l2_stride, row_bytes});
}

PULP_FUNCTION pulp_future pulp_load(void *l1, const void *l2, uint32_t bytes) {
  const pulp_future transfer = pulp_transfer();
  pulp_load_rows(l1, l2, bytes, bytes, bytes);
  return transfer;
}

PULP_FUNCTION pulp_future pulp_store(const void *l1, void *l2, uint32_t bytes) {
  const pulp_future transfer = pulp_transfer();
  pulp_store_rows(l1, l2, bytes, bytes, bytes);
  return transfer;
}

PULP_FUNCTION void pulp_wait(pulp_future transfer) {
  if (transfer == PULP_READY) return;
  pulp_require(pulp_core == PULP_DMA_CORE, "a future was not made by this core");
  *pulp_pending(transfer, "a transfer is awaited twice") = PULP_READY;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < pulp_dma.command_count; i++) {
    if (pulp_dma.commands[i].transfer == transfer)
      pulp_write_rows(&pulp_dma.commands[i], 0);
    else
      pulp_dma.commands[kept++] = pulp_dma.commands[i];
  }
  pulp_dma.command_count = kept;
}
