"""Each command against what an engineer would have typed, in turns, on one live cluster."""

from benchmarks.commands import COMMANDS, Command
from benchmarks.lab import Lab
from benchmarks.running import Cost, Shell
from benchmarks.scoring import Score, print_table
from benchmarks.shapes import Shape
from benchmarks.traffic import traffic_of

_HEADERS = ("Command", "Time", "kubectl", "Ratio", "Memory", "kubectl", "Ratio", "Requests", "MB read")


def compare(lab: Lab, shell: Shell, shape: Shape, runs: int, score: Score) -> None:
    rows = [_row(lab, shell, shape, command, runs, score) for command in COMMANDS]
    print_table(f"Against kubectl (in brackets): {shape.pods:,} pods on {shape.nodes} nodes", _HEADERS, rows)


def _row(lab: Lab, shell: Shell, shape: Shape, command: Command, runs: int, score: Score) -> list[str]:
    plugin = f"kubectl probedoctor {command.words}"
    lab.plant(shape)
    # These runs also warm the caches of Python, kubectl and the server.
    score.check_json(command.name, shell.run(plugin, "-o", "json"), shape, is_survey=command.is_survey)
    our_traffic, their_traffic = (traffic_of(shell, each, lab.port) for each in ([plugin], command.by_hand))
    shell.run("kubectl api-resources")
    our_runs, their_runs = [], []
    for _ in range(runs):
        by_hand = [shell.run(each) for each in command.by_hand]
        for run in by_hand:
            score.require(run.exit_code == 0, f"kubectl failed: {run.err.strip()}")
        their_runs.append(Cost.in_sequence(by_hand))
        our_runs.append(shell.run(plugin))
        score.check_text(command.name, our_runs[-1], shape, is_survey=command.is_survey)
    ours, theirs = Cost.median_of(our_runs), Cost.median_of(their_runs)
    return [
        f"`{command.words}`",
        f"{ours.seconds:.2f} s",
        f"{theirs.seconds:.2f} s",
        score.at_most(f"{command.name}: time", ours.seconds / theirs.seconds, command.most_time),
        f"{ours.megabytes:.0f} MB",
        f"{theirs.megabytes:.0f} MB",
        score.at_most(f"{command.name}: memory", ours.megabytes / theirs.megabytes, command.most_memory),
        f"{our_traffic.requests} ({their_traffic.requests})",
        f"{our_traffic.megabytes:.2f} ({their_traffic.megabytes:.2f})",
    ]
