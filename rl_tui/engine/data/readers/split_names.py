"""What the test set's arrays are called, given the names of the training set's."""

from collections.abc import Sequence

SAMPLES = ("x", "images", "data", "features", "x_train", "train_images")
LABELS = ("labels", "label", "y", "target", "targets", "y_train", "train_labels")


def counterpart(name: str, among: Sequence[str], usual: Sequence[str] = ()) -> str | None:
    """X_test for X_train or for X. One of the `usual` names pairs with any other of them."""
    name = name.lower()
    if "test" in name.replace("latest", "") and "train" not in name:
        return None
    wanted = _for_testing(name)
    if not name or set(wanted) & {each for word in usual for each in _for_testing(word)}:
        here = {each.lower() for each in among} if name else set()  # these have their own pairs
        wanted += [each for word in usual if word not in here for each in _for_testing(word)]
    return next((each for want in wanted for each in among if each.lower() == want), None)


def _for_testing(name: str) -> list[str]:
    if "train" in name:
        return [name.replace("training", "test").replace("train", "test")]
    return [f"{name}_test", f"test_{name}", f"{name}test", f"test{name}", f"test/{name}"]
