"""Which column of a fault log means what."""

import re

from faultline.fit.messages import LogError, quoted
from faultline.fit.table import plain_name

# The first name that a header has wins.
USUAL_NAMES = {
    "node": "node nodeid nodename host hostname hostid server serverid machine",
    "start": "start starttime timestart started startedat startdate faultstart begin failedat "
             "downat eventtime time timestamp datetime date",
    "end": "end endtime timeend ended endedat enddate faultend repaired repairedat resolved "
           "resolvedat upat",
    "event": "eventtype event action status",
    "category": "category faultcategory class faulttype failuretype mode cause reason type "
                "component",
    "state": "state",
    "rack": "rack rackid rackname racknumber rackno cabinet",
    "pod": "pod podid podname superpod scalableunit",
}
UNIT_SUFFIX = re.compile(r"[\W_](ms|s|secs?|seconds|mins?|minutes|h|hrs?|hours|d|days)\W*$", re.I)


def _usual(role: str, header: list[str], taken: list[int]) -> int | None:
    names = [{plain_name(name), plain_name(UNIT_SUFFIX.sub("", name.split(".")[-1])),
              plain_name(name).removesuffix("utc")} for name in header]
    for usual in USUAL_NAMES[role].split():
        found = [at for at, forms in enumerate(names) if usual in forms and at not in taken]
        if len(found) > 1:
            raise LogError(f"{quoted(header[found[0]])} and {quoted(header[found[1]])} could both "
                           f"be the {role}; rename one, or choose with --column {role}=NAME")
        if found:
            return found[0]
    return None


def choose_rack_columns(header: list[str]) -> dict[str, int]:
    places = {role: at for role in ("node", "rack", "pod")
              if (at := _usual(role, header, [])) is not None}
    if not {"node", "rack"} <= places.keys():
        raise LogError("a map of racks needs the columns node and rack, and may have pod")
    return places


def choose_columns(header: list[str], given: dict[str, str]) -> dict[str, int]:
    """An empty name in `given` says that the log has no such column."""
    places: dict[str, int] = {}
    folded = [name.casefold() for name in header]
    for role, name in given.items():
        if name and name.casefold() not in folded:
            raise LogError(f"no column is named {quoted(name)}; correct --column {role}=")
        if name:
            places[role] = header.index(name) if name in header else folded.index(name.casefold())
    for role in USUAL_NAMES:
        is_moot = ((role == "end" and "event" in places) or (role == "event" and "end" in places)
                   or (role == "state" and not {"nodename", "reason"} <= set(folded)))
        if role not in given and not is_moot:
            if (at := _usual(role, header, list(places.values()))) is not None:
                places[role] = at
    for role in ("node", "start"):
        if role not in places:
            raise LogError(f"no column gives a fault's {role}; name it with --column {role}=NAME")
    if not ({"end", "event"} & places.keys() or "end" in given):
        raise LogError("no column gives a fault's end; name it with --column end=NAME, or the one "
                       "that tells starts from ends with --column event=NAME, or say that there "
                       "is none with --column end=")
    if plain_name(header[places["start"]]) == "time" and "date" in folded and "start" not in given:
        raise LogError("the date and the time are in two columns; join them into one")
    return places
