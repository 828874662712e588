"""Turns a report into text. The one place that escapes."""
