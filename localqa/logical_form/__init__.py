"""The query as data. Nodes are frozen, name things by IRI and hold no results."""
