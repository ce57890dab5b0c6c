"""Plain, slow versions of the fast code: oracles for the tests and baselines for the speed suite."""
