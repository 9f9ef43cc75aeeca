"""One result file. docs/reference/result-file.md describes its format."""

import json
import mmap
import os
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Iterator, NamedTuple

import h5py
import pandas as pd
import xarray as xr

from faultline import _engine
from faultline._arrays import lazy_samples, load_group, with_date_indexes
from faultline._outputs import write_whole
from faultline._summary import summary_frame
from faultline._values import scenario_of
from faultline.errors import InputError, RunError

FORMAT_VERSION = 1
_BEST_COMPRESSION = 1100  # of gzip, should the file be repacked
_DAMAGE = (OSError, LookupError, RuntimeError, TypeError, ValueError, AttributeError, OverflowError)
_Path = tuple[str, ...]
_HISTORY = ["run", "group", "job", "team", "gpus", "submitted", "start", "end", "ended",
            "first_node", "nodes"]


class _Labels(NamedTuple):
    long_name: str
    units: str


class Contents(NamedTuple):
    """An open result file, and what is read of it at once."""

    file: h5py.File
    attrs: dict[str, Any]
    scenario: str
    summary: xr.Dataset
    nested: dict[_Path, _Labels]  # of the measures that lie in groups under /summary
    json: dict[str, Any]


class ResultError(Exception):
    """The file cannot be read as a result, or does not hold what was asked for."""


def _plausible(group: h5py.Group) -> h5py.Group:
    """A small file can declare an array of any size, which reading would have to fill."""
    for item in group.values():
        if isinstance(item, h5py.Dataset) and (
                item.size * item.dtype.itemsize > _BEST_COMPRESSION * item.id.get_storage_size()):
            raise ValueError(f"{item.name} is larger than what is stored of it")
    return group


def _labelled(group: h5py.Group, path: _Path = ()) -> Iterator[tuple[_Path, Any]]:
    """Yields whatever has a long name, at any depth, with the real names of its path."""
    for link, item in group.items():
        own = (*path, str(item.attrs.get("name", link)))
        if "long_name" in item.attrs:
            yield own, item
        elif isinstance(item, h5py.Group):
            yield from _labelled(item, own)


def _open(path: Path) -> h5py.File:
    # A result never changes, so it needs no lock, and Lustre and NFS may have none. But HDF5
    # refuses that if the process has the file open with a lock already.
    try:
        return h5py.File(path, "r", locking=False)
    except (OSError, ValueError):
        return h5py.File(path, "r")


class Result:
    """Times are in hours. `samples` has a handle of its own, so it stays readable after close().

    `kind` is "run", or the command that wrote a study, whose figures are in `data`.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._contents = self._read(self.path)
        self.kind = str(self.attrs.get("kind", "run"))
        self.json: dict[str, Any] = self._contents.json

    def __enter__(self) -> "Result":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<faultline.Result {str(self.path)!r}: {self.json['trajectories']:,} trajectories>"

    def _repr_html_(self) -> str:
        from faultline._notebook import result_html  # only now, as it imports matplotlib
        return result_html(self)

    def close(self) -> None:
        self._file.close()

    def save(self, path: str | os.PathLike[str], force: bool = False) -> None:
        """Writes the result file, whole or not at all. With `force` it replaces one that exists."""
        self._need_open()
        target = Path(path).expanduser()
        if target.exists() and not (force and target.is_file()):
            raise InputError(f"{target}: exists; choose another name, or replace a file with "
                             "force=True")
        try:
            with mmap.mmap(self._file.id.get_vfd_handle(), 0, access=mmap.ACCESS_READ) as content:
                write_whole({target: content})
        except OSError as error:
            raise RunError(f"cannot write {target}: {error.strerror}") from error

    @property
    def attrs(self) -> dict[str, Any]:
        """The file's attributes."""
        return self._contents.attrs

    @property
    def scenario(self) -> str:
        """The resolved scenario, as TOML."""
        return self._contents.scenario

    @cached_property
    def text(self) -> str:
        """What `faultline summary` prints. This needs the engine."""
        return _engine.call(["summary", "--", str(self.path)], quiet=True).text

    @cached_property
    def winner(self) -> dict[str, Any]:
        """The scenario that optimize or plan chose, which can be run as it is."""
        if not isinstance(toml := self.json.get("scenario"), str):
            raise ResultError(f"{self.path}: has no winner; a finished optimize or plan has one")
        return scenario_of(toml)

    @property
    def title(self) -> str:
        """The scenario's title, or else the file's name."""
        return str(self.json["title"] or self.path.name)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each measure and a column for each statistic.

        A row is named by the measure's path: "goodput", "time.lost" or "jobs.small.queue_time".
        """
        self._need_run("summary")
        with self._reading():
            return summary_frame(self.json)

    def group(self, path: str) -> pd.DataFrame:
        """The rows of `summary` under a path, such as "time" or "jobs.small", named from there."""
        rows = self.summary[self.summary.index.str.startswith(f"{path}.")]
        if rows.empty:
            raise ResultError(f"{self.path}: has no group of measures called {path}")
        return rows.rename(index=lambda name: name[len(path) + 1:])

    def subgroups(self, path: str) -> list[str]:
        """The names of the groups directly under a path, as of each job under "jobs"."""
        return list(dict.fromkeys(parts[depth] for parts in self._contents.nested
                                  for depth in range(len(parts) - 1)
                                  if ".".join(parts[:depth]) == path))

    @cached_property
    def data(self) -> xr.Dataset:
        """The arrays of a study; for a sweep, a cube with a dimension for each key."""
        if self.kind == "run":
            raise ResultError(f"{self.path}: is one run, and not a study; use its summary")
        return with_date_indexes(self._load("/", "data"))

    @cached_property
    def paragraphs(self) -> list[dict[str, Any]]:
        """What a study printed: each has a "text", and the "rows" of a table under it."""
        if self.kind == "run":
            return []
        with self._reading():
            return list(json.loads(self._summary["page"].item())["paragraphs"])

    @cached_property
    def curves(self) -> xr.Dataset:
        """Service reliability by deadline, R(t) and A(t), each with _low, _high and _stderr."""
        return self._load("curves", "curves")

    @cached_property
    def samples(self) -> xr.Dataset:
        """One row for each trajectory. Values are read from disk only when they are used."""
        self._need_run("samples")
        with self._reading():
            if "samples" in self._file:
                first = int(self.attrs["first_trajectory"])
                return lazy_samples(_plausible(self._file["samples"]), first)
        remedy = "run with run.samples = true" if self.json["trajectories"] else "resume it"
        raise ResultError(f"{self.path}: has no samples; {remedy}")

    @cached_property
    def fabric(self) -> xr.Dataset:
        """Bus bandwidths and link loads of the network. It is empty if there is none."""
        return self._load("fabric", "network") if "fabric" in self._file else xr.Dataset()

    @cached_property
    def earlier_samplers(self) -> pd.DataFrame:
        """The trajectories from `first` up to `end` that another `sampler_version` drew than the
        one in `attrs`. A study also has their `round` and `point`. Usually there are none.
        """
        columns = [*([] if self.kind == "run" else ["round", "point"]),
                   "first", "end", "sampler_version"]
        self._need_open()
        if "earlier_samplers" not in self._file:
            return pd.DataFrame(columns=columns, dtype=int)
        data = self._load("earlier_samplers", "earlier samplers")
        with self._reading():
            return pd.DataFrame({name: data[name].values for name in columns})

    def distribution(self, measure: str) -> xr.Dataset:
        """The histogram and quantiles of a measure, named as in `summary`."""
        what = f"distribution of {measure}"
        self._need_open()
        with self._reading():
            for path, group in _labelled(self._file.get("distributions", {})):
                if ".".join(path) == measure:
                    return self._load(group.name, what)
        raise ResultError(f"{self.path}: has no {what}")

    def trace(self, which: str) -> pd.DataFrame:
        """The spans of the "median" or "worst" trajectory by goodput; its number is in attrs."""
        spans = self._load(f"traces/{which}", f"trace called {which}")
        frame = pd.DataFrame(columns=["start", "end", "account", "mode"])
        with self._reading():
            if "start" in spans:
                modes = [*self.json["failures"], None]  # index -1 is no mode
                frame = pd.DataFrame({
                    "start": spans["start"].values,
                    "end": spans["end"].values,
                    "account": self._summary["account"].values[spans["account"].values],
                    "mode": [modes[index] for index in spans["mode"].values],
                })
            frame.attrs = {"trajectory": int(spans.attrs["trajectory"]),
                           "whole": bool(spans.attrs["whole"])}
        return frame

    def history(self) -> pd.DataFrame:
        """The runs of a shared cluster's jobs in one trajectory, with a row for each range of nodes
        that a run held.

        Its attrs have the `trajectory`, the cluster's `nodes`, the time `until` which no run is
        missing, and whether that is the `whole` measured time.
        """
        if "cluster" not in self.json:
            raise ResultError(f"{self.path}: is no run of a shared cluster, so it has no history")
        self._need_open()
        frame = pd.DataFrame(columns=_HISTORY)
        frame.attrs = {"trajectory": 0, "nodes": 0, "until": 0.0, "whole": False}
        if "history" not in self._file:
            return frame
        data = self._load("history", "history")
        with self._reading():
            if "run" in data:
                runs = data.isel(run=data["range_run"].values)
                columns = {name: runs[name].values for name in _HISTORY}
                names = list(data["team_name"].values) if "team_name" in data else []
                teams = [*names, None]
                frame = pd.DataFrame(columns).astype({"run": int}).assign(
                    group=data["group_name"].values[columns["group"]],
                    team=[teams[index] for index in columns["team"]],  # index -1 is no team
                    ended=data["ending"].values[columns["ended"]])
            frame.attrs = {"trajectory": int(data.attrs["trajectory"]),
                           "nodes": int(data.attrs["nodes"]), "until": float(data.attrs["until"]),
                           "whole": bool(data.attrs["whole"])}
        return frame

    def bad_day(self, service: str) -> pd.DataFrame:
        """A service's worst stored day, with a row for each time in which nothing changes.

        Its attrs have the `trajectory`, and the number of `days` that it is the worst of. It is
        empty if the file has none.
        """
        if service not in self.json.get("services", {}):
            raise ResultError(f"{self.path}: has no service called {service}")
        self._need_open()
        with self._reading():
            for group in self._file.get("bad_days", {}).values():
                if group.attrs["service"] == service:
                    day = self._load(group.name, "bad day")
                    frame = day.to_dataframe().rename_axis("start").reset_index()
                    frame.insert(1, "end", [*frame["start"][1:], float(day.attrs["end"])])
                    frame.attrs = {name: int(day.attrs[name]) for name in ("trajectory", "days")}
                    return frame
        return pd.DataFrame()

    def long_name(self, measure: str) -> str:
        """What a measure is, in words."""
        return self._label(measure, "long_name")

    def units(self, measure: str) -> str:
        """The unit of a measure, such as "h"; it is "1" for a count or a share."""
        return self._label(measure, "units")

    def setting(self, name: str) -> float | None:
        """One of work, deadline, min_goodput and spares; None if the scenario has none."""
        with self._reading():
            return float(self._summary[name]) if name in self._summary else None

    @property
    def _file(self) -> h5py.File:
        return self._contents.file

    @property
    def _summary(self) -> xr.Dataset:
        return self._contents.summary

    def _need_run(self, what: str) -> None:
        if self.kind != "run":
            raise ResultError(
                f"{self.path}: is from faultline {self.kind}, and has no {what}; use its data")

    def _need_open(self) -> None:
        if not self._file:
            raise ResultError(f"{self.path}: is closed")

    def _label(self, measure: str, attribute: str) -> str:
        for path, nested in self._contents.nested.items():
            if ".".join(path) == measure:
                return str(getattr(nested, attribute))
        # The members of a table by account or by mode share its labels.
        return str(self._summary[measure.partition(".")[0]].attrs[attribute])

    def _load(self, path: str, what: str) -> xr.Dataset:
        self._need_open()
        with self._reading():
            if path not in self._file:
                raise ResultError(f"{self.path}: has no {what}")
            return load_group(_plausible(self._file[path]))

    def _foreign(self) -> ResultError:
        return ResultError(
            f"{self.path}: is not a Faultline result; name a file that faultline run wrote")

    def _read(self, path: Path) -> Contents:
        self._check_signature(path)
        with self._reading(), ExitStack() as on_failure:
            file = on_failure.enter_context(_open(path))
            self._check_format(file)
            attrs = dict(file.attrs)
            holder = file if str(attrs.get("kind", "run")) == "run" else file["summary"]
            scenario = _plausible(holder)["scenario"].asstr()[()]
            summary = load_group(_plausible(file["summary"]))
            nested = {parts: _Labels(item.attrs["long_name"], item.attrs["units"])
                      for parts, item in _labelled(file["summary"])
                      if len(parts) > 1 and "name" in item.attrs}
            fields = json.loads(summary["json"].item())
            if not (isinstance(scenario, str) and isinstance(fields["title"], str)
                    and isinstance(fields["trajectories"], int)):
                raise TypeError("its scenario, title or count of trajectories is of another type")
            on_failure.pop_all()
        return Contents(file, attrs, scenario, summary, nested, fields)

    def _check_signature(self, path: Path) -> None:
        try:
            with path.open("rb") as file:
                if file.read(4) != b"\x89HDF":
                    raise self._foreign()
        except OSError as error:
            raise ResultError(
                f"{self.path}: cannot be read: {error.strerror}; check the path") from None

    def _check_format(self, file: h5py.File) -> None:
        name = file.attrs.get("format")
        if not isinstance(name, str) or name not in ("faultline", "faultline-study"):
            raise self._foreign()
        version = file.attrs["format_version"]
        if version > FORMAT_VERSION:
            raise ResultError(f"{self.path}: has the newer format version {version}, and this "
                              f"package reads up to {FORMAT_VERSION}; upgrade Faultline")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise ResultError(f"{self.path}: is truncated or damaged ({error}); "
                              "copy it again, or repeat the run") from None
