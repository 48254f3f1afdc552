"""The models that the benchmarks run on, and how one is measured."""
