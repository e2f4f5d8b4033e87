import os
import socketserver
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import localqa
from localqa.dumps import demo_files

ROOT = Path(__file__).resolve().parent.parent

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated_home(tmp_path_factory):
    """Keep tests from reading or writing the user's stores and history."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOCALQA_STORE", str(home / "default-store"))
        for kind in ("DATA", "STATE", "CONFIG"):
            patch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
        yield home


@pytest.fixture(scope="session")
def shared_data():
    directory = ROOT.parent / "shared" / "data"
    if not directory.is_dir():
        pytest.skip(f"the real dumps and questions are not in {directory}")
    return directory


@pytest.fixture(scope="session")
def make_store(tmp_path_factory):
    """A function that builds a store from Turtle text."""

    def build_store(turtle_text):
        directory = tmp_path_factory.mktemp("graph")
        (directory / "graph.ttl").write_text(turtle_text, encoding="utf-8")
        localqa.load([directory / "graph.ttl"], store=directory / "store")
        return directory / "store"

    return build_store


@pytest.fixture(scope="session")
def demo_store(tmp_path_factory):
    """Shared by all tests: copy it before modifying it."""
    store = tmp_path_factory.mktemp("demo") / "store"
    localqa.load(demo_files(), store=store)
    return store


@pytest.fixture(scope="session")
def demo_kb(demo_store):
    with localqa.open(demo_store) as kb:
        yield kb


@pytest.fixture(scope="session")
def run_cli():
    """A function that runs `localqa ARGUMENTS` in a subprocess."""

    def run_command(*arguments, stdin="", env=None):
        command = [sys.executable, "-m", "localqa", *map(str, arguments)]
        return subprocess.run(
            command, input=stdin, capture_output=True, encoding="utf-8", env=os.environ | (env or {}), timeout=300
        )

    return run_command


@pytest.fixture
def listener():
    """A loopback TCP server at `url` that records each client address in `callers` and closes the connection."""
    callers = []
    with socketserver.TCPServer(("127.0.0.1", 0), lambda _, address, __: callers.append(address)) as server:
        server.url, server.callers = f"http://127.0.0.1:{server.server_address[1]}/", callers
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
