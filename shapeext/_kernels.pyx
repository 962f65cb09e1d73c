"""The table of vector kernels in use, and the view of an image that they read."""

import os

import numpy as np

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_FillInfo, PyBuffer_Release, PyObject_GetBuffer
from libc.stdlib cimport free, malloc
from libc.string cimport memset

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


cdef enum:
    LARGE = 4 << 20  # from this many bytes NumPy asks for huge pages


@cython.no_gc
cdef class Memory:
    """Bytes from a cache line on, which can be reserved again and again without the GIL.

    A typed memoryview costs several times as much to make. Large blocks are not kept for reuse: fresh
    pages cost little beside the work on them, and a level's largest arrays are then not all held at once.
    """

    def __dealloc__(self):
        free(self.block)

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.start, self.size, False, flags)

    cdef void* reserve(self, Py_ssize_t size, bint zeroed) except NULL nogil:
        """Return room for `size` bytes. What was there before is lost."""
        cdef Py_buffer view
        self.trim()
        self.size = size
        if size >= LARGE:
            with gil:
                self.array = (np.zeros if zeroed else np.empty)(size + 64, np.uint8)
                PyObject_GetBuffer(self.array, &view, PyBUF_WRITABLE)
                self.start, self.is_large = cache_line(view.buf), True
                PyBuffer_Release(&view)
            return self.start
        if self.block == NULL or size > self.capacity:
            free(self.block)
            self.block, self.capacity = malloc(size + 64), size
            check_memory(-(self.block == NULL))
        self.start = cache_line(self.block)
        return memset(self.start, 0, size) if zeroed else self.start

    cdef void trim(self) noexcept nogil:
        """Say that the bytes are no longer needed."""
        if self.is_large:
            self.start, self.size, self.is_large = NULL, 0, False
            with gil:
                self.array = None


cdef inline void* cache_line(void* start) noexcept nogil:
    return <char*>start + (-<size_t>start & 63)


cdef Memory allocate(Py_ssize_t size, bint zeroed=False):
    cdef Memory memory = Memory.__new__(Memory)
    memory.reserve(size, zeroed)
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
