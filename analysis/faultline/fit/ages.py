"""Chooses the single `age` that a scenario gives to all units, though a real fleet has many."""

import numpy as np
from scipy import signal

from faultline.fit.estimates import Floats
from faultline.fit.laws import Law
from faultline.fit.lifetimes import Lifetime

_STEPS = 300


def _expected_faults(law: Law, pace: float, ages: Floats, times: Floats) -> Floats:
    """Solves the renewal equation: the faults expected by each of the evenly spaced `times`, for a
    unit of each age."""
    step = times[1]
    # The lifetime is put on a lattice that keeps its mean, even if it is mostly within one step.
    within = np.linspace(0, 1, 33) ** 2
    alive = np.exp(-pace * law.hazard_by(times[:, None] + step * (within[1:] + within[:-1]) / 2))
    outlasts = np.maximum(alive @ np.diff(within), 1e-300)
    hazard = law.hazard_by(ages[:, None] + times)
    first = -np.expm1(-pace * (hazard - hazard[:, :1]))
    return np.asarray(signal.lfilter([1], np.diff(outlasts, prepend=0), first))


def age_for_today(lifetime: Lifetime, pace: float, span: float, warmup: float) -> float:
    """The age at which units, after the warm-up, fail as the fleet will in the next `span`."""
    law = lifetime.law
    times = np.linspace(0, 2 * span, _STEPS + 1)
    ahead = np.linspace(0, span, 50)[1:]

    def after(begin: float, faults: Floats) -> Floats:
        return np.asarray(np.interp(begin + ahead, times, faults) - np.interp(begin, times, faults))

    if lifetime.age is None:
        target = ahead / law.mean(pace)
    else:
        target = after(span, _expected_faults(law, pace, np.array([lifetime.age]), times)[0])
    ages = np.append(0, np.geomspace(span / 1000, max(1000 * span, 10 * law.time.value), 400))
    ages = ages[law.hazard_by(ages) < 30]  # next to no unit survives beyond this
    errors = [np.sum((after(warmup, faults) - target) ** 2 / ahead)
              for faults in _expected_faults(law, pace, ages, times)]
    return float(ages[np.argmin(errors)])
