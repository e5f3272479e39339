import random
import shlex

import numpy as np
import pytest

from rl_tui import Config, InputError
from rl_tui.engine.config.config import ConfigError
from rl_tui.engine.config.fields import applicable
from rl_tui.engine.config.file import load_config, save_config
from rl_tui.engine.config.presets import presets
from rl_tui.engine.core import values
from rl_tui.views.command import shell_command

FIGURE = """\
# my figure
version = 1
loss = ["square", "hinge"]  # both
alpha = "0.25:5:10"

[[source]]
data = "digits"  # the real one
features = "random:erf"
dim = 100
lam = [0.1, 1, 5]

[[source]]
name = "two Gaussians"  # the model
data = "mixture"
lam = 0.5
"""


@pytest.fixture
def figure(tmp_path):
    path = tmp_path / "figure.toml"
    path.write_text(FIGURE)
    return path


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("0.1, 1,5", [0.1, 1, 5]),
        ("0.25:5:10", np.linspace(0.25, 5, 10)),
        ("1e-3:1e3:7:log", np.geomspace(1e-3, 1e3, 7)),
        ("0,1:3:3,2", [0, 1, 2, 3]),
        (np.array([2.0, 1.0]), [2, 1]),
        (range(3), [0, 1, 2]),
        (np.float32(0.5), [0.5]),
    ],
)
def test_lists(given, expected):
    assert Config(lam=given).lam == pytest.approx(tuple(expected), rel=1e-14)


def test_any_list_survives_being_typed_back():
    rng, parse = random.Random(0), values.numbers()
    for _ in range(200):
        numbers = tuple(rng.uniform(-1, 1) * 10 ** rng.randint(-20, 20) for _ in range(4))
        assert parse(values.as_text(numbers)) == numbers


def test_a_source_overrides_the_top_and_a_flag_overrides_both(figure):
    digits, mixture = load_config(figure).sources
    assert (digits.name, digits.lam, digits.dim) == ("digits + random:erf", (0.1, 1, 5), (100,))
    assert (mixture.name, mixture.lam, mixture.loss) == (
        "two Gaussians",
        (0.5,),
        ("square", "hinge"),
    )

    digits, mixture = load_config(figure, lam=2, features="random:relu").sources
    assert (digits.lam, mixture.lam) == ((2,), (2,))
    assert (digits.features, mixture.features) == ("random:relu", "none")

    [only] = load_config(figure, data="blocks").sources
    assert (only.data, only.lam, only.loss) == ("blocks", (0.1,), ("square", "hinge"))


def test_twin_sources_are_named_by_what_differs():
    config = Config(data="two-clouds", source=[{"rho": 0.5}, {"rho": 0.2}, {"rho": 0.2, "lam": 1}])
    names = [source.name for source in config.sources]
    assert names == ["two-clouds rho=0.5", "two-clouds rho=0.2", "two-clouds rho=0.2 #2"]
    assert config.labels == "class"


def test_a_form_gets_every_problem_with_its_source():
    with pytest.raises(ConfigError) as caught:
        Config(source=[{}, {"lam": -1, "loss": "hing"}])
    assert {(each.field, each.source) for each in caught.value.problems} == {
        ("lam", 1),
        ("loss", 1),
    }


def test_only_options_with_an_effect_apply():
    assert "rho" in applicable("curve", {"data": "two-clouds", "lam": "oops"})
    assert {"rho", "features"}.isdisjoint(applicable("curve", {"data": "gaussian"}))
    assert "dim" not in applicable("curve", {"data": "digits"})
    assert "dim" in applicable("curve", {"data": "digits", "features": "random:erf"})


def test_paths_are_relative_to_the_file_and_move_with_it(tmp_path, monkeypatch):
    (tmp_path / "study").mkdir()
    np.save(tmp_path / "study" / "pool.npy", np.eye(3))
    monkeypatch.chdir(tmp_path)
    save_config(Config(data="study/pool.npy"), tmp_path / "study" / "session.toml")
    (tmp_path / "study").rename(tmp_path / "moved")
    assert load_config("moved/session.toml").data == str(tmp_path / "moved" / "pool.npy")


def test_saving_keeps_comments_and_drops_those_of_a_removed_source(figure):
    save_config(load_config(figure), figure)
    assert figure.read_text() == FIGURE

    table = load_config(figure).table
    changed = Config(**table | {"seeds": 4, "source": table["source"][1:]})
    save_config(changed, figure)
    assert load_config(figure) == changed
    text = figure.read_text()
    assert all(comment in text for comment in ("# my figure", "# both", "# the model"))
    assert "# the real one" not in text


@pytest.mark.parametrize("spell", [lambda t: "\ufeff" + t, lambda t: t.replace("\n", "\r\n")])
def test_a_file_from_windows_means_the_same(figure, tmp_path, spell):
    (tmp_path / "saved.toml").write_bytes(spell(FIGURE).encode())
    assert load_config(tmp_path / "saved.toml") == load_config(figure)


@pytest.mark.parametrize("name", presets())
def test_each_preset_loads_shrinks_and_round_trips(name, tmp_path):
    full, quick = load_config(name), load_config(name, quick=True)
    assert full.title
    assert quick != full
    for config in (full, quick):
        save_config(config, tmp_path / "saved.toml")
        assert load_config(tmp_path / "saved.toml") == config
        assert Config.stored(config.resolved()).sources == config.sources


def test_quick_leaves_what_a_flag_sets():
    assert load_config("fig4", quick=True, seeds=7).seeds == 7
    assert load_config("fig4", quick=True).dim == (200,)


def test_the_equivalent_command_gives_the_same_config(figure, cli, tmp_path):
    tricky = Config(
        data=["gaussian", "two-clouds"], bias=[-0.1, "learned"], title="it's $(odd) [x]"
    )
    words = shlex.split(shell_command(tricky))
    assert cli(*words[1:], "--dry-run", "--save-config", tmp_path / "again.toml").code == 0
    assert load_config(tmp_path / "again.toml") == tricky

    *_, text, pipe, _, _, dash = shlex.split(shell_command(load_config(figure)))
    assert (pipe, dash) == ("|", "-")
    (tmp_path / "piped.toml").write_text(text)
    assert load_config(tmp_path / "piped.toml") == load_config(figure)


def test_python_callers_get_the_same_errors():
    with pytest.raises(InputError, match="Did you mean 'lam'"):
        Config(lamb=1)
    with pytest.raises(ValueError, match="lam: must be a finite number of 0 or more"):
        Config(lam=float("nan"))


def test_a_presets_words_last_only_as_long_as_they_are_true():
    for name in presets():
        assert load_config(name, quick=True, seed=4).title == load_config(name).title != ""
    assert load_config("quickstart", lam=5, dim=50).title
    assert not load_config("quickstart", labels="class").title
    assert not load_config("fig1", lam=1).title  # it speaks of a vanishing λ
    assert load_config("quickstart", labels="class", title="Mine").title == "Mine"
    assert [each.name for each in load_config("flat1", rho=0.2).sources][1:] == ["ρ = 0.2"]
    assert load_config("flat1", rho=0.2).sources[0].name != "ρ = 0.5"
    table = load_config("fig5").table
    table["source"][0]["data"] = "digits"
    assert [each.panel for each in Config(**table).sources][:2] == ["digits", "Fashion-MNIST"]
