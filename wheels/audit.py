"""Checks, which run nothing, that the sdist and the wheels are whole and fit their tags."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import lief

from wheels.common import MACOS, ROOT, TAGS, artefact, run, wheel_pattern

SUMS = "shapeext/features/accumulation"  # its sources make one module for each instruction set
INSTRUCTION_SETS = {"x86_64": ["baseline", "avx2", "avx512"], "aarch64": ["neon"]}
FLAT_LOOKUP = -2  # Mach-O's number for "whichever library has it"

lief.logging.disable()  # it complains of every empty table


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise SystemExit(f"{what}: expected {wanted or 'none'}, found {found}")


def audit_sdist(tree: Path) -> None:
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")
    visible = [name for name in tracked if not any(part.startswith(".") for part in Path(name).parts)]
    expect("files that the sdist lacks", [name for name in visible if not (tree / name).exists()], [])


def audit_wheel(target: str, tree: Path) -> None:
    """`tree` is the unpacked sdist."""
    wheel, (system, machine) = artefact(wheel_pattern(target)), target.split("-")
    run(sys.executable, "-m", "abi3audit", "--strict", wheel)

    sources = {path.relative_to(tree).as_posix() for path in tree.glob("shapeext/**/*") if path.is_file()}
    stems = [name.removesuffix(".pyx") for name in sources if name.endswith(".pyx") and SUMS not in name]
    stems += [f"{SUMS}/_{name}" for name in INSTRUCTION_SETS[machine]]
    modules = {stem + (".pyd" if system == "windows" else ".abi3.so") for stem in stems}
    with ZipFile(wheel) as archive, TemporaryDirectory() as folder:
        held = {name for name in archive.namelist() if not (".dist-info/" in name or name.endswith("/"))}
        expect(f"files that {wheel.name} lacks", (sources | modules) - held, set())
        expect(f"strays in {wheel.name}", held - sources - modules, set())
        (info,) = (archive.read(name).decode() for name in archive.namelist() if name.endswith("/WHEEL"))
        expect("the tag in WHEEL", f"Tag: cp311-abi3-{TAGS[target]}" in info.splitlines(), True)
        for name in sorted(modules):
            binary = lief.parse(archive.extract(name, folder))
            entry = f"PyInit_{Path(name).name.split('.')[0]}"
            exported = [function.name for function in binary.exported_functions]
            expect(f"{name} exports {entry}", any(each.endswith(entry) for each in exported), True)
            {"linux": _audit_elf, "macos": _audit_mach_o, "windows": _audit_pe}[system](name, binary, machine)
    print(f"{wheel.name}: {len(modules)} modules and {len(sources)} other files are in order")


def _audit_elf(name: str, binary: lief.ELF.Binary, machine: str) -> None:
    """auditwheel has checked the libraries and their versions."""
    expect(f"the processor of {name}", binary.header.machine_type.name.lower(), machine)


def _audit_mach_o(name: str, binary: lief.MachO.Binary, machine: str) -> None:
    expect(f"the processor of {name}", binary.header.cpu_type.name.lower(), machine.replace("aarch", "arm"))
    expect(f"the oldest macOS of {name}", ".".join(map(str, binary.build_version.minos[:2])), MACOS)
    loaded = [each.name for each in binary.libraries if each.command != lief.MachO.LoadCommand.TYPE.ID_DYLIB]
    expect(f"the libraries of {name}", loaded, ["/usr/lib/libSystem.B.dylib"])
    unbound = {each.symbol.name for each in binary.bindings if each.library_ordinal == FLAT_LOOKUP}
    expect(f"who must define the open symbols of {name}", {each.lstrip("_")[:2] for each in unbound}, {"Py"})
    if machine == "aarch64":  # which loads no unsigned code
        expect(f"{name} is signed", binary.has_code_signature, True)


def _audit_pe(name: str, binary: lief.PE.Binary, machine: str) -> None:
    expect(f"the processor of {name}", binary.header.machine.name, {"x86_64": "AMD64"}[machine])
    libraries = {each.name.lower() for each in binary.imports}
    foreign = {each for each in libraries if not each.startswith(("api-ms-win-", "kernel32.", "ntdll."))}
    expect(f"the libraries of {name} that are not Windows' own", foreign, {"python3.dll"})
