/* Xpulp kernels on the chip. Instructions are words of data, so any RISC-V assembler takes them. */
#define XPULP_TEXT_OF(tokens) #tokens
#define XPULP_TEXT(expression) XPULP_TEXT_OF(expression)

#define XPULP_INSTRUCTION(word, fits, effect) \
  __asm__(".ifeq " XPULP_TEXT(fits) "\n.error \"an immediate is out of range\"\n.endif\n" \
          ".word " XPULP_TEXT(word))

/* Aligned to a line of the instruction cache. */
#define XPULP_KERNEL __attribute__((naked, aligned(16)))
#define XPULP_BEGIN() \
  __asm__(".option push\n.option norvc\n.set .Lxpulp_kernel, .Lxpulp_kernel + 1")
#define XPULP_END() __asm__("j .Lxpulp_return\n.option pop")

#define XPULP_SPILL(r, slot) \
  XPULP_INSTRUCTION(XPULP_WORD_S(0x23, 2, 2, XPULP_##r, 4 * (slot)), \
                    XPULP_WITHIN(slot, 0, XPULP_SLOTS - 1), )
#define XPULP_RELOAD(r, slot) \
  XPULP_INSTRUCTION(XPULP_WORD(0x03, 2, XPULP_##r, 2, 4 * (slot)), \
                    XPULP_WITHIN(slot, 0, XPULP_SLOTS - 1), )

/* A reference to a numeric label must say which way it lies. Each label therefore records the
 * number of the kernel that last defined it: if that is this one, it lies behind. */
#define XPULP_LABEL(label) __asm__(#label ":\n.set .Lxpulp_owner_" #label ", .Lxpulp_kernel")
#define XPULP_BRANCH(mnemonic, r, label, condition) \
  __asm__(".ifndef .Lxpulp_owner_" #label "\n.set .Lxpulp_owner_" #label ", 0\n.endif\n" \
          ".if .Lxpulp_owner_" #label " == .Lxpulp_kernel\n" mnemonic " " #r ", " #label "b\n" \
          ".else\n" mnemonic " " #r ", " #label "f\n.endif")

/* lp.setup. If the stated length is wrong, `.org` fails the build or pads with zeros, which trap. */
#define LP_BEGIN(level, count, length) \
  XPULP_INSTRUCTION(XPULP_WORD(0x7B, 4, level, XPULP_##count, 2 * (length)), \
                    XPULP_WITHIN(level, 0, 1) && XPULP_WITHIN(length, 1, 1023), ); \
  __asm__(".set .Lxpulp_loop_end_" #level ", . + 4 * (" #length ")")
#define LP_END(level) __asm__(".org .Lxpulp_loop_end_" #level)

/* One trampoline saves the registers for all kernels, so its lines stay in the cache. Its frame
 * is the spill slots, then those registers. The symbol is local to this file. */
void xpulp_call(void (*kernel)(void), ...);

#define XPULP_FRAME_BYTES XPULP_TEXT((4 * XPULP_SLOTS + 64))
#define XPULP_EACH_SAVED(access) \
  ".set .Lxpulp_offset, 4 * " XPULP_TEXT(XPULP_SLOTS) "\n" \
  ".irp saved, ra, gp, tp, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11\n" \
  access " \\saved, .Lxpulp_offset(sp)\n" \
  ".set .Lxpulp_offset, .Lxpulp_offset + 4\n" \
  ".endr\n"

__asm__(".set .Lxpulp_kernel, 0\n"
        ".pushsection .text.xpulp_call, \"ax\", @progbits\n"
        ".balign 16\n"
        "xpulp_call:\n"
        "addi sp, sp, -" XPULP_FRAME_BYTES "\n"
        XPULP_EACH_SAVED("sw")
        "mv t1, a0\n"
        "csrr a0, mhartid\n"
        "jr t1\n"
        ".Lxpulp_return:\n"
        XPULP_EACH_SAVED("lw")
        "addi sp, sp, " XPULP_FRAME_BYTES "\n"
        "ret\n"
        ".popsection");
