/* The port under generated PULP code: fork, barrier, DMA and Xpulp kernels.
 *
 * Define these before including it:
 *
 *   PULP_CORES      the number of cores, 1 to 8
 *   PULP_L1_BYTES   the L1 that the program uses, besides the stacks
 *   PULP_EMULATED   optional: emulate the cluster even when compiling for RISC-V
 *
 * No port uses the heap or exports a symbol, so several networks link into one program.
 *
 * Cores
 *
 *   int pulp_fork(pulp_body *body, void *arena, int32_t cores)
 *     Runs body(arena, l1, core) on cores 0 to cores - 1 and waits for them all. l1 is the start
 *     of free L1, aligned to 16 bytes; it holds junk. Returns 0, or else has run nothing because
 *     L1 is too small or `cores` is not from PULP_CORES to 8.
 *   void pulp_barrier(void)
 *     Waits until every forked core has arrived.
 *
 * DMA. Every core makes these calls, but only PULP_DMA_CORE acts, so the others need a barrier to
 * learn that a transfer is complete. The L1 side is dense. A command moves from 1 to
 * PULP_DMA_MAX_BYTES bytes, and at most PULP_DMA_TRANSFERS transfers may be pending.
 *
 *   pulp_future pulp_load(void *l1, const void *l2, uint32_t bytes)
 *   pulp_future pulp_store(const void *l1, void *l2, uint32_t bytes)
 *     Start a transfer of one contiguous command.
 *   pulp_future pulp_transfer(void)
 *     Opens an empty transfer.
 *   void pulp_load_rows(void *l1, const void *l2, uint32_t bytes, uint32_t row_bytes,
 *                       uint32_t l2_stride)
 *   void pulp_store_rows(const void *l1, void *l2, uint32_t bytes, uint32_t row_bytes,
 *                        uint32_t l2_stride)
 *     Add a command to the transfer opened last: `bytes` in all, in rows l2_stride apart in L2.
 *   void pulp_wait(pulp_future transfer)
 *     Waits for a transfer. Each must be awaited exactly once, before the join.
 */
#ifndef PULP_H
#define PULP_H

#include <stdint.h>

#define PULP_MAX_CORES 8
#define PULP_L1_ADDRESS 0x10000000u
#define PULP_DMA_CORE (PULP_CORES - 1)
#define PULP_DMA_TRANSFERS 16
#define PULP_DMA_MAX_BYTES 131071u

/* A future that needs no wait. Waiting for it, any number of times, does nothing. */
#define PULP_READY 0u

/* A function of the port that is worth a call, and that a program need not use. */
#define PULP_FUNCTION static __attribute__((noinline, unused))

typedef uint32_t pulp_future;
typedef void pulp_body(uint8_t *l2, uint8_t *l1, int32_t core);

#if defined(__riscv) && !defined(PULP_EMULATED)
#include "bare_metal.h"
#else
#include "emulated.h"
#endif
#include "xpulp.h"

#endif
