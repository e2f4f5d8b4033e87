"""Stage 4: order the candidates, and decide whether to answer."""
