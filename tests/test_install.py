"""Install as users do, away from the checkout. These download wheels, so only `make test-install` runs them."""

import os
import pty
import select
import shutil
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.install

ROOT = Path(__file__).resolve().parent.parent
NO_NETWORK = ["unshare", "--map-root-user", "--net"]
GRAPH = "@prefix : <http://example.org/> . :Quarry :director :Ines_Varga . :Ines_Varga :birthPlace :Szeged ."
QUESTION = "What is the birth place of the director of Quarry?"
SCRIPT = f"""
import localqa
localqa.load("graph.ttl", store="kb")
print(localqa.open("kb").ask("{QUESTION}").answers[0].label)
"""


def run_command(*command, directory):
    process = subprocess.run(list(map(str, command)), cwd=directory, capture_output=True, text=True, timeout=500)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def offline_prefix():
    if not shutil.which("unshare") or subprocess.run([*NO_NETWORK, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no network namespaces")
    return NO_NETWORK


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    directory = tmp_path_factory.mktemp("bundle")
    archive = Path(
        run_command(sys.executable, ROOT / "scripts" / "bundle.py", "--output", directory, directory=directory).strip()
    )
    with tarfile.open(archive) as tar:
        tar.extractall(directory, filter="data")
    return directory / archive.stem


@pytest.fixture
def working_directory(tmp_path):
    """A directory with modules that have the names of the project's top-level directories."""
    for name in ("loaders", "tui", "dumps"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module was imported')")
    (tmp_path / "graph.ttl").write_text(GRAPH)
    (tmp_path / "script.py").write_text(SCRIPT)
    return tmp_path


def run_in_terminal(command, directory, interactions):
    """Run a command on a terminal; wait for each text, then send its keys. Returns the exit code."""
    master_descriptor, slave_descriptor = pty.openpty()
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "120", "LINES": "40"}
    with subprocess.Popen(
        command,
        cwd=directory,
        env=environment,
        stdin=slave_descriptor,
        stdout=slave_descriptor,
        stderr=slave_descriptor,
    ) as process:
        try:
            for text, keys in interactions:
                read_until(master_descriptor, lambda screen, text=text: text.encode() in screen)
                os.write(master_descriptor, keys.encode())
            read_until(master_descriptor, lambda _: process.poll() is not None)
            return process.returncode
        finally:
            process.kill()
            os.close(master_descriptor)
            os.close(slave_descriptor)


def read_until(terminal, condition):
    screen, deadline = b"", time.monotonic() + 90
    while not condition(screen):
        assert time.monotonic() < deadline, screen[-3000:].decode(errors="replace")
        if select.select([terminal], [], [], 0.1)[0]:
            screen += os.read(terminal, 65536)


def test_the_bundle_installs_and_works_with_no_network(bundle, offline_prefix, working_directory):
    run_command(
        *offline_prefix, sys.executable, bundle / "install.py", working_directory / "env", directory=working_directory
    )
    localqa = [*offline_prefix, str(working_directory / "env" / "bin" / "localqa")]
    assert "Kapuskasing" in run_command(*localqa, "demo", directory=working_directory)
    run_command(*localqa, "load", "graph.ttl", "--store", "kb", directory=working_directory)
    assert "Szeged" in run_command(*localqa, "ask", QUESTION, "--store", "kb", directory=working_directory)
    assert "true" in run_command(*localqa, "sparql", "ASK { ?s ?p ?o }", "--store", "kb", directory=working_directory)
    assert (
        run_command(
            *offline_prefix, working_directory / "env" / "bin" / "python", "script.py", directory=working_directory
        )
        == "Szeged\n"
    )
    interactions = [("localqa", f"{QUESTION}\r"), ("Szeged", "\x11")]
    assert run_in_terminal([*localqa, "--store", "kb"], working_directory, interactions) == 0


def test_a_damaged_bundle_installs_nothing(bundle, working_directory):
    copy = shutil.copytree(bundle, working_directory / "copy", copy_function=os.link)
    wheel = next((copy / "wheels").glob("localqa-*"))
    wheel.unlink()
    wheel.write_bytes(b"cut off")
    process = subprocess.run(
        [sys.executable, copy / "install.py", working_directory / "env"], capture_output=True, text=True
    )
    assert f"{wheel.name} does not match" in process.stderr
    assert not (working_directory / "env").exists()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_a_git_url_installs_only_localqa_and_runs_beside_modules_of_the_same_names(bundle, working_directory):
    python = working_directory / "env" / "bin" / "python"
    run_command(sys.executable, "-m", "venv", "env", directory=working_directory)
    run_command(
        python,
        "-m",
        "pip",
        "install",
        "--no-compile",
        "-f",
        bundle / "wheels",
        f"git+{ROOT.as_uri()}",
        directory=working_directory,
    )
    assert run_command(python, "script.py", directory=working_directory) == "Szeged\n"
    (record,) = (working_directory / "env").glob("lib/*/site-packages/localqa-*.dist-info/RECORD")
    installed = {line.split("/")[0] for line in record.read_text().splitlines()}
    assert installed == {"..", "localqa", record.parent.name}
