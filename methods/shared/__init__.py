"""What the methods have in common: the interface, layers, training steps and the loop."""
