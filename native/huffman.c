#include "huffman.h"

#include <string.h>

// How every libjpeg starts this structure, in the internal header that not every system installs.
struct jpeg_entropy_decoder {
  void (*start_pass)(j_decompress_ptr);
  boolean (*decode_mcu)(j_decompress_ptr, JBLOCKROW *);
};

// BMI2 shifts by any register, which a bit reader does all the time. Choosing at load time needs glibc.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define WITH_BMI2_WHERE_PRESENT __attribute__((target_clones("bmi2", "default")))
#else
#define WITH_BMI2_WHERE_PRESENT
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { LOOKUP_BITS = 11 };

typedef struct {
  int bits;     // The code and the value after it; 0 where the code is longer than LOOKUP_BITS.
  int advance;  // How far along the block the coefficient lies.
  int mask;     // Of the value's bits.
} Symbol;

typedef struct {
  // Symbols by their first bits, field by field: a plain byte index is a cycle quicker, once for each coefficient.
  uint8_t bits[1 << LOOKUP_BITS], advance[1 << LOOKUP_BITS];
  uint16_t mask[1 << LOOKUP_BITS];
  const JHUFF_TBL *source;
  bool is_dc;
} Table;

// Most symbols are short, so one look-up often finds a whole one, the lead, and the code of the next. Where it does not,
// the lead is a zero just after the last coefficient, which changes nothing.
typedef struct {
  uint8_t bits[1 << LOOKUP_BITS], advance[1 << LOOKUP_BITS];  // Of both.
  struct {
    uint8_t lead_advance;
    int8_t lead_value;
    uint16_t mask;
  } values[1 << LOOKUP_BITS];
} Pairs;

typedef struct {
  Table singles;
  Pairs pairs;
} AcTable;

typedef struct {
  const Table *dc;
  const AcTable *ac;
  int *last_dc;
} Component;

typedef struct {
  const uint8_t *data;
  size_t position, length;  // In bits.
  Table dc[3];
  AcTable ac[3];
  Component blocks[D_MAX_BLOCKS_IN_MCU];
  JDIMENSION column, first_column, last_column;  // In MCUs.
  int last_dc[3];
} Scan;

// The end of the data is checked once an MCU, so the reader may pass it by one MCU of 4-byte symbols.
enum { END_OF_BLOCK = 128, PADDING = D_MAX_BLOCKS_IN_MCU * DCTSIZE2 * 4 + 16 };

static const uint8_t ZIGZAG[DCTSIZE2] = {
    0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
    41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
    30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};

static void fail(j_decompress_ptr info) { info->err->error_exit((j_common_ptr)info); }

static Symbol symbol_of(const Table *table, int length, int index) {
  int size = table->source->huffval[index] & 15, run = table->source->huffval[index] >> 4;
  int advance = table->is_dc || size > 0 || run == 15 ? run + 1 : END_OF_BLOCK;
  return (Symbol){length + size, advance, (1 << size) - 1};
}

// libjpeg has already checked that the codes fit their lengths.
static bool build_table(Table *table, const JHUFF_TBL *source, bool is_dc) {
  table->source = source;
  table->is_dc = is_dc;
  int filled = 0, index = 0;
  for (int length = 1; length <= 16; length++) {
    for (int i = 0; i < source->bits[length]; i++, index++) {
      Symbol symbol = symbol_of(table, length, index);
      // Two symbols must fit the 56 bits that one refill gives.
      if (symbol.bits > 28) return false;
      int span = length <= LOOKUP_BITS ? 1 << (LOOKUP_BITS - length) : 0;
      memset(table->bits + filled, symbol.bits, span);
      memset(table->advance + filled, symbol.advance, span);
      while (span-- > 0) table->mask[filled++] = symbol.mask;
    }
  }
  memset(table->bits + filled, 0, (1 << LOOKUP_BITS) - filled);
  return true;
}

// A value whose top bit is clear stands for a negative number.
static inline int signed_value(int bits, int mask) {
  int value = bits & mask;
  return value - (mask & ((2 * value - mask) >> 31));
}

static void build_pairs(Pairs *pairs, const Table *table) {
  enum { KEYS = 1 << LOOKUP_BITS };
  for (int key = 0; key < KEYS; key++) {
    int bits = table->bits[key], advance = table->advance[key], mask = table->mask[key], lead_advance = 1, lead_value = 0;
    if (bits > 0 && bits < LOOKUP_BITS && advance != END_OF_BLOCK && mask <= INT8_MAX) {
      int next = (key << bits) % KEYS, spare = LOOKUP_BITS - bits;
      // The next code is whole where it is no longer than the spare bits.
      if (table->bits[next] > 0 && table->mask[next] >= (1 << table->bits[next] >> spare) - 1) {
        lead_advance = advance;
        lead_value = signed_value(key >> spare, mask);
        bits += table->bits[next];
        advance += table->advance[next];
        mask = table->mask[next];
      }
    }
    pairs->bits[key] = bits;
    pairs->advance[key] = advance;
    pairs->values[key] = (typeof(pairs->values[0])){lead_advance, lead_value, mask};
  }
}

__attribute__((noinline, cold)) static Symbol long_symbol(j_decompress_ptr info, const Table *table, uint64_t bits) {
  for (int length = 1, first = 0, index = 0; length <= 16; length++) {
    int count = table->source->bits[length], offset = (int)(bits >> (64 - length)) - first;
    if (offset < count) return symbol_of(table, length, index + offset);
    index += count;
    first = (first + count) << 1;
  }
  fail(info);
  return (Symbol){0};
}

typedef struct {
  const uint8_t *next;
  uint64_t bits;  // From the top down.
  unsigned count;
} Reader;

static inline void refill(Reader *reader) {
  uint64_t word;
  memcpy(&word, reader->next, 8);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
  word = __builtin_bswap64(word);
#endif
  reader->bits |= word >> reader->count;
  reader->next += (63 - reader->count) >> 3;
  reader->count |= 56;
}

// Returns the value of the symbol's coefficient, and adds its distance to `at`.
static inline int take(Reader *reader, Symbol symbol, size_t *at) {
  int value = signed_value(reader->bits >> (-symbol.bits & 63), symbol.mask);
  reader->bits <<= symbol.bits;
  reader->count -= symbol.bits;
  *at += symbol.advance;
  return value;
}

static inline int take_one(j_decompress_ptr info, Reader *reader, const Table *table, size_t *at) {
  size_t key = reader->bits >> (64 - LOOKUP_BITS);
  Symbol symbol = {table->bits[key], table->advance[key], table->mask[key]};
  return take(reader, __builtin_expect(symbol.bits == 0, 0) ? long_symbol(info, table, reader->bits) : symbol, at);
}

// Stores the lead, and returns the value after it. A lead that is the block's last coefficient is taken alone.
ALWAYS_INLINE int take_pair(j_decompress_ptr info, Reader *reader, const AcTable *table, JCOEF *block, size_t *at) {
  const Pairs *pairs = &table->pairs;
  size_t key = reader->bits >> (64 - LOOKUP_BITS), lead = *at + pairs->values[key].lead_advance;
  if (__builtin_expect(pairs->bits[key] == 0 || lead >= 63, 0)) return take_one(info, reader, &table->singles, at);
  Symbol both = {pairs->bits[key], pairs->advance[key], pairs->values[key].mask};
  if (block) block[ZIGZAG[lead]] = pairs->values[key].lead_value;
  return take(reader, both, at);
}

// Without a block the coefficients are only passed over, and the compiler leaves out the work on their values.
ALWAYS_INLINE void decode_block(j_decompress_ptr info, Reader *reader, const Component *component, JCOEF *block) {
  size_t at = -1;
  refill(reader);
  int value = *component->last_dc = (JCOEF)(*component->last_dc + take_one(info, reader, component->dc, &at));
  const AcTable *ac = component->ac;
  do {
    if (block) block[ZIGZAG[at]] = value;
    value = take_pair(info, reader, ac, block, &at);
    if (at >= 63) break;
    if (block) block[ZIGZAG[at]] = value;
    refill(reader);
    value = take_pair(info, reader, ac, block, &at);
  } while (at < 63);
  if (block && at == 63) block[63] = value;
  if (at > 63 && at < END_OF_BLOCK) fail(info);
}

WITH_BMI2_WHERE_PRESENT static boolean decode_mcu(j_decompress_ptr info, JBLOCKROW *blocks) {
  Scan *scan = info->client_data;
  Reader reader = {scan->data + (scan->position >> 3), 0, 0};
  refill(&reader);
  reader.bits <<= scan->position & 7;
  reader.count -= scan->position & 7;

  bool wanted = blocks && scan->column >= scan->first_column && scan->column <= scan->last_column;
  if (++scan->column == info->MCUs_per_row) scan->column = 0;
  for (int i = 0; i < info->blocks_in_MCU; i++) {
    if (wanted && blocks[i]) decode_block(info, &reader, &scan->blocks[i], *blocks[i]);
    else decode_block(info, &reader, &scan->blocks[i], NULL);
  }

  scan->position = (size_t)(reader.next - scan->data) * 8 - reader.count;
  if (scan->position > scan->length) fail(info);
  return TRUE;
}

// Copies the scan without the zero that follows each 0xff. False unless the first marker is the end of the picture.
static bool unstuff(Scan *scan, const uint8_t *from, size_t length, uint8_t *to) {
  scan->data = to;
  for (const uint8_t *end = from + length, *mark; (mark = memchr(from, 0xff, end - from)) && mark + 1 < end; from = mark + 2) {
    memcpy(to, from, mark + 1 - from);
    to += mark + 1 - from;
    if (mark[1] != 0) {
      memset(--to, 0, PADDING);
      scan->length = (size_t)(to - scan->data) * 8;
      return mark[1] == JPEG_EOI;
    }
  }
  return false;
}

bool take_over_scan(j_decompress_ptr info, JDIMENSION left, JDIMENSION width) {
  if (info->progressive_mode || info->arith_code || info->restart_interval || jpeg_has_multiple_scans(info)) return false;
  if (info->comps_in_scan > 3 || info->Se != 63) return false;
  size_t length = info->src->bytes_in_buffer;
  Scan *scan = info->mem->alloc_large((j_common_ptr)info, JPOOL_IMAGE, sizeof(Scan) + length + PADDING);
  for (int block = 0, table = -1; block < info->blocks_in_MCU; block++) {
    int i = info->MCU_membership[block];
    const JHUFF_TBL *dc = info->dc_huff_tbl_ptrs[info->cur_comp_info[i]->dc_tbl_no];
    const JHUFF_TBL *ac = info->ac_huff_tbl_ptrs[info->cur_comp_info[i]->ac_tbl_no];
    // The two chroma components mostly share their tables.
    if (table < 0 || dc != scan->dc[table].source || ac != scan->ac[table].singles.source) {
      table++;
      if (!build_table(&scan->dc[table], dc, true) || !build_table(&scan->ac[table].singles, ac, false)) return false;
      build_pairs(&scan->ac[table].pairs, &scan->ac[table].singles);
    }
    scan->last_dc[i] = 0;
    scan->blocks[block] = (Component){&scan->dc[table], &scan->ac[table], &scan->last_dc[i]};
  }
  int mcu_width = DCTSIZE * (info->comps_in_scan > 1 ? info->max_h_samp_factor : 1);
  scan->first_column = left / mcu_width;
  scan->last_column = (left + width - 1) / mcu_width;
  scan->column = scan->position = 0;
  if (!unstuff(scan, info->src->next_input_byte, length, (uint8_t *)(scan + 1))) return false;
  info->client_data = scan;
  info->entropy->decode_mcu = decode_mcu;
  return true;
}
