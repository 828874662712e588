"""Works out once what happened to each pod and container, so that no rule parses a probe's event."""
