"""The SPARQL editor."""

from typing import ClassVar

from pygments.lexers.rdf import SparqlLexer
from pygments.token import Token
from rich.text import Text
from textual.widgets import TextArea

from localqa.answers.text import clean

_LEXER = SparqlLexer()
_TOKEN_STYLES = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Name.Function: "keyword",
    Token.Name.Variable: "variable",
    Token.Name: "name",
    Token.Literal: "literal",
}


class QueryEditor(TextArea):
    """Textual's own highlighting has no grammar for SPARQL."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {f"sparql--{style}" for style in _TOKEN_STYLES.values()}

    def __init__(self) -> None:
        super().__init__(id="sparql", placeholder="Write a SPARQL query and run it with ctrl+j")
        self.cursor_blink = False
        self.highlight_cursor_line = False

    def get_line(self, line_index: int) -> Text:
        line = Text(clean(self.document.get_line(line_index)), end="", no_wrap=True)
        for start, token, text in _LEXER.get_tokens_unprocessed(line.plain + "\n"):
            if style := next((style for kind, style in _TOKEN_STYLES.items() if kind in token.split()), None):
                line.stylize(self.get_component_rich_style(f"sparql--{style}"), start, start + len(text))
        return line
