"""The race under a time limit: more candidates for as long as there is time to use them."""

import math
import time
from collections.abc import Iterator, Mapping
from itertools import islice

import joblib

from kickbook import Split, Training

from blending.member import Member
from blending.race import N_FIRST, Allowance, Entry, race, weighed

ROWS_A_SECOND = 1000
# The final fit and the refit together, in turns of one fold.
LAST_FITS = 1.5
# For starting workers twice, and for the weights and the tables.
OVERHEAD_SECONDS = 6
HEAT = 5


def rows_within(time_limit: float | None, training: Training) -> int | None:
    """The most rows that a fit may learn from. A sample this large need favour neither class."""
    if time_limit is None:
        return None
    rarer = training.labels.value_counts(normalize=True).min()
    return math.ceil(max(ROWS_A_SECOND * time_limit, 200 / rarer))


def race_the_clock(
    first: Mapping[str, Member],
    further: Iterator[tuple[str, Member]],
    training: Training,
    splits: list[Split],
    time_limit: float,
    started: float,
) -> dict[str, Entry]:
    """Heat after heat, in the candidates' order. `started` is a reading of `time.monotonic`."""
    workers, most_rows = joblib.cpu_count(), rows_within(time_limit, training)
    turns = math.ceil(N_FIRST / workers) + math.ceil(len(splits[N_FIRST:]) / workers) + LAST_FITS
    entries: dict[str, Entry] = {}
    waiting = dict(first)
    while waiting := waiting | dict(islice(further, max(HEAT - len(waiting), 0))):
        left = started + 0.95 * time_limit - OVERHEAD_SECONDS - time.monotonic()
        seconds = (left - _owed(entries, training)) / turns
        if entries and seconds < min(e.seconds_a_fit + 2 * e.preparing for e in entries.values()):
            break
        finished = {name: entry for name, entry in entries.items() if entry.finished}
        heat = race(waiting, training, splits, Allowance(seconds, most_rows), finished)
        entries |= heat
        # A candidate that filled a whole heat without finishing is too slow for this limit.
        for name in list(heat or islice(waiting, 1)):
            del waiting[name]
    return entries


def _owed(entries: Mapping[str, Entry], training: Training) -> float:
    """The seconds that the last fits of the present members will take."""
    if not entries:
        return 0
    fitting = sum(entries[name].seconds_a_fit for name in weighed(entries, training)[0].index)
    return LAST_FITS * (fitting + 2 * min(entry.preparing for entry in entries.values()))
