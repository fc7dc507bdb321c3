/* Xpulp kernels as C. An address is one of the chip's, checked against the emulated L1.
 *
 * A network has thousands of instructions, so each is one expression, and anything longer is a
 * call: that keeps the build short.
 */
#define XPULP_ARGUMENTS 7

/* Writes to `zero` land in the place of sp, which no kernel can name. */
#define XPULP_DISCARDED 2

typedef struct {
  uint32_t x[32], slots[XPULP_SLOTS], trips[2];
} xpulp_state;

/* What the next kernel on this core starts from. */
static __thread xpulp_state xpulp_entry;

#define XU(r) xpulp.x[XPULP_##r]
#define XS(r) ((int32_t)XU(r))
#define XPULP_SET(r, value) (xpulp.x[XPULP_##r ? XPULP_##r : XPULP_DISCARDED] = (uint32_t)(value))
#define XPULP_INSTRUCTION(word, fits, effect) \
  ((void)sizeof(char[(fits) ? 1 : -1]), (void)(effect))

#define XPULP_KERNEL
#define XPULP_BEGIN() xpulp_state xpulp = xpulp_entry
#define XPULP_END() (void)xpulp

#define XPULP_SPILL(r, slot) \
  XPULP_INSTRUCTION(, XPULP_WITHIN(slot, 0, XPULP_SLOTS - 1), xpulp.slots[slot] = XU(r))
#define XPULP_RELOAD(r, slot) \
  XPULP_INSTRUCTION(, XPULP_WITHIN(slot, 0, XPULP_SLOTS - 1), XPULP_SET(r, xpulp.slots[slot]))

#define XPULP_LABEL(label) xpulp_label_##label: __attribute__((unused))
#define XPULP_BRANCH(mnemonic, r, label, condition) if (condition) goto xpulp_label_##label

#define LP_BEGIN(level, count, length) \
  pulp_require(XU(count) != 0, "a hardware loop has a count of 0"); \
  xpulp.trips[level] = XU(count); \
  do {
#define LP_END(level) } while (--xpulp.trips[level])

#define xpulp_call(kernel, ...) xpulp_enter(kernel, (const void *[XPULP_ARGUMENTS]){__VA_ARGS__})

PULP_FUNCTION void xpulp_enter(void (*kernel)(void), const void *const *arguments) {
  memset(&xpulp_entry, PULP_JUNK, sizeof xpulp_entry);
  xpulp_entry.x[XPULP_zero] = 0;
  xpulp_entry.x[XPULP_a0] = (uint32_t)pulp_core;
  for (int i = 0; i < XPULP_ARGUMENTS; i++)
    if (arguments[i]) xpulp_entry.x[XPULP_a1 + i] = pulp_l1_address(arguments[i]);
  kernel();
}

PULP_FUNCTION uint32_t xpulp_load(uint32_t address, uint32_t bytes) {
  const uint8_t *at = pulp_l1_at(address, bytes);
  uint32_t value = 0;
  while (bytes--) value = value << 8 | at[bytes];
  return value;
}

PULP_FUNCTION void xpulp_store(uint32_t address, uint32_t bytes, uint32_t value) {
  for (uint8_t *at = pulp_l1_at(address, bytes); bytes--; value >>= 8) *at++ = (uint8_t)value;
}

PULP_FUNCTION int32_t xpulp_clip(int32_t value, int32_t least, int32_t greatest) {
  pulp_require(greatest >= 0, "a clip has a negative bound");
  return value < least ? least : value > greatest ? greatest : value;
}

#define XPULP_DOT(type, a, b) \
  (uint32_t)((type)(a) * (int8_t)(b) + (type)((a) >> 8) * (int8_t)((b) >> 8) + \
             (type)((a) >> 16) * (int8_t)((b) >> 16) + (type)((a) >> 24) * (int8_t)((b) >> 24))

PULP_FUNCTION uint32_t xpulp_dot_unsigned(uint32_t a, uint32_t b) { return XPULP_DOT(uint8_t, a, b); }
PULP_FUNCTION uint32_t xpulp_dot_signed(uint32_t a, uint32_t b) { return XPULP_DOT(int8_t, a, b); }

/* Flipping the sign bit of signed bytes puts them in unsigned order. */
PULP_FUNCTION uint32_t xpulp_max_bytes(uint32_t a, uint32_t b, uint32_t sign_bit) {
  uint32_t result = 0;
  for (int bit = 0; bit < 32; bit += 8) {
    const uint32_t x = a >> bit & 0xFF, y = b >> bit & 0xFF;
    result |= ((x ^ sign_bit) > (y ^ sign_bit) ? x : y) << bit;
  }
  return result;
}

/* Each byte of `selectors` picks one of eight: 0 to 3 from `low`, 4 to 7 from `high`. */
PULP_FUNCTION uint32_t xpulp_shuffle(uint32_t low, uint32_t high, uint32_t selectors) {
  const uint64_t bytes = (uint64_t)high << 32 | low;
  uint32_t result = 0;
  for (int bit = 0; bit < 32; bit += 8)
    result |= (uint32_t)(bytes >> 8 * (selectors >> bit & 7) & 0xFF) << bit;
  return result;
}
