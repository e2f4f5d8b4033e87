"""The indexes that are derived from the graph, built in batches. No step holds all triples as text."""
