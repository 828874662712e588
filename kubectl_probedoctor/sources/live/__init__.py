"""A live cluster, reached as kubectl would reach it."""
