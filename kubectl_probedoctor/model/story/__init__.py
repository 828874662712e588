"""Works out once what happened to each pod and container, so that no rule parses an event or a status."""
