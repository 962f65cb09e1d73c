"""Builds the Cython modules, and the C kernels once per instruction set."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError

# No fused multiply-adds, so that every instruction set gives the same bits.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"]
AVX2 = ["-mavx2", "-mbmi", "-mbmi2"]
X86_TARGETS = {
    "baseline": [],
    "avx2": AVX2,
    "avx512": [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"],
}
ARM_TARGETS = {"neon": []}
# With this variable set, one wheel serves Python 3.11 and every later one.
ABI3 = bool(os.environ.get("SHAPEEXT_ABI3"))
# Flags that come last, and so override those above; the sanitizer build uses it.
FLAGS += os.environ.get("SHAPEEXT_CFLAGS", "").split()
HEADERS = ["csrc/kernels.h", "shapeext/include/shapeext.h"]
KERNELS = "shapeext._kernels"
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
}


class BuildKernels(build_ext):
    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extension(self, extension):
        if self.compiler.compiler_type == "msvc":
            raise CompileError("shapeext needs the vector extensions of GCC or Clang: see docs/installing.md")
        if extension.name == KERNELS:
            is_arm = sysconfig.get_platform().endswith(("aarch64", "arm64"))
            extension.extra_objects = [
                built
                for target, flags in (ARM_TARGETS if is_arm else X86_TARGETS).items()
                for built in self.compiler.compile(
                    sorted(path.as_posix() for path in Path("csrc").rglob("target.c")),
                    include_dirs=["csrc"],
                    output_dir=str(Path(self.build_temp, target)),
                    macros=[("SX_TARGET", target)],
                    extra_postargs=FLAGS + flags,
                )
            ]
        super().build_extension(extension)


def extension(source):
    name = ".".join(source.with_suffix("").parts)
    kernel_files = sorted(path.as_posix() for path in Path("csrc").rglob("*.[ch]"))
    method_headers = [path.as_posix() for path in Path("csrc", source.parent.name).glob("*.h")]
    return Extension(
        name,
        [source.as_posix(), *(["csrc/dispatch.c"] if name == KERNELS else [])],
        include_dirs=["csrc", "shapeext/include"],
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if ABI3 else [],
        py_limited_api=ABI3,
        depends=kernel_files if name == KERNELS else HEADERS + method_headers,
        extra_compile_args=FLAGS,
    )


setup(
    ext_modules=cythonize(
        [extension(source) for source in sorted(Path("shapeext").rglob("*.pyx"))],
        compiler_directives=DIRECTIVES,
        build_dir="build/cython",
    ),
    cmdclass={"build_ext": BuildKernels},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if ABI3 else {},
)
