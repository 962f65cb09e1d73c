from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

import shapeext

modules = [
    Extension(f"shape_extras.{source.stem}", [source.as_posix()], include_dirs=[shapeext.get_include()])
    for source in Path("src/shape_extras").iterdir()
    if source.suffix in (".pyx", ".c")
]
# Cython finds shapeext/api.pxd by itself, except in an editable install.
setup(
    ext_modules=cythonize(modules, build_dir="build", include_path=[str(Path(shapeext.__file__).parents[1])])
)
