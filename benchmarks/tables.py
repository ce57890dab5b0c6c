"""What each table runs by default, in the order of its rows."""

TABLE1_METHODS = (
    "pq-net",
    "pq-net-relation",
    "house-gan",
    "roof-gan-no-relations",
    "roof-gan-no-diff",
    "roof-gan",
    "roof-flow",
)
TABLE2_METHODS = ("pq-net", "house-gan", "roof-gan", "roof-flow")
CONTROLS = ("replay", "shuffled")
FLOOR = "fresh"
"""The row of unseen roofs from the dataset's own source."""
