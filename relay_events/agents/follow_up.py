"""Writes what an agent is told in a conversation that it goes on with: what is new, and every requirement."""

import hashlib
import re
from collections.abc import Collection, Sequence

from relay_events.agents.briefs import fixed, material, prompt
from relay_events.agents.protocol import AgentRequest

# Said again even if they have not changed: a finding that comes back has not been mended.
_ALWAYS = {"added": (), "answers": (), "feedback": (), "left_out": (), "cut_short": None, "problem": None}


def digests(request: AgentRequest) -> tuple[str, ...]:
    """Name each part of the whole brief, so that a later follow-up can leave it out."""
    return tuple(map(_digest, _parts(request)))


def follow_up(request: AgentRequest, known: Collection[str], *, outlined: bool = True) -> str:
    """Write the brief less its `known` parts."""
    contract = request.contract and request.contract.model_copy(update={"requirements": ()})
    droppable = set(_parts(request.model_copy(update={**_ALWAYS, "contract": contract})))
    new = (part for part in _parts(request, outlined) if part not in droppable or _digest(part) not in known)
    return "\n\n".join((prompt("resume"), *new)) + "\n"


def told(request: AgentRequest, texts: Sequence[str]) -> str:
    """Write the message for a running agent about the last of the `texts` that were added since its request."""
    contract = request.contract
    contract = contract and contract.model_copy(update={"requirements": (*contract.requirements, *texts)})
    now = request.model_copy(update={"contract": contract, "added": (*request.added, *texts)})
    known = set(material(request))
    return "\n\n".join((prompt("told"), *(part for part in material(now) if part not in known))) + "\n"


def _parts(request: AgentRequest, outlined: bool = True) -> list[str]:
    return [*re.split(r"\n\n(?=# )", fixed(request, outlined=outlined)), *material(request)]


def _digest(part: str) -> str:
    return hashlib.sha256(part.encode(errors="replace")).hexdigest()[:16]
