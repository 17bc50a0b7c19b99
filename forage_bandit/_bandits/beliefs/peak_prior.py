"""Where a peak that beats the best arm may stand, and how wide it may be, before the readings at
its own flank are counted. All heights are in units of the best peak's, above the ground."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from .footprints import Footprints
from .summits import summits

MISFIT = 0.1  # The standard deviation of a real peak's flank about the nearest of the shapes.
# The chance of each shape, narrowest first, until the best peak has shown its own.
_USUAL_SHARES = np.array([0.02, 0.05, 0.15, 0.3, 0.3, 0.18])
_USUAL_WEIGHT = 2.0  # Those chances weigh as much as this many arms on the best peak's flank.
# To a wary prior, the chances that another peak is as wide as the best, or one or two shapes less.
_NARROWER = np.array([0.2, 0.65, 0.15])
_NEEDLES = 0.01  # An added chance that a peak is one arm wide, whatever the best one is like.
# The odds for each arm at which a hill may go on rising, and the hops over which they fade. They
# add up to about 1 for a hill of which only a flank was read, however large the floor is.
_HILL_ODDS = 0.04
_HILL_RADIUS = 3.0
_LOWEST_HILL = 0.08  # A summit must be higher than this to count as a hill.
_MOST_HILLS = 12  # It bounds the cost on a rough field, where every other arm is a summit.
# The odds of a narrow peak at or beside a summit, and the hops over which they fade. A top may be
# sharper than its flank suggests.
_TOP_ODDS = 0.03
_TOP_RADIUS = 1.2
_UNSEEN_RISE = 0.15  # The mean height by which a hill's true top lies above the highest one read.
# To a wary prior, the odds of a narrow peak at an arm whose own readings lie so many standard
# errors above the smooth part.
_OUTVOTED_ODDS = 0.2
_OUTVOTED_BY = 1.5
_SHARP_SHARES = np.array([0.3, 0.4, 0.3, 0.0, 0.0, 0.0])  # The shapes of those narrow peaks.


class Relief(NamedTuple):
    """The smooth part of the field, with an entry for each arm."""

    heights: np.ndarray
    errors: np.ndarray
    read: np.ndarray


def shape_shares(footprints: Footprints, relief: Relief, best: int, trust: float,
                 wary: bool) -> np.ndarray:
    """The chance of each shape. The peaks of one field are taken to be alike, as far as the best
    one is trusted to be a peak at all.

    Each arm on its flank votes for a shape by itself, in a few steps of expectation-maximisation.
    A plume or a shadow, which is narrow on one side only, thus keeps the narrow shapes likely.
    """
    arms, rings = footprints.around(best)
    voters = relief.read[arms] & (rings > 0)
    arms = arms[voters]
    rings = rings[voters]
    gaps = relief.heights[arms, None].clip(0, 1) - footprints.levels[rings]
    likelihoods = np.exp(-gaps ** 2 / 2 / (MISFIT ** 2 + relief.errors[arms, None] ** 2))
    shares = _USUAL_SHARES
    for _ in range(3):
        votes = likelihoods * shares
        votes /= votes.sum(axis=1, keepdims=True)
        shares = (votes.sum(axis=0) + _USUAL_WEIGHT * _USUAL_SHARES) / (len(arms) + _USUAL_WEIGHT)
    shares = trust * shares + (1 - trust) * _USUAL_SHARES
    shares[0] += _NEEDLES
    shares /= shares.sum()
    if not wary:
        return shares
    # No wider peak is taken as a sign of one that is only one arm wide.
    shapes = (np.arange(1, len(shares))[:, None] - np.arange(len(_NARROWER))).clip(1)
    shares[1:] = np.bincount(shapes.ravel(), np.outer(shares[1:], _NARROWER).ravel())[1:]
    return shares


def prior_odds(footprints: Footprints, steps: np.ndarray, relief: Relief, among: np.ndarray,
               best: int, trust: float, shares: np.ndarray) -> np.ndarray:
    """The odds for [arm, shape], against there being no such peak.

    They are even for the floor as a whole. More lie on any hill whose top may not have been read.
    """
    read = relief.read
    tops, reals = _hills(steps, relief, among)
    on_hills = trust * _beyond_hills(footprints, relief, tops, reals)
    odds = np.outer(1 / among.sum() + on_hills, shares)
    # The smooth part makes a low hill of a narrow peak that was read only in passing.
    odds[tops] += np.outer(trust * _TOP_ODDS * reals, _SHARP_SHARES)
    # A robot that crosses a peak's flank in a straight line sees a hill with its top on that line,
    # and the smooth part falls off to both sides of it. The true top may lie on either.
    for top, real in zip(tops.tolist(), reals.tolist(), strict=True):
        if top == best:
            continue
        arms, rings = footprints.around(top)
        near_enough = real * np.exp(min(relief.heights[top] - 1, 0) / _UNSEEN_RISE)
        odds[arms] += np.outer(trust * _TOP_ODDS * near_enough * _fading(rings, _TOP_RADIUS)
                               * ~read[arms], _SHARP_SHARES)
    arms, rings = footprints.around(best)
    # What was read on the best peak itself is left to the smooth part.
    odds[arms] *= (1 - (footprints.levels[rings] @ shares) * read[arms])[:, None] ** 2
    # Radiation and radio pass through walls, so the true top may lie behind one.
    hidden_arms, hidden_rings = footprints.behind_walls(best)
    arms = np.r_[arms, hidden_arms]
    rings = np.r_[rings, hidden_rings]
    sharper = (rings > 0) * _fading(rings, _TOP_RADIUS)
    odds[arms] += np.outer(trust * _TOP_ODDS * sharper, _SHARP_SHARES)
    return odds * among[:, None]


def outvoted_odds(gaps: np.ndarray) -> np.ndarray:
    """The odds of a peak too narrow for the smooth part to show. `gaps` are the standard errors by
    which each arm's own readings lie above that part."""
    return np.outer(_OUTVOTED_ODDS * (gaps > _OUTVOTED_BY), _SHARP_SHARES)


def _hills(steps: np.ndarray, relief: Relief, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The summits of the smooth part, and the chance that each belongs to a true peak."""
    heights, errors, _ = relief
    tops, rises, clarities, _ = summits(steps, heights, errors, among & (heights > _LOWEST_HILL))
    rises = np.minimum(rises, heights[tops] - _LOWEST_HILL)
    # Noise alone makes many bumps of one standard deviation, and some of two.
    reals = ndtr(np.minimum(clarities, rises / errors[tops]) - 2)
    likeliest = np.argsort(-reals, kind='stable')[:_MOST_HILLS]
    return tops[likeliest], reals[likeliest]


def _beyond_hills(footprints: Footprints, relief: Relief, tops: np.ndarray,
                  reals: np.ndarray) -> np.ndarray:
    """The odds at the unread arms where a hill may go on rising."""
    heights, errors, read = relief
    odds = np.zeros(len(heights))
    for top, real in zip(tops.tolist(), reals.tolist(), strict=True):
        arms, rings = footprints.around(top)
        rising = ndtr((heights[arms] - heights[top]) / errors[arms]) * _fading(rings, _HILL_RADIUS)
        odds[arms] = np.maximum(odds[arms], _HILL_ODDS * real * rising * ~read[arms])
    return odds


def _fading(rings: np.ndarray, radius: float) -> np.ndarray:
    return np.exp(-(rings / radius) ** 2 / 2)
