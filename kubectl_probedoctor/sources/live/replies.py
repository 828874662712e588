"""From a reply's JSON to a struct, or to the reason why it is unread."""

from collections.abc import Callable
from typing import TypeVar

import msgspec

from kubectl_probedoctor.sources.decoding import decode_json
from kubectl_probedoctor.sources.live.failures import Malformed, NoAnswer
from kubectl_probedoctor.sources.live.transport import Connection

Item = TypeVar("Item")


def parsed(parse: Callable[[], Item], connection: Connection) -> Item:
    try:
        return parse()
    except msgspec.ValidationError as error:
        raise Malformed(f"the reply is not what the Kubernetes API describes: {error}") from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise NoAnswer(f"{connection.place} sent something that is not JSON, or only a part of it") from error


def decoded(body: bytes, shape: type[Item], connection: Connection) -> Item:
    return parsed(lambda: decode_json(body, shape), connection)
