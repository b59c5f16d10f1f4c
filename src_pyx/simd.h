// The loops that have an AVX2 form, each beside its portable twin.
// Everything specific to a compiler or a processor is in this file.
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__) && defined(__GNUC__) && !defined(_MSC_VER)
#define HAVE_AVX2
#define AVX2 __attribute__((target("avx2,popcnt")))
#include <immintrin.h>
#endif

#ifdef _MSC_VER
#include <intrin.h>
#define ALWAYS_INLINE static __forceinline
#else
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#endif

// Flags in the low bits of an item of a sorted list; see batch.pyx.
enum { TIED = 1, MISSING = 2, FLAG_BITS = 2 };

// Says how to make one word of one-hot bits from a row of bytes: bit b is set
// if row[window[b / 16] + offset[b]] == value[b]. Unused bits come last, and have
// offset and value 255.
struct ByteRecipe {
    ptrdiff_t window[4];
    uint8_t offset[64];
    uint8_t value[64];
};

static bool use_avx2 = false;
static uint64_t bits_as_bytes[256];   // bit k of the index, moved to byte k
static uint64_t set_lanes_first[256]; // the positions of the index's set bits, one a byte

static const uint64_t NIBBLE_ONES = 0x1111111111111111u;
static const uint64_t LOW_NIBBLES = 0x0f0f0f0f0f0f0f0fu;

// Fills the tables, and returns whether the vector forms are now in use.
static bool choose_simd(bool wanted) {
    for (int bits = 0; bits < 256; bits++) {
        uint64_t spread = 0, lanes = 0;
        for (int k = 7; k >= 0; k--) {
            spread = spread << 8 | (bits >> k & 1);
            if (bits >> k & 1) lanes = lanes << 8 | k;
        }
        bits_as_bytes[bits] = spread;
        set_lanes_first[bits] = lanes;
    }
#ifdef HAVE_AVX2
    use_avx2 = wanted && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("popcnt");
#endif
    return use_avx2;
}

// Strided reads defeat the processor's own prefetching. The address needn't be valid.
static inline void prefetch(const void *address, ptrdiff_t ahead) {
#ifndef _MSC_VER
    __builtin_prefetch((const void *)((uintptr_t)address + ahead));
#endif
}

// The position of the lowest set bit of a word that has one.
static inline int lowest_bit(uint64_t word) {
#ifdef _MSC_VER
    unsigned long position;
    _BitScanForward64(&position, word);
    return (int)position;
#else
    return __builtin_ctzll(word);
#endif
}

// Adds x log2 x to each sum, for each x above `negligible`. The series is within an ulp or two,
// and has no jump or table, so that the compiler vectorises it. Both forms round alike.
ALWAYS_INLINE void add_phis_portable(const double *__restrict x, ptrdiff_t n, double negligible,
                                     double *__restrict sums) {
    const uint64_t root_half = 0x3fe6a09e667f3bcd, one = 0x3ff0000000000000;
    uint64_t least;
    memcpy(&least, &negligible, 8);
    for (ptrdiff_t i = 0; i < n; i++) {
        uint64_t bits;
        memcpy(&bits, x + i, 8);
        // Split x into a power of two and a factor between sqrt(1/2) and sqrt(2).
        uint64_t moved = bits + (one - root_half);
        uint64_t factor_bits = (moved & 0x000fffffffffffff) + root_half;
        uint64_t power_bits = moved >> 52 | 0x4330000000000000;
        uint64_t kept_bits = bits & -(((least - bits) & ~bits) >> 63);
        double factor, power, kept;
        memcpy(&factor, &factor_bits, 8);
        memcpy(&power, &power_bits, 8);
        memcpy(&kept, &kept_bits, 8);
        double s = (factor - 1) / (factor + 1), s2 = s * s, s4 = s2 * s2, s8 = s4 * s4;
        double low = (1 + s2 * (1. / 3)) + s4 * (1. / 5 + s2 * (1. / 7));
        double middle = (1. / 9 + s2 * (1. / 11)) + s4 * (1. / 13 + s2 * (1. / 15));
        double series = low + s8 * (middle + s8 * (1. / 17 + s2 * (1. / 19)));
        sums[i] += kept * (power - (4503599627370496. + 1023) + 2.8853900817779268 * s * series);
    }
}

// Positional popcount: add shifted, masked words into 4-bit counters, which hold
// 15 words; spill those into bytes, which hold 255; spill those into integers.
static void count_bits_portable(const uint64_t *words, ptrdiff_t n, int32_t *counts) {
    if (n < 32) {
        for (int byte = 0; byte < 8; byte++) {
            uint64_t sums = 0;
            for (ptrdiff_t i = 0; i < n; i++) sums += bits_as_bytes[words[i] >> 8 * byte & 255];
            for (int k = 0; k < 8; k++) counts[8 * byte + k] = sums >> 8 * k & 255;
        }
        return;
    }
    memset(counts, 0, 64 * sizeof *counts);
    for (ptrdiff_t i = 0; i < n;) {
        uint64_t bytes[8] = {0};
        for (int spills = 0; spills < 17 && i < n; spills++) {
            uint64_t nibbles[4] = {0};
            for (ptrdiff_t stop = n - i < 15 ? n : i + 15; i < stop; i++)
                for (int k = 0; k < 4; k++) nibbles[k] += words[i] >> k & NIBBLE_ONES;
            for (int k = 0; k < 4; k++) {
                bytes[k] += nibbles[k] & LOW_NIBBLES;
                bytes[k + 4] += nibbles[k] >> 4 & LOW_NIBBLES;
            }
        }
        for (int bit = 0; bit < 64; bit++) counts[bit] += bytes[bit % 8] >> (bit & 56) & 255;
    }
}

// Stable two-way split of a sorted list. moves[entry] is the entry's new number,
// shifted past the flags, plus 1 if it goes right. `seen` has a bit for each side
// that already holds an item of the current value, and so sets the new TIED flag.
static void split_list_portable(const int32_t *items, ptrdiff_t n, const int32_t *moves,
                                int32_t *left, int32_t *right, int32_t seen) {
    for (ptrdiff_t i = 0; i < n; i++) {
        int32_t item = items[i], move = moves[item >> FLAG_BITS], side = move & 1;
        seen &= -(item & TIED);
        *left = *right = (move - side) | (item & MISSING) | (seen >> side & 1);
        seen |= side + 1;
        left += 1 - side;
        right += side;
    }
}

template <class T, class U>
static void sweep_cut_portable(const T *cells, ptrdiff_t n, U threshold, uint8_t place,
                               const uint8_t *onward, uint8_t *places) {
    for (ptrdiff_t i = 0; i < n; i++) {
        uint8_t to = onward[(cells[i] > threshold) + 2 * (cells[i] != cells[i])];
        places[i] ^= (to ^ place) & -(places[i] == place);
    }
}

static void sweep_codes_portable(const uint8_t *codes, ptrdiff_t n, int n_onward, uint8_t place,
                                 const uint8_t *onward, uint8_t *places) {
    for (ptrdiff_t i = 0; i < n; i++) {
        uint8_t to = onward[codes[i] < n_onward ? codes[i] : n_onward - 1];
        places[i] ^= (to ^ place) & -(places[i] == place);
    }
}

static bool recode_signed_bytes_portable(const int8_t *index, ptrdiff_t n, const uint8_t *table,
                                         int n_table, uint8_t *out) {
    bool sound = true;
    for (ptrdiff_t i = 0; i < n; i++) {
        uint8_t at = (uint8_t)(index[i] + 1);
        sound &= at < n_table;
        out[i] = table[at];
    }
    return sound;
}

// Goes on from item i, with `kept` items already kept.
static ptrdiff_t drop_stopped_portable(int32_t *rows, int32_t *slots, ptrdiff_t i, ptrdiff_t kept,
                                       ptrdiff_t n, int64_t *stops) {
    for (; i < n; i++) {
        int32_t row = rows[i], slot = slots[i];
        stops[row] = ~slot;
        rows[kept] = row;
        slots[kept] = slot;
        kept += slot >= 0;
    }
    return kept;
}

template <class T>
ALWAYS_INLINE bool as_whole_portable(const T *cells, ptrdiff_t stride, ptrdiff_t n, int32_t *out) {
    int32_t any_other = 0;
    for (ptrdiff_t i = 0; i < n; i++) {
        T cell = *(const T *)((const char *)cells + i * stride);
        T bounded = cell > (T)-2e9 ? cell : (T)-2e9;  // A cast of NaN would be undefined.
        out[i] = (int32_t)(bounded < (T)2e9 ? bounded : (T)2e9);
        any_other |= (T)out[i] != cell;
    }
    return !any_other;
}

ALWAYS_INLINE void widen_range_portable(const int32_t *items, ptrdiff_t n, int32_t *low,
                                        int32_t *high) {
    int32_t least = *low, most = *high;
    for (ptrdiff_t i = 0; i < n; i++) {
        least = items[i] < least ? items[i] : least;
        most = items[i] > most ? items[i] : most;
    }
    *low = least, *high = most;
}

#ifdef HAVE_AVX2
#define LOAD(address) _mm256_loadu_si256((const __m256i *)(address))
#define STORE(address, vector) _mm256_storeu_si256((__m256i *)(address), vector)

AVX2 static void add_phis_avx2(const double *x, ptrdiff_t n, double negligible, double *sums) {
    add_phis_portable(x, n, negligible, sums);
}

// For fewer than 256 words: expand each bit to a byte, and add the bytes.
AVX2 static inline void count_few_bits_avx2(const uint64_t *words, ptrdiff_t n, int32_t *counts) {
    const int64_t ones = 0x0101010101010101;
    const __m256i bit = _mm256_set1_epi64x((int64_t)0x8040201008040201u);
    const __m256i low_bytes = _mm256_setr_epi64x(0, ones, 2 * ones, 3 * ones);
    const __m256i high_bytes = _mm256_setr_epi64x(4 * ones, 5 * ones, 6 * ones, 7 * ones);
    __m256i low = _mm256_setzero_si256(), high = low;
    for (ptrdiff_t i = 0; i < n; i++) {
        __m256i word = _mm256_set1_epi64x((int64_t)words[i]);
        __m256i a = _mm256_and_si256(_mm256_shuffle_epi8(word, low_bytes), bit);
        __m256i b = _mm256_and_si256(_mm256_shuffle_epi8(word, high_bytes), bit);
        low = _mm256_sub_epi8(low, _mm256_cmpeq_epi8(a, bit));
        high = _mm256_sub_epi8(high, _mm256_cmpeq_epi8(b, bit));
    }
    uint8_t sums[64];
    STORE(sums, low);
    STORE(sums + 32, high);
    for (int k = 0; k < 64; k += 8)
        STORE(counts + k, _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(sums + k))));
}

AVX2 static void count_bits_avx2(const uint64_t *words, ptrdiff_t n, int32_t *counts) {
    ptrdiff_t i = n < 96 ? n : n % 4;
    count_few_bits_avx2(words, i, counts);
    const __m256i ones = _mm256_set1_epi64x(NIBBLE_ONES), low = _mm256_set1_epi64x(LOW_NIBBLES);
    while (i < n) {
        __m256i bytes[8] = {};
        for (int spills = 0; spills < 17 && i < n; spills++) {
            __m256i nibbles[4] = {};
            for (ptrdiff_t stop = n - i < 60 ? n : i + 60; i < stop; i += 4) {
                __m256i four = LOAD(words + i);
                for (int k = 0; k < 4; k++)
                    nibbles[k] = _mm256_add_epi8(
                        nibbles[k], _mm256_and_si256(_mm256_srli_epi64(four, k), ones));
            }
            for (int k = 0; k < 4; k++) {
                __m256i upper = _mm256_srli_epi64(nibbles[k], 4);
                bytes[k] = _mm256_add_epi8(bytes[k], _mm256_and_si256(nibbles[k], low));
                bytes[k + 4] = _mm256_add_epi8(bytes[k + 4], _mm256_and_si256(upper, low));
            }
        }
        for (int k = 0; k < 8; k++) {
            __m256i halves = _mm256_add_epi16(
                _mm256_cvtepu8_epi16(_mm256_castsi256_si128(bytes[k])),
                _mm256_cvtepu8_epi16(_mm256_extracti128_si256(bytes[k], 1)));
            uint16_t sums[16];
            STORE(sums, halves);
            for (int byte = 0; byte < 8; byte++) counts[8 * byte + k] += sums[byte] + sums[byte + 8];
        }
    }
}

AVX2 static void pack_bytes_avx2(const ByteRecipe *recipe, const uint8_t *row, ptrdiff_t stride,
                                 ptrdiff_t n, uint64_t *words) {
    const ByteRecipe r = *recipe;
    const bool short_word = r.value[32] == 255;
    for (ptrdiff_t i = 0; i < n; i++, row += stride) {
        uint64_t word = 0;
        prefetch(row + r.window[0], n * stride);
        for (int half = 0; half < 2 && !(half && short_word); half++) {
            __m256i cells = _mm256_inserti128_si256(
                _mm256_castsi128_si256(_mm_loadu_si128((const __m128i *)(row + r.window[2 * half]))),
                _mm_loadu_si128((const __m128i *)(row + r.window[2 * half + 1])), 1);
            __m256i equal = _mm256_cmpeq_epi8(
                _mm256_shuffle_epi8(cells, LOAD(r.offset + 32 * half)), LOAD(r.value + 32 * half));
            word |= (uint64_t)(uint32_t)_mm256_movemask_epi8(equal) << 32 * half;
        }
        words[i] = word;
    }
}

AVX2 static bool mark_bytes_avx2(const uint8_t *cells, ptrdiff_t stride, ptrdiff_t n,
                                 uint16_t *marks) {
    const int64_t bits = (int64_t)0x8040201008040201u;
    const __m256i low_bit = _mm256_setr_epi64x(bits, 0, bits, 0);
    const __m256i high_bit = _mm256_setr_epi64x(0, bits, 0, bits);
    __m256i low = _mm256_setzero_si256(), high = low, any = low;
    for (ptrdiff_t i = 0; i < n; i++) {
        __m256i values = LOAD(cells + i * stride);
        prefetch(cells + i * stride, n * stride);
        low = _mm256_or_si256(low, _mm256_shuffle_epi8(low_bit, values));
        high = _mm256_or_si256(high, _mm256_shuffle_epi8(high_bit, values));
        any = _mm256_or_si256(any, values);
    }
    uint8_t lows[32], highs[32];
    STORE(lows, low);
    STORE(highs, high);
    for (int k = 0; k < 32; k++) marks[k] |= lows[k] | highs[k] << 8;
    return _mm256_testz_si256(any, _mm256_set1_epi8(~15));
}

AVX2 static inline uint32_t lowest_bits(__m256i lanes) {
    return _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32(lanes, 31)));
}

AVX2 static inline int32_t *append_lanes(int32_t *out, __m256i items, uint32_t lanes) {
    __m128i order = _mm_loadl_epi64((const __m128i *)(set_lanes_first + lanes));
    STORE(out, _mm256_permutevar8x32_epi32(items, _mm256_cvtepu8_epi32(order)));
    return out + __builtin_popcount(lanes);
}

// Bit i says that an earlier item of item i's value went to this side. An
// addition carries each such item along its stretch of TIED flags.
static inline uint32_t follows_on_side(uint32_t side, uint32_t tied, uint32_t seen) {
    uint32_t starts = (side << 1 | seen) & tied;
    return (((tied + starts) ^ tied) & tied) | starts;
}

AVX2 static void split_list_avx2(const int32_t *items, ptrdiff_t n, const int32_t *moves,
                                 int32_t *left, int32_t *right) {
    const __m256i one = _mm256_set1_epi32(1), missing = _mm256_set1_epi32(MISSING);
    const __m256i lane = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    uint32_t seen_left = 0, seen_right = 0;
    ptrdiff_t i = 0;
    for (; i + 8 <= n; i += 8) {
        __m256i old = LOAD(items + i);
        // Plain loads are quicker than the gather instruction.
        auto move = [&](int k) { return moves[(uint32_t)items[i + k] >> FLAG_BITS]; };
        __m256i moved = _mm256_setr_epi32(move(0), move(1), move(2), move(3),
                                          move(4), move(5), move(6), move(7));
        uint32_t tied = lowest_bits(old), rights = lowest_bits(moved), lefts = rights ^ 255;
        uint32_t after_left = 0, after_right = 0;
        moved = _mm256_or_si256(_mm256_andnot_si256(one, moved), _mm256_and_si256(old, missing));
        if (tied) {
            after_left = follows_on_side(lefts, tied, seen_left);
            after_right = follows_on_side(rights, tied, seen_right);
            __m256i flags = _mm256_set1_epi32((after_left & lefts) | (after_right & rights));
            moved = _mm256_or_si256(moved, _mm256_and_si256(_mm256_srlv_epi32(flags, lane), one));
        }
        seen_left = (lefts | after_left) >> 7;
        seen_right = (rights | after_right) >> 7;
        left = append_lanes(left, moved, lefts);
        right = append_lanes(right, moved, rights);
    }
    split_list_portable(items + i, n - i, moves, left, right, seen_left | seen_right << 1);
}

// Four cells, and the masks of those above a threshold and of those that are missing
AVX2 static inline __m256d four(const double *cells) { return _mm256_loadu_pd(cells); }
AVX2 static inline __m256d four(const float *cells) { return _mm256_cvtps_pd(_mm_loadu_ps(cells)); }
AVX2 static inline __m256i four(const int64_t *cells) { return LOAD(cells); }
AVX2 static inline __m256i above(__m256d cells, double threshold) {
    return _mm256_castpd_si256(_mm256_cmp_pd(cells, _mm256_set1_pd(threshold), _CMP_GT_OQ));
}
AVX2 static inline __m256i above(__m256i cells, int64_t threshold) {
    return _mm256_cmpgt_epi64(cells, _mm256_set1_epi64x(threshold));
}
AVX2 static inline __m256i either_missing(__m256d a, __m256d b) {
    return _mm256_castpd_si256(_mm256_cmp_pd(a, b, _CMP_UNORD_Q));
}
AVX2 static inline __m256i either_missing(__m256i, __m256i) { return _mm256_setzero_si256(); }

// Eight vectors of 64-bit masks as one of bytes, in order.
AVX2 static inline __m256i as_bytes(const __m256i *m) {
    __m256i pairs = _mm256_packs_epi16(
        _mm256_packs_epi32(_mm256_packs_epi32(m[0], m[1]), _mm256_packs_epi32(m[2], m[3])),
        _mm256_packs_epi32(_mm256_packs_epi32(m[4], m[5]), _mm256_packs_epi32(m[6], m[7])));
    const __m128i order = _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15);
    return _mm256_shuffle_epi8(_mm256_permute4x64_epi64(pairs, 0xd8),
                               _mm256_broadcastsi128_si256(order));
}

template <class T, class U>
AVX2 static void sweep_cut_avx2(const T *cells, ptrdiff_t n, U threshold, uint8_t place,
                                const uint8_t *onward, uint8_t *places) {
    const __m256i here = _mm256_set1_epi8(place), low = _mm256_set1_epi8(onward[0]);
    const __m256i high = _mm256_set1_epi8(onward[1]), absent = _mm256_set1_epi8(onward[2]);
    ptrdiff_t i = 0;
    for (; i + 32 <= n; i += 32) {
        __m256i masks[8], gaps = _mm256_setzero_si256(), old = LOAD(places + i);
        const T *some = cells + i;
        for (size_t k = 0; k < 32 * sizeof(T); k += 64) prefetch(some, n * sizeof(T) + k);
        for (int k = 0; k < 8; k++) masks[k] = above(four(some + 4 * k), threshold);
        for (int k = 0; k < 32; k += 8)
            gaps = _mm256_or_si256(gaps, either_missing(four(some + k), four(some + k + 4)));
        __m256i to = _mm256_blendv_epi8(low, high, as_bytes(masks));
        if (_mm256_movemask_epi8(gaps)) {
            for (int k = 0; k < 8; k++)
                masks[k] = either_missing(four(some + 4 * k), four(some + 4 * k));
            to = _mm256_blendv_epi8(to, absent, as_bytes(masks));
        }
        STORE(places + i, _mm256_blendv_epi8(old, to, _mm256_cmpeq_epi8(old, here)));
    }
    sweep_cut_portable(cells + i, n - i, threshold, place, onward, places + i);
}

// A shuffle for each 16 items of the table. The saturating sum has its top bit set, which makes
// the shuffle give 0, unless the index is among those 16.
AVX2 static inline __m256i look_up_bytes(const uint8_t *table, int n_table, __m256i index) {
    __m256i found = _mm256_setzero_si256();
    for (int first = 0; first < n_table; first += 16) {
        __m256i part = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(table + first)));
        found = _mm256_or_si256(
            found, _mm256_shuffle_epi8(part, _mm256_adds_epu8(index, _mm256_set1_epi8(0x70))));
        index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
    }
    return found;
}

AVX2 static void sweep_codes_avx2(const uint8_t *codes, ptrdiff_t n, int n_onward, uint8_t place,
                                  const uint8_t *onward, uint8_t *places) {
    const __m256i here = _mm256_set1_epi8(place), last = _mm256_set1_epi8((char)(n_onward - 1));
    ptrdiff_t i = 0;
    for (; i + 32 <= n; i += 32) {
        __m256i to = look_up_bytes(onward, n_onward, _mm256_min_epu8(LOAD(codes + i), last));
        __m256i old = LOAD(places + i);
        STORE(places + i, _mm256_blendv_epi8(old, to, _mm256_cmpeq_epi8(old, here)));
    }
    sweep_codes_portable(codes + i, n - i, n_onward, place, onward, places + i);
}

AVX2 static bool recode_signed_bytes_avx2(const int8_t *index, ptrdiff_t n, const uint8_t *table,
                                          int n_table, uint8_t *out) {
    __m256i most = _mm256_setzero_si256();
    ptrdiff_t i = 0;
    for (; i + 32 <= n; i += 32) {
        __m256i at = _mm256_add_epi8(LOAD(index + i), _mm256_set1_epi8(1));
        most = _mm256_max_epu8(most, at);
        STORE(out + i, look_up_bytes(table, n_table, at));
    }
    __m256i excess = _mm256_subs_epu8(most, _mm256_set1_epi8((char)(n_table - 1)));
    return _mm256_testz_si256(excess, excess) &&
           recode_signed_bytes_portable(index + i, n - i, table, n_table, out + i);
}

AVX2 static ptrdiff_t drop_stopped_avx2(int32_t *rows, int32_t *slots, ptrdiff_t n,
                                        int64_t *stops) {
    ptrdiff_t i = 0, kept = 0;
    for (; i + 8 <= n; i += 8) {
        __m256i some_rows = LOAD(rows + i), some_slots = LOAD(slots + i);
        uint32_t moving = _mm256_movemask_ps(_mm256_castsi256_ps(some_slots)) ^ 255;
        if (rows[n - 1] == n - 1) {  // No row has been dropped yet.
            for (int k = 0; k < 8; k++) stops[i + k] = ~slots[i + k];
        } else {
            for (int k = 0; k < 8; k++) stops[rows[i + k]] = ~slots[i + k];
        }
        append_lanes(rows + kept, some_rows, moving);
        kept = append_lanes(slots + kept, some_slots, moving) - slots;
    }
    return drop_stopped_portable(rows, slots, i, kept, n, stops);
}

template <class T> AVX2 static bool as_whole_avx2(const T *cells, ptrdiff_t n, int32_t *out) {
    __m256d others = _mm256_setzero_pd();
    ptrdiff_t i = 0;
    for (; i + 4 <= n; i += 4) {
        __m256d some = four(cells + i);
        __m128i whole = _mm256_cvttpd_epi32(some);
        _mm_storeu_si128((__m128i *)(out + i), whole);
        others = _mm256_or_pd(others, _mm256_cmp_pd(_mm256_cvtepi32_pd(whole), some, _CMP_NEQ_UQ));
    }
    return as_whole_portable(cells + i, sizeof(T), n - i, out + i) && !_mm256_movemask_pd(others);
}

AVX2 static void widen_range_avx2(const int32_t *items, ptrdiff_t n, int32_t *low, int32_t *high) {
    widen_range_portable(items, n, low, high);
}
#undef LOAD
#undef STORE
#endif

// Sets counts[b], for b below 64, to the number of words that have bit b.
static inline void count_bits(const uint64_t *words, ptrdiff_t n, int32_t *counts) {
#ifdef HAVE_AVX2
    if (use_avx2) return count_bits_avx2(words, n, counts);
#endif
    count_bits_portable(words, n, counts);
}

static inline void add_phis(const double *x, ptrdiff_t n, double negligible, double *sums) {
#ifdef HAVE_AVX2
    if (use_avx2) return add_phis_avx2(x, n, negligible, sums);
#endif
    add_phis_portable(x, n, negligible, sums);
}

// Packs n rows, reading 16 bytes at each window. Returns false where there is no
// vector form: the portable twin is the general loop in pack.pyx.
static inline bool pack_bytes(const ByteRecipe *recipe, const uint8_t *row, ptrdiff_t stride,
                              ptrdiff_t n, uint64_t *words) {
#ifdef HAVE_AVX2
    if (use_avx2) pack_bytes_avx2(recipe, row, stride, n, words);
#endif
    return use_avx2;
}

// For n stretches of 32 bytes, sets bit v of marks[k] if any has value v at byte k.
// Returns false if a value is above 15, or where there is no vector form: the portable
// twin is the general search in integers.pyx.
static inline bool mark_bytes(const uint8_t *cells, ptrdiff_t stride, ptrdiff_t n,
                              uint16_t *marks) {
#ifdef HAVE_AVX2
    if (use_avx2) return mark_bytes_avx2(cells, stride, n, marks);
#endif
    return false;
}

// May write up to 8 items past the end of each side.
static inline void split_list(const int32_t *items, ptrdiff_t n, const int32_t *moves,
                              int32_t *left, int32_t *right) {
#ifdef HAVE_AVX2
    if (use_avx2) return split_list_avx2(items, n, moves, left, right);
#endif
    split_list_portable(items, n, moves, left, right, 0);
}

// Moves the rows that are at `place` to onward[0], [1] or [2], as their cells are at most the
// threshold, above it or NaN.
template <class T, class U>
static inline void sweep_cut(const T *cells, ptrdiff_t n, U threshold, uint8_t place,
                             const uint8_t *onward, uint8_t *places) {
#ifdef HAVE_AVX2
    if (use_avx2) return sweep_cut_avx2(cells, n, threshold, place, onward, places);
#endif
    sweep_cut_portable(cells, n, threshold, place, onward, places);
}

// The same to onward[code], or to its last item. `onward` has room for 256.
static inline void sweep_codes(const uint8_t *codes, ptrdiff_t n, int n_onward, uint8_t place,
                               const uint8_t *onward, uint8_t *places) {
#ifdef HAVE_AVX2
    if (use_avx2) return sweep_codes_avx2(codes, n, n_onward, place, onward, places);
#endif
    sweep_codes_portable(codes, n, n_onward, place, onward, places);
}

// Sets out[i] = table[index[i] + 1], and returns whether all were among the table's first n_table
// items, which are 1 to 129 of its 256.
static inline bool recode_signed_bytes(const int8_t *index, ptrdiff_t n, const uint8_t *table,
                                       int n_table, uint8_t *out) {
#ifdef HAVE_AVX2
    if (use_avx2) return recode_signed_bytes_avx2(index, n, table, n_table, out);
#endif
    return recode_signed_bytes_portable(index, n, table, n_table, out);
}

// Sets stops[rows[i]] = ~slots[i], keeps only the items whose slot isn't negative, and returns
// their number. The rows ascend from 0 or more.
static inline ptrdiff_t drop_stopped(int32_t *rows, int32_t *slots, ptrdiff_t n, int64_t *stops) {
#ifdef HAVE_AVX2
    if (use_avx2) return drop_stopped_avx2(rows, slots, n, stops);
#endif
    return drop_stopped_portable(rows, slots, 0, 0, n, stops);
}

// Sets out[i] to each cell that is a whole number of ordinary size; returns whether all are.
template <class T>
static inline bool as_whole(const T *cells, ptrdiff_t stride, ptrdiff_t n, int32_t *out) {
#ifdef HAVE_AVX2
    if (use_avx2 && stride == sizeof(T)) return as_whole_avx2(cells, n, out);
#endif
    return as_whole_portable(cells, stride, n, out);
}

static inline void widen_range(const int32_t *items, ptrdiff_t n, int32_t *low, int32_t *high) {
#ifdef HAVE_AVX2
    if (use_avx2) return widen_range_avx2(items, n, low, high);
#endif
    widen_range_portable(items, n, low, high);
}
