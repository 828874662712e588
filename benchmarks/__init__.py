"""Speed and memory, measured. Run `python -m benchmarks --help`."""
