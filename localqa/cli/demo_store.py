"""Find or build the store of the demo graph."""

import os
import shlex
from pathlib import Path

import click

import localqa
from localqa.dumps import demo_files, get_demo_store_path
from localqa.errors import InputError, StoreError
from localqa.store.layout import get_default_store
from localqa.store.leases import GenerationLease
from localqa.store.manifest import read_manifest
lazy from localqa.loaders.sources import find_dumps


def ensure_demo_store(requested_store: Path | None) -> Path:
    """Return `requested_store`, else `$LOCALQA_STORE` unless it has other data, else the demo's own directory."""
    files = demo_files()
    demo_fingerprints = {dump.fingerprint for dump in find_dumps(files)[0]}
    dedicated_store = get_demo_store_path()
    preferred_store = requested_store or (get_default_store() if os.environ.get("LOCALQA_STORE") else dedicated_store)
    loaded_fingerprints = _read_fingerprints(preferred_store)
    if loaded_fingerprints and not demo_fingerprints <= loaded_fingerprints and requested_store:
        raise InputError(
            f"The store at {requested_store} holds other data. Name a new directory, or leave --store out."
        )
    store = preferred_store if not loaded_fingerprints or demo_fingerprints <= loaded_fingerprints else dedicated_store
    if not demo_fingerprints <= _read_fingerprints(store):
        click.echo(f"Building the demo store in {store} ...", err=True)
        localqa.load(files, store=store, replace=store == dedicated_store)
        if not requested_store and store != get_default_store():
            click.echo(f"To use it with other commands, add --store {shlex.quote(str(store))}", err=True)
    return store


def _read_fingerprints(store: Path) -> set[str]:
    try:
        with GenerationLease(store) as generation:
            return {source.fingerprint for source in read_manifest(generation).sources}
    except StoreError:
        return set()
