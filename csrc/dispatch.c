/* Which builds of the kernels this processor and its operating system can run. */
#include "kernels.h"

#if defined(__x86_64__)
#include <cpuid.h>

extern const sx_kernels sx_kernels_avx512, sx_kernels_avx2, sx_kernels_baseline;

static int has(unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; }

/* Raw cpuid, because __builtin_cpu_supports needs a runtime that some toolchains leave unset. */
const sx_kernels *const *sx_supported_kernels(void) {
    static const sx_kernels *const tables[] = {&sx_kernels_avx512, &sx_kernels_avx2, &sx_kernels_baseline, NULL};
    const unsigned ymm_state = 0x6, zmm_state = 0xe6;
    unsigned a, b, c, d, saved_state;

    if (!__get_cpuid(1, &a, &b, &c, &d) || !has(c, bit_OSXSAVE | bit_AVX)) return tables + 2;
    __asm__("xgetbv" : "=a"(saved_state), "=d"(d) : "c"(0));
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d)) return tables + 2;
    if (!has(saved_state, ymm_state) || !has(b, bit_AVX2 | bit_BMI | bit_BMI2)) return tables + 2;
    if (!has(saved_state, zmm_state) || !has(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL))
        return tables + 1;
    return tables;
}

#else

extern const sx_kernels sx_kernels_neon;

const sx_kernels *const *sx_supported_kernels(void) {
    static const sx_kernels *const tables[] = {&sx_kernels_neon, NULL};
    return tables;
}

#endif
