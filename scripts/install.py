"""Install localqa from the bundle that this file came in, into a new virtual environment. Uses no network."""

import argparse
import hashlib
import platform
import subprocess
import sys
import venv
from pathlib import Path

BUNDLE = Path(__file__).resolve().parent
WHEELS = BUNDLE / "wheels"


def check_files() -> None:
    checksums = {}
    for line in (BUNDLE / "SHA256SUMS").read_text().splitlines():
        checksum, name = line.split("  ", 1)
        checksums[BUNDLE / name] = checksum
    for file in sorted({*checksums, *WHEELS.glob("[!.]*")}):
        if not file.is_file() or hashlib.sha256(file.read_bytes()).hexdigest() != checksums.get(file):
            sys.exit(f"{file.relative_to(BUNDLE)} does not match SHA256SUMS. Copy the bundle again.")


def check_target() -> None:
    system, python = (BUNDLE / "TARGET").read_text().split()
    this_system = f"{platform.system().lower().replace('darwin', 'macos')}-{platform.machine()}"
    this_python = f"{sys.version_info.major}.{sys.version_info.minor}"
    if (system, python) != (this_system, this_python):
        sys.exit(
            f"This bundle is for {system} and Python {python}. "
            f"Make one with `make bundle PLATFORM={this_system} PYTHON_VERSION={this_python}`."
        )


def install(directory: Path) -> None:
    if (
        directory.exists()
        and not (directory / "pyvenv.cfg").exists()
        and (directory.is_file() or any(directory.iterdir()))
    ):
        sys.exit(f"{directory} holds other files. Name a new directory.")
    venv.create(directory, symlinks=True)  # with the bundle's pip, since some systems ship Python without one
    pip = [directory / "bin" / "python", next(WHEELS.glob("pip-*.whl")) / "pip", "--isolated", "install", "--quiet"]
    wheels = ["--no-index", "--find-links", WHEELS, next(WHEELS.glob("localqa-*.whl")), "pip"]
    if subprocess.run([*pip, *wheels]).returncode:
        sys.exit("The install failed; pip's message is above.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="the directory of the new environment")
    directory = parser.parse_args().directory.expanduser().resolve()
    if sys.platform == "win32":
        sys.exit("localqa does not support Windows. Install it on Linux or macOS, or under WSL.")
    check_files()
    check_target()
    install(directory)
    print(f"Installed. Try: {directory / 'bin' / 'localqa'} demo")


if __name__ == "__main__":
    main()
