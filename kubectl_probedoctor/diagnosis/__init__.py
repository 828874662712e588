"""From facts to a report. No network, no clock, no printing."""
