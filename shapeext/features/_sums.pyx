"""The build of `accumulation/` that goes with the kernels in use."""

from importlib import import_module

from cpython.pycapsule cimport PyCapsule_GetPointer

from shapeext._kernels cimport SX_MOST_TARGETS, kernels

from shapeext._kernels import instruction_sets

cdef const Sums* tables[SX_MOST_TARGETS]

# Only builds that the processor can run are loaded, since even their set-up may use its instructions.
for rank, name in enumerate(reversed(instruction_sets())):
    build = import_module(f"shapeext.features.accumulation._{name}")
    tables[rank] = <Sums*>PyCapsule_GetPointer(build.capsule, NULL)


cdef const Sums* sums() noexcept nogil:
    return tables[kernels().rank]
