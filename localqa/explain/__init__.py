"""Stage 7: labels, paths and reasons for people."""
