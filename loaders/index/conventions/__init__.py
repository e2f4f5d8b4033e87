"""Find the modelling conventions of a user's graph, and rewrite its triples for the index."""
