"""Time `localqa load` and a plain Oxigraph bulk load, until the store is ready for questions.

    python benchmarks/load.py                 everything, at full size: about 15 minutes and 12 GB of disk
    python benchmarks/load.py slice formats   some parts
    python benchmarks/load.py slice --baseline OTHER/.venv/bin/python     compare with another localqa instead

Inputs are generated once and cached in the work directory. Memory is summed over all processes, and needs Linux.
"""

import argparse
import bz2
import gzip
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
SLICE = SHARED / "data/wikidata/dump/wikidata-slice.nt.gz"
PARTS = ("official", "slice", "times10", "formats")
METRICS = ("seconds", "cpu_seconds", "disk")
FORMAT_LINES = 2_000_000
ENTITY_COPIES = {"ttl": 100, "json": 600}
SAMPLE_SECONDS = 0.05


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    memory: int
    disk: int
    reply: dict[str, Any]

    def __str__(self) -> str:
        return (
            f"{self.seconds:6.1f} s {self.cpu_seconds:6.1f} CPU s "
            f"{self.disk / 1e6:6.0f} MB disk {self.memory / 1e9:4.1f} GB memory"
        )


def get_resident_bytes(pid: int) -> int:
    """Return the resident bytes of the process `pid` and its descendants."""
    total = 0
    with suppress(OSError):  # The process has exited.
        total += int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            with suppress(OSError):
                total += sum(get_resident_bytes(int(child)) for child in listing.read_text().split())
    return total


def measure_process(arguments: list[object], store: Path, python: Path | None = None) -> Run:
    start_time, before, peak = time.perf_counter(), os.times(), 0
    with subprocess.Popen(
        [python or sys.executable, "-P", *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            peak = max(peak, get_resident_bytes(process.pid))
            time.sleep(SAMPLE_SECONDS)
        seconds, after, (reply, _) = time.perf_counter() - start_time, os.times(), process.communicate()
    if process.returncode:
        sys.exit(f"Failed with exit code {process.returncode}: {' '.join(map(str, arguments))}")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    disk = sum(file.stat().st_size for file in store.rglob("*") if file.is_file())
    return Run(seconds, cpu, peak, disk, json.loads(reply))


def run_localqa(work_directory: Path, *arguments: object, python: Path | None = None) -> Run:
    store = work_directory / "store"
    return measure_process(["-m", "localqa", *arguments, "--store", store, "--json"], store, python)


def load_new_store(dump: Path, work_directory: Path, python: Path | None = None) -> Run:
    shutil.rmtree(work_directory / "store", ignore_errors=True)
    return run_localqa(work_directory, "load", dump, python=python)


def run_oxigraph(dump: Path, work_directory: Path) -> Run:
    shutil.rmtree(work_directory / "plain", ignore_errors=True)
    run = measure_process([SHARED / "tools/stock.py", "load", dump, work_directory / "plain"], work_directory / "plain")
    shutil.rmtree(work_directory / "plain")
    return run


def compare_loads(name: str, dump: Path, work_directory: Path, baseline: Path | None) -> Run:
    """The reference is the localqa of the interpreter `baseline`, else plain Oxigraph."""
    reference = load_new_store(dump, work_directory, baseline) if baseline else run_oxigraph(dump, work_directory)
    run, reference_name = load_new_store(dump, work_directory), "baseline" if baseline else "plain"
    print(f"{name}: {run.reply['read']:,} triples read, {run.reply['triples']:,} kept")
    print(f"  {reference_name:8} {reference}\n  ours     {run}")
    ratios = (f"{metric} {getattr(run, metric) / getattr(reference, metric):.3f}" for metric in METRICS)
    print(f"  ours / {reference_name}: {', '.join(ratios)}")
    return run


def measure_small_changes(work_directory: Path) -> None:
    """Add a file of 100 triples, replace all of them, and remove them."""
    line = "<http://www.wikidata.org/entity/Q{0}> <http://example.org/shelf> <http://example.org/{1}_{0}> .\n"
    file = work_directory / "small.nt"
    for name, arguments in {"add": ("load", "--add"), "update": ("load", "--update"), "remove": ("remove",)}.items():
        file.write_text("".join(line.format(number, name) for number in range(1, 101)))
        print(f"  {name:6} 100 triples: {run_localqa(work_directory, *arguments, file)}")


def ensure_generated(file: Path, generate_chunks: Callable[[], Iterator[bytes]]) -> Path:
    if not file.exists():
        print(f"Generating {file.name} ...", file=sys.stderr)
        temporary_file = file.with_name("unfinished")
        with (
            bz2.open(temporary_file, "wb")
            if file.suffix == ".bz2"
            else gzip.open(temporary_file, "wb", compresslevel=1) as stream
        ):
            stream.writelines(generate_chunks())
        temporary_file.rename(file)
    return file


def generate_dump(work_directory: Path, kind: str, size: int, suffix: str = "gz") -> Path:
    def generate_chunks() -> Iterator[bytes]:
        with subprocess.Popen(
            [sys.executable, SHARED / "tools/make_dump.py", kind, str(size)], stdout=subprocess.PIPE
        ) as generator:
            assert generator.stdout
            while chunk := generator.stdout.read(1 << 20):
                yield chunk
        if generator.returncode:
            sys.exit("make_dump.py failed.")

    return ensure_generated(work_directory / f"{kind}-{size}.nt.{suffix}", generate_chunks)


def generate_entity_dump(work_directory: Path, suffix: str) -> Path:
    """Return a dump that repeats two official entity documents under new ids."""

    def generate_chunks() -> Iterator[bytes]:
        texts = {
            item: (SHARED / f"data/formats/wikidata/entitydata-{item}.{suffix}").read_text()
            for item in ("Q42", "Q182397")
        }
        if suffix == "json":
            texts = {item: json.dumps(json.loads(text)["entities"][item]) + "\n" for item, text in texts.items()}
        for copy in range(ENTITY_COPIES[suffix]):
            for number, (item, text) in enumerate(texts.items(), 900_000_000 + 2 * copy):
                yield re.sub(rf"(?i){item}\b", f"Q{number}", text).encode()

    return ensure_generated(work_directory / f"entities.{suffix}.gz", generate_chunks)


def measure_formats(work_directory: Path) -> None:
    print("formats, each in the shape of the official dump:")
    for name, dump in {
        "N-Triples, gzip": generate_dump(work_directory, "official", FORMAT_LINES),
        "N-Triples, bzip2": generate_dump(work_directory, "official", FORMAT_LINES, "bz2"),
        "Turtle, gzip": generate_entity_dump(work_directory, "ttl"),
        "JSON, gzip": generate_entity_dump(work_directory, "json"),
    }.items():
        run = load_new_store(dump, work_directory)
        print(f"  {name:17} {run} {run.reply['read']:10,} triples, {run.reply['read'] / run.seconds:8,.0f} a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--work", type=Path, default=ROOT / "build/load-benchmark")
    parser.add_argument("--lines", type=int, default=20_000_000, help="of the official dump")
    parser.add_argument("--baseline", type=Path, help="the Python interpreter of another localqa installation")
    options = parser.parse_args()
    parts, work_directory = options.parts or PARTS, options.work
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no such part: {min(unknown)}")
    if not SLICE.exists():
        sys.exit(f"The real dumps are not in {SHARED}.")
    work_directory.mkdir(parents=True, exist_ok=True)
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f} at the start")
    if "official" in parts:
        compare_loads(
            "official", generate_dump(work_directory, "official", options.lines), work_directory, options.baseline
        )
    if "slice" in parts or "times10" in parts:
        small = compare_loads("slice", SLICE, work_directory, options.baseline)
        measure_small_changes(work_directory)
    if "times10" in parts:
        large = load_new_store(generate_dump(work_directory, "times", 10), work_directory)
        scale = large.reply["read"] / small.reply["read"]
        print(f"times10: {large.reply['read']:,} triples read, {large.reply['triples']:,} kept\n  ours  {large}")
        ratios = (
            f"{metric} {getattr(large, metric) / getattr(small, metric) / scale:.2f}"
            for metric in ("seconds", "cpu_seconds")
        )
        print(f"  per triple, against the slice: {', '.join(ratios)}")
        measure_small_changes(work_directory)
    if "formats" in parts:
        measure_formats(work_directory)
    shutil.rmtree(work_directory / "store", ignore_errors=True)


if __name__ == "__main__":
    main()
