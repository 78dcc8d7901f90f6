"""The harness that the tests and the benchmarks share. Test modules import from here, never from each other."""
