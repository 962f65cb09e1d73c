"""Iteratively reweighted least squares with ten unknowns, for which NumPy's calls cost more than the sums."""

import numpy as np

from libc.math cimport fabsf, sqrt

from shapeext._solver cimport solve

cdef enum:
    UNKNOWNS = 10
    COLUMNS = 12  # of a row of the design: the unknowns' factors, the observation, and its slack

SEEN, SLACK = UNKNOWNS, UNKNOWNS + 1


def reweighted_fit(float[:, ::1] rows, float[::1] weights, const float[::1] damping, int rounds, int least):
    """Return the solution and the correlation that it reaches, and update the Geman-McClure `weights`.

    Errors count in units of each row's slack. Rows that observed NaN are left out; if fewer than `least`
    remain, return None.
    """
    cdef int count = rows.shape[0], inside = 0, i, j, k
    if rows.shape[1] != COLUMNS or weights.shape[0] != count or damping.shape[0] != UNKNOWNS:
        raise ValueError("the rows, weights and damping do not fit each other")
    cdef float[UNKNOWNS][COLUMNS] sums
    cdef float[UNKNOWNS][UNKNOWNS + 1] system
    cdef float[COLUMNS] row
    cdef float[::1] errors = np.empty(count, np.float32), ranked = np.empty(count, np.float32)
    cdef float error, factor, scale
    cdef double total = 0, mean = 0, squares = 0, unexplained = 0
    for i in range(count):
        inside += rows[i, UNKNOWNS] == rows[i, UNKNOWNS]
    if inside < max(least, 1):
        return None
    with nogil:
        for _ in range(rounds):
            for j in range(UNKNOWNS):
                for k in range(COLUMNS):
                    sums[j][k] = 0
            total = 0
            for i in range(count):
                if rows[i, UNKNOWNS] != rows[i, UNKNOWNS]:
                    continue
                total += weights[i]
                for k in range(COLUMNS):
                    row[k] = rows[i, k]
                for j in range(UNKNOWNS):
                    factor = weights[i] * row[j]
                    for k in range(COLUMNS):
                        sums[j][k] += factor * row[k]
            for j in range(UNKNOWNS):
                for k in range(UNKNOWNS + 1):
                    system[j][k] = sums[j][k]
                system[j][j] = system[j][j] * <float>1.00001 + damping[j] * total / count + <float>1e-9
            solve(&system[0][0], UNKNOWNS + 1, UNKNOWNS)

            inside = 0
            for i in range(count):
                error = rows[i, UNKNOWNS]
                for j in range(UNKNOWNS):
                    error -= system[j][UNKNOWNS] * rows[i, j]
                errors[i] = fabsf(error)
                if error == error and (count < 256 or i % 3 == 0):
                    ranked[inside] = errors[i] / rows[i, UNKNOWNS + 1]
                    inside += 1
            scale = 3 * median(&ranked[0], inside) + <float>0.02
            total = mean = squares = unexplained = 0
            for i in range(count):
                if errors[i] != errors[i]:
                    continue
                error = errors[i] / (scale * rows[i, UNKNOWNS + 1])
                weights[i] = 1 / ((1 + error * error) * (1 + error * error))
                total, unexplained = total + weights[i], unexplained + weights[i] * errors[i] * errors[i]
                mean += weights[i] * rows[i, UNKNOWNS]
                squares += <double>weights[i] * rows[i, UNKNOWNS] * rows[i, UNKNOWNS]
    if not total > 0:
        return None
    correlation = sqrt(max(0, 1 - unexplained / (squares - mean * mean / total + 1e-9)))
    return np.array([system[j][UNKNOWNS] for j in range(UNKNOWNS)]), correlation


cdef float median(float* values, int count) noexcept nogil:
    """Hoare's selection, which reorders the values."""
    cdef int low = 0, high = count - 1, middle = count // 2, i, j
    cdef float pivot
    while low < high:
        pivot, i, j = values[middle], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while values[j] > pivot:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        if j < middle:
            low = i
        if middle < i:
            high = j
    return values[middle] if count else 0
