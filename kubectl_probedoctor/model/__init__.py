"""The Kubernetes fields we read, what they mean, and the report. No I/O."""
