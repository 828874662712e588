import gc
import importlib
import pkgutil
import re

import kubectl_probedoctor
from kubectl_probedoctor.common.lazy import Later, regex


def test_every_pattern_compiles_though_no_test_may_use_it():
    for module in pkgutil.walk_packages(kubectl_probedoctor.__path__, "kubectl_probedoctor."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    lazy = type(regex(""))
    patterns = [each for each in gc.get_objects() if type(each) is lazy]
    assert len(patterns) > 200
    assert all(each.groups >= 0 for each in patterns)


def test_a_pattern_keeps_its_flags():
    assert regex("a(b)", re.I).search("xAB")[1] == "B"


def test_later_items_are_made_once_and_only_when_wanted():
    made = []
    items = Later(lambda: made.append("now") or iter("ab"))
    assert made == []
    assert (list(items), list(items), made) == (["a", "b"], ["a", "b"], ["now"])


def test_later_items_of_a_known_number_are_counted_without_being_made():
    made = []
    items = Later(lambda: made.append("now") or iter("ab"), count=2)
    assert (len(items), made) == (2, [])
    assert (items[-1], items[:1], made) == ("b", ("a",), ["now"])
