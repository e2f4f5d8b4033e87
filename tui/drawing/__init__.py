"""Render results as lines of styled spans, independently of Textual."""
