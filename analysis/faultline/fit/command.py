"""From options to a fit and its files, for faultline-fit and faultline.fit alike."""

import argparse
from pathlib import Path
from typing import Callable

from faultline._outputs import write_whole
from faultline._progress import progress_bar
from faultline.answers import Fit
from faultline.fit import files, findings, page, scenario, toml
from faultline.fit.backtest import BacktestOptions, backtest
from faultline.fit.log import read_log
from faultline.fit.log_options import log_files, log_options
from faultline.fit.messages import LogError
from faultline.fit.model import fit_model
from faultline.fit.restarts import fit_restarts
from faultline.fit.summary import summary

_SCENARIO_BYTES = 8 << 20
_LEAST_REPLAY_BYTES = 14  # the least that one fault takes in a replay


def outputs_of(options: argparse.Namespace) -> dict[str, Path]:
    paths = {"modes": options.output, "priors": options.output.with_suffix(".priors.toml"),
             "page": None if options.no_page else options.output.with_suffix(".html"),
             "replay": options.replay}
    return {name: path for name, path in paths.items() if path}


def _check_replay_size(size: int) -> None:
    if size > _SCENARIO_BYTES:
        raise LogError(f"--replay: the file would exceed a scenario's {_SCENARIO_BYTES >> 20} MiB, "
                       "some 300,000 faults; choose a shorter period with --since and --until")


def fit_log(options: argparse.Namespace, outputs: dict[str, Path], tell: Callable[[str], None],
            shows_progress: bool | None = None) -> Fit:
    """Writes the `outputs`, and gives `tell` each note. Raises LogError, RunError or OSError."""
    files.check_outputs([("--replay" if name == "replay" else "-o", path)
                         for name, path in outputs.items()], log_files(options), options.force)
    reading = log_options(options)
    restart, notes = fit_restarts(options.sacct, reading.times) if options.sacct else (None, [])
    log = read_log(options.log, reading)
    notes = log.notes + notes
    for note in notes:
        tell(note)
    _check_replay_size(_LEAST_REPLAY_BYTES * len(log.faults) if options.replay else 0)
    tested = None
    if options.backtest:
        with progress_bar(shows_progress) as progress:
            tested = backtest(log, BacktestOptions(options.backtest, options.draws, options.age,
                                                   options.job_nodes), progress)
    model = fit_model(log, options.age, today=options.today)
    lines = [*findings.sentences(model), "", *findings.aligned(findings.modes(model))]
    if restart:
        lines += ["", f"Restart: {restart.in_words()}."]
    if tested is not None:
        lines += ["", *findings.aligned(findings.backtest(tested)), *findings.verdict(tested)]

    def text(remarks: list[str], tables: toml.Tables) -> str:
        if restart:
            tables = {("recovery",): {"restart": restart.written()}} | tables
        if options.scenario:
            tables = scenario.with_job(tables, options.cluster_nodes, options.job_nodes)
            remarks = [*remarks, "", "The job, its checkpoints and its recovery times are "
                       "examples" + (", but for restart." if restart else ".")]
        return toml.text(remarks, tables)

    source, tables = options.log.name, scenario.fitted_tables(model, options.cluster_nodes)
    if restart:
        tables = toml.merged(tables, scenario.restart_prior(restart))
    if options.today:
        tables = toml.merged(scenario.today_tables(model, options.cluster_nodes), tables)
    texts = {"modes": text([f"Fitted to {source}. Modes of bursts are for a cluster of "
                            f"{options.cluster_nodes:,} nodes.", *lines], tables),
             "priors": toml.text([f"Another name for the fit to {source}, which has its [prior]."],
                                 {(): {"include": [options.output.name]}})}
    if "replay" in outputs:
        texts["replay"] = text([f"Replays {source}."],
                               scenario.replayed_tables(log, model.repairs.warmup))
        _check_replay_size(len(texts["replay"].encode()))
    if "page" in outputs:
        texts["page"] = page.html(f"The fit to {source}", model, notes, tested)
    write_whole({path: texts[name].encode() for name, path in outputs.items()})
    return Fit(summary(log, model, tested), "\n".join(lines), texts["modes"])


def failure_text(error: OSError, options: argparse.Namespace) -> str:
    return f"{error.filename or options.output}: {error.strerror}; mend that and run again"
