"""The simulated shop that the `demo` command serves."""
