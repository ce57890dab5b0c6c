"""House-GAN's own task: room layouts from a bubble diagram. The plans, their scores and pictures."""
