"""Write one archive that installs localqa on a machine with no network: wheels, checksums and an installer."""

import argparse
import hashlib
import platform
import shutil
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from email import message_from_bytes
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

ROOT = Path(__file__).resolve().parent.parent
PLATFORMS = ("linux-x86_64", "linux-aarch64", "macos-arm64", "macos-x86_64")
GLIBC_MINORS = range(28, 16, -1)  # wheels that run on glibc 2.28 and newer
MACOS = "14_0"
THIS_PLATFORM = f"{platform.system().lower().replace('darwin', 'macos')}-{platform.machine()}"
THIS_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"

INSTRUCTIONS = """\
localqa {version} for {platform} and Python {python}

Install it, with no network:

    python{python} install.py ~/localqa

This checks every file against SHA256SUMS and makes a virtual environment in ~/localqa. Then:

    ~/localqa/bin/localqa demo
    ~/localqa/bin/localqa load DUMP --store kb
    ~/localqa/bin/localqa ask "QUESTION" --store kb

To install into an environment of your own instead:

    sha256sum -c SHA256SUMS
    pip install --no-index --find-links wheels localqa

The manual is in docs/. Each wheel holds its own licence.
"""


@dataclass(frozen=True)
class Target:
    platform: str
    python: str

    def get_pip_options(self) -> list[str]:
        if self == Target(THIS_PLATFORM, THIS_PYTHON):
            return []
        return [f"--python-version={self.python}", *(f"--platform={tag}" for tag in self._get_platform_tags())]

    def _get_platform_tags(self) -> list[str]:
        system, machine = self.platform.split("-")
        if system == "macos":
            return [f"macosx_{MACOS}_{machine}"]
        return [*(f"manylinux_2_{minor}_{machine}" for minor in GLIBC_MINORS), f"manylinux2014_{machine}"]

    def needs(self, requirement: Requirement) -> bool:
        system, machine = self.platform.replace("macos", "darwin").split("-")
        markers = {
            "sys_platform": system,
            "platform_system": system.title(),
            "platform_machine": machine,
            "python_version": self.python,
            "python_full_version": f"{self.python}.0",
            "extra": "",
        }
        return requirement.marker is None or requirement.marker.evaluate(markers)


def run_module(*arguments: object) -> None:
    process = subprocess.run([sys.executable, "-m", *map(str, arguments)], capture_output=True, text=True)
    if process.returncode:
        sys.exit(f"{process.stdout[-2000:]}{process.stderr[-2000:]}\nNo bundle was written: `{arguments[0]}` failed.")


def build_wheel(wheels: Path) -> Path:
    """Build from a source distribution, which excludes stale files in build/."""
    with tempfile.TemporaryDirectory() as directory:
        run_module("build", "--outdir", directory, ROOT)
        return Path(shutil.move(next(Path(directory).glob("*.whl")), wheels))


def download_wheels(wheels: Path, project_wheel: Path, target: Target) -> None:
    """pip evaluates environment markers for this machine, so repeat for requirements that only `target` has."""
    requirements = {str(project_wheel), "pip"}
    while requirements:
        run_module(
            "pip", "download", "--only-binary=:all:", "--dest", wheels, *target.get_pip_options(), *sorted(requirements)
        )
        requirements = find_missing_requirements(wheels, target)


def find_missing_requirements(wheels: Path, target: Target) -> set[str]:
    files = list(wheels.glob("*.whl"))
    present = {parse_wheel_filename(file.name)[:2] for file in files}
    return {
        f"{requirement.name}{requirement.specifier}"
        for file in files
        for requirement in read_requirements(file)
        if target.needs(requirement)
        and not any(
            name == canonicalize_name(requirement.name) and version in requirement.specifier
            for name, version in present
        )
    }


def read_requirements(wheel: Path) -> list[Requirement]:
    with zipfile.ZipFile(wheel) as archive:
        name = min((name for name in archive.namelist() if name.endswith(".dist-info/METADATA")), key=len)
        return [Requirement(line) for line in message_from_bytes(archive.read(name)).get_all("Requires-Dist", [])]


def write_checksums(files: list[Path], listing: Path) -> None:
    lines = (f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(listing.parent)}\n" for file in files)
    listing.write_text("".join(lines))


def populate_bundle(directory: Path, target: Target) -> str:
    """Write the bundle's files to `directory`, and return localqa's version."""
    wheels = directory / "wheels"
    wheels.mkdir(parents=True)
    project_wheel = build_wheel(wheels)
    download_wheels(wheels, project_wheel, target)
    version = str(parse_wheel_filename(project_wheel.name)[1])
    shutil.copy(ROOT / "scripts" / "install.py", directory)
    shutil.copytree(ROOT / "docs", directory / "docs")
    (directory / "TARGET").write_text(f"{target.platform} {target.python}\n")
    (directory / "README.txt").write_text(INSTRUCTIONS.format(version=version, **vars(target)))
    write_checksums(sorted(file for file in directory.rglob("*") if file.is_file()), directory / "SHA256SUMS")
    return version


def write_bundle(target: Target, output: Path) -> Path:
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory) / "bundle"
        name = f"localqa-{populate_bundle(directory, target)}-{target.platform}-py{target.python}"
        directory.rename(directory.with_name(name))
        archive = Path(
            shutil.make_archive(str(output / name), "tar", temporary_directory, name)
        )  # wheels are compressed already
    write_checksums([archive], archive.with_name(f"{archive.name}.sha256"))
    return archive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", choices=PLATFORMS, default=THIS_PLATFORM)
    parser.add_argument("--python-version", choices=[f"3.{minor}" for minor in range(15, 20)], default=THIS_PYTHON)
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="the output directory")
    arguments = parser.parse_args()
    print(write_bundle(Target(arguments.platform, arguments.python_version), arguments.output.resolve()))


if __name__ == "__main__":
    main()
