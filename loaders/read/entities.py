"""Convert Wikidata's JSON dump and entity files to N-Triples."""

from collections import Counter
from dataclasses import dataclass, field

import msgspec

from localqa.loaders.read.entity_model import Entity
from localqa.loaders.read.entity_writer import EntityWriter
from localqa.loaders.read.errors import Reject, make_reject

_DECODER = msgspec.json.Decoder(Entity | list[Entity])


@dataclass
class EntityConversion:
    ntriples: bytes = b""
    rejects: list[Reject] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    entity_count: int = 0
    in_list: bool = False
    unfinished: bool = False  # The text ends inside an entity.


def convert_entities(
    data: bytes, first_line: int, is_single_document: bool, keep_all: bool, in_list: bool = False
) -> EntityConversion:
    """A dump has an entity on each line, between the lines `[` and `]`."""
    converted, parts = EntityConversion(in_list=in_list), []
    for number, line in enumerate([data] if is_single_document else data.split(b"\n"), first_line):
        record = line.strip().removesuffix(b",")
        if not record:
            continue
        converted.unfinished, converted.in_list = False, record == b"[" or (converted.in_list and record != b"]")
        try:
            parts += [_serialize_entity(entity, keep_all, converted) for entity in _decode_entities(record)]
        except (ValueError, OverflowError, msgspec.DecodeError) as error:
            converted.rejects.append(make_reject(number, f"Not a Wikidata entity: {error}", line))
            converted.unfinished = "truncated" in str(error)
        except RecursionError:
            converted.rejects.append(make_reject(number, "The JSON is nested too deeply", line))
    converted.ntriples = b"".join(parts)
    return converted


def _decode_entities(record: bytes) -> list[Entity]:
    if record in (b"[", b"]"):
        return []
    decoded = _DECODER.decode(record)
    if isinstance(decoded, Entity) and decoded.entities is not None:
        return [entity for entity in decoded.entities.values() if entity.missing is None]
    return decoded if isinstance(decoded, list) else [decoded]


def _serialize_entity(entity: Entity, keep_all: bool, converted: EntityConversion) -> bytes:
    writer = EntityWriter(keep_all)
    writer.write_entity(entity)
    ntriples = "".join(writer.lines).encode()
    converted.dropped += writer.dropped
    converted.entity_count += 1
    return ntriples
