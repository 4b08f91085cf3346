"""Kernels that find where in a cycle a term is used more than usual.

Uses are taken as Poisson, in proportion to each day's exposure. Evidence is a log-likelihood
ratio: of two rates against one.
"""

import math

import numpy as np

from trodden.arrays import Bools, Floats, Ints
from trodden.jit import kernel

WIDTHS = (1, 2, 4, 8, 16, 32, 48, 64, 96, 128, 160)  # of a window, in days
NARROW = 32  # Seasons that are any broader gain nothing by following a moving feast.
LEAST_LIFT = 1.7  # the rate within a season, over the rate outside it


@kernel(_nrt=False)
def evidence(uses: float, exposure: float, other_uses: float, other_exposure: float) -> float:
    if exposure <= 0 or other_exposure <= 0:
        return 0.0
    rate = (uses + other_uses) / (exposure + other_exposure)
    ratio = uses * math.log(uses / exposure / rate) if uses > 1e-9 else 0.0
    if other_uses > 1e-9:
        ratio += other_uses * math.log(other_uses / other_exposure / rate)
    return ratio


@kernel
def best_windows(uses: Floats, exposure: Floats, places: Ints, reaches: Ints, size: int) -> Floats:
    """For each calendar: the best window's evidence, start and width, and a score for sharpness.

    `places` is by calendar and day. A window's middle lies in the calendar's range in `reaches`.
    Sharpness is the mean of the best evidence at each narrow width.
    """
    found = np.zeros((len(places), 4))
    sums = np.empty((2 * size + 1, 2))  # running, twice round the cycle
    for calendar in range(len(places)):
        sums[:] = 0
        for day in range(len(uses)):
            sums[places[calendar, day] + 1, 0] += uses[day]
            sums[places[calendar, day] + 1, 1] += exposure[day]
        for place in range(1, 2 * size + 1):
            for column in range(2):
                earlier = place - 1 if place <= size else size
                sums[place, column] = (
                    sums[earlier, column] + sums[place if place <= size else place - size, column]
                )
        for width in WIDTHS:
            if calendar and width > NARROW:
                break
            best = 0.0
            for middle in range(reaches[calendar, 0], reaches[calendar, 1], 1 + width // 24):
                start = (middle - width // 2) % size
                inside = sums[start + width, 0] - sums[start, 0]
                exposed = sums[start + width, 1] - sums[start, 1]
                rest, rest_exposed = sums[size, 0] - inside, sums[size, 1] - exposed
                if inside * rest_exposed > LEAST_LIFT * rest * exposed:
                    ratio = evidence(inside, exposed, rest, rest_exposed)
                    best = max(best, ratio)
                    if ratio > found[calendar, 0]:
                        found[calendar, 0], found[calendar, 1] = ratio, start
                        found[calendar, 2] = width
            found[calendar, 3] += best / 6 if width <= NARROW else 0
    return found


@kernel
def find_steps(uses: Floats, exposure: Floats, cuts: Bools, enough: float) -> None:
    """Add cuts wherever the rate changes with `enough` evidence. `cuts` has both ends set."""
    start = 0
    while start < len(uses):
        end, all_uses, all_exposure = start + 1, uses[start], exposure[start]
        while not cuts[end]:
            all_uses, all_exposure = all_uses + uses[end], all_exposure + exposure[end]
            end += 1
        best, best_cut, used, exposed = enough, 0, 0.0, 0.0
        for cut in range(start + 1, end):
            used, exposed = used + uses[cut - 1], exposed + exposure[cut - 1]
            ratio = evidence(used, exposed, all_uses - used, all_exposure - exposed - 1e-9)
            if ratio > best:
                best, best_cut = ratio, cut
        if best_cut:
            cuts[best_cut] = True
        else:
            start = end
