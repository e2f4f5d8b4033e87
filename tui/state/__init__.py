"""The state that persists between runs."""
