"""Builds the Cython modules. The C kernels and the paper's sums are built once per instruction set."""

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
TARGETS = {"neon": []} if sysconfig.get_platform().endswith(("aarch64", "arm64")) else X86_TARGETS
# With this variable set, one wheel serves Python 3.11 and every later one.
ABI3 = bool(os.environ.get("SHAPEEXT_ABI3"))
WINDOWS = sysconfig.get_platform() == "win-amd64"
# Python 3.11's headers define this only for MSVC, and without it take pointers for 32 bits wide.
FLAGS += ["-DMS_WIN64="] if WINDOWS else []
# Flags that come last, and so override those above; the sanitizer build uses it.
FLAGS += os.environ.get("SHAPEEXT_CFLAGS", "").split()
HEADERS = ["csrc/kernels.h", "shapeext/include/shapeext.h"]
KERNELS = "shapeext._kernels"
SUMS = Path("shapeext/features/accumulation")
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
        if WINDOWS:  # Zig would leave an import library beside each module, and so in the wheel
            extension.extra_link_args = [f"-Wl,--out-implib={Path(self.build_temp, extension.name)}.lib"]
        if extension.name == KERNELS:
            extension.extra_objects = [
                built
                for target, flags in TARGETS.items()
                for built in self.compiler.compile(
                    sorted(path.as_posix() for path in Path("csrc").rglob("target.c")),
                    include_dirs=["csrc"],
                    output_dir=str(Path(self.build_temp, target)),
                    macros=[("SX_TARGET", target)],
                    extra_postargs=FLAGS + flags,
                )
            ]
        super().build_extension(extension)

    def get_ext_filename(self, name):
        # When cross-compiling, setuptools would take this system's suffix.
        return f"{Path(*name.split('.'))}.pyd" if ABI3 and WINDOWS else super().get_ext_filename(name)

    def get_libraries(self, extension):
        # setuptools would name python311.dll, which no later Python has.
        return ["python3"] if ABI3 and WINDOWS else super().get_libraries(extension)


def extension(name, sources, depends, flags=()):
    return Extension(
        name,
        [Path(source).as_posix() for source in sources],
        include_dirs=["csrc", "shapeext/include"],
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if ABI3 else [],
        py_limited_api=ABI3,
        depends=sorted(Path(path).as_posix() for path in depends),
        extra_compile_args=[*FLAGS, *flags],
    )


def module(source):
    name = ".".join(source.with_suffix("").parts)
    if name == KERNELS:
        return extension(name, [source, "csrc/dispatch.c"], Path("csrc").rglob("*.[ch]"))
    return extension(name, [source], [*HEADERS, *Path("csrc", source.parent.name).glob("*.h")])


def sums(target):
    """Cython names a module after its source, so each build gets a source that only includes the table."""
    source = Path("build", "targets", f"_{target}.pyx")
    if not source.exists():
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(f'include "{SUMS.as_posix()}/table.pyx"\n')
    name = ".".join([*SUMS.parts, source.stem])
    return extension(name, [source], [*HEADERS, "csrc/vector.h"], TARGETS[target])


setup(
    ext_modules=cythonize(
        [module(source) for source in sorted(Path("shapeext").rglob("*.pyx")) if source.parent != SUMS]
        + [sums(target) for target in TARGETS],
        compiler_directives=DIRECTIVES,
        build_dir="build/cython",
    ),
    cmdclass={"build_ext": BuildKernels},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if ABI3 else {},
)
