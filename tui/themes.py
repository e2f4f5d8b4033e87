"""Themes in addition to Textual's built-in ones."""

from textual.theme import BUILTIN_THEMES, Theme

DARK = Theme(
    name="localqa-dark",
    primary="#6cb6ff",
    secondary="#5fd0c5",
    accent="#d2a8ff",
    success="#7ee2a0",
    warning="#f0b95c",
    error="#ff7b72",
    foreground="#dde3ea",
    background="#14181f",
    surface="#1b212b",
    panel="#252d3a",
    variables={"block-cursor-background": "#2f4f78", "block-cursor-foreground": "#ffffff"},
)
LIGHT = Theme(
    name="localqa-light",
    primary="#0b5cad",
    secondary="#0a7a74",
    accent="#8250df",
    success="#1a7f37",
    warning="#b25e00",
    error="#cf222e",
    foreground="#1f2933",
    background="#fbfbf9",
    surface="#f1f2f0",
    panel="#e2e5e8",
    dark=False,
    variables={"block-cursor-background": "#c5dcf7", "block-cursor-foreground": "#0b1f33"},
)

# Under NO_COLOR, only the terminal's default colours are available, so cursors use reverse video.
NO_COLOR = Theme(
    **{
        **vars(BUILTIN_THEMES["ansi-dark"]),
        "name": "no-color",
        "variables": BUILTIN_THEMES["ansi-dark"].variables
        | dict.fromkeys(("block-cursor-text-style", "input-cursor-text-style"), "reverse"),
    }
)
