"""Checks that foresee an incident in manifests."""
