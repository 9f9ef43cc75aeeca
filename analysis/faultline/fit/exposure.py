"""Counts the hours that nodes were at risk, by date and by age since a category's last repair."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from faultline.fit.estimates import Floats
from faultline.fit.laws import BINS, bin_edges
from faultline.fit.log import FaultLog


class Fleet:
    """The periods in which each node was up. Nodes that the log never names share one entry."""

    def __init__(self, log: FaultLog, causes: pd.Series) -> None:
        """`causes` gives each outage's clock by number, or -1 if it renews none."""
        outages, named = log.outages, len(log.node_names)
        self.span = log.span
        self.ages = bin_edges(min(max(log.resolution / 2, 1 / 60), log.span / 1000), log.span)
        # A "day" is shorter in a busy log, which can show the hour at which a bad week begins.
        days = int(np.clip(max(log.span / 24, len(outages) / 3), 128, 2048))
        self.days = np.linspace(0, log.span, days + 1)
        self.logged = np.ones(days)  # nearly 0 for a day in a gap of the log
        for first, last in log.holes:
            self.logged[(first <= self.days[:-1]) & (self.days[1:] <= last)] = 1e-6
        self.copies = np.append(np.ones(named), log.nodes - named)
        # One period ends at each outage, and one more on each node at the end of the log.
        closing = pd.DataFrame({"node": np.arange(named + 1), "start": log.span, "end": log.span})
        periods = pd.concat([outages[["node", "start", "end"]].assign(cause=causes),
                            closing.assign(cause=-1)]).sort_values("node", kind="stable")
        before = periods.groupby("node")[["end", "cause"]].shift()
        self.node = periods["node"].to_numpy()
        self.begin = before["end"].fillna(0).to_numpy()
        self.end = np.maximum(periods["start"].to_numpy(), self.begin)
        self.after = before["cause"].to_numpy()
        self.cause = np.where(periods["start"] >= 0, periods["cause"], -1)

    def day_of(self, times: Floats) -> NDArray[np.intp]:
        count = len(self.days) - 1
        return np.asarray(np.minimum(times * (count / self.span), count - 1), dtype=np.intp)


class Clocks:
    """One category's clocks, in a table whose columns are bins of age.

    Row 0 is for clocks that have not fired yet, whose age counts from the start of the log. Each
    other row is for those that were renewed on one day. Rates have two rows, for these two kinds.
    """

    def __init__(self, fleet: Fleet, cause: int) -> None:
        self.fleet = fleet
        renewals = pd.Series(np.where(fleet.after == cause, fleet.begin, np.nan))
        renewed = renewals.groupby(fleet.node).ffill().to_numpy()
        self.origin = np.nan_to_num(renewed).astype(np.float32)
        self.is_renewed = ~np.isnan(renewed)
        row = np.where(self.is_renewed, 1 + fleet.day_of(np.nan_to_num(renewed)), 0)
        self.bounds = []  # for each period's begin and end: its cell, and how far into it
        for time in (fleet.begin, fleet.end):
            age = time - np.nan_to_num(renewed)
            column = np.searchsorted(fleet.ages, age, side="right") - 1
            self.bounds.append(((row * BINS + column).astype(np.int32),
                                (age - fleet.ages[column]).astype(np.float32)))
        self.fired = fleet.cause == cause
        self.count = int(self.fired.sum())
        self.events = np.bincount((self.is_renewed * BINS + column)[self.fired],
                                  minlength=2 * BINS).reshape(2, BINS).astype(float)
        origins = np.append(0, (fleet.days[1:] + fleet.days[:-1]) / 2)
        self.dates = np.minimum(origins[:, None] + fleet.ages, fleet.span)  # the cells' edges

    def _at_risk(self, lemons: Floats) -> Floats:
        fleet, shape = self.fleet, (len(self.dates), BINS)
        weights = (lemons * fleet.copies)[fleet.node]
        table = np.zeros(shape)
        for sign, (cell, into) in zip((-1, 1), self.bounds):
            ending = np.bincount(cell, weights, table.size).reshape(shape)
            beyond = np.cumsum(ending[:, ::-1], axis=1)[:, ::-1] - ending
            table += sign * (beyond * np.diff(fleet.ages)
                             + np.bincount(cell, weights * into, table.size).reshape(shape))
        return np.asarray(np.maximum(table, 0))

    def _weather(self, weather: Floats) -> Floats:
        days, widths = self.fleet.days, np.diff(self.dates)
        sums = np.interp(self.dates, days, np.append(0, np.cumsum(weather * np.diff(days))))
        return np.where(widths > 0, np.diff(sums) / np.maximum(widths, 1e-300), weather[-1])

    def _by_row(self, rates: Floats) -> Floats:
        return np.repeat(rates, [1, len(self.dates) - 1], axis=0)

    def exposure(self, lemons: Floats, weather: Floats) -> Floats:
        """Hours at risk, times the hazard's factors for each node and for each day."""
        table = self._at_risk(lemons) * self._weather(weather)
        return np.stack([table[0], table[1:].sum(axis=0)])

    def expected_by_node(self, rates: Floats, weather: Floats) -> Floats:
        rates = self._by_row(rates) * self._weather(weather)
        whole = rates * np.diff(self.fleet.ages)
        before = np.cumsum(whole, axis=1) - whole
        begin, end = (before.ravel()[cell] + rates.ravel()[cell] * into
                      for cell, into in self.bounds)
        return np.asarray(np.bincount(self.fleet.node, np.maximum(end - begin, 0)), dtype=float)

    def expected_by_day(self, rates: Floats, lemons: Floats) -> Floats:
        sums = np.cumsum(self._at_risk(lemons) * self._by_row(rates), axis=1)
        return np.diff(sum((np.interp(self.fleet.days, dates, np.append(0, row))
                            for dates, row in zip(self.dates, sums) if row[-1] > 0),
                           np.zeros_like(self.fleet.days)))
