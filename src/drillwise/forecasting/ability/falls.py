"""A sudden fall in all subjects: a bad day, or a lasting change?

The Gaussian model would average such a test with the earlier ones, which is wrong either way. So
each of a trainee's latest tests is tried as a bad day and as the start of a lower level. Later
results decide between the two. Until they come, the academy's earlier falls do.

Falls are also taken out of the results that the other stages learn from. Left in, they would
lower everyone's level, and fatten each subject's tail as if they struck subjects one by one.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from drillwise.forecasting.ability.precision import Precision
from drillwise.forecasting.ability.summaries import View
from drillwise.forecasting.distribution import Floats, Mask
from drillwise.forecasting.rows import SAME_TEST_DAYS, Findings, Points

_RATE = 0.02
"""Of falls, per trainee and test."""
_USUAL_SIZE, _LEAST_SIZE = -2.0, -0.5
"""In standard deviations. Sizes vary by 1 about the usual one."""
_TESTS_BACK = 3
_IMAGINED_FALLS = 2
"""Half of them lasted."""
_NEVER = np.float32(-1e4)


class Weighed(NamedTuple):
    shift: Floats
    """From the Gaussian forecast to the mean over all that may have happened."""
    fell: Mask
    """Whether the trainee probably fell, and is not back."""
    chance: Floats
    """That their fall lasts; for the others, that they fall at this test."""
    size: Floats
    """From the forecast without that, to the forecast with it."""


@dataclass(frozen=True)
class Falls:
    lasting_share: float = 0.5
    n_followed: int = 0
    """Falls that had another test after them."""
    rate: float = 0.0
    size: float = 0.0
    """Of the falls seen, per trainee and test."""

    @classmethod
    def fit(cls, found: Findings, residuals: Floats, points: Points, fallen: Floats) -> Self:
        """By where the test after each fall lay, between the two forecasts of it.
        `fallen` is as from `find_falls`."""
        weighed = cls().weigh(found, np.zeros(len(points)))
        rows = weighed.fell & (found["fall_is_latest"] > 0.5)
        rows &= found["all_gap"] > SAME_TEST_DAYS
        if_not = found["own"] + found["related"] + weighed.shift - weighed.chance * weighed.size
        person, size = points.person[rows], weighed.size[rows]
        squares = np.bincount(person, size**2)
        moved = np.bincount(person, size * (residuals - if_not)[rows])
        lasted = moved[squares > 0] > squares[squares > 0] / 2
        share = (lasted.sum() + _IMAGINED_FALLS / 2) / (len(lasted) + _IMAGINED_FALLS)
        at_risk = fallen[~weighed.fell & (found["all_count"] > 0)]
        n_fallen = np.count_nonzero(at_risk)
        rate, size = n_fallen / max(len(at_risk), 1), np.abs(at_risk).sum() / max(n_fallen, 1)
        return cls(float(share), len(lasted), float(rate), -float(size))

    def weigh(self, found: Findings, upwards: Floats) -> Weighed:
        """`upwards` is that of each row's subject."""
        priors = np.log([1 - _RATE, _RATE * (1 - self.lasting_share), _RATE * self.lasting_share])
        day_odds = found["fall_day_odds"]
        odds = np.stack([np.zeros_like(day_odds), day_odds, found["fall_lasting_odds"]])
        none, day, lasting = softmax(odds + priors[:, None], axis=0)
        shift = day * found["fall_day_shift"] + lasting * found["fall_lasting_shift"]
        if_not = day * found["fall_day_shift"] / np.maximum(none + day, 1e-30)
        fell = lasting + day * found["fall_is_latest"] > 0.5
        new = self.rate * (~fell & (found["all_count"] > 0))
        return Weighed(
            shift + new * self.size * upwards,
            fell,
            np.where(fell, lasting.clip(0.01, 0.99), new),
            np.where(fell, found["fall_lasting_shift"] - if_not, self.size * upwards),
        )


def find_falls(points: Points, residuals: Floats, precision: Precision, upwards: Floats) -> Floats:
    """For each row, how far a fall moved it, judged by all the trainee's other tests; mostly 0."""
    is_new = np.diff(points.series, prepend=-1) != 0
    is_later = ~is_new & (np.diff(points.day, prepend=0) > SAME_TEST_DAYS)
    test, up = np.cumsum(is_new | is_later) - 1, upwards[points.subject]
    products = precision.times(residuals[:, None]), precision.times(up[:, None], test)
    size, odds = _fall(*(np.bincount(test, up * it[:, 0]).astype(float) for it in products))
    fell = is_later[is_new | is_later] & (odds + np.log(_RATE) > 0)
    return (fell * size)[test] * up


def _fall(pull: Floats, information: Floats) -> tuple[Floats, Floats]:
    """Its likely size and its log Bayes factor, from aᵀK⁻¹r and aᵀK⁻¹a for its indicator a."""
    size = (pull + _USUAL_SIZE) / (information + 1)
    odds = (size**2 * (information + 1) - _USUAL_SIZE**2 - np.log1p(information)) / 2
    return size, np.where(size < _LEAST_SIZE, odds, _NEVER)


def fall_evidence(
    view: View, whiten: Floats, residuals: Floats, then: Points, now: Points, upwards: Floats
) -> Findings:
    """For a bad `day` and for a `lasting` change: the log Bayes factor against no fall, and how
    the forecast would shift. Each is a regression on an indicator, by generalised least squares."""
    test = np.cumsum(np.diff(then.day, prepend=then.day[:, :1]) > SAME_TEST_DAYS, axis=1)
    seen = view.visible.astype(np.float32)
    latest = (test[:, None, :] * view.visible).max(axis=2, keepdims=True)
    tests = np.arange(1, max(latest.max(), 1) + 1)
    tried = (tests <= latest) & (tests > latest - _TESTS_BACK)
    innovations = whiten @ residuals[..., None]
    found = {}
    for name, is_low in (("day", np.equal), ("lasting", np.greater_equal)):
        indicator = is_low(test[..., None], tests) * upwards[then.subject][..., None]
        whitened = whiten @ indicator
        size, odds = _fall(seen @ (whitened * innovations), seen @ whitened**2)
        odds = np.where(tried, odds, _NEVER)
        best = odds.max(axis=2)
        weights = np.exp(np.maximum(odds - best[..., None], -30))
        total = weights.sum(axis=2)
        ahead = upwards[now.subject][..., None] * (name == "lasting")
        shifts = size * (ahead - view.weights @ indicator)
        found[f"fall_{name}_odds"] = best + np.log(total)
        found[f"fall_{name}_shift"] = np.vecdot(weights, shifts) / total
        if name == "day":
            found["fall_is_latest"] = (weights * (tests == latest)).sum(axis=2) / total
    return found
