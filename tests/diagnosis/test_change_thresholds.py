"""Each threshold that decides whether a change is told, blamed or undone, from either side."""

import pytest

CHANGES, POLICIES = "platform/changes", "platform/policies"
ROLLOUT = "was changed: envFrom signup-base → signup-eu"


def blamed(report):
    change = report.findings[0].chain[0].change
    return change and change.what


def can_be_undone(report):
    return any("rollout undo" in command for fix in report.findings[0].fixes for command in fix.commands)


def changes_to(cluster, name, namespace):
    changes = cluster.ask(f"changes -n {namespace}").changes
    return [(each.what, each.by) for each in changes if each.subject.name == name]


def write_by(manager, found):
    return next(each for each in found["metadata"]["managedFields"] if each["manager"] == manager)


def scale(cluster, name, before, after, seconds_ago):
    replica_set, way = cluster.get("ReplicaSet", name)["metadata"]["name"], "up" if after > before else "down"
    message = f"Scaled {way} replica set {replica_set} from {before} to {after}"
    cluster.add_event(cluster.get("Deployment", name), "ScalingReplicaSet", message, seconds_ago)


@pytest.mark.parametrize(("earlier", "change"), [(120, "was scaled from 1 to 3"), (121, None)])
def test_more_replicas_are_blamed_for_a_refusal_within_two_minutes(earlier, change, recording):
    cluster = recording("platform/budgets")
    cluster.remove(cluster.events("invoices"))
    cluster.condition("Deployment", "invoices", "ReplicaFailure")["lastTransitionTime"] = cluster.ago(100)
    scale(cluster, "invoices", 1, 3, 100 + earlier)

    assert blamed(cluster.ask("rollout invoices -n pf-billing")) == change


@pytest.mark.parametrize(("later", "change"), [(120, None), (121, "was created")])
def test_a_new_policy_is_blamed_only_if_it_came_over_two_minutes_after_its_victim(later, change, recording):
    cluster = recording(POLICIES)
    cluster.get("NetworkPolicy", "baseline")["metadata"]["creationTimestamp"] = cluster.ago(732)
    cluster.get("Deployment", "mailer")["metadata"]["creationTimestamp"] = cluster.ago(732 + later)

    assert blamed(cluster.ask("pod mailer -n pf-quotes")) == change


@pytest.mark.parametrize(("earlier", "change"), [(3600, "was edited"), (3601, None)])
def test_an_edit_is_blamed_for_a_failure_that_began_within_an_hour(earlier, change, recording):
    """The first failure was 392s ago."""
    cluster = recording(CHANGES)
    service = cluster.get("Service", "tokens")
    service["metadata"]["creationTimestamp"] = cluster.ago(9000)
    write_by("kubectl-client-side-apply", service)["time"] = cluster.ago(9000)
    write_by("argocd-controller", service)["time"] = cluster.ago(392 + earlier)

    assert blamed(cluster.ask("pod login -n pf-auth")) == change


@pytest.mark.parametrize(("earlier", "is_offered"), [(3, True), (4, False)])
def test_an_undo_needs_a_revision_that_served_until_three_seconds_before_the_rollout(earlier, is_offered, recording):
    """The rollout was 434s ago."""
    cluster = recording(CHANGES)
    cluster.remove([cluster.get("Pod", "registrar-5c956fc974")])
    available = cluster.condition("Deployment", "registrar", "Available")
    available.update(status="False", lastTransitionTime=cluster.ago(434 + earlier))

    assert can_be_undone(cluster.ask("rollout registrar -n pf-disco")) == is_offered


@pytest.mark.parametrize(
    ("times", "earlier", "change"), [(4, 20, ROLLOUT), (5, 20, None), (12, 360, None), (12, 361, ROLLOUT)]
)
def test_a_rollout_is_not_blamed_after_five_back_offs_in_the_last_six_minutes(times, earlier, change, recording):
    """The rollout was 437s ago."""
    cluster = recording(CHANGES)
    old = cluster.get("Pod", "signup-75c5c8c9c6")
    cluster.add_event(old, "BackOff", "Back-off restarting failed container", 437 + earlier, count=times)
    cluster.remove([old])

    assert blamed(cluster.ask("rollout signup -n pf-signup")) == change


@pytest.mark.parametrize(("later", "edits"), [(2, []), (3, [("was edited", "argocd-controller")])])
def test_a_write_within_two_seconds_of_the_creation_is_no_edit(later, edits, recording):
    """It was created 643s ago."""
    cluster = recording(CHANGES)
    service = cluster.get("Service", "tokens")
    write_by("argocd-controller", service)["time"] = cluster.ago(643 - later)

    assert [(what[:10], by) for what, by in changes_to(cluster, "tokens", "pf-auth") if what != "was created"] == edits


@pytest.mark.parametrize(("earlier", "writers"), [(-3, [None]), (-2, ["helm"]), (30, ["helm"]), (31, ["helm", None])])
def test_a_rollout_is_the_work_of_whoever_wrote_in_the_half_minute_before_it(earlier, writers, recording):
    """The rollout was 437s ago. An earlier write is told as an edit of its own."""
    cluster = recording(CHANGES)
    write_by("helm", cluster.get("Deployment", "signup"))["time"] = cluster.ago(437 + earlier)

    _, *edits, (what, writer) = changes_to(cluster, "signup", "pf-signup")

    assert what == ROLLOUT
    assert [*(by for _, by in edits), writer] == writers


@pytest.mark.parametrize(("later", "is_told"), [(30, False), (31, True)])
def test_a_replica_set_that_is_scaled_in_its_first_half_minute_is_only_rolling_out(later, is_told, recording):
    """It was created 709s ago."""
    cluster = recording(POLICIES)
    scale(cluster, "votes", 2, 0, 709 - later)

    assert ("was scaled from 2 to 0" in dict(changes_to(cluster, "votes", "pf-polls"))) == is_told


@pytest.mark.parametrize(("later", "is_told"), [(300, False), (301, True)])
def test_a_kubelet_that_starts_within_five_minutes_of_its_node_has_not_restarted(later, is_told, recording):
    cluster = recording("upstream/windows-refused")
    node = cluster.get("Node", "node-a")
    node["metadata"]["creationTimestamp"] = cluster.ago(1500 + later)
    cluster.add_event(node, "Starting", "Starting kubelet.", 1500)

    told = changes_to(cluster, "node-a", "claims")

    assert any(what.startswith("restarted its kubelet") for what, _ in told) == is_told


def rollout_of(recording, old, new):
    """How a rollout is told that changes just these fields of the pod's spec."""
    cluster = recording(CHANGES)
    before = cluster.get("ReplicaSet", "signup-75c5c8c9c6")["spec"]["template"]
    after = cluster.get("ReplicaSet", "signup-67bbbcfc9")["spec"]["template"]
    before["spec"], after["spec"] = before["spec"] | old, before["spec"] | new
    return changes_to(cluster, "signup", "pf-signup")[-1][0]


@pytest.mark.parametrize(("length", "told"), [(80, f"gained {'x' * 80}"), (81, "changed")], ids=["word", "script"])
def test_a_word_of_over_80_characters_is_not_quoted(length, told, recording):
    assert rollout_of(recording, {"words": ["-v"]}, {"words": ["-v", "x" * length]}) == f"was changed: words {told}"


def nested(depth, value):
    return {"a": nested(depth - 1, value)} if depth else value


@pytest.mark.parametrize(("depth", "told"), [(24, "a 1 → 2"), (25, "a changed")])
def test_templates_are_compared_to_a_depth_of_24(depth, told, recording):
    """`spec` is the first level."""
    assert rollout_of(recording, nested(depth - 1, 1), nested(depth - 1, 2)).endswith(told)
