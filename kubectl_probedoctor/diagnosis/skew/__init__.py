"""Is it the node or the workload? Compares each pod with like pods on other nodes."""
