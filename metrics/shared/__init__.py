"""What the metrics are computed with."""
