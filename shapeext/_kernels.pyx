"""The table of vector kernels in use, and the view of an image that they read."""

import os

import numpy as np

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer

cdef const sx_kernels* active = sx_supported_kernels()[0]


cdef const sx_kernels* kernels() noexcept nogil:
    return active


cdef int check_memory(int status) except -1 nogil:
    if status < 0:
        with gil:
            raise MemoryError("no memory left for a kernel's scratch space")
    return 0


def instruction_sets():
    """Return the instruction sets that this processor can run, best first."""
    cdef const sx_kernels* const* table = sx_supported_kernels()
    names = []
    while table[0] != NULL:
        names.append(table[0].name.decode())
        table += 1
    return names


def instruction_set():
    """Return the instruction set in use."""
    return active.name.decode()


def use_instruction_set(name):
    """Switch the whole process to another build of the kernels."""
    global active
    names = instruction_sets()
    if name not in names:
        raise ValueError(f"SHAPEEXT_SIMD must be one of {', '.join(names)} on this processor, not {name!r}")
    active = sx_supported_kernels()[<int>names.index(name)]


def cache_aligned(array):
    """Return a contiguous copy that starts on a cache line, where vector loads are twice as quick."""
    buffer = np.empty(array.nbytes + 64, np.uint8)
    skipped = -buffer.ctypes.data % 64
    copy = buffer[skipped:skipped + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


@cython.final
@cython.no_gc
cdef class Memory:
    """Bytes from a cache line on. A typed memoryview costs several times as much to make."""


cdef object empty = np.empty, zeros = np.zeros, BYTE = np.dtype(np.uint8)


cdef Memory allocate(Py_ssize_t size, bint zeroed=False):
    cdef Memory memory = Memory.__new__(Memory)
    cdef Py_buffer view
    memory.array = (zeros if zeroed else empty)(size + 64, BYTE)  # NumPy asks for huge pages where they pay
    PyObject_GetBuffer(memory.array, &view, PyBUF_WRITABLE)
    memory.start = <char*>view.buf + (-<size_t>view.buf & 63)
    PyBuffer_Release(&view)
    return memory


cdef class Plane:
    """A 2-D array of uint8 or float32 with contiguous rows, read as ``(pixels - offset) * gain``."""

    def __cinit__(self, pixels, float offset=0, float gain=1):
        cdef const uint8_t[:, :] as_bytes
        cdef const float[:, :] as_floats
        if pixels.size == 0 or (pixels.shape[1] > 1 and pixels.strides[1] != pixels.itemsize):
            raise ValueError("pixels must have contiguous rows and not be empty")
        self.image.is_float = pixels.dtype != np.uint8
        if self.image.is_float:
            as_floats = pixels
            self.image.pixels = &as_floats[0, 0]
        else:
            as_bytes = pixels
            self.image.pixels = &as_bytes[0, 0]
        self.pixels = pixels
        self.image.height, self.image.width = pixels.shape
        self.image.stride = pixels.strides[0] // pixels.itemsize
        self.image.offset, self.image.gain = offset, gain

    @staticmethod
    def normalised(pixels, double height=1):
        """View `pixels` so that the darkest is 0 and the brightest `height`; a blank image is all 0."""
        cdef double darkest = pixels.min(), brightest = pixels.max()
        return Plane(pixels, darkest, height / (brightest - darkest) if brightest > darkest else 0)


if os.environ.get("SHAPEEXT_SIMD"):
    use_instruction_set(os.environ["SHAPEEXT_SIMD"].lower())
