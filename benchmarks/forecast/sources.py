"""The pools by name. Tuning pools share no labels with the others, which set no constant."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from benchmarks.forecast import pools, texts
from benchmarks.forecast.pools import Rows


@dataclass(frozen=True)
class Source:
    name: str
    rows: Callable[[], Rows] = field(repr=False)


def _clothes() -> Rows:
    return pools.images("fashion-mnist", pools.RESNET)


def _things() -> Rows:
    return pools.images("tiny-imagenet", pools.MOBILENET)


def _vehicles(y: np.ndarray) -> np.ndarray:
    return np.isin(y, (0, 1, 8, 9))


TUNING = [
    Source("MNIST + erf, ten classes", pools.digits),
    Source("MNIST + erf, even/odd", lambda: pools.digits().labelled(lambda y: y % 2)),
    Source("MNIST + erf, 8/rest", lambda: pools.digits().labelled(lambda y: y == 8)),
    Source("MNIST + erf, the digit's value", lambda: pools.digits().labelled(np.float64)),
    Source("MNIST + erf, p = 2,000", lambda: pools.digits(2000)),
    Source("MNIST + erf, p = 2,000, the value", lambda: pools.digits(2000).labelled(np.float64)),
    Source("Fashion-MNIST pixels", lambda: pools.images("fashion-mnist")),
    Source("Gaussian clusters, 40 classes", lambda: pools.clusters(40, 400)),
    Source("Fashion-MNIST + ReLU, 0–4/5–9", lambda: pools.garments().labelled(lambda y: y < 5)),
    Source("pairs of those, 100 classes", pools.garment_pairs),
    Source("a teacher, p = 1,500", lambda: pools.teacher(1500, 1.0).labelled(lambda y: y > 0)),
    Source("a teacher, real targets", lambda: pools.teacher(300, 1.2)),
    Source("diamonds, cut", lambda: pools.diamonds("cut")),
    Source("diamonds, price", lambda: pools.diamonds("price")),
    Source("MNIST + erf, groups of copies", lambda: pools.jittered(pools.digits(), 0.3)),
    Source("wages, by person", pools.wages),
    Source(
        "a teacher with no noise, p = 30", lambda: pools.teacher(30, 0, 0).labelled(lambda y: y > 0)
    ),
    Source("a teacher, p = 100", lambda: pools.teacher(100, 0.5, 0.15).labelled(lambda y: y > 0.5)),
    Source("Gaussian clusters, a long tail of 60", lambda: pools.clusters(60, 100, 1.0)),
    Source("turned digits, 40 classes", lambda: pools.turned("mnist")),
    Source(
        "turned digits and garments, 80 classes", lambda: pools.turned("mnist", "fashion-mnist")
    ),
    Source(
        "turned garments, two sides",
        lambda: pools.turned("fashion-mnist").labelled(lambda y: y % 3 > 0),
    ),
    Source("Fashion-MNIST by ResNet-18", _clothes),
    Source("Fashion-MNIST by ResNet-18, shirts", lambda: _clothes().labelled(lambda y: y == 6)),
    Source("Fashion-MNIST by ResNet-18, thirds", lambda: _clothes().labelled(lambda y: y % 3 > 0)),
    Source("Fashion-MNIST by ResNet-18, groups of copies", lambda: pools.jittered(_clothes(), 0.5)),
    Source("Tiny ImageNet by MobileNet, ten blocks", lambda: _things().labelled(lambda y: y // 20)),
    Source("Tiny ImageNet by MobileNet, animals", lambda: _things().labelled(lambda y: y < 59)),
    Source("Tiny ImageNet by MobileNet, the number", lambda: _things().labelled(np.float64)),
    Source("nouns, by field", lambda: texts.fields("noun")),
    Source("nouns, 75 topics", texts.topics),
    Source("nouns, even/odd", lambda: texts.topics().labelled(lambda y: y % 2)),
    Source("nouns, the topic's number", lambda: texts.topics().labelled(np.float64)),
    Source("bird strikes", texts.bird_strikes),
    Source(
        "deliveries, slow ones", lambda: pools.deliveries().labelled(lambda y: y > np.median(y))
    ),
]
UNTOUCHED = [
    Source("banking77", pools.intents),
    Source("banking77, even/odd", lambda: pools.intents().labelled(lambda y: y % 2)),
    Source(
        "banking77 + ReLU, p = 2,000",
        lambda: pools.widened(pools.intents(), 2000).labelled(lambda y: y % 7),
    ),
    Source("CIFAR-10 by ResNet-18", lambda: pools.images("cifar10", pools.RESNET)),
    Source(
        "CIFAR-10 by ResNet-18, 0–4/5–9",
        lambda: pools.images("cifar10", pools.RESNET).labelled(lambda y: y < 5),
    ),
    Source(
        "CIFAR-10 by ResNet-18, cats",
        lambda: pools.images("cifar10", pools.RESNET).labelled(lambda y: y == 3),
    ),
    Source("CIFAR-10 + ReLU", lambda: pools.images("cifar10", "random:relu")),
    Source(
        "CIFAR-10 + ReLU, p = 2,000, vehicles",
        lambda: pools.images("cifar10", "random:relu", 2000).labelled(_vehicles),
    ),
    Source("votes", pools.votes),
    Source("films, drama", pools.films),
    Source("Tiny ImageNet, the hidden centre", pools.hidden_centre),
    Source("banking77, the intent's number", lambda: pools.intents().labelled(np.float64)),
    Source("R packages, time to check", pools.check_times),
    Source(
        "CIFAR-10 by ResNet-18, groups of copies",
        lambda: pools.jittered(pools.images("cifar10", pools.RESNET), 0.5),
    ),
    Source("home runs, by player", pools.seasons),
    Source("CIFAR-10 by MobileNet", lambda: pools.images("cifar10", pools.MOBILENET)),
    Source(
        "CIFAR-10 by MobileNet, even/odd",
        lambda: pools.images("cifar10", pools.MOBILENET).labelled(lambda y: y % 2),
    ),
    Source("verbs, by field", lambda: texts.fields("verb")),
    Source("tweets, the client", lambda: texts.tweets("source")),
    Source("tweets, retweets", lambda: texts.tweets("retweet_count")),
    Source("hotel rooms, the price", pools.room_prices),
    Source("car crashes, injuries", pools.injuries),
    Source("health insurance", pools.insured),
]
