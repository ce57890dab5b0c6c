"""A benchmark for generating house roofs, and a reproduction of Roof-GAN."""
