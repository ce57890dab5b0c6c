"""Inception-v3 features for FID: the named weights, the network for each device, and the cache."""
