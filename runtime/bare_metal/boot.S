/* Starts a PULP chip with no SDK.
 *
 * The fabric controller clears memory, starts the cluster and sleeps. Cluster core 0 runs main;
 * the others wait for pulp_fork to dispatch a body.
 */
#define CLUSTER_CONTROL 0x10200000
#define FETCH_ENABLE 0x08
#define BOOT_ADDRESSES 0x40
#define INSTRUCTION_CACHE 0x10201400
#define EVENT_UNIT 0x10204000
#define EVENT_MASK 0x000
#define DISPATCH_FIFO 0x080
#define BARRIER_WAIT 0x21C
#define BARRIER_EVENT (1 << 16)
#define DISPATCH_EVENT (1 << 18)
#define FPU_ENABLED (1 << 13)
#define CORES 8

/* 2 KiB, less the 16 bytes that put neighbouring cores' frames in different banks of L1. */
#define STACK_STRIDE 2032

/* p.elw x<rd>, offset(s0): a load that sleeps until the event unit answers. */
#define EVENT_LOAD(rd, offset) .word 0x46003 | ((rd) << 7) | ((offset) << 20)

/* A core's vectors lie at its boot address, less the low byte. */
  .section .vectors, "ax"
  .option push
  .option norvc
  .balign 256
  .rept 32
  j trap
  .endr
cluster_entry:
  j start_core
  .rept 3
  j trap
  .endr
  .option pop

  .text
  .globl _start
_start:
  la t0, pulp_bss_start
  la t1, pulp_bss_end
  j 2f
1:
  sw zero, 0(t0)
  addi t0, t0, 4
2:
  bltu t0, t1, 1b

  li t0, INSTRUCTION_CACHE
  li t1, -1
  sw t1, 0(t0)
  li t0, CLUSTER_CONTROL
  la t1, cluster_entry
  .set core, 0
  .rept CORES
  sw t1, BOOT_ADDRESSES + 4 * core(t0)
  .set core, core + 1
  .endr
  li t1, (1 << CORES) - 1
  sw t1, FETCH_ENABLE(t0)
3:
  wfi
  j 3b

/* Core 0 has the lowest stack, so that its overflow leaves L1 and faults. */
.macro reset_stack
  csrr s1, mhartid
  li t0, STACK_STRIDE
  mul t0, t0, s1
  la sp, pulp_free_l1 - (CORES - 1) * STACK_STRIDE
  add sp, sp, t0
  la tp, pulp_thread_data
.endm

start_core:
  reset_stack
  li t0, FPU_ENABLED
  csrs mstatus, t0
  li s0, EVENT_UNIT
  li t0, BARRIER_EVENT | DISPATCH_EVENT
  sw t0, EVENT_MASK(s0)
  la s2, pulp_free_l1
  bnez s1, work
  call main
  tail _exit

  .balign 16
work:
  EVENT_LOAD(13, DISPATCH_FIFO) /* a3: the body */
  EVENT_LOAD(10, DISPATCH_FIFO) /* a0: the arena */
  mv a1, s2
  mv a2, s1
  jalr a3
  EVENT_LOAD(10, BARRIER_WAIT)
  j work

trap:
  reset_stack
  mv a0, s1
  csrr a1, mcause
  csrr a2, mepc
  tail pulp_report_trap
