/* The port for a cluster with no SDK, started by bare_metal/boot.S.
 *
 * A cold line of code costs about 22 cycles and a variable in L2 15, so these functions are
 * short, share their code and keep no state.
 */
#define PULP_NATIVE 1

#define PULP_EVENT_UNIT ((volatile uint32_t *)0x10204000)
#define PULP_DMA ((volatile uint32_t *)0x10204400)

/* Registers, as indices of words. */
enum {
  PULP_DISPATCH_FIFO = 0x080 / 4,
  PULP_DISPATCH_TEAM = 0x084 / 4,
  PULP_BARRIER_ARRIVALS = 0x200 / 4,
  PULP_BARRIER_WAKEUPS = 0x20C / 4,
  PULP_DMA_QUEUE = 0,
  PULP_DMA_STATUS = 1
};

/* Flags of a DMA command, above its length. */
enum { PULP_DMA_INTO_L1 = 1 << 17, PULP_DMA_INCREMENT = 1 << 18, PULP_DMA_ROWS = 1 << 19 };

/* From the linker script. The address of the second is its value. */
extern uint8_t pulp_free_l1[], pulp_free_l1_bytes[];

static inline __attribute__((always_inline)) void pulp_barrier(void) {
  register volatile uint32_t *unit __asm__("a5") = PULP_EVENT_UNIT;
  /* p.elw a5, 0x21C(a5): arrive, and sleep until the barrier opens. */
  __asm__ volatile(".word 0x21C7E783" : "+r"(unit) : : "memory");
}

static inline int pulp_fork(pulp_body *body, void *arena, int32_t cores) {
  if (cores < PULP_CORES || cores > PULP_MAX_CORES) return 1;
  if ((intptr_t)pulp_free_l1_bytes < PULP_L1_BYTES) return 1;
  const uint32_t team = (1u << cores) - 1;
  __asm__ volatile("" : : : "memory"); /* The team must see what the caller wrote. */
  PULP_EVENT_UNIT[PULP_BARRIER_ARRIVALS] = team;
  PULP_EVENT_UNIT[PULP_BARRIER_WAKEUPS] = team;
  PULP_EVENT_UNIT[PULP_DISPATCH_TEAM] = team;
  PULP_EVENT_UNIT[PULP_DISPATCH_FIFO] = (uintptr_t)body;
  PULP_EVENT_UNIT[PULP_DISPATCH_FIFO] = (uintptr_t)arena;
  body(arena, pulp_free_l1, 0);
  pulp_barrier();
  return 0;
}

static inline __attribute__((always_inline)) int pulp_is_dma_core(void) {
  uint32_t core;
  /* The clobber keeps earlier stores ahead of the transfer that this check guards. */
  __asm__ volatile("csrr %0, mhartid" : "=r"(core) : : "memory");
  return core == PULP_DMA_CORE;
}

/* Reading the queue allocates an id. A future is that id's bit in the status register. */
static inline __attribute__((always_inline)) pulp_future pulp_dma_open(void) {
  return 1u << PULP_DMA[PULP_DMA_QUEUE];
}

static inline __attribute__((always_inline)) void pulp_dma_push(const void *l1, const void *l2,
                                                                uint32_t command) {
  PULP_DMA[PULP_DMA_QUEUE] = command;
  PULP_DMA[PULP_DMA_QUEUE] = (uintptr_t)l1;
  PULP_DMA[PULP_DMA_QUEUE] = (uintptr_t)l2;
}

PULP_FUNCTION pulp_future pulp_dma_copy(const void *l1, const void *l2, uint32_t command) {
  if (!pulp_is_dma_core()) return PULP_READY;
  const pulp_future transfer = pulp_dma_open();
  pulp_dma_push(l1, l2, command);
  return transfer;
}

PULP_FUNCTION void pulp_dma_rows(const void *l1, const void *l2, uint32_t command,
                                 uint32_t row_bytes, uint32_t l2_stride) {
  if (!pulp_is_dma_core()) return;
  pulp_dma_push(l1, l2, command);
  PULP_DMA[PULP_DMA_QUEUE] = row_bytes;
  PULP_DMA[PULP_DMA_QUEUE] = l2_stride;
}

PULP_FUNCTION pulp_future pulp_load(void *l1, const void *l2, uint32_t bytes) {
  return pulp_dma_copy(l1, l2, bytes | PULP_DMA_INCREMENT | PULP_DMA_INTO_L1);
}

PULP_FUNCTION pulp_future pulp_store(const void *l1, void *l2, uint32_t bytes) {
  return pulp_dma_copy(l1, l2, bytes | PULP_DMA_INCREMENT);
}

PULP_FUNCTION pulp_future pulp_transfer(void) {
  return pulp_is_dma_core() ? pulp_dma_open() : PULP_READY;
}

PULP_FUNCTION void pulp_load_rows(void *l1, const void *l2, uint32_t bytes, uint32_t row_bytes,
                                  uint32_t l2_stride) {
  const uint32_t flags = PULP_DMA_INCREMENT | PULP_DMA_ROWS | PULP_DMA_INTO_L1;
  pulp_dma_rows(l1, l2, bytes | flags, row_bytes, l2_stride);
}

PULP_FUNCTION void pulp_store_rows(const void *l1, void *l2, uint32_t bytes, uint32_t row_bytes,
                                   uint32_t l2_stride) {
  pulp_dma_rows(l1, l2, bytes | PULP_DMA_INCREMENT | PULP_DMA_ROWS, row_bytes, l2_stride);
}

/* Polls. To sleep, it would have to unmask the DMA's event and mask it again, since that event
 * would also wake the core from a barrier. */
PULP_FUNCTION void pulp_wait(pulp_future transfer) {
  if (transfer == PULP_READY) return;
  while (PULP_DMA[PULP_DMA_STATUS] & transfer) continue;
  PULP_DMA[PULP_DMA_STATUS] = transfer;
  __asm__ volatile("" : : : "memory");
}
