"""What a result says of itself that code acts on. Each is a value, and is worded only here."""

from enum import StrEnum

FEWEST_IN_A_CLASS = 30


class Reason(StrEnum):
    """Runs store these values, so they never change."""

    EXACT_FIT = "exact-fit"
    PARTIAL_FIT = "partial-fit"
    FREE_BIAS = "free-bias"
    DROWNED_SCORES = "drowned-scores"
    SWAYING_BIAS = "swaying-bias"
    SHORT_OF_N = "short-of-n"
    COPIES = "copies"
    RARE_COLUMNS = "rare-columns"
    FEW_SAMPLES = "few-samples"
    FEW_GROUPS = "few-groups"
    UNEVEN_GROUPS = "uneven-groups"
    GROUP_PEAK = "group-peak"

    @property
    def sentence(self) -> str:
        how = "miss" if self in _OF_GROUPS else "run low"
        return _SENTENCES.get(self) or f"the theory can {how} where {WEAKNESSES[self]}"


# A note is a reason, or a remark that is only for people to read.
Note = Reason | str

# Where a few rows decide a score, so that a pool's theory cannot be relied on.
WEAKNESSES = {
    Reason.COPIES: "rows have copies",
    Reason.RARE_COLUMNS: "a few rows set a column apart, as with one-hot categories",
    Reason.FEW_SAMPLES: f"a class has under {FEWEST_IN_A_CLASS} samples in the draw",
    Reason.FEW_GROUPS: f"a draw, or a class in it, has in effect under {FEWEST_IN_A_CLASS} groups",
    Reason.UNEVEN_GROUPS: "large groups are seldom left to test on",
    Reason.GROUP_PEAK: "a draw has about as many groups as there are features",
}
_OF_GROUPS = (Reason.FEW_GROUPS, Reason.UNEVEN_GROUPS, Reason.GROUP_PEAK)
# Where a learned bias follows each draw's own class imbalance.
IMBALANCES = (Reason.FREE_BIAS, Reason.DROWNED_SCORES, Reason.SWAYING_BIAS)

_SENTENCES = {
    Reason.EXACT_FIT: "the data are fitted exactly at λ = 0; metrics that diverge are left out",
    Reason.PARTIAL_FIT: (
        "part of the data is fitted exactly at λ = 0; metrics that diverge are left out"
    ),
    Reason.FREE_BIAS: (
        "every sample lies inside the margin, so the loss barely fixes the bias; a finite sample's"
        " bias follows its own class imbalance"
    ),
    Reason.DROWNED_SCORES: (
        "at this size a learned bias follows each sample's own class imbalance, and simulated"
        " errors may miss the theory widely; fix the bias, or raise dim"
    ),
    Reason.SWAYING_BIAS: (
        "finite size: at this small norm a learned bias follows the sample's class imbalance"
    ),
    Reason.SHORT_OF_N: "nearer to the whole pool, the equations have no stable solution",
}


def worded(note: Note) -> str:
    return note.sentence if isinstance(note, Reason) else note
