"""Read a dump into Parquet parts of selected triples, with a checkpoint after each part."""

import json
from collections import Counter
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from localqa.loaders.files import read_checkpoint, remove_directory, save_frame, write_durably
from localqa.loaders.limits import MOSTLY_BAD_AFTER_LINES, Budget
from localqa.loaders.parallel import map_in_order
from localqa.loaders.read.chunks import Chunk, Position, split_into_chunks
from localqa.loaders.read.convert import ParsedChunk, get_boundary_finder, read_chunk, validate_ntriples
from localqa.loaders.read.documents import read_document
from localqa.loaders.read.errors import DumpFileError, Reject
from localqa.loaders.read.literals import count_invalid_literals
from localqa.loaders.read.normalize import normalize_terms
from localqa.loaders.read.parser_state import ParserState
from localqa.loaders.read.sniff import Format
from localqa.loaders.read.workers import WorkerPool
from localqa.loaders.select.rules import SelectedTriples, select_triples
from localqa.loaders.sources import Dump, add_filename_to_errors
from localqa.progress import Stage
from localqa.store.layout import write_json
from localqa.store.manifest import Source

DOCUMENT_FORMATS = (Format.RDF_XML, Format.JSON_LD)


class Part(NamedTuple):
    """A chunk after reading and selection. `end` is None where reading can't resume."""

    selected: SelectedTriples
    rejects: list[Reject]
    counts: Counter[str]
    context: ParserState
    consumed: int  # Bytes of the file, up to approximately the end of the chunk.
    end: Position | None = None


@dataclass
class StagedDump:
    """The parts of one dump that are in `directory`, and the state to resume reading from."""

    directory: Path
    context: ParserState
    position: Position = field(default_factory=Position)
    part_count: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    finished: bool = False
    run_id: str = field(default_factory=lambda: uuid4().hex)  # Identifies this read of the dump.

    @classmethod
    def resume(cls, dump: Dump, directory: Path) -> StagedDump:
        saved = read_checkpoint(directory / "state.json") if dump.path else None
        if saved and "run_id" in saved and (saved["finished"] or dump.format not in DOCUMENT_FORMATS):
            saved["context"], saved["position"] = ParserState(*saved["context"]), Position(*saved["position"])
            saved["counts"], saved["dropped"] = Counter(saved["counts"]), Counter(saved["dropped"])
            return cls(directory, **saved)
        remove_directory(directory)
        directory.mkdir(parents=True)
        return cls(directory, ParserState(dump.base, {}))

    def get_files(self, kind: str) -> list[Path]:
        files = (self.directory / f"{number:07}.{kind}" for number in range(self.part_count))
        return [file for file in files if file.exists()]

    def add_part(self, part: Part, name: str) -> None:
        stem = self.directory / f"{self.part_count:07}"
        save_frame(part.selected.accepted, stem.with_suffix(".kept"))
        if part.selected.deferred.height:
            save_frame(part.selected.deferred, stem.with_suffix(".held"))
        if part.rejects:
            lines = (json.dumps({"file": name} | bad._asdict()) + "\n" for bad in part.rejects)
            write_durably(stem.with_suffix(".rejects"), "".join(lines).encode())
        self.part_count, self.context, self.position = self.part_count + 1, part.context, part.end or self.position
        self.counts += part.counts
        self.dropped += part.selected.dropped

    def save(self) -> None:
        write_json(
            self.directory / "state.json", {name: value for name, value in vars(self).items() if name != "directory"}
        )

    def to_source(self, dump: Dump) -> Source:
        counts = {name: self.counts[name] for name in ("read", "rejected", "repaired", "entities", "invalid_literals")}
        size = dump.size or dump.consumed
        return Source(
            dump.name,
            dump.date.isoformat(),
            dump.format.value,
            dump.fingerprint,
            size,
            **counts,
            paths=(),
            tracked=False,
        )


def stage_dump(dump: Dump, directory: Path, keep_all: bool, budget: Budget, progress: Stage) -> StagedDump:
    staged = StagedDump.resume(dump, directory)
    reported = (dump.size or 0) if staged.finished else staged.position.restart_byte
    progress.skip(reported)
    if staged.finished:
        return staged
    with (
        add_filename_to_errors(dump.name),
        closing(read_parts(dump, staged.position, staged.context, keep_all, budget)) as parts,
    ):
        for part in parts:
            staged.add_part(part, dump.name)
            if not staged.counts["read"] and staged.counts["rejected"] > MOSTLY_BAD_AFTER_LINES:
                _check_reject_count(staged)
            staged.save()
            progress.advance(part.consumed - reported)
            reported = part.consumed
        _check_reject_count(staged)
    progress.advance(dump.consumed - reported)
    staged.finished = True
    staged.save()
    return staged


def _check_reject_count(staged: StagedDump) -> None:
    valid_count, bad = staged.counts["entities"] or staged.counts["read"], staged.counts["rejected"]
    if bad > valid_count and (not valid_count or valid_count + bad > MOSTLY_BAD_AFTER_LINES):
        first = json.loads(staged.get_files("rejects")[0].read_bytes().partition(b"\n")[0])
        summary = f"{bad:,} of {valid_count + bad:,} lines are bad"
        diagnosis = f"is damaged or not RDF: {summary}" if valid_count else "is not RDF: no line can be read"
        raise DumpFileError(f"{diagnosis}. The first is line {first['line'] or 1}: {first['reason']}")


def read_parts(dump: Dump, start: Position, context: ParserState, keep_all: bool, budget: Budget) -> Generator[Part]:
    with closing(dump.read_pieces(start.restart, budget.jobs)) as pieces, closing(WorkerPool()) as workers:
        if dump.format in DOCUMENT_FORMATS:
            for ntriples in read_document((piece.data for piece in pieces), dump.format, dump.base):
                yield _build_part(ParsedChunk(validate_ntriples(ntriples, []), context), dump, keep_all)
            return

        def read(chunk_and_offset: tuple[Chunk, int]) -> tuple[Chunk, ParserState, Part]:
            chunk, consumed = chunk_and_offset
            assumed, is_sequential = context, budget.jobs == 1 or chunk.start == start
            parsed_chunk = read_chunk(chunk, dump.format, assumed, keep_all, None if is_sequential else workers)
            return chunk, assumed, _build_part(parsed_chunk, dump, keep_all)._replace(end=chunk.end, consumed=consumed)

        # Chunks after the first are parsed in parallel, assuming that earlier ones declare no new prefix.
        chunks = split_into_chunks(pieces, get_boundary_finder(dump.format), start)
        chunks_and_offsets = ((chunk, chunk.end.restart_byte or dump.consumed) for chunk in chunks)
        with closing(map_in_order(read, chunks_and_offsets, budget.jobs)) as results:
            for chunk, assumed, part in chain(map(read, islice(chunks_and_offsets, 1)), results):
                part = part if assumed == context else read((chunk, part.consumed))[2]
                context = part.context
                yield part


def _build_part(parsed_chunk: ParsedChunk, dump: Dump, keep_all: bool) -> Part:
    batch = parsed_chunk.batch
    unselected = SelectedTriples(batch.triples, batch.triples.clear(), Counter())
    accepted, deferred, dropped = unselected if keep_all else select_triples(batch.triples)
    selected = SelectedTriples(
        normalize_terms(accepted, dump.scope), normalize_terms(deferred, dump.scope), dropped + parsed_chunk.dropped
    )
    read = batch.triples.height + parsed_chunk.dropped.total()
    counts = Counter(read=read, rejected=len(batch.rejects), repaired=batch.repaired, entities=parsed_chunk.entities)
    counts["invalid_literals"] = count_invalid_literals(selected.accepted, selected.deferred)
    return Part(selected, batch.rejects, counts, parsed_chunk.context, dump.consumed)
