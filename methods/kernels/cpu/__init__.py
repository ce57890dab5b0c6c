"""The convolutions of the tuned pass, compiled for a CPU."""
