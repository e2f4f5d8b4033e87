"""Stage 2: link the question's spans to entities, classes and relations."""
