"""Works out which column of a fault log holds what."""

import re
from collections import Counter
from typing import Callable

from faultline.fit.event_words import closes_a_ticket, kinds_of
from faultline.fit.messages import LogError, WrongFile, quoted
from faultline.fit.table import LONGEST_NAME, Header, plain_name, words_of

# Earlier names are preferred. A name with a ? counts only if its column's cells confirm it.
USUAL_NAMES = {
    "node": "node nodeid nodename host hostname hostid server serverid machine servername "
            "machinename kubernetesnode k8snode nodelist hostlist nodes? hosts? affectednodes? "
            "affectednode affectedhost cmdbci configurationitem instance computer asset",
    "start": "start starttime timestart started startedat startdate faultstart begin failedat "
             "downat startsat startts starttimestamp startdatetime begintime outagestart downsince "
             "activeat firedat failuretime faulttime failed? down? downtime? detected? detectedat "
             "occurredat opened? openedat opentime opendate dateopened eventtime time timestamp "
             "datetime date firstseen firsttimestamp reported? reportedat created? createdat "
             "createdon createddate syscreatedon ts from? since?",
    "end": "end endtime timeend ended endedat enddate faultend repaired repairedat resolved "
           "resolvedat upat endsat endts endtimestamp enddatetime outageend resolutiondate "
           "resolvedon resolveddate resolvedtime dateresolved restored? restoredat recovered? "
           "recoveredat returned? returnedat cleared? clearedat fixed? fixedat finish? finished? "
           "finishedat finishtime stop? stoptime closed? closedat closedon closeddate closetime "
           "closedate dateclosed completed? completedat repairtime? recoverytime? up? uptime? "
           "to? until?",
    "duration": "duration downtime outage outageduration repairtime repairduration repair down "
                "timetorepair ttr mttr timetoresolve resolutiontime recoverytime elapsed length",
    "event": "eventtype event action status state newstate transition alertstate",
    "category": "category faultcategory class faulttype failuretype mode cause reason alertname "
                "xid type component components rootcause errorcode errortype error fault failure "
                "eventtype event",
    "state": "state status alertstate incidentstate",
    "resolution": "resolution closecode resolutioncode",
    "rack": "rack rackid rackname racknumber rackno cabinet",
    "pod": "pod podid podname superpod scalableunit",
}
SACCTMGR = "sacctmgr show events -P Start=2025-01-01"
_UNITS = {word: unit for unit, words in {
    "ms": "ms millis milliseconds", "s": "s sec secs seconds", "min": "min mins minutes",
    "h": "h hr hrs hours", "d": "d days"}.items() for word in words.split()}
_FILLER_WORDS = {"utc", "gmt", "local", "unix", "epoch", "in", "u", "total", *_UNITS}
_DATE = re.compile(r"\d[-/.]\w+[-/.]\d|^\d{9}|\b(jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec)"
                   r"\w*[.,]? +\d", re.I)
_CLOCK = re.compile(r"\d\d?[:.]\d\d([:.][\d.]+)? ?([AaPp][Mm]|Z|UTC|[-+][\d:]+)?")
_BARE_DAY = re.compile(r"(?:(?:\d+|[A-Za-z]+)[-/., ]{1,2}){2}\d+")


def unit_in(name: str) -> str | None:
    """The unit that a column's name states, such as min for downtime_minutes."""
    words = words_of(name)
    return _UNITS.get(words[-1]) or (len(words[0]) > 2 and _UNITS.get(words[0]) or None) if (
        words) else None


def is_bare_day(text: str) -> bool:
    return bool(_BARE_DAY.fullmatch(text[:LONGEST_NAME]))


def _forms(name: str) -> set[str]:
    """The plain names that a name may stand for, as Start (UTC) does for start."""
    name = re.sub(r"(?i)^custom field \((.*)\)$", r"\1", name[:LONGEST_NAME])
    last = re.sub(r"\.(name|value|display_value)$", "", name).split(".")[-1]
    return {plain_name(name), plain_name(last), plain_name(name).removesuffix("utc"),
            "".join(word for word in words_of(last) if word not in _FILLER_WORDS)}


class _Choice:
    def __init__(self, header: Header) -> None:
        self.header, self.names = header, header.names
        self.places: dict[str, int] = {}
        self.named: dict[str, list[int]] = {}
        for at, name in enumerate(header.names):
            for form in _forms(name):
                self.named.setdefault(form, []).append(at)

    def cells(self, at: int) -> list[str]:
        return [cell[:LONGEST_NAME] for cell in self.header.sample(at) if cell]

    def mostly(self, at: int, test: Callable[[str], object]) -> bool:
        cells = self.cells(at)
        return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)

    def has_dates(self, at: int) -> bool:
        return any(map(_DATE.search, self.cells(at)))

    def has_times(self, at: int) -> bool:
        """Whether the cells look like times. A column named resolved may only say yes or no."""
        cells = set(self.cells(at))
        return any(re.search(r"\d", cell) for cell in cells) and not cells <= {"0", "1"}

    def find(self, role: str, fits: Callable[[int], bool] | None = None) -> None:
        """Takes the column with the best name, among those whose cells fit the role."""
        ranked = []
        for rank, usual in enumerate(USUAL_NAMES[role].split()):
            for at in self.named.get(usual.rstrip("?"), []):
                is_confirmed = not usual.endswith("?") or (
                    not self.mostly(at, str.isdigit) if role == "node" else self.has_dates(at))
                if at not in self.places.values() and is_confirmed and (not fits or fits(at)):
                    ranked.append(((rank, self.names[at].count(".")), at))
        if role in self.places or not ranked:
            return
        (best, at), *others = sorted(ranked)
        others = [(rank, other) for rank, other in others
                  if other != at and (not self.cells(at) or self.header.sample(other)
                                      != self.header.sample(at))]
        name = self.names[at]
        if others and others[0][0] == best and role in ("node", "start", "end", "event"):
            raise LogError(f"{quoted(name)} and {quoted(self.names[others[0][1]])} could both "
                           f"be the {role}; rename one, or choose with --column {role}=NAME")
        self.places[role] = at
        rivals = [other for _, other in others
                  if role == "node" or not self.mostly(other, _CLOCK.fullmatch)]
        if rivals and (role == "node" or role == "end" and self.has_dates(at)):
            self.places[f"other {role}"] = rivals[0]
        if rivals and plain_name(name) != role and role not in ("state", "resolution", "event"):
            self.header.notes.append(
                f"took {quoted(name)} as the {role}, not {quoted(self.names[rivals[0]])}; "
                f"to choose, add --column {role}=NAME")

    def has_events(self, at: int, words: dict[str, str], surely: bool) -> bool:
        """Whether a column's words start and end faults. A ticket's status does not: most tickets
        are closed, with no row that opens them."""
        counts = Counter(self.cells(at))
        kinds = kinds_of(list(counts), words)
        starts, ends, unknown = (sum(counts[text] for text in counts if kinds[text] == kind)
                                 for kind in ("start", "end", None))
        if any(closes_a_ticket(text) and count > 1.5 * starts for text, count in counts.items()):
            return False
        if surely:
            return 0 < starts < 5 * ends and 2 * unknown < sum(counts.values())
        return ends + unknown > 0

    def join_clock(self, role: str) -> None:
        """Finds the role's second column, if the day and the time of day have one each."""
        def stem(at: int) -> str:
            return re.sub("date|day|time|clock|utc", "", plain_name(self.names[at]))

        at = self.places[role]
        is_clock = bool(self.cells(at)) and self.mostly(at, _CLOCK.fullmatch)
        if not (is_clock or self.mostly(at, is_bare_day)):
            return
        for other in range(len(self.names)):
            if other not in self.places.values() and stem(other) == stem(at) and (
                    self.mostly(other, is_bare_day) if is_clock
                    else self.mostly(other, _CLOCK.fullmatch)):
                self.places[role], self.places[f"{role} clock"] = (
                    (other, at) if is_clock else (at, other))
                return


def _refuse_other_output(names: list[str]) -> None:
    if {"REASON", "TIMESTAMP", "NODELIST"} <= set(names):
        raise WrongFile("sinfo -R lists only the nodes that are out now, and no fault that was "
                        f"mended; save the output of {SACCTMGR}")
    if {"State", "Start", "End"} <= set(names) and not {"JobID", "JobIDRaw"}.isdisjoint(names):
        raise WrongFile("sacct lists jobs, not faults; give it with --sacct, and as the log save "
                        f"the output of {SACCTMGR}")


def _find_ends(choice: _Choice, given: dict[str, str], words: dict[str, str]) -> None:
    """Finds a column of ends, of events or of durations, whichever the cells confirm first."""
    def is_length(at: int) -> bool:
        return bool(choice.cells(at)) and not choice.has_dates(at) and choice.mostly(
            at, lambda cell: re.search(r"\d", cell))

    def has_pairs(at: int) -> bool:
        return choice.has_events(at, words, surely=True)

    tries: list[tuple[str, Callable[[int], bool] | None]] = [
        ("end", choice.has_times), ("event", has_pairs), ("duration", is_length), ("end", None)]
    if "end" in given:
        tries = [("event", has_pairs)]
    for role, fits in tries:
        if role not in given and not {"end", "event", "duration"} & choice.places.keys():
            choice.find(role, fits)
    if {"end", "event", "duration"} & choice.places.keys() or "event" in given:
        return
    for usual in ("reason", "type", "category", "message"):
        for at in filter(has_pairs, choice.named.get(usual, [])):
            choice.places["event"] = at
            if usual == "reason" and "category" not in given:
                choice.places["category"] = at
            return
    if "end" not in given:  # pairing then names the word that it does not know
        choice.find("event", lambda at: choice.has_events(at, words, surely=False))


def choose_columns(header: Header, given: dict[str, str], words: dict[str, str]) -> dict[str, int]:
    """An empty name in `given` says that the log has no such column."""
    if not given.get("node"):
        _refuse_other_output(header.names)
    choice = _Choice(header)
    places, folded = choice.places, [name.casefold() for name in header.names]
    for role, name in given.items():
        if name and name.casefold() not in folded:
            raise LogError(f"no column is named {quoted(name)}; correct --column {role}=")
        if name:
            places[role] = (header.names.index(name) if name in header.names
                            else folded.index(name.casefold()))
    for role, fits in (("node", lambda at: bool(choice.cells(at))), ("start", choice.has_times)):
        if role not in given:
            choice.find(role, fits)
            choice.find(role)
        if role not in places and (role == "start" or role not in given):
            raise LogError(f"no column gives a fault's {role}; name it with --column {role}=NAME"
                           + (", or say with --column node= that all faults are the job's"
                              if role == "node" else ""))
    choice.join_clock("start")
    _find_ends(choice, given, words)
    if not ({"end", "event", "duration"} & places.keys() or "end" in given):
        raise LogError("no column gives a fault's end; name it with --column end=NAME or --column "
                       "duration=NAME, or the one that tells starts from ends with --column "
                       "event=NAME, or say that there is none with --column end=")
    if "end" in places:
        choice.join_clock("end")
    for role in ("category", "state", "resolution", "rack", "pod"):
        is_irrelevant = {"pod": "rack" not in places, "state": "event" in places}.get(role)
        if role not in given and not is_irrelevant:
            choice.find(role, lambda at: bool(choice.cells(at)))
            choice.find(role)
    return places


def choose_rack_columns(header: Header) -> dict[str, int]:
    choice = _Choice(header)
    for role in ("node", "rack", "pod"):
        choice.find(role)
    if not {"node", "rack"} <= choice.places.keys():
        raise LogError("a map of racks needs a header with node and rack, and may have pod")
    return choice.places
