"""From diagnoses to findings: one for each fault, with its impact, circumstances and fixes."""
