/* Vectors at the target's native width, and the few operations that C has no operator for.
 *
 * Every instruction set gives the same bits: lanes never mix except in a fixed order, the build
 * forbids fused multiply-adds, and the transcendental functions are our own polynomials. */
#ifndef SX_VECTOR_H
#define SX_VECTOR_H

#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
#define X86(operation) _mm512_##operation
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
#define X86(operation) _mm256_##operation
#elif defined(__SSE2__)
#include <emmintrin.h>
#define LANES 4
#define X86(operation) _mm_##operation
#elif defined(__aarch64__)
#include <arm_neon.h>
#define LANES 4
#else
#error "shapeext supports x86-64 and aarch64"
#endif

#if defined(_WIN32) && !defined(__clang__)
#error "On Windows, GCC does not align the stack for AVX: build with Clang, as docs/installing.md shows"
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 32")
#define MOST_LANES 16
#define SHORT_LANES (2 * LANES)
#define TURN 6.28318530717958647692f

typedef float vfloat __attribute__((vector_size(4 * LANES)));
typedef int32_t vint __attribute__((vector_size(4 * LANES)));
typedef uint32_t vuint __attribute__((vector_size(4 * LANES)));
typedef float four __attribute__((vector_size(16)));
typedef int16_t vshort __attribute__((vector_size(4 * LANES)));
typedef uint16_t vushort __attribute__((vector_size(4 * LANES)));
typedef long long vbits __attribute__((vector_size(4 * LANES))); /* what x86's integer intrinsics take */

#define UNALIGNED_ACCESS(vector, load, store)                                                    \
    INLINE vector load(const void *from) { vector v; memcpy(&v, from, sizeof v); return v; }     \
    INLINE void store(void *to, vector v) { memcpy(to, &v, sizeof v); }
UNALIGNED_ACCESS(vfloat, load, store)
UNALIGNED_ACCESS(vint, load_int, store_int)
UNALIGNED_ACCESS(vshort, load_short, store_short)

#ifdef X86
INLINE vfloat vmin(vfloat a, vfloat b) { return X86(min_ps)(a, b); }
INLINE vfloat vmax(vfloat a, vfloat b) { return X86(max_ps)(a, b); }
INLINE vfloat vsqrt(vfloat a) { return X86(sqrt_ps)(a); }
#else
INLINE vfloat vmin(vfloat a, vfloat b) { return vminq_f32(a, b); }
INLINE vfloat vmax(vfloat a, vfloat b) { return vmaxq_f32(a, b); }
INLINE vfloat vsqrt(vfloat a) { return vsqrtq_f32(a); }
#endif

/* One bit per lane of a comparison's result, lane 0 lowest. */
INLINE uint32_t lane_bits(vint mask) {
#if LANES == 16
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined(X86)
    return (uint32_t)X86(movemask_ps)((vfloat)mask);
#else
    return (uint32_t)vaddvq_s32(mask & (vint){1, 2, 4, 8});
#endif
}

INLINE uint32_t short_lane_bits(vshort mask) {
#if LANES == 16
    return _mm512_movepi16_mask((__m512i)mask);
#elif LANES == 8
    const __m256i halves = (__m256i)mask;
    return (uint32_t)_mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)));
#elif defined(X86)
    return (uint32_t)_mm_movemask_epi8(_mm_packs_epi16((__m128i)mask, _mm_setzero_si128()));
#else
    return (uint32_t)vaddvq_s16(mask & (vshort){1, 2, 4, 8, 16, 32, 64, 128});
#endif
}

INLINE vfloat splat(float value) { return value - (vfloat){0}; }
INLINE vint splat_int(int32_t value) { return value + (vint){0}; }
INLINE vshort splat_short(int16_t value) { return value + (vshort){0}; }
INLINE four four_of(float a, float b, float c, float d) { return (four){a, b, c, d}; }
INLINE vfloat to_float(vint v) { return __builtin_convertvector(v, vfloat); }
INLINE vint truncated(vfloat v) { return __builtin_convertvector(v, vint); }
INLINE vfloat vabs(vfloat v) { return (vfloat)((vint)v & INT32_MAX); }
INLINE vint choose_int(vint mask, vint yes, vint no) { return (mask & yes) | (~mask & no); }
INLINE vfloat choose(vint mask, vfloat yes, vfloat no) { return (vfloat)choose_int(mask, (vint)yes, (vint)no); }
INLINE int round_up(int value, int multiple) { return (value + multiple - 1) / multiple * multiple; }
INLINE int smaller(int a, int b) { return a < b ? a : b; }
INLINE int larger(int a, int b) { return a > b ? a : b; }
INLINE int clamp(int value, int low, int high) { return smaller(larger(value, low), high); }

INLINE vint lane_numbers(void) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load_int(numbers);
}

/* Multiplies 16-bit lanes and adds neighbouring products. */
INLINE vint paired_products(vshort a, vshort b) {
#ifdef X86
    return (vint)X86(madd_epi16)((vbits)a, (vbits)b);
#else
    const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return (vint)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#endif
}

/* a b / 32768, rounded, for lanes that are not negative. */
INLINE vushort scaled_products(vshort a, vshort b) {
#if LANES > 4
    return (vushort)X86(mulhrs_epi16)((vbits)a, (vbits)b);
#elif defined(X86)
    const vushort high = (vushort)_mm_mulhi_epi16((vbits)a, (vbits)b), low = (vushort)a * (vushort)b;
    return high + high + (((low >> 14) + 1) >> 1);
#else
    return (vushort)vqrdmulhq_s16((int16x8_t)a, (int16x8_t)b);
#endif
}

/* The 32 bits at each of these byte offsets. */
INLINE vint gather(const void *from, vint offsets) {
#if LANES == 16
    return (vint)_mm512_i32gather_epi32((__m512i)offsets, from, 1);
#elif LANES == 8
    return (vint)_mm256_i32gather_epi32(from, (__m256i)offsets, 1);
#else
    int32_t words[LANES];
    UNROLL for (int i = 0; i < LANES; i++) memcpy(words + i, (const char *)from + offsets[i], 4);
    return load_int(words);
#endif
}

/* Stores the chosen lanes side by side and returns their number. A whole vector may be written. */
INLINE int store_chosen(void *to, vint values, vint chosen) {
#if LANES == 16
    store_int(to, (vint)_mm512_mask_compress_epi32((__m512i)values, lane_bits(chosen), (__m512i)values));
    return __builtin_popcount(lane_bits(chosen));
#elif LANES == 8
    /* For each of the 256 choices, the numbers of the chosen lanes, a nibble each. */
#define LANE_0(order) order, (order) << 4
#define LANE_1(order) LANE_0(order), LANE_0((order) << 4 | 1)
#define LANE_2(order) LANE_1(order), LANE_1((order) << 4 | 2)
#define LANE_3(order) LANE_2(order), LANE_2((order) << 4 | 3)
#define LANE_4(order) LANE_3(order), LANE_3((order) << 4 | 4)
#define LANE_5(order) LANE_4(order), LANE_4((order) << 4 | 5)
#define LANE_6(order) LANE_5(order), LANE_5((order) << 4 | 6)
    static const uint32_t orders[] = {LANE_6(0u), LANE_6(7u)};
    const vuint sources = ((vuint){0} + orders[lane_bits(chosen)]) >> (vuint)(4 * lane_numbers());
    store_int(to, (vint)_mm256_permutevar8x32_epi32((__m256i)values, (__m256i)sources));
    return __builtin_popcount(lane_bits(chosen));
#else
    int count = 0;
    UNROLL for (int i = 0; i < LANES; i++) {
        ((int32_t *)to)[count] = values[i];
        count -= chosen[i];
    }
    return count;
#endif
}

/* Scratch memory that starts on a cache line, carved from a caller's buffer with 64 spare bytes. */
INLINE void *aligned(void *memory) { return (void *)(((uintptr_t)memory + 63) & ~(uintptr_t)63); }

#if LANES == 16
#define ZIP(h) h, h + 16, h + 1, h + 17, h + 2, h + 18, h + 3, h + 19, h + 4, h + 20, h + 5, h + 21, h + 6, h + 22, h + 7, h + 23
#elif LANES == 8
#define ZIP(h) h, h + 8, h + 1, h + 9, h + 2, h + 10, h + 3, h + 11
#else
#define ZIP(h) h, h + 4, h + 1, h + 5
#endif
#ifdef __clang__
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (vint){__VA_ARGS__})
#endif

/* Interleaving the two halves of a square block log2(LANES) times transposes it. */
INLINE void transpose(vfloat block[LANES]) {
    UNROLL for (int size = 1; size < LANES; size *= 2) {
        vfloat zipped[LANES];
        UNROLL for (int i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = SHUFFLE(block[i], block[i + LANES / 2], ZIP(0));
            zipped[2 * i + 1] = SHUFFLE(block[i], block[i + LANES / 2], ZIP(LANES / 2));
        }
        UNROLL for (int i = 0; i < LANES; i++) block[i] = zipped[i];
    }
}

/* The sum of 16 values, in an order that does not depend on LANES. */
INLINE float sum_of_16(const float *values) {
    four parts[4];
    memcpy(parts, values, sizeof parts);
    four sum = (parts[0] + parts[2]) + (parts[1] + parts[3]);
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/* Whole numbers give the same sum in any order. */
INLINE int32_t sum_of_lanes(vint v) {
    typedef int32_t quad __attribute__((vector_size(16)));
    quad parts[LANES / 4], sum = {0};
    memcpy(parts, &v, sizeof v);
    UNROLL for (int i = 0; i < LANES / 4; i++) sum += parts[i];
    sum += (quad){sum[2], sum[3], sum[0], sum[1]};
    return (sum + (quad){sum[1], sum[0], sum[3], sum[2]})[0];
}

/* atan2(y, x) in turns, from -1/2 to 1/2, within 2e-6; 0 for (0, 0). */
INLINE vfloat vturns(vfloat y, vfloat x) {
    vfloat ax = vabs(x), ay = vabs(y);
    vfloat t = vmin(ax, ay) / vmax(vmax(ax, ay), splat(1e-30f)), s = t * t;
    vfloat angle = t * (0.9998660f / TURN + s * (-0.3302995f / TURN + s * (0.1801410f / TURN
                     + s * (-0.0851330f / TURN + s * (0.0208351f / TURN)))));
    angle = choose(ay > ax, 0.25f - angle, angle);
    angle = choose(x < 0.0f, 0.5f - angle, angle);
    return (vfloat)((vint)angle | ((vint)y & INT32_MIN));
}

/* The cosine of an angle from -8 to 8 turns, within 1e-4. */
INLINE vfloat vcos(vfloat turns) {
    const vfloat t = 0.25f - vabs(turns - to_float(truncated(turns + 8.5f) - 8)), s = t * t;
    return t * (6.2812801f + s * (-41.095243f + s * 73.585515f));
}

/* exp(-v * v / 2), within 1e-4. */
INLINE vfloat vgaussian(vfloat v) {
    const vfloat x = vmin(v * v * (1.0f / 32), splat(1));
    vfloat root = 1.0f - x * (1.0f - x * (0.5f - x * (1.0f / 6)));
    UNROLL for (int i = 0; i < 4; i++) root *= root;
    return root;
}

/* The natural logarithm of a positive value, within 1e-6 plus rounding; finite at 0. */
INLINE vfloat vlog(vfloat v) {
    const int32_t root_of_half = 0x3f3504f3;
    vint exponent = ((vint)v - root_of_half) >> 23;
    vfloat mantissa = (vfloat)((vint)v - exponent * (1 << 23));
    vfloat t = (mantissa - 1.0f) / (mantissa + 1.0f), s = t * t;
    return to_float(exponent) * 0.69314718f + t * (2.0f + s * (0.66655f + s * 0.41210f));
}

#endif
