"""Build a store from dumps: read, select, normalize and index their triples."""
