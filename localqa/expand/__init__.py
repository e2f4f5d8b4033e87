"""Stage 3: candidate queries, grown along edges that exist."""
