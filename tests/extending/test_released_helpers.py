"""An experiment written against version 0.1 still finds its helpers, and they still check."""

from typing import Annotated

import pytest
from pydantic import ValidationError
from rl_tui.engine.options import Lambdas, SourceOptions, one_of, option

from rl_tui.engine.experiments import clouds


def test_its_options_are_still_checked():
    class Mine(SourceOptions):
        shape: Annotated[str, one_of("shape", ("round", "flat"))] = option("round", "")
        decays: Lambdas = option("1,2", "")

    assert (Mine(shape="FLAT").shape, Mine().decays) == ("flat", (1, 2))
    with pytest.raises(ValidationError, match="unknown shape"):
        Mine(shape="square")


def test_the_clouds_helpers_are_where_they_were():
    names = {"AGAINST_HELP", "BIAS_WORDS", "clouds_at", "imbalance_note", "uniqueness_note"}
    assert names <= set(dir(clouds))
    assert clouds.chosen_bias({"bias": "learned"}, 0.5) == {"fitted_bias": 0.5}
