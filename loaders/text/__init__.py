"""Convert documents to triples, and index abstracts, comments and descriptions."""
