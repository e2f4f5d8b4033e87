"""Size limits of the search."""

MAX_NODE_COUNT = 300_000  # that one step reads or gives
MAX_MEMBER_COUNT = 5_000_000  # of a class that is only listed, counted, or ranked by a relation with few facts
MAX_SOURCE_COUNT = 20_000  # nodes that a further hop may start from
MAX_HOP_COUNT = 4
