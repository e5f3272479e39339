import pytest

from rl_tui.engine.config.config import Config
from rl_tui.engine.config.file import load_config
from rl_tui.engine.config.presets import presets
from rl_tui.engine.core import values
from rl_tui.tui.state.app_state import editable
from rl_tui.tui.state.draft import Draft, stepped


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ("0.1,1,5", "0.2,2,10"),
        ("0.3,1", "0.6,2"),
        ("0,0.05", "0,0.1"),
        ("1e-15", "2e-15"),
        ("0.001:10:9:log", "0.002:20:9:log"),
    ],
)
def test_a_step_of_lambda_is_undone_by_the_opposite_step(low, high):
    assert (stepped(low, 1), stepped(high, -1)) == (high, low)


@pytest.mark.parametrize("text", ["", "abc", "-1", "nan", "inf", "1e308", "0"])
def test_what_cannot_be_stepped_down_stays_as_typed(text):
    assert stepped(text, -1) == text


@pytest.mark.parametrize("key", ["name", "title", "classes", "data", "lam", "loss", "seed"])
@pytest.mark.parametrize("text", ["007", "1,2", "1e3", "1.50", "nan", "true", "a, b", "9" * 30])
def test_typed_text_keeps_its_spelling(key, text):
    draft = Draft({})
    draft.set(key, text)
    assert values.as_text(draft.table[key]) == text


def test_an_edit_reaches_all_sources_or_only_the_chosen_one():
    draft = Draft({"lam": 1, "source": [{"data": "gaussian", "lam": 5}, {"data": "mixture"}]})

    def lambdas():
        return [source.lam for source in Config(**draft.table).sources]

    draft.step_lambda(1, "0.1")
    assert lambdas() == [(10,), (2,)]
    draft.scope = 1
    draft.step_lambda(1, "0.1")
    assert lambdas() == [(10,), (5,)]
    draft.set("lam", "")
    assert lambdas() == [(10,), (2,)]
    draft.scope = None
    draft.set("lam", "3")
    assert lambdas() == [(3,), (3,)]


@pytest.mark.parametrize("preset", presets())
def test_a_stored_run_loads_into_the_form_unchanged(preset):
    config = load_config(preset)
    assert Config(**editable(Config.stored(config.resolved()))) == config
