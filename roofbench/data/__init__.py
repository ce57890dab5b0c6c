"""Where roofs come from: datasets, splits and importers."""
