"""Writes snapshots."""
