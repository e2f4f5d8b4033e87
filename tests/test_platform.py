"""Behaviour that depends on the operating system and on native libraries."""

import subprocess
import sys

import pytest
from threadpoolctl import ThreadpoolController

from localqa.blas import THREAD_COUNT_VARIABLE

WINDOWS_SCRIPT = """
import runpy, sys
sys.platform, sys.modules["fcntl"] = "win32", None
runpy.run_module("localqa", run_name="__main__")
"""


@pytest.mark.parametrize("arguments", [[], ["--help"], ["load", "a.nt"], ["ask", "Who?"]])
def test_every_command_refuses_windows_in_one_line(arguments):
    process = subprocess.run([sys.executable, "-c", WINDOWS_SCRIPT, *arguments], capture_output=True, text=True)
    assert (process.returncode, process.stdout, process.stderr.count("\n")) == (2, "", 1)
    assert "does not support Windows" in process.stderr


def test_a_call_uses_one_blas_thread_and_restores_the_callers_setting(demo_kb, monkeypatch):
    monkeypatch.delenv(THREAD_COUNT_VARIABLE, raising=False)
    if not (blas := ThreadpoolController().select(user_api="blas")).lib_controllers:
        pytest.skip("numpy's BLAS library has no thread setting")
    thread_counts = []

    def record_thread_count():
        thread_counts.append(max(library["num_threads"] for library in blas.info()))

    class RecordingBindings(dict):
        def __len__(self):
            record_thread_count()
            return 0

    with blas.limit(limits=2):
        assert demo_kb.ask("Who directed Titanic?", bindings=RecordingBindings()).answers
        record_thread_count()
    assert (set(thread_counts[:-1]), thread_counts[-1]) == ({1}, 2)
