/* Kernels in RV32IM and Xpulpv2 assembly, one macro call for each instruction.
 *
 *   static XPULP_KERNEL void sum_bytes(void) {
 *     XPULP_BEGIN();
 *     ADDI(t0, zero, 9);
 *     ADDI(s0, zero, 0);
 *     LP_BEGIN(0, t0, 3);      loop level, count register, instructions in the body
 *     P_LBU_POST(t1, a1, 1);
 *     ADDI(t2, t1, 0);
 *     ADD(s0, s0, t2);
 *     LP_END(0);
 *     SW(s0, a2, 0);
 *     XPULP_END();
 *   }
 *
 * xpulp_call(kernel, ...) passes 1 to 7 pointers into L1 in a1 to a7, and the core's number in
 * a0. The other registers start as junk, and a kernel may overwrite them all; it cannot name sp.
 * XPULP_SPILL(register, slot) and XPULP_RELOAD(register, slot) reach XPULP_SLOTS words of stack.
 * XPULP_LABEL(n) takes a number that is unique in the kernel, for BNEZ and BLEZ. A loop's count
 * must not be 0. Operands are registers, then the immediate; a store's value comes first.
 *
 * Each line of the table below gives an instruction's encoding, which xpulp_native.h emits on
 * the chip, and its meaning, which xpulp_emulated.h evaluates anywhere else. On both, an
 * immediate that does not fit its field fails the build.
 */
#define XPULP_SLOTS 32

#define XPULP_zero 0
#define XPULP_ra 1
#define XPULP_gp 3
#define XPULP_tp 4
#define XPULP_t0 5
#define XPULP_t1 6
#define XPULP_t2 7
#define XPULP_s0 8
#define XPULP_s1 9
#define XPULP_a0 10
#define XPULP_a1 11
#define XPULP_a2 12
#define XPULP_a3 13
#define XPULP_a4 14
#define XPULP_a5 15
#define XPULP_a6 16
#define XPULP_a7 17
#define XPULP_s2 18
#define XPULP_s3 19
#define XPULP_s4 20
#define XPULP_s5 21
#define XPULP_s6 22
#define XPULP_s7 23
#define XPULP_s8 24
#define XPULP_s9 25
#define XPULP_s10 26
#define XPULP_s11 27
#define XPULP_t3 28
#define XPULP_t4 29
#define XPULP_t5 30
#define XPULP_t6 31

#ifdef PULP_NATIVE
#include "xpulp_native.h"
#else
#include "xpulp_emulated.h"
#endif

/* Words. The assembler evaluates them, and its operators' precedence is not C's. */
#define XPULP_WORD(op, f3, rd, rs1, top) \
  ((op) | ((rd) << 7) | ((f3) << 12) | ((rs1) << 15) | (((top) & 0xFFF) << 20))
#define XPULP_WORD_R(op, f3, f7, rd, rs1, rs2) XPULP_WORD(op, f3, rd, rs1, ((f7) << 5) | (rs2))
#define XPULP_WORD_S(op, f3, rs1, rs2, i) XPULP_WORD_R(op, f3, (i) >> 5, (i) & 31, rs1, rs2)
#define XPULP_WITHIN(i, least, greatest) (((i) >= (least)) && ((i) <= (greatest)))

/* Formats. In a meaning, XU(r) and XS(r) are a register's value, unsigned and signed. */
#define XPULP_R(op, f3, f7, d, a, b, meaning) \
  XPULP_INSTRUCTION(XPULP_WORD_R(op, f3, f7, XPULP_##d, XPULP_##a, XPULP_##b), 1, \
                    XPULP_SET(d, meaning))
#define XPULP_R_SHIFTED(f3, d, a, b, n, meaning) \
  XPULP_INSTRUCTION(XPULP_WORD_R(0x5B, f3, n, XPULP_##d, XPULP_##a, XPULP_##b), \
                    XPULP_WITHIN(n, 0, 31), XPULP_SET(d, meaning))
#define XPULP_I5(op, f3, f7, d, a, n, meaning) \
  XPULP_INSTRUCTION(XPULP_WORD_R(op, f3, f7, XPULP_##d, XPULP_##a, n), XPULP_WITHIN(n, 0, 31), \
                    XPULP_SET(d, meaning))
#define XPULP_LANE(f7, d, a, n, meaning) \
  XPULP_INSTRUCTION(XPULP_WORD_R(0x57, 7, (f7) + ((n) & 1), XPULP_##d, XPULP_##a, (n) >> 1), \
                    XPULP_WITHIN(n, 0, 3), XPULP_SET(d, meaning))
#define XPULP_I(op, f3, d, a, i, meaning) \
  XPULP_INSTRUCTION(XPULP_WORD(op, f3, XPULP_##d, XPULP_##a, i), XPULP_WITHIN(i, -2048, 2047), \
                    XPULP_SET(d, meaning))
#define XPULP_U(op, d, i, meaning) \
  XPULP_INSTRUCTION((op) | (XPULP_##d << 7) | (((i) & 0xFFFFF) << 12), \
                    XPULP_WITHIN(i, -0x80000, 0xFFFFF), XPULP_SET(d, meaning))
#define XPULP_S(op, f3, v, a, i, effect) \
  XPULP_INSTRUCTION(XPULP_WORD_S(op, f3, XPULP_##a, XPULP_##v, i), XPULP_WITHIN(i, -2048, 2047), \
                    effect)

#define XPULP_LOAD(f3, type, d, a, i) \
  XPULP_I(0x03, f3, d, a, i, (type)xpulp_load(XU(a) + (i), sizeof(type)))
#define XPULP_LOAD_POST(f3, type, d, a, i) \
  XPULP_I(0x0B, f3, d, a, i, (XPULP_SET(a, XU(a) + (i)), (type)xpulp_load(XU(a) - (i), sizeof(type))))
#define XPULP_STORE(f3, v, a, i) \
  XPULP_S(0x23, f3, v, a, i, xpulp_store(XU(a) + (i), 1 << (f3), XU(v)))
#define XPULP_STORE_POST(f3, v, a, i) \
  XPULP_S(0x2B, f3, v, a, i, (xpulp_store(XU(a), 1 << (f3), XU(v)), XPULP_SET(a, XU(a) + (i))))

/* RV32I */
#define LUI(d, i)      XPULP_U(0x37, d, i, (uint32_t)(i) << 12)
#define ADDI(d, a, i)  XPULP_I(0x13, 0, d, a, i, XU(a) + (i))
#define SLTI(d, a, i)  XPULP_I(0x13, 2, d, a, i, XS(a) < (i))
#define XORI(d, a, i)  XPULP_I(0x13, 4, d, a, i, XU(a) ^ (i))
#define ANDI(d, a, i)  XPULP_I(0x13, 7, d, a, i, XU(a) & (i))
#define SLLI(d, a, n)  XPULP_I5(0x13, 1, 0x00, d, a, n, XU(a) << (n))
#define SRLI(d, a, n)  XPULP_I5(0x13, 5, 0x00, d, a, n, XU(a) >> (n))
#define SRAI(d, a, n)  XPULP_I5(0x13, 5, 0x20, d, a, n, XS(a) >> (n))
#define ADD(d, a, b)   XPULP_R(0x33, 0, 0x00, d, a, b, XU(a) + XU(b))
#define SUB(d, a, b)   XPULP_R(0x33, 0, 0x20, d, a, b, XU(a) - XU(b))
#define SLL(d, a, b)   XPULP_R(0x33, 1, 0x00, d, a, b, XU(a) << (XU(b) & 31))
#define SLT(d, a, b)   XPULP_R(0x33, 2, 0x00, d, a, b, XS(a) < XS(b))
#define SLTU(d, a, b)  XPULP_R(0x33, 3, 0x00, d, a, b, XU(a) < XU(b))
#define XOR(d, a, b)   XPULP_R(0x33, 4, 0x00, d, a, b, XU(a) ^ XU(b))
#define SRL(d, a, b)   XPULP_R(0x33, 5, 0x00, d, a, b, XU(a) >> (XU(b) & 31))
#define SRA(d, a, b)   XPULP_R(0x33, 5, 0x20, d, a, b, XS(a) >> (XU(b) & 31))
#define OR(d, a, b)    XPULP_R(0x33, 6, 0x00, d, a, b, XU(a) | XU(b))
#define AND(d, a, b)   XPULP_R(0x33, 7, 0x00, d, a, b, XU(a) & XU(b))
#define LB(d, a, i)    XPULP_LOAD(0, int8_t, d, a, i)
#define LH(d, a, i)    XPULP_LOAD(1, int16_t, d, a, i)
#define LW(d, a, i)    XPULP_LOAD(2, uint32_t, d, a, i)
#define LBU(d, a, i)   XPULP_LOAD(4, uint8_t, d, a, i)
#define LHU(d, a, i)   XPULP_LOAD(5, uint16_t, d, a, i)
#define SB(v, a, i)    XPULP_STORE(0, v, a, i)
#define SH(v, a, i)    XPULP_STORE(1, v, a, i)
#define SW(v, a, i)    XPULP_STORE(2, v, a, i)
#define BNEZ(a, label) XPULP_BRANCH("bnez", a, label, XU(a) != 0)
#define BLEZ(a, label) XPULP_BRANCH("blez", a, label, XS(a) <= 0)

/* RV32M */
#define MUL(d, a, b)   XPULP_R(0x33, 0, 0x01, d, a, b, XU(a) * XU(b))
#define MULH(d, a, b)  XPULP_R(0x33, 1, 0x01, d, a, b, (int64_t)XS(a) * XS(b) >> 32)
#define MULHU(d, a, b) XPULP_R(0x33, 3, 0x01, d, a, b, (uint64_t)XU(a) * XU(b) >> 32)
#define DIV(d, a, b)   XPULP_R(0x33, 4, 0x01, d, a, b, XU(b) ? (int64_t)XS(a) / XS(b) : -1)
#define REM(d, a, b)   XPULP_R(0x33, 6, 0x01, d, a, b, XU(b) ? (int64_t)XS(a) % XS(b) : XS(a))

/* Xpulp: an access at the base register, which then steps by the immediate */
#define P_LB_POST(d, a, i)  XPULP_LOAD_POST(0, int8_t, d, a, i)
#define P_LH_POST(d, a, i)  XPULP_LOAD_POST(1, int16_t, d, a, i)
#define P_LW_POST(d, a, i)  XPULP_LOAD_POST(2, uint32_t, d, a, i)
#define P_LBU_POST(d, a, i) XPULP_LOAD_POST(4, uint8_t, d, a, i)
#define P_LHU_POST(d, a, i) XPULP_LOAD_POST(5, uint16_t, d, a, i)
#define P_SB_POST(v, a, i)  XPULP_STORE_POST(0, v, a, i)
#define P_SH_POST(v, a, i)  XPULP_STORE_POST(1, v, a, i)
#define P_SW_POST(v, a, i)  XPULP_STORE_POST(2, v, a, i)

/* Xpulp: scalars. XPULP_HALF(n) is half of 2^n, so int8 is P_CLIP 8 and uint8 is P_CLIPU 9. */
#define XPULP_HALF(n)        (1u << (n) >> 1)
#define XPULP_TOP(n)         (INT32_MAX >> (31 - (n)) >> 1)
#define P_MAC(d, a, b)       XPULP_R(0x33, 0, 0x21, d, a, b, XU(d) + XU(a) * XU(b))
#define P_MSU(d, a, b)       XPULP_R(0x33, 1, 0x21, d, a, b, XU(d) - XU(a) * XU(b))
#define P_ABS(d, a)          XPULP_R(0x33, 0, 0x02, d, a, zero, XS(a) < 0 ? 0 - XU(a) : XU(a))
#define P_MIN(d, a, b)       XPULP_R(0x33, 4, 0x02, d, a, b, XS(a) < XS(b) ? XS(a) : XS(b))
#define P_MAX(d, a, b)       XPULP_R(0x33, 6, 0x02, d, a, b, XS(a) > XS(b) ? XS(a) : XS(b))
#define P_CLIP(d, a, n)      XPULP_I5(0x33, 1, 0x0A, d, a, n, xpulp_clip(XS(a), ~XPULP_TOP(n), XPULP_TOP(n)))
#define P_CLIPU(d, a, n)     XPULP_I5(0x33, 2, 0x0A, d, a, n, xpulp_clip(XS(a), 0, XPULP_TOP(n)))
#define P_CLIPR(d, a, b)     XPULP_R(0x33, 5, 0x0A, d, a, b, xpulp_clip(XS(a), ~XS(b), XS(b)))
#define P_CLIPUR(d, a, b)    XPULP_R(0x33, 6, 0x0A, d, a, b, xpulp_clip(XS(a), 0, XS(b)))
#define P_ADDN(d, a, b, n)   XPULP_R_SHIFTED(2, d, a, b, n, (int32_t)(XU(a) + XU(b)) >> (n))
#define P_ADDRN(d, a, b, n)  XPULP_R_SHIFTED(6, d, a, b, n, (int32_t)(XU(a) + XU(b) + XPULP_HALF(n)) >> (n))
#define P_MULUN(d, a, b, n)  XPULP_R_SHIFTED(0, d, a, b, n, (XU(a) & 0xFFFF) * (XU(b) & 0xFFFF) >> (n))
#define P_ADDNR(d, a, b)     XPULP_R(0x5B, 2, 0x20, d, a, b, (int32_t)(XU(d) + XU(a)) >> (XU(b) & 31))
#define P_MACHHU(d, a, b)    XPULP_R(0x5B, 1, 0x20, d, a, b, XU(d) + (XU(a) >> 16) * (XU(b) >> 16))

/* Xpulp: vectors of four bytes. In "usp", the first operand is the unsigned one. */
#define PV_DOTUSP_B(d, a, b)   XPULP_R(0x57, 1, 0x44, d, a, b, xpulp_dot_unsigned(XU(a), XU(b)))
#define PV_DOTSP_B(d, a, b)    XPULP_R(0x57, 1, 0x4C, d, a, b, xpulp_dot_signed(XU(a), XU(b)))
#define PV_SDOTUSP_B(d, a, b)  XPULP_R(0x57, 1, 0x54, d, a, b, XU(d) + xpulp_dot_unsigned(XU(a), XU(b)))
#define PV_SDOTSP_B(d, a, b)   XPULP_R(0x57, 1, 0x5C, d, a, b, XU(d) + xpulp_dot_signed(XU(a), XU(b)))
#define PV_MAX_B(d, a, b)      XPULP_R(0x57, 1, 0x18, d, a, b, xpulp_max_bytes(XU(a), XU(b), 0x80))
#define PV_MAXU_B(d, a, b)     XPULP_R(0x57, 1, 0x1C, d, a, b, xpulp_max_bytes(XU(a), XU(b), 0))
#define PV_SHUFFLE2_B(d, a, b) XPULP_R(0x57, 1, 0x64, d, a, b, xpulp_shuffle(XU(d), XU(a), XU(b)))
#define PV_EXTRACT_B(d, a, n)  XPULP_LANE(0x3C, d, a, n, (int8_t)(XU(a) >> 8 * (n)))
#define PV_EXTRACTU_B(d, a, n) XPULP_LANE(0x48, d, a, n, (uint8_t)(XU(a) >> 8 * (n)))
