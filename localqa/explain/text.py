"""The documented name of `format_path`."""

from localqa.answers.text import format_path as path_text

__all__ = ["path_text"]
