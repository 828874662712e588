"""No field, dropped or given any value, makes `lint` meet a bug."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.lint.manifests import container, helper, lint, service, workload

_APP = container(args=["-Xmx1g"], resources={"requests": {"cpu": "25m"}, "limits": {"memory": "512Mi"}})
_OBJECTS = json.dumps([workload(_APP, initContainers=[helper(restartPolicy="Always")]), service()])
_VALUES = [None, "", "x", "²", "1e99", "1n", "-1", 0, -1, 1.5, 2**70, True, [], [{}], {}, {"x": "y"}]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.data())
def test_a_spoilt_manifest_gives_a_report_or_a_reason(data):
    objects = json.loads(_OBJECTS)
    for _ in range(2):
        holder, key = data.draw(st.sampled_from(list(places(objects))))
        holder[key] = json.loads(json.dumps(data.draw(st.sampled_from(_VALUES))))
    outcome = lint(*objects)
    assert outcome.refusal if outcome.code == 2 else outcome.json["command"] == "lint"
