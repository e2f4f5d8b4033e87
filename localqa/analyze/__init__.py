"""Stage 1: the tokens, operator triggers and quantities of a question, found by rules."""
