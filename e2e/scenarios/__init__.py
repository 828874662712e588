"""Every staged fault. Those that take longest to show come last in each family."""

from e2e.scenarios import node_trouble, objects, probes, processes

SCENARIOS = [*probes.SCENARIOS, *processes.SCENARIOS, *objects.SCENARIOS, *node_trouble.SCENARIOS]
BY_NAME = {scenario.name: scenario for scenario in SCENARIOS}
