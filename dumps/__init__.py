"""The demo graph: true facts in Wikidata's RDF vocabulary, one Turtle file for each domain."""

from pathlib import Path

from platformdirs import user_data_path


def demo_files() -> list[Path]:
    """Return the files of the demo graph. They refer to one another, so load them together."""
    return sorted(Path(__file__).parent.glob("*.ttl"))


def get_demo_store_path() -> Path:
    """Return the demo store's directory, which is separate from the default store."""
    return user_data_path("localqa") / "demo"
