"""The inputs and stores that the answering benchmarks share, each built once in a work directory."""

import gzip
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOCALQA = (sys.executable, "-m", "localqa")


def run_command(*command: object) -> str:
    """Return the standard output of `command`. Exit code 1, "no answer", is not a failure."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if result.returncode not in (0, 1) or "Traceback" in result.stderr:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return result.stdout


def time_command(*command: object) -> float:
    start = time.perf_counter()
    run_command(*command)
    return time.perf_counter() - start


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


@dataclass(frozen=True)
class Workbench:
    """Files and links that already exist in `directory` under the expected names are reused."""

    shared: Path
    directory: Path

    def get_tool_command(self, name: str) -> tuple[str, Path]:
        return sys.executable, self.shared / "tools" / name

    def get_dump(self, graph: str) -> Path:
        if graph == "tenfold":
            return self._ensure_tenfold_dump()
        if graph == "wikidata":
            return self.shared / "data" / "wikidata" / "dump" / "wikidata-slice.nt.gz"
        return self.shared / "data" / graph / "dump"

    def ensure_store(self, graph: str) -> Path:
        store = self.directory / graph
        if subprocess.run([*LOCALQA, "info", "--store", store], capture_output=True).returncode:
            if store.is_symlink():
                sys.exit(f"{store} links to a store that can't be opened.")
            print(f"Loading {store} ...", file=sys.stderr)
            run_command(*LOCALQA, *(["demo"] if graph == "demo" else ["load", self.get_dump(graph)]), "--store", store)
        return store

    def ensure_plain_store(self, graph: str) -> Path:
        """Return a plain Oxigraph store of `graph`, the reference."""
        store = self.directory / f"plain-{graph}"
        if not store.exists():
            print(f"Loading {store} ...", file=sys.stderr)
            temporary_path = store.with_suffix(".new")
            shutil.rmtree(temporary_path, ignore_errors=True)
            run_command(*self.get_tool_command("stock.py"), "load", self.get_dump(graph), temporary_path)
            temporary_path.rename(store)
        return store

    def sample_questions(self, graph: str, max_count: int | None, part: str = "dev") -> Path:
        """Write an evenly spaced sample of up to `max_count` questions of `graph`, and return its path."""
        source = self.shared / "data" / graph.replace("tenfold", "wikidata") / f"{part}.jsonl.gz"
        lines = gzip.decompress(source.read_bytes()).splitlines(keepends=True)
        sample = self.directory / f"{graph}-{part}.jsonl"
        sample.write_bytes(b"".join(lines[:: max(1, len(lines) // max_count)][:max_count] if max_count else lines))
        return sample

    def _ensure_tenfold_dump(self) -> Path:
        dump = self.directory / "slice-x10.nt.gz"
        if not dump.exists():
            temporary_path = dump.with_suffix(".new")
            generator = subprocess.Popen(
                [*self.get_tool_command("make_dump.py"), "times", "10"], stdout=subprocess.PIPE
            )
            with generator, gzip.open(temporary_path, "wb", compresslevel=1) as output:
                shutil.copyfileobj(generator.stdout, output)
            if generator.returncode:
                sys.exit("make_dump.py failed.")
            temporary_path.rename(dump)
        return dump


def parse_json_lines(text: str) -> list[dict]:
    return [json.loads(line) for line in text.splitlines()]
