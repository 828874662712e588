"""The fields of Kubernetes objects that we read. Decoding skips every other field, which is where the speed is."""
