"""From a roof's surface to the fewest primitives that reproduce it."""
