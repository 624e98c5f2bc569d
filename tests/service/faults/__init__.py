"""Seeded faults on real processes, and one check of the promise. The tests and `benchmarks.faults` share them."""
