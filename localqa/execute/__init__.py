"""Stage 6: run SPARQL on the store."""
