"""A server that the app needs answers, and turns it away.

## Evidence
The error that ends the log, or one that keeps coming, is the server's own refusal: of the password, of one more
connection, of a database or table that it lacks, or of a write. So the network and the address are fine.

## Remedy
It depends on the refusal. The report names the server, and the setting or Secret that the app uses for it.
"""

from msgspec.structs import replace

from kubectl_probedoctor.common.lazy import regex
from kubectl_probedoctor.common.prose import listed
from kubectl_probedoctor.diagnosis.engine.answers import Answer, Remedy
from kubectl_probedoctor.diagnosis.engine.cause import Cause, Tier, on
from kubectl_probedoctor.diagnosis.rules._stated import EXPLAINED, REFINED
from kubectl_probedoctor.diagnosis.rules.calls._call import call_link, failed, server_of, to_its_service
from kubectl_probedoctor.kube.kinds import SECRET
from kubectl_probedoctor.kube.values import names_a_secret
from kubectl_probedoctor.logs.problems import Problem
from kubectl_probedoctor.report.contract import Evidence, RuledOut
from kubectl_probedoctor.state.container import ContainerState
from kubectl_probedoctor.state.failed_call import FailedCall

# For each refusal: what the server does, and what to do about it.
_REFUSALS = {
    Problem.BAD_CREDENTIALS: ("refuses the credentials of", "make {setting} match the login that {server} has"),
    Problem.CLIENT_NOT_ALLOWED: (
        "does not allow connections from",
        "let {server} accept this client (pg_hba.conf, protected-mode, a user's host), or turn on TLS in {setting}",
    ),
    Problem.NO_GRANT: ("denies a right to", "on {server}, grant that right to the login in {setting}"),
    Problem.TOO_MANY_CLIENTS: (
        "has no connection left for",
        "find who holds the connections of {server}, and shrink their pools; or raise its connection limit",
    ),
    Problem.NO_DATABASE: (
        "has no such database for",
        "correct the database's name in {setting}, or create it on {server}",
    ),
    Problem.NO_SCHEMA: ("lacks the schema for", "run the migrations that are missing on {server}, in their order"),
    Problem.READ_ONLY_SERVER: (
        "is read-only, and refuses the writes of",
        "point {setting} at the primary, not at a replica",
    ),
    Problem.SERVER_FULL: ("is full, and refuses the writes of", "give {server} more memory or disk, or free some"),
    Problem.SERVER_NOT_READY: ("is not able to serve", "see why {server} fails: its own log will say"),
}
_SERVERS_OWN = (Problem.TOO_MANY_CLIENTS, Problem.SERVER_FULL, Problem.SERVER_NOT_READY)
_DATABASE_NAME = regex(r"(?:DB|DATABASE)(?:_?NAME)?$")


def check_container(container: ContainerState) -> Answer:
    call, problem = container.failed_call, container.problem
    if call is None or problem not in _REFUSALS:
        return None
    does, advice = _REFUSALS[problem]
    server, settings = server_of(call), _settings(call, problem)
    setting = listed(settings) or (str(call.setting) if call.setting else "the app's settings")
    remedy = advice.format(server=call.address or "the server", setting=setting)
    if problem is Problem.BAD_CREDENTIALS and not settings and call.setting:
        remedy = f"put the right password in {call.setting}: no other variable holds one"
    used = Evidence(f"it takes {setting}", "pod spec") if settings else None
    claim = f"{server} answers, and {does} `{container.name}`"
    answer = failed(call, f"{server} {does} {container.title}", [call_link(call, claim, used)], Remedy(remedy))
    return replace(
        answer,
        group_key=(answer.group_key and problem in _SERVERS_OWN and f"{answer.group_key} {problem.name}") or "",
        caused_by=to_its_service(call) if problem in _SERVERS_OWN else (),
        may_clear=answer.may_clear and (problem in _SERVERS_OWN or container.is_not_yet_a_loop),
        ruled_out=(RuledOut("dependency-unreachable", "the server answered"),),
    )


def _settings(call: FailedCall, problem: Problem) -> list[str]:
    """Those beside the address: `DB_PASSWORD` for `DB_HOST`."""
    inputs = call.container.inputs
    if problem is Problem.NO_DATABASE:
        return [str(each) for each in inputs.variables.values() if _DATABASE_NAME.search(each.name)]
    if problem not in (Problem.BAD_CREDENTIALS, Problem.NO_GRANT):
        return []
    secrets = [each for each in inputs.variables.values() if names_a_secret(each.name) or each.is_secret]
    beside = [each for each in secrets if call.setting and each.name[:2] == call.setting.name[:2]]
    whole = [f"the keys of {each}" for each in inputs.unread_sources if each.kind == SECRET]
    return [*map(str, beside or secrets), *(() if beside else whole)]


CAUSE = Cause(
    __name__,
    Tier.STATED_BY_APP,
    (on(ContainerState, check_container),),
    explains=EXPLAINED,
    refines=("dependency-unreachable", *REFINED),
)
