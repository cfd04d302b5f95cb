"""The finished blend: the members that earned a weight, fitted to all the training rows."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from kickbook import Training, fit_each
from kickbook.features import Features
from kickbook.models import RiskModel

from blending.member import Member
from blending.race import Entry, prepare, weighed

type Team = dict[str, Member]


@dataclass(frozen=True)
class Blend:
    members: Team
    weights: dict[str, float]

    def decision_function(self, X: Features) -> np.ndarray:
        parts = [w * self.members[name].decision_function(X) for name, w in self.weights.items()]
        return np.sum(parts, axis=0)


def blend_members(training: Training, most_rows: int | None, team: Team) -> tuple[Any, Team]:
    preprocessor, X, y = prepare(training, np.arange(len(training.rows)), most_rows)
    return preprocessor, {name: clone(member).fit(X, y) for name, member in team.items()}


@dataclass(frozen=True)
class BlendedModel(RiskModel):
    # The unfitted members, in groups that take about as long as each other.
    teams: list[Team]
    most_rows: int | None

    def n_used(self, n_rows: int) -> int:
        return min(n_rows, self.most_rows or n_rows)

    def refitted(self, training: Training) -> RiskModel:
        """The members learn again. Their settings, their weights and the calibrator stay."""
        cases = [(team,) for team in self.teams]
        fits = fit_each(blend_members, cases, shared=(training, self.most_rows))
        members = {name: member for _, team in fits for name, member in team.items()}
        return replace(
            self,
            preprocessor=fits[0][0],
            classifier=replace(self.classifier, members=members),
            calibrator=copy.copy(self.calibrator).set_params(shift=training.weights.shift),
        )


def _teams(entries: Mapping[str, Entry]) -> list[Team]:
    teams: list[Team] = [{}, {}]
    for name in sorted(entries, key=lambda name: -entries[name].seconds_a_fit):
        lighter = min(teams, key=lambda team: sum(entries[n].seconds_a_fit for n in team))
        lighter[name] = entries[name].member.for_more_rows()
    return [team for team in teams if team]


def fit_blend(
    entries: Mapping[str, Entry], training: Training, most_rows: int | None = None
) -> RiskModel:
    """Weighs the candidates that finished the race, and fits those that earn a weight."""
    earned, calibrator = weighed(entries, training)
    teams = _teams({name: entries[name] for name in earned.index})
    unfitted = BlendedModel(None, Blend({}, earned.to_dict()), calibrator, teams, most_rows)
    return unfitted.refitted(training)
