"""The package layout: packaged files, import order, lazy imports and documentation coverage."""

import ast
import re
import subprocess
import sys
import tomllib
from fnmatch import fnmatch
from pathlib import Path

import click
import pytest

import localqa
from localqa.cli.group import cli

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
SETUPTOOLS = PROJECT["tool"]["setuptools"]
HEAVY_LIBRARIES = {"duckdb", "numpy", "polars", "pyoxigraph", "rdflib", "spacy", "tantivy", "textual", "torch"}
NETWORK_LIBRARIES = ("socket", "ssl", "http", "urllib.request", "requests", "httpx", "ftplib", "webbrowser")
TRAINING_LIBRARIES = {"torch", "transformers"}
# The packages and top-level modules of `localqa`, lowest first. Each may import only those before it.
# `+` joins one layer: a KnowledgeBase creates Conversations, and each Conversation queries its KnowledgeBase.
LAYERS = """
    errors formatting progress blas text_files table_files
    configuration logical_form store answers result execute models analyze link expand
    parse text verify rank explain browse examples engine text_stage interpreter corrections pipeline
    teaching assembly question_files
    evaluation corpus adaptation inspection knowledge_base+conversation export dumps loaders tui training cli __main__
""".split()  # noqa: SIM905
LAYER_INDICES = {name: index for index, layer in enumerate(LAYERS) for name in layer.split("+")}


def iter_source_files(pattern):
    """Yield (installed package name, file) for each source file that matches `pattern`."""
    for package, directory in SETUPTOOLS["package-dir"].items():
        for file in (ROOT / directory).rglob(pattern):
            if file.is_file() and "__pycache__" not in file.parts:
                yield ".".join([package, *file.parent.relative_to(ROOT / directory).parts]), file


def get_imported_names(node, package):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        parent = package.rsplit(".", node.level - 1)[0] if node.level else None
        return [".".join(filter(None, [parent, node.module, alias.name])) for alias in node.names]
    return []


def iter_imports():
    """Yield (importing module, imported name, whether the import is eager) for each import statement."""
    for package, file in iter_source_files("*.py"):
        tree = ast.parse(file.read_text(encoding="utf-8"))
        module = package if file.stem == "__init__" else f"{package}.{file.stem}"
        for node in ast.walk(tree):
            yield from (
                (module, name, node in tree.body and not node.is_lazy) for name in get_imported_names(node, package)
            )


def is_within(name, *packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def get_layer(name):
    """Return the package or top-level module of `localqa` that the dotted `name` is in, or None."""
    return name.split(".")[1] if name.startswith("localqa.") else None


def iter_commands(group=cli, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield " ".join([*path, name]), command
        if isinstance(command, click.Group):
            yield from iter_commands(command, (*path, name))


def test_pyproject_lists_every_package():
    assert set(SETUPTOOLS["packages"]) == {package for package, _ in iter_source_files("*.py")}


def test_every_data_file_is_packaged():
    def is_packaged(package, file):
        owner = max((name for name in SETUPTOOLS["packages"] if is_within(package, name)), key=len)
        relative_path = Path(*package.removeprefix(owner).split("."), file.name)
        patterns = SETUPTOOLS["package-data"]["*"] + SETUPTOOLS["package-data"].get(owner, [])
        return any(
            fnmatch(str(relative_path), pattern) and pattern.count("/") == len(relative_path.parts) - 1
            for pattern in patterns
        )

    data = [(package, file) for package, file in iter_source_files("*") if file.suffix not in (".py", ".md")]
    assert [file for package, file in data if not is_packaged(package, file)] == []


def test_only_cli_and_package_root_import_loaders_and_tui_and_lazily():
    def is_allowed(module, name, is_eager):
        if not is_within(name, "localqa.loaders", "localqa.tui") or is_within(module, ".".join(name.split(".")[:2])):
            return True
        if is_within(module, "localqa.loaders", "localqa.tui"):
            return False
        return not is_eager and (module == "localqa" or is_within(module, "localqa.cli"))

    assert [record for record in iter_imports() if not is_allowed(*record)] == []


def test_every_package_and_top_level_module_has_a_layer():
    modules = (f"{package}.{file.stem}" for package, file in iter_source_files("*.py"))
    assert {get_layer(module) for module in modules} - {"__init__"} - set(LAYER_INDICES) == set()


def test_each_layer_imports_only_lower_layers():
    """Lazy imports count. `localqa/__init__.py`, which re-exports the public API, is outside the order."""
    layered = [
        (module, name)
        for module, name, _ in iter_imports()
        if {get_layer(module), get_layer(name)} <= LAYER_INDICES.keys()
    ]
    assert [
        (module, name) for module, name in layered if LAYER_INDICES[get_layer(name)] > LAYER_INDICES[get_layer(module)]
    ] == []


def test_nothing_imports_the_command_line():
    importers = {module for module, name, _ in iter_imports() if is_within(name, "localqa.cli")}
    assert {module for module in importers if not is_within(module, "localqa.cli")} == {"localqa.__main__"}


def test_top_level_directories_are_imported_under_their_installed_names():
    assert [record for record in iter_imports() if is_within(record[1], "loaders", "tui", "dumps", "tests")] == []


def test_nothing_imports_a_network_library():
    assert [record for record in iter_imports() if is_within(record[1], *NETWORK_LIBRARIES)] == []


def test_only_training_code_imports_training_libraries():
    importers = {module for module, name, _ in iter_imports() if is_within(name, *TRAINING_LIBRARIES)}
    assert {module for module in importers if not is_within(module, "localqa.training")} == set()


@pytest.mark.parametrize(
    "arguments", [["-c", "import localqa"], ["-m", "localqa", "--help"], ["-m", "localqa", "ask", "--help"]]
)
def test_help_and_import_load_no_heavy_library(arguments):
    process = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True
    )
    loaded = set(re.findall(r"\| +(\w+)", process.stderr))
    assert "localqa" in loaded
    assert loaded & HEAVY_LIBRARIES == set()


def test_every_command_and_option_is_in_the_manual():
    manual = (ROOT / "docs" / "cli.md").read_text()
    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert [name for name, _ in iter_commands() if f"localqa {name}" not in manual] == []
    options = {
        flag for _, command in iter_commands() for option in command.params for flag in option.opts if "--" in flag
    }
    assert {flag for flag in options if not re.search(rf"{flag}\b", pages)} == set()


def test_every_help_text_has_an_example():
    assert [
        name
        for name, command in iter_commands()
        if f"localqa {name} " not in f"{command.help.rstrip()} ".replace("\n", " ")
    ] == []


def test_the_python_api_is_in_the_manual():
    manual = (ROOT / "docs" / "python.md").read_text()
    methods = [name for name, member in vars(localqa.KnowledgeBase).items() if callable(member) and name[0] != "_"]
    assert all(hasattr(localqa, name) for name in localqa.__all__)
    assert [name for name in localqa.__all__ + methods if not re.search(rf"[`.]{name}\b", manual)] == []
