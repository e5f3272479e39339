"""A loss that we cannot handle is refused, by name and with the cause."""

import numpy as np
import pytest

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.losses import LOSSES, Loss, check_loss
from tests.support.losses import EXAMPLES, Huber


def variant(of, scale=1.0, stretch=1.0, **changes):
    """The loss scale × ℓ(h/stretch), with some of its members replaced."""
    base = {**LOSSES, **EXAMPLES}[of]
    members = {
        "name": "mine",
        "kinks": tuple(stretch * kink for kink in base.kinks),
        "value": lambda h: scale * base.value(h / stretch),
        "slope": lambda h: scale / stretch * base.slope(h / stretch),
        "curvature": lambda h: scale / stretch**2 * base.curvature(h / stretch),
        "conjugate": lambda a: scale * base.conjugate(a * stretch / scale),
    } | changes
    bound = {key: staticmethod(it) if callable(it) else it for key, it in members.items()}
    return type("Mine", (Loss,), bound)()


FAULTS = {
    "not convex": variant("logistic", value=lambda h: 1 - np.tanh(h)),
    "not finite: its value is inf": variant("logistic", value=lambda h: np.log(1 + np.exp(-h))),
    "not finite: its slope is nan": variant("square", slope=np.sqrt),
    "not elementwise: its curvature": variant("square", curvature=lambda h: 1.0),
    "not elementwise: its value": variant("square", value=lambda h: h - h.mean()),
    "fails on arrays": variant("hinge", value=lambda h: max(0, 1 - h)),
    "slope that does not match": variant("square", slope=lambda h: 2 * (h - 1)),
    "curvature that does not match": variant("logistic", curvature=np.ones_like),
    "conjugate that does not match": variant("square", conjugate=lambda a: a * a / 2 + a),
    "kink at h = 1 that is not declared": variant("squared-hinge", kinks=()),
    "kink at h = 1.5 that is not declared": variant("absolute", stretch=1.5, kinks=(1,)),
    "kink at h = 0.3 that is not declared": variant("huber", kinks=(1.7,)),
    "tuple of margins": variant("hinge", kinks=1.0),
    "unbounded below": variant(
        "hinge", value=np.negative, slope=lambda h: -np.ones_like(h), kinks=()
    ),
    "does not reward a positive margin": variant("hinge", stretch=-1.0),
    "bends too sharply": variant("logistic", scale=1e-3, stretch=1e-3),
    "scale that we cannot resolve": variant("square", scale=1e-9),
    "declares smooth": variant("hinge", smooth=True),
    "declares exponential_tail": variant("reciprocal", exponential_tail=True),
    "prox that does not match": variant("square", prox=lambda omega, V: omega),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_named(cause):
    with pytest.raises(InputError, match=f"the loss 'mine' .*{cause}") as error:
        check_loss(FAULTS[cause])
    assert error.value.field == "loss"


def test_a_loss_needs_a_name():
    with pytest.raises(InputError, match="Mine has no name"):
        check_loss(variant("square", name=""))


@pytest.mark.parametrize("of", [*LOSSES, *EXAMPLES])
@pytest.mark.parametrize(("scale", "stretch"), [(3.0, 0.3), (0.7, 7.0)])
def test_a_rescaled_loss_passes_and_has_rescaled_averages(of, scale, stretch):
    loss, base = variant(of, scale, stretch), variant(of)
    check_loss(loss)
    centre, V, sigma = np.array([[0.3, 0.8, 1.2], [-2, 30, 12], [0.9, 1e12, 3]]).T
    ours = loss.averages(stretch * centre, V * stretch**2 / scale, stretch * sigma)
    expected = base.averages(centre, V, sigma).f2 * (scale / stretch) ** 2
    assert ours.f2 == pytest.approx(expected, rel=1e-8, abs=0)


def test_declarations_in_place_of_kinks_still_hold():
    hinge = variant("hinge", kinks=(), smooth=False, threshold=2.0)
    check_loss(hinge)
    assert hinge.anatomy.is_hinge
    check_loss(variant("exponential", smooth=True, threshold=2.0, exponential_tail=True))


def test_a_check_sees_changed_parameters():
    loss = Huber("mine", -0.5, 0.5)
    check_loss(loss)
    assert loss.threshold == 1
    loss.least, loss.kinks = 0.0, (0.5, 1.0)
    check_loss(loss)
    assert loss.threshold == 2
