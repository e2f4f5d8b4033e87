"""A built store: its folder, graph and indexes, opened read-only."""
