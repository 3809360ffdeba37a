"""Seeded schematic sheets with known contents, for the demo, the tests and the benchmarks."""
