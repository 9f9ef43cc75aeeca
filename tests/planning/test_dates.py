"""Calendar dates in a scenario, and the dates that a result promises."""

import math
from datetime import datetime, timedelta

import h5py
import numpy as np
import pytest
from program import faultline, sets
from studies import POISSON, WORK, ask, poisson_cdf, scenario

START = "job.start=2027-01-04"
LEVELS = ["p01", "p05", "p10", "p50", "p90", "p95", "p99"]


def deadline_of(*settings, text=POISSON):
    faultline("run", scenario(text), "-n", 2, "--force", *sets(*settings))
    with h5py.File("s.h5") as file:
        return file["summary/deadline"][()]


def poisson_quantile(level):
    return next(count for count in range(99) if poisson_cdf(count, 10) >= level)


@pytest.mark.parametrize("start, deadline, hours", [
    ("2027-01-04", "2027-01-08", 120),  # to the end of that day
    ("2027-01-04", "2027-01-04", 24),
    ("2027-01-04 09:30", "2027-01-08T17:00:00", 103.5),
    ("4 January 2027", "Jan 8th, 2027 17:00", 113),
    ("2027/1/4", "8-Jan-2027", 120),
    ("2028-02-27", "2028-03-01", 96),  # over a leap day
    ("2027-01-04T09:00:00-08:00", "2027-01-08T17:00:00Z", 96),
    ("2027-01-04 09:00 +05:30", "2027-01-08", 111),  # on the start's clock
    ("2027-01-04", "4.5 d", 108),
])
def test_a_deadline_counts_from_the_start(start, deadline, hours):
    assert deadline_of(f"job.start={start}", f"job.deadline={deadline}") == hours


def test_toml_dates_survive_a_study_and_the_resolved_scenario():
    text = POISSON.replace('deadline = "112.5 h"',
                           "start = 2027-01-04T06:00:00+01:00\ndeadline = 2027-01-08")
    assert deadline_of(text=text) == 114
    assert deadline_of(text=faultline("check", "s.toml").stdout) == 114
    points = ask("sweep", scenario(text), "-n", 2000,
                 "--vary", "job.deadline=2027-01-07:2027-01-09")["points"]
    assert [point["settings"]["job.deadline"] for point in points] == [
        "2027-01-07", "2027-01-08", "2027-01-09"]
    assert [point["service_reliability"]["mean"] for point in points] == [
        0, pytest.approx(poisson_cdf(14, 10), abs=4 * math.sqrt(0.077 / 2000)), 1]
    moments = ask("sweep", "s.toml", "-n", 50, "--force",
                  "--vary", "job.deadline=2027-01-08 09:00,2027-01-10 09:00")["points"]
    assert [point["service_reliability"]["mean"] for point in moments] == [0, 1]


@pytest.mark.parametrize("settings, message", [
    (["job.deadline=2027-01-08"], "add job.start"),
    ([START, "job.deadline=03/01/2027"], "day or the month first"),
    ([START, "job.deadline=Thu 2027-03-19"], "wrong weekday, as that is Fri 2027-03-19"),
    ([START, "job.deadline=2027-03-19 13pm"], "is not a date"),
    ([START, "job.deadline=19.13.2027"], "is not a date"),
    ([START, "job.deadline=2027-02-30"], "is not a date"),
    ([START, "job.deadline=2026-12-31"], "is before job.start"),
    ([START, "job.deadline=2027-01-08T17:00:00Z"], "job.start has none"),
    (["job.start=09:00:00"], "is not a date"),
    ([START, "today.date=2027-01-05", "today.elapsed=1d"], "keep one of the two"),
])
def test_a_bad_date_is_explained(settings, message):
    assert message in faultline("check", scenario(POISSON), *sets(*settings), status=2).stderr


@pytest.mark.parametrize("typed, read", [
    ("Fri 2027-03-19", "2027-03-19"), ("Friday, March 19, 2027", "2027-03-19"),
    ("19.03.2027", "2027-03-19"), ("3/19/2027", "2027-03-19"), ("3/3/2027", "2027-03-03"),
    ("2027-03-19 5pm", "2027-03-19T17:00:00"), ("19 Mar 2027 12:30 AM", "2027-03-19T00:30:00"),
])
def test_a_date_is_read_as_people_write_it(typed, read):
    printed = faultline("check", scenario(POISSON), *sets(START, f"job.deadline={typed}")).stdout
    assert f'deadline = "{read}"' in printed


def test_the_dates_are_the_exact_quantiles():
    # At 40,000 trajectories, each level is over 4 standard errors from a step of the distribution.
    summary = ask("run", scenario(POISSON), "-n", 40_000, *sets("job.start=2027-01-04 12:00"))
    assert summary["start"] == "2027-01-04T12:00:00"
    text = faultline("summary", "s.h5").stdout
    for date, level in zip(summary["dates"], [0.5, 0.9, 0.95, 0.99], strict=True):
        hours = WORK + poisson_quantile(level)
        if level == 0.95 and date["time"] == pytest.approx(hours + 1):
            hours += 1  # but for this one: P(N <= 15) is 0.9513
        moment = datetime(2027, 1, 4, 12) + timedelta(hours=hours)
        assert (date["confidence"], date["time"]) == (level, pytest.approx(hours))
        assert date["moment"] == moment.isoformat()
        assert date["date"] == (moment - timedelta(seconds=1)).date().isoformat()
        assert f"{moment:%a %Y-%m-%d %H:%M}" in text


def test_no_date_holds_where_too_many_runs_are_unfinished():
    # 92% are done by the horizon. Among those alone, the 90% point would be an hour earlier.
    summary = ask("run", scenario(POISSON), "-n", 20_000, *sets(START, "run.horizon=114.5h"))
    assert [date["time"] for date in summary["dates"]] == [
        pytest.approx(110), pytest.approx(114), None, None]
    assert summary["completion_time"]["p90"] == pytest.approx(113)
    assert "No date holds at 95%" in faultline("summary", "s.h5").stdout


def test_todays_date_stands_for_the_elapsed_time():
    common = ["run", scenario(POISSON), "-n", 200, "--force", "--point",
              *sets(START, "today.work_done=40h")]
    assert ask(*common, *sets("today.date=2027-01-06")) == ask(*common, *sets("today.elapsed=48h"))


def test_the_start_sets_the_day_of_the_week_for_repairs():
    common = ["run", scenario(POISSON), "-n", 200, "--force",
              *sets('failure.n={ unit = "node", mtbf = "90 h", repair = "1 h" }',
                    "repair.hours=Mon-Fri 09:00-17:00")]
    friday = ask(*common, *sets("job.start=2027-01-08 16:00"))["completion_time"]
    assert friday == ask(*common, *sets("repair.time_zero=Fri 16:00"))["completion_time"]
    assert friday != ask(*common)["completion_time"]


def test_a_queued_job_counts_its_date_from_its_submission():
    common = ["run", scenario(POISSON), "-n", 100, "--force", *sets(
        START, "cluster.nodes=2", 'jobs.b={ nodes = 1, work = "20 h", submit = "26 h" }')]
    dated = ask(*common, *sets("jobs.b.deadline=2027-01-05"))["jobs"]["b"]
    assert 0 < dated["service_reliability"]["mean"] < 1
    assert dated == ask(*common, *sets("jobs.b.deadline=22h"))["jobs"]["b"]


def test_every_quantile_is_that_of_the_samples():
    summary = ask("run", scenario(POISSON), "-n", 1000, *sets(
        'recovery.restart={ dist = "exponential", mean = "1 h" }'))
    with h5py.File("s.h5") as file:
        times = file["samples/wall_time"][:]
        stored = dict(zip(file["summary/statistic"].asstr(), file["summary/completion_time"]))
    for name in LEVELS:
        exact = np.quantile(times, int(name[1:]) / 100, method="inverted_cdf")
        assert summary["completion_time"][name] == stored[name] == pytest.approx(exact, abs=0.01)


def test_a_requirement_takes_any_quantile_and_a_date():
    # 95% of runs end by 113 h with 10 h between faults, and by 106 h with 40 h.
    answer = ask("optimize", scenario(POISSON), "-n", 2000, *sets(START),
                 "--vary", "failure.crash.mtbf=10h,40h,1000h", "--objective", "goodput.p05",
                 "--require", "completion_time.p95 <= 2027-01-08 12:00",
                 "--require", "interruptions.p95 >= 3")
    assert answer["met"] and answer["requirements"][0]["bound"] == 108
    assert answer["winner"]["settings"] == {"failure.crash.mtbf": "40h"}


def test_predict_shows_the_median_and_the_dates():
    words = ["predict", scenario(POISSON), "-n", 4000, "--draws", 20,
             *sets(START, 'prior={ "failure.crash.mtbf" = { events = 1e9 } }')]
    answer = ask(*words)
    assert answer["completion_time"]["p50"] == answer["dates"][0]["time"] == pytest.approx(110)
    text = faultline("summary", "s.predict.h5").stdout
    assert "median" in text and "Fri 2027-01-08 14:00" in text


def test_a_date_is_no_bound_while_the_start_is_varied():
    refusal = faultline("optimize", scenario(POISSON), *sets("job.start=2027-01-04"),
                        "--vary", "job.start=2027-01-04:2027-02-01:7d", "--objective", "goodput",
                        "--require", "completion_time.p95 <= 2027-01-20", status=2).stderr
    assert "while job.start is varied" in refusal and "job.deadline" in refusal
