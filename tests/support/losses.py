"""Losses as a user would write them: the four functions and the kinks, with no closed form."""

import numpy as np
import scipy

from rl_tui.engine.losses import LOSSES, Loss


class Exponential(Loss):
    name = "exponential"

    def value(self, h):
        return np.exp(-h)

    def slope(self, h):
        return -np.exp(-h)

    def curvature(self, h):
        return np.exp(-h)

    def conjugate(self, a):
        return -scipy.special.entr(a) - a


class PlainSquaredHinge(Loss):
    name, kinks = "plain-squared-hinge", (1,)

    def value(self, h):
        return np.maximum(1 - h, 0) ** 2 / 2

    def slope(self, h):
        return -np.maximum(1 - h, 0)

    def curvature(self, h):
        return (h < 1).astype(float)

    def conjugate(self, a):
        return np.where(a >= 0, a**2 / 2 - a, np.inf)


class Quantile(Loss):
    """Linear on either side of h = 1, with the slopes −1 and `rise`."""

    kinks = (1,)

    def __init__(self, name, rise):
        self.name, self.rise = name, rise

    def value(self, h):
        return np.maximum(1 - h, self.rise * (h - 1))

    def slope(self, h):
        return np.where(h < 1, -1.0, self.rise)

    def curvature(self, h):
        return np.zeros_like(h)

    def conjugate(self, a):
        return np.where((a >= -self.rise) & (a <= 1), -a, np.inf)


class Huber(Loss):
    """A parabola in 1 − h whose pull is held between `least` and `most`."""

    def __init__(self, name, least, most):
        self.name, self.least, self.most = name, least, most
        self.kinks = (1 - most, 1 - least)

    def value(self, h):
        pull = -self.slope(h)
        return pull * (1 - h - pull / 2)

    def slope(self, h):
        return -np.clip(1 - h, self.least, self.most)

    def curvature(self, h):
        return np.where((1 - h > self.least) & (1 - h < self.most), 1.0, 0.0)

    def conjugate(self, a):
        return np.where((a >= self.least) & (a <= self.most), a**2 / 2 - a, np.inf)


class DoubleHinge(Loss):
    """Two jumps, one of them at h = 0, and a floor of −1/4."""

    name, kinks = "double-hinge", (0, 2)

    def value(self, h):
        return np.maximum(-h, 0) + np.maximum(1 - h / 2, 0) - 0.25

    def slope(self, h):
        return np.select([h < 0, h < 2], [-1.5, -0.5], 0.0)

    def curvature(self, h):
        return np.zeros_like(h)

    def conjugate(self, a):
        return np.where((a >= 0) & (a <= 1.5), 0.25 - np.minimum(2 * a, 1), np.inf)


class PseudoHuber(Loss):
    """Smooth, with its minimum of 1 at h = 1."""

    name = "pseudo-huber"

    def value(self, h):
        return np.hypot(1, 1 - h)

    def slope(self, h):
        return (h - 1) / np.hypot(1, 1 - h)

    def curvature(self, h):
        return np.hypot(1, 1 - h) ** -3

    def conjugate(self, a):
        return np.where(np.abs(a) <= 1, -a - np.sqrt(np.abs(1 - a**2)), np.inf)


class Reciprocal(Loss):
    """The loss of distance-weighted discrimination, whose tail is the slow 1/4h."""

    name, kinks = "reciprocal", (0.5,)

    def value(self, h):
        return np.where(h < 0.5, 1 - h, 0.25 / np.maximum(h, 0.5))

    def slope(self, h):
        return -0.25 * np.maximum(h, 0.5) ** -2

    def curvature(self, h):
        return np.where(h < 0.5, 0.0, 0.5 * np.maximum(h, 0.5) ** -3)

    def conjugate(self, a):
        return np.where((a >= 0) & (a <= 1), -np.sqrt(np.abs(a)), np.inf)


EXAMPLES = {
    loss.name: loss
    for loss in (
        Exponential(),
        PlainSquaredHinge(),
        Quantile("plain-hinge", 0.0),
        Quantile("absolute", 1.0),
        Huber("huber", -0.7, 0.7),
        Huber("huber-hinge", 0.0, 0.5),
        DoubleHinge(),
        PseudoHuber(),
        Reciprocal(),
    )
}


def registered(monkeypatch, name):
    """The loss of this name, ours or an example, registered for the length of one test."""
    if name in EXAMPLES:
        monkeypatch.setitem(LOSSES, name, EXAMPLES[name])
    return LOSSES[name]
