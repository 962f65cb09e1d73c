"""The built-in dense features, and filters that slide over them."""

import numpy as np

from libc.math cimport INFINITY, sqrtf
from libc.stdint cimport int32_t
from libc.string cimport memset

from shapeext._kernels cimport check_memory
from shapeext.recognition.category._vector cimport (
    SX_CHANNEL_ORIENTATIONS, SX_CHANNEL_SAMPLES, SX_CHANNELS, SX_VIEWS, category_kernels
)

CHANNELS, ORIENTATIONS = SX_CHANNELS, SX_CHANNEL_ORIENTATIONS
SAMPLES, VIEWS = SX_CHANNEL_SAMPLES, SX_VIEWS

cdef enum:
    TONES = 8  # bins of brightness, half a deviation wide
    HUES = 5  # bins of each chroma, one deviation wide
    BINS = TONES * HUES * HUES
    BORDER = 3 * SX_CHANNEL_SAMPLES // 2 + 1  # samples of a patch outside its cells
cdef float FLAT = 0.002  # half a level of a byte
cdef float DULL = 0.3  # chroma that varies less than this share of what brightness does is not stretched
cdef float RARE = 0.004  # a colour with this share of the weight gets half its say


def channel_cells(const float[:, :, :, ::1] patches, int rows, int columns, float faint):
    """Return the (N, CHANNELS, rows, columns) cells of patches from `cut_patches`."""
    cdef float[:, :, :, ::1] out = np.empty((patches.shape[0], CHANNELS, rows, columns), np.float32)
    cdef Py_ssize_t stride = patches.shape[3], plane = (patches.shape[1] > 1) * patches.shape[2] * stride, i
    with nogil:
        for i in range(patches.shape[0]):
            check_memory(category_kernels().channels(&patches[i, 0, 0, 0], stride, plane, columns, rows,
                                                     faint, &out[i, 0, 0, 0]))
    return out.base


def figure_cells(const float[:, :, :, ::1] patches, const float[:, ::1] figure, const float[:, ::1] ground):
    """Return (N, 2, rows, columns) cells that say how far each is coloured like its patch's figure.

    `figure` and `ground` weigh blocks of 2 x 2 samples, and each sums to 1. The first plane compares their
    histograms, and the second projects on the difference of their means.
    """
    cdef int height = figure.shape[0], width = figure.shape[1], count = height * width, channel, y, x, j
    cdef float[:, :, :, ::1] out = np.zeros((patches.shape[0], 2, height // 2, width // 2), np.float32)
    cdef float[:, ::1] colours = np.zeros((3, count), np.float32)
    cdef int32_t[::1] bins = np.empty(count, np.int32)
    cdef const float* inner = &figure[0, 0]
    cdef const float* outer = &ground[0, 0]
    cdef const float* row
    cdef float[2][BINS] shares
    cdef float[3] variances, direction
    cdef float mean, tone_gain, hue_gain, gain, a, b
    cdef Py_ssize_t i, stride = patches.shape[3]
    with nogil:
        for i in range(patches.shape[0]):
            for channel in range(3):
                mean = variances[channel] = direction[channel] = 0
                if channel >= patches.shape[1]:
                    continue
                for y in range(height):
                    row = &patches[i, channel, BORDER + 2 * y, BORDER]
                    for x in range(width):
                        colours[channel, y * width + x] = (
                            (row[2 * x] + row[2 * x + 1]) + (row[stride + 2 * x] + row[stride + 2 * x + 1])
                        ) / 4
                for j in range(count):
                    mean += colours[channel, j]
                mean /= count
                for j in range(count):
                    colours[channel, j] -= mean
                    variances[channel] += colours[channel, j] * colours[channel, j] / count
                    direction[channel] += colours[channel, j] * (inner[j] - outer[j])

            tone_gain = 2 / (sqrtf(variances[0]) + FLAT)
            hue_gain = 1 / (max(sqrtf((variances[1] + variances[2]) / 2), DULL * sqrtf(variances[0])) + FLAT)
            memset(shares, 0, sizeof(shares))
            for j in range(count):
                bins[j] = (bin_of(colours[0, j] * tone_gain, TONES) * HUES
                           + bin_of(colours[1, j] * hue_gain, HUES)) * HUES
                bins[j] += bin_of(colours[2, j] * hue_gain, HUES)
            for j in range(count):
                shares[0][bins[j]] += inner[j]
                shares[1][bins[j]] += outer[j]

            gain = sqrtf(direction[0] ** 2 + direction[1] ** 2 + direction[2] ** 2) + <float>1e-6
            gain = 1 / (gain * (sqrtf(variances[0] + variances[1] + variances[2]) + FLAT))
            for y in range(height):
                for x in range(width):
                    j = y * width + x
                    a, b = shares[0][bins[j]], shares[1][bins[j]]
                    out[i, 0, y // 2, x // 2] += (a - b) / (a + b + RARE) / 4
                    a = colours[0, j] * direction[0] + colours[1, j] * direction[1]
                    out[i, 1, y // 2, x // 2] += (a + colours[2, j] * direction[2]) * gain / 4
    return out.base


cdef inline int bin_of(float value, int count) noexcept nogil:
    value += count / <float>2
    return <int>min(value, <float>(count - 1)) if value > 0 else 0


def sliding_peaks(const float[::1] cells, int rows, int columns, int stride, list groups, float least):
    """Return the rows, columns, filters and responses of the local maxima above `least`.

    `cells` holds planes whose rows are `stride` long, and 64 more values. Each of `groups` has the offsets
    of its taps from a position, and their (taps, VIEWS) weights.
    """
    cdef int count = (rows * stride + 63) // 64 * 64, first = 0, y, x, found = 0
    cdef float[::1] padded = np.full(count + 2 * stride + 2, -INFINITY, np.float32)
    cdef int32_t[::1] winners = np.zeros(count, np.int32), places = np.empty(rows * columns, np.int32)
    cdef float* best = &padded[stride + 1]
    cdef const int32_t[::1] offsets
    cdef const float[:, ::1] weights
    cdef float* at
    cdef float* above
    for offsets, weights in groups:
        with nogil:
            category_kernels().slide(&cells[0], count, &offsets[0], &weights[0, 0], offsets.shape[0], first,
                                     best, &winners[0])
        first += SX_VIEWS
    with nogil:
        for y in range(rows):
            for x in range(columns, stride):
                best[y * stride + x] = -INFINITY
        for x in range(rows * stride, count):
            best[x] = -INFINITY
        for y in range(rows):
            for x in range(columns):
                at, above = best + y * stride + x, best + (y - 1) * stride + x - 1
                if (at[0] > least and at[0] > max(above[0], above[1], above[2], above[stride])
                        and at[0] >= max(at[1], at[stride - 1], at[stride], at[stride + 1])):
                    places[found] = y * stride + x
                    found += 1
    peaks = places.base[:found]
    return *np.divmod(peaks, stride), winners.base[peaks], padded.base[peaks + stride + 1]
