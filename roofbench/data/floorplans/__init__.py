"""Where floor plans come from: their datasets and splits."""
