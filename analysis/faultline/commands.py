"""The commands of the program faultline, as functions. docs/how-to/python.md describes them.

Each long option of a command is a keyword, with _ for -. The options go to the very code that reads
the command line, so one that is not named here works too.
"""

import json
from os import PathLike
from pathlib import Path
from typing import Any, Mapping, Sequence

import xarray as xr

from faultline import _engine
from faultline._computed import ComputedResult, temporary_file
from faultline._progress import Counter
from faultline._values import assignments, axes, option_words, path_text, scenario_text
from faultline.answers import Answer
from faultline.errors import InputError
from faultline.result import Result

File = str | PathLike[str]
Scenario = File | Mapping[str, Any]  # a TOML file, or its tables as nested dicts
Settings = Mapping[str, Any]  # values by their dotted keys, or nested dicts
Grid = Mapping[Any, Any]  # the values of each key, or of each tuple of keys that vary together
ProgressOption = bool | Counter | None  # None shows a bar on a terminal or in a notebook

_CONVERTERS = {"set": assignments, "set_b": assignments, "vary": axes}


def _files_of(scenarios: Sequence[Scenario]) -> tuple[list[str], dict[int, str]]:
    """The name of each scenario, and the TOML of those that are dicts."""
    names, texts = [], {}
    for index, scenario in enumerate(scenarios):
        if isinstance(scenario, Mapping):
            names.append("scenario" if len(scenarios) == 1 else f"scenario {'AB'[index]}")
            texts[index] = scenario_text(scenario)
        else:
            names.append(path_text(scenario, "scenario"))
    return names, texts


def _command_line(command: str, files: Sequence[str], options: Mapping[str, Any]) -> list[str]:
    converted = {name: _CONVERTERS[name](value) if name in _CONVERTERS else value
                 for name, value in options.items()}
    return [command, *option_words(converted), "--", *files]


def _sample(command: str, scenarios: Sequence[Scenario], output: File | None,
            progress: ProgressOption, **options: Any) -> Result:
    files, texts = _files_of(scenarios)

    def call(file: Path | None) -> _engine.Reply:
        words = _command_line(command, files, options | {"output": file})
        return _engine.call(words, texts, progress, has_output=output is not None)

    if output is not None:
        path = Path(path_text(output, "output"))
        return ComputedResult(path, call(path), path)
    if options.get("resume"):
        raise InputError("resume: there is no result to go on from; name it with output=")
    stem = Path(files[0]).stem
    if command == "run":
        return ComputedResult(Path(f"{stem}.h5"), call(None))
    with temporary_file(f"{stem}.{command}.h5") as file:
        return ComputedResult(Path(file.name), call(file), file)


def run(scenario: Scenario, *, trajectories: int | None = None, seed: int | None = None,
        set: Settings | None = None, threads: int | None = None, output: File | None = None,
        progress: ProgressOption = None, **options: Any) -> Result:
    """Samples a scenario. With no `output` it leaves no file, and `Result.save` can write one."""
    return _sample("run", [scenario], output, progress, trajectories=trajectories, seed=seed,
                   set=set, threads=threads, **options)


def sweep(scenario: Scenario, vary: Grid | None = None, *, trajectories: int | None = None,
          seed: int | None = None, set: Settings | None = None, threads: int | None = None,
          output: File | None = None, progress: ProgressOption = None,
          **options: Any) -> xr.Dataset:
    """Samples a grid of variants: that of `vary`, or else the scenario's [sweep].

    The dataset has a dimension for each key, and a variable for each measure's mean.
    """
    with _sample("sweep", [scenario], output, progress, vary=vary, trajectories=trajectories,
                 seed=seed, set=set, threads=threads, **options) as result:
        return result.data


def compare(a: Scenario, b: Scenario | None = None, *, set_b: Settings | None = None,
            trajectories: int | None = None, seed: int | None = None, set: Settings | None = None,
            threads: int | None = None, output: File | None = None, progress: ProgressOption = None,
            **options: Any) -> Result:
    """Tells how B differs from A, on the same failures. B is `b`, or `a` with `set_b`."""
    return _sample("compare", [a] if b is None else [a, b], output, progress, set_b=set_b,
                   trajectories=trajectories, seed=seed, set=set, threads=threads, **options)


def optimize(scenario: Scenario, vary: Grid | None = None, *, objective: str | None = None,
             require: str | Sequence[str] | None = None, trajectories: int | None = None,
             seed: int | None = None, set: Settings | None = None, threads: int | None = None,
             output: File | None = None, progress: ProgressOption = None, **options: Any) -> Result:
    """Finds the best variant that meets the requirements. `Result.winner` is its scenario."""
    return _sample("optimize", [scenario], output, progress, vary=vary, objective=objective,
                   require=require, trajectories=trajectories, seed=seed, set=set, threads=threads,
                   **options)


def plan(scenario: Scenario, *, confidence: float | str | None = None,
         trajectories: int | None = None, seed: int | None = None, set: Settings | None = None,
         threads: int | None = None, output: File | None = None, progress: ProgressOption = None,
         **options: Any) -> Result:
    """Finds the spares, checkpoint intervals and crews that meet the job's goal at the least cost.
    `Result.winner` is that scenario."""
    return _sample("plan", [scenario], output, progress, confidence=confidence,
                   trajectories=trajectories, seed=seed, set=set, threads=threads, **options)


def tornado(scenario: Scenario, *, key: str | Sequence[str] | None = None,
            factor: float | None = None, by: str | None = None, trajectories: int | None = None,
            seed: int | None = None, set: Settings | None = None, threads: int | None = None,
            output: File | None = None, progress: ProgressOption = None, **options: Any) -> Result:
    """Ranks the parameters by what improving each would gain."""
    return _sample("tornado", [scenario], output, progress, key=key, factor=factor, by=by,
                   trajectories=trajectories, seed=seed, set=set, threads=threads, **options)


def predict(scenario: Scenario, *, draws: int | None = None, trajectories: int | None = None,
            seed: int | None = None, set: Settings | None = None, threads: int | None = None,
            output: File | None = None, progress: ProgressOption = None, **options: Any) -> Result:
    """Samples a scenario whose inputs are uncertain, and tells how much better data would help."""
    return _sample("predict", [scenario], output, progress, draws=draws,
                   trajectories=trajectories, seed=seed, set=set, threads=threads, **options)


def _answer(reply: _engine.Reply) -> Answer:
    return Answer(json.loads(reply.json or "{}"), reply.text)


def check(scenario: Scenario, *, set: Settings | None = None, **options: Any) -> Answer:
    """Validates a scenario and estimates its answer in closed form. It samples nothing, unless
    `pilot=` gives a time for that."""
    files, texts = _files_of([scenario])
    words = _command_line("check", files, options | {"set": set, "json": True})
    return _answer(_engine.call(words, texts))


def diagnose(*files: File | Sequence[File], **options: Any) -> Answer:
    """Finds what hangs or slows a job, and the nodes to drain, from its dumps or telemetry."""
    paths = [path_text(path, "diagnose") for each in files
             for path in (each if isinstance(each, (list, tuple)) else [each])]
    words = _command_line("diagnose", paths, options)
    return _answer(_engine.call(words, has_output=options.get("output") is not None))
