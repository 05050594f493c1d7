"""Weights page views by their chance of being bona fide.

Arrays have one row for views without a click and one for views with one. Depending on how a shop measures time, a click
cuts a stay short or draws it out, so each row has a mixture of its own.
"""

from dataclasses import astuple, fields, replace

import numpy as np

from ranker.stats import mixture
from ranker.stats.mixture import Groups
from ranker.stats.types import Floats, Ints

MAX_SHIFT = 1.0  # log seconds between the two rows' accidental groups
USUAL_VISITS = 50.0  # the weight of the long-run share against the latest visits
ROUNDS = 8


def fit_groups(stays: Floats) -> Floats:
    """The fields of each row's Groups, from histograms of visit lengths. NaN where there is only one group."""
    groups = np.full((2, len(fields(Groups))), np.nan)
    if leavers := mixture.fit_groups(stays[0]):
        groups[0] = astuple(leavers)
        # Quick clickers are suspect only if they look like the quick leavers, and then less proof is needed.
        clickers = mixture.fit_groups(stays[1], min_gain=-np.inf)
        if clickers and abs(clickers.mu_accidental - leavers.mu_accidental) <= MAX_SHIFT:
            groups[1] = astuple(clickers)
    return groups


def chance_bona_fide(groups: Floats, recent: Floats, seconds: Floats, has_click: Ints) -> Floats:
    """The bona fide share is that of the `recent` histograms and of these views themselves."""
    chances = np.ones(len(seconds))
    for row in np.flatnonzero(np.isfinite(groups[:, 0])):
        these = has_click == row
        stays = recent[row] + mixture.histogram(seconds[these], whole=False)
        chances[these] = _with_share_of(stays, Groups(*groups[row])).chance_bona_fide(seconds[these])
    return chances


def _with_share_of(stays: Floats, groups: Groups) -> Groups:
    real = mixture.real_mass(groups.mu_real, groups.sigma_real)
    accidental = mixture.accidental_mass(groups.mu_accidental, groups.sigma_accidental)
    share = groups.share
    for _ in range(ROUNDS):
        bona_fide = stays @ (share * real / (share * real + (1 - share) * accidental))
        share = (bona_fide + USUAL_VISITS * groups.share) / (stays.sum() + USUAL_VISITS)
    return replace(groups, share=share)
