"""Knows which words of a log begin a fault, and which end one."""

import re

from faultline.fit.table import plain_name, words_of

KINDS = ("start", "end", "skip")
# The first matching rule wins, so fault_end is an end, IDLE+DRAIN a start and pending neither.
_RULES = [(kind, re.compile(rf"\b({words})\b")) for kind, words in (
    ("skip", "pending|ack|acked|acknowledged?|investigating|progress|assigned|updated?|comment(ed)?"
             "|escalated|waiting|hold|diagnos.*|triaged?|suppressed|silenced|no ?data|info"
             "|power(ed|ing)? (down|up)"),
    ("start", "not ?(ready|responding|ok)|(in|under) repair|repairing|start(s|ed)?|begins?|began"
              "|(re)?open(ed)?|new|created|raised|trigger(ed)?|asserted|out of service"),
    ("end", "end(s|ed)?|clos(e|ed)|repair(ed)?|resolved?|recover(s|ed|y)?|resumed?|clear(ed)?"
            "|restored?|fixed|done|completed?|deasserted|returned|replaced|in service"),
    ("start", "down|fault[sy]?|fail(s|ed|ure|g)?|drain(ed|ing)?|drng|firing|alerting|alarm|problem"
              "|error|critical|outage|offline|unhealthy|unavailable|unreachable|cordon(ed)?"),
    ("end", "up|ok|ready|normal|inactive|online|healthy|available|uncordon(ed)?|undrain(ed)?"
            "|idle|alloc(ated)?|mix(ed)?"))]
_JOINED = re.compile(r"^(fault|failure|outage|node|host|link|down)(?=start|begin|end$|down|up$)")
_KUBERNETES = {"nodenotready": "start", "nodeready": "end"}
_TICKET_ENDS = {"closed", "resolved", "done", "fixed", "complete", "completed"}


def kind_of(text: str) -> str | None:
    words = _JOINED.sub(r"\1 ", " ".join(words_of(text)))
    return next((kind for kind, rule in _RULES if rule.search(words)), None if words else "skip")


def kinds_of(texts: list[str], given: dict[str, str]) -> dict[str, str | None]:
    """The kind of each text, or None if neither the rules nor the user's options know it."""
    if any(plain_name(text) == "nodenotready" for text in texts):
        # Among the many events of a Kubernetes node, only two say whether it works.
        kinds: dict[str, str | None] = {text: _KUBERNETES.get(plain_name(text), "skip")
                                        for text in texts}
    else:
        kinds = {text: kind_of(text) for text in texts}
    stages = [text for text in texts if plain_name(text) == "repair"]
    if any(kinds[text] == "end" for text in texts if text not in stages):
        kinds |= dict.fromkeys(stages, "skip")  # as in down, repair, up
    given = {word.casefold(): kind for word, kind in given.items()}
    return {text: given.get(text.casefold(), kinds[text]) for text in texts}


def closes_a_ticket(text: str) -> bool:
    return not _TICKET_ENDS.isdisjoint(words_of(text)[:1])
