"""Generate candidates with a pointer network: it writes a sketch, and expansion adds the joins."""
