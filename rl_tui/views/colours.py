"""More colours than a palette has, each as far as it can be from all before it."""

import math
from functools import cache
from itertools import product

Lab = tuple[float, ...]

# The levels of a terminal's 256 colours, so that no two of ours become one there.
LEVELS = (0, 95, 135, 175, 215, 255)
# What reads on a dark and on a light background, and is not the grey of a reference.
DARKEST, LIGHTEST, LEAST_CHROMA = 0.47, 0.79, 0.06
_TO_CONES = ((0.4122, 0.5363, 0.0514), (0.2119, 0.6807, 0.1074), (0.0883, 0.2817, 0.6300))
_TO_LAB = ((0.2105, 0.7936, -0.0041), (1.9780, -2.4286, 0.4506), (0.0259, 0.7828, -0.8087))


def nth_colour(palette: tuple[str, ...], position: int) -> str:
    """Colours are written #rrggbb. They repeat only after about a hundred."""
    colours = palette if position < len(palette) else _extended(palette)
    return colours[position % len(colours)]


def oklab(colour: str) -> Lab:
    """Ottosson's coordinates, in which distance is about the difference that an eye sees."""
    shares = (level / 255 for level in bytes.fromhex(colour[1:]))
    light = [x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4 for x in shares]
    return _times(_TO_LAB, [math.cbrt(x) for x in _times(_TO_CONES, light)])


def _times(matrix: tuple[Lab, ...], vector: list[float]) -> Lab:
    return tuple(sum(a * x for a, x in zip(row, vector, strict=True)) for row in matrix)


@cache
def _extended(palette: tuple[str, ...]) -> tuple[str, ...]:
    cube = ("#" + bytes(levels).hex() for levels in product(LEVELS, repeat=3))
    free = {colour: lab for colour in cube if _is_legible(lab := oklab(colour))}
    taken, colours = [oklab(each) for each in palette], list(palette)
    room = {colour: min(math.dist(lab, x) for x in taken) for colour, lab in free.items()}
    while room := {colour: gap for colour, gap in room.items() if gap}:
        colours.append(farthest := max(room, key=room.__getitem__))
        room = {x: min(gap, math.dist(free[x], free[farthest])) for x, gap in room.items()}
    return tuple(colours)


def _is_legible(lab: Lab) -> bool:
    return DARKEST <= lab[0] <= LIGHTEST and math.hypot(*lab[1:]) >= LEAST_CHROMA
