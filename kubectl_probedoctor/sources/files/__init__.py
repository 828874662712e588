"""Reads snapshots, dumps and manifests."""
