import doctest
from pathlib import Path


def test_the_python_examples_run(demo_store, tmp_path, monkeypatch):
    (tmp_path / "kb").symlink_to(demo_store)
    monkeypatch.chdir(tmp_path)
    results = doctest.testfile(str(Path(__file__).parent.parent / "docs" / "python.md"), module_relative=False)
    assert (results.failed, results.attempted > 0) == (0, True)
