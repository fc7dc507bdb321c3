/* Code, constants and data go in L2. L1 holds the stacks, and the rest of it is free.
 *
 * Give the chip's sizes ahead of this script: --defsym=pulp_l1_bytes=N --defsym=pulp_l2_bytes=N
 * No section lies in L1, because GVSoC's loader hangs on an empty segment there.
 */
ENTRY(_start)

pulp_stack_bytes = 8 * 2048;
pulp_free_l1 = 0x10000000 + pulp_stack_bytes;
pulp_free_l1_bytes = pulp_l1_bytes - pulp_stack_bytes;

MEMORY {
  L2 : ORIGIN = 0x1C000000, LENGTH = pulp_l2_bytes
}

PHDRS {
  code PT_LOAD;
  data PT_LOAD;
  thread PT_TLS;
}

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text .text.*) } > L2 :code

  /* The first 64 KiB of L2 are two plain banks. The DMA reads them at half speed, and keeps
   * the cores from fetching code meanwhile, so data starts in the interleaved banks after them. */
  .rodata MAX(ALIGN(16), ORIGIN(L2) + 64K) : { *(.rodata .rodata.* .srodata .srodata.*) } > L2 :data
  .data : ALIGN(16) { *(.data .data.* .sdata .sdata.*) } > L2 :data

  /* The C library's errno. All cores share one copy. */
  .tdata : ALIGN(16) {
    pulp_thread_data = .;
    *(.tdata .tdata.* .tbss .tbss.*)
  } > L2 :data :thread

  .bss : ALIGN(16) {
    pulp_bss_start = .;
    *(.sbss .sbss.* .bss .bss.* COMMON)
    . = ALIGN(4);
    pulp_bss_end = .;
  } > L2 :data

  /DISCARD/ : { *(.eh_frame) }
}
