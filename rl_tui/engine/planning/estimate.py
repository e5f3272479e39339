"""The size, time and memory of a session before it starts, and the limits on them."""

import math
from dataclasses import dataclass

from rl_tui.engine.config.config import Config
from rl_tui.engine.config.sbatch import job_memory
from rl_tui.engine.config.session import Slurm
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.machine import (
    address_space,
    available_cores,
    available_memory,
    format_bytes,
    slowness,
)
from rl_tui.engine.core.results import Point
from rl_tui.engine.data import Folders, Shape, describe, too_few_rows
from rl_tui.engine.experiments.base import Cost, Experiment, grid
from rl_tui.engine.experiments.curve.probe_cost import GLANCE
from rl_tui.engine.experiments.options import SourceOptions

MOST_POINTS = 100_000
MOST_FITS = 1_000_000
PROCESS_BYTES = 150_000_000
RESULT_BYTES, WEIGHT_BYTES = 1_500, 22
USABLE_MEMORY = 0.9
START_SECONDS, SECONDS_A_ROW = 1.0, 5e-5  # the latter, of a probe's search for copies


@dataclass(frozen=True)
class CaseEstimate:
    source: SourceOptions
    shape: Shape
    points: int
    skipped: int  # for want of rows
    fits: int
    seconds: float  # on one core
    memory: int  # of its largest task
    longest: float = 0.0  # of those seconds, the most that one worker must spend
    first: float = 0.0  # seconds before the workers start


@dataclass(frozen=True)
class Estimate:
    cases: list[CaseEstimate]
    workers: int
    memory: int
    notices: list[str]

    @property
    def fits(self) -> int:
        return sum(case.fits for case in self.cases)

    @property
    def seconds(self) -> float:
        """Rough wall time. Preparing features comes on top, as do slow theories but a probe's."""
        shared = sum(case.seconds for case in self.cases) / self.workers
        tasks = max(shared, *(case.longest for case in self.cases))
        return slowness() * (START_SECONDS + sum(case.first for case in self.cases) + tasks)


def estimate(config: Config, folders: Folders, *, simulated: bool = True) -> Estimate:
    """Download and prepare nothing. Raise InputError for a session beyond a limit."""
    _check_counts(config, simulated)
    cases = []
    for source in config.sources:
        with config.naming(source):
            shapes = [describe(source.data_spec(dim), folders) for dim in source.dim]
            cases += [_case(config, source, shape, simulated) for shape in shapes]
    notices = [
        f"{case.source.name}: {case.skipped} of {case.points} points are skipped, since "
        + too_few_rows(case.shape.rows or 0, case.shape.dim)
        for case in cases
        if case.skipped and not (simulated and getattr(case.source, "probe", False))
    ]
    pools = {
        (case.source.data_spec(case.shape.dim), control): case.shape.pool_bytes
        for case in cases
        for control in config.experiment.controls(case.source)
    }
    held, task = sum(pools.values()), max(case.memory for case in cases)
    if isinstance(config.session.cluster, Slurm):
        _check_job_memory(config.session.cluster, held, task)
    stored = sum(case.fits * _result_bytes(case) for case in cases)
    shared = PROCESS_BYTES + held + stored
    # On a cluster the fits use the nodes' memory, not ours.
    remote = config.session.cluster not in ("", "local")
    largest = max(cases, key=lambda case: max(case.memory, case.shape.prepare_bytes))
    each = PROCESS_BYTES + (0 if remote else task)
    preparing = max(0 if case.shape.prepared else case.shape.prepare_bytes for case in cases)
    free = USABLE_MEMORY * available_memory()
    for least, limit, which in (
        (max(shared + each, preparing), free, "here"),
        (max(shared, held + each, preparing), USABLE_MEMORY * address_space(), "under ulimit -v"),
    ):
        if least > limit:
            raise InputError(
                f"{largest.source.name} at p = {largest.shape.dim:,} needs about"
                f" {format_bytes(least)} of memory, and the limit {which} is"
                f" {format_bytes(limit)}; {_remedy(largest)}",
                "dim",
            )
    asked = config.session.workers or available_cores()
    workers = min(asked, int((free - shared) // each))
    if workers < asked:
        notices.append(
            f"{workers} of {asked} workers fit in {format_bytes(free)} of memory,"
            f" at {format_bytes(each)} each"
        )
    return Estimate(cases, workers, max(shared + workers * each, preparing), notices)


def _remedy(case: CaseEstimate) -> str:
    if not (getattr(case.source, "probe", False) and case.shape.rows):
        return "lower dim or alpha"
    if set(case.source.loss) == {"square"}:
        return "probe fewer rows, columns or classes"
    return "probe fewer rows or columns, or try --loss square, which reads a large pool in blocks"


def _result_bytes(case: CaseEstimate) -> int:
    saved = getattr(case.source, "save_weights", False)
    return RESULT_BYTES + (WEIGHT_BYTES * case.shape.dim if saved else 0)


def _check_job_memory(slurm: Slurm, held: int, task: int) -> None:
    """Any worker may come to hold every pool, and one more process tends the job's workers."""
    each = PROCESS_BYTES + held + task
    needed, given = PROCESS_BYTES + slurm.cores * each, job_memory(slurm)
    if given is not None and needed > given:
        raise InputError(
            f"each job needs about {format_bytes(needed)} of memory, and asks for"
            f" {format_bytes(given)}: its {slurm.cores} worker(s) take {format_bytes(each)} each,"
            f" of which {format_bytes(held)} is data; ask for more memory, or for fewer cores",
            "cluster",
        )


def _check_counts(config: Config, simulated: bool) -> None:
    points = fits = 0
    for source in config.sources:
        count = len(source.dim) * math.prod(map(len, config.experiment.axes(source).values()))
        count *= len(config.experiment.controls(source))
        points, fits = points + count, fits + count * source.seeds * simulated
    if points > MOST_POINTS:
        raise InputError(f"the lists make {points:,} points; the limit is {MOST_POINTS:,}", "alpha")
    if fits > MOST_FITS:
        raise InputError(f"this makes {fits:,} fits; the limit is {MOST_FITS:,} a run", "seeds")


def _draw_cost(
    experiment: Experiment, source: SourceOptions, shape: Shape, draw: list[Point]
) -> Cost:
    usual = experiment.cost(source, draw)
    return Cost(
        usual.seconds, experiment.scheduling.draw_memory(source, shape, draw) or usual.memory
    )


def _case(config: Config, source: SourceOptions, shape: Shape, simulated: bool) -> CaseEstimate:
    experiment: Experiment = config.experiment
    points = grid({"dim": shape.dim}, experiment.axes(source), realise=simulated)
    points = [at | {"control": each} for each in experiment.controls(source) for at in points]
    possible = [at for at in points if shape.rows is None or at.get("n", 0) <= shape.rows]
    skipped = len(points) - len(possible)
    possible = [at for at in possible if not (simulated and experiment.why_impossible(at))]
    draws = experiment.draws(possible) if simulated else []
    costs = [_draw_cost(experiment, source, shape, draw) for draw in draws]
    share, scheduling = source.seeds * simulated / config.session.part[1], experiment.scheduling
    tasks = [scheduling.seconds(source, shape, "theory", at) for at in possible if simulated]
    if is_probe := any(tasks):
        further = (GLANCE, *getattr(source, "try_instead", ()))
        tasks += [scheduling.seconds(source, shape, name, {}) for name in further]
    made = min((scheduling.made_with_theory(source, at) for at in possible), default=0)
    fitting = max(share - made, 0) * sum(cost.seconds for cost in costs)
    costs.append(Cost(0.0, scheduling.memory(source, shape)))
    return CaseEstimate(
        source,
        shape,
        points=len(points),
        skipped=skipped,
        fits=math.ceil(share * len(possible)),
        seconds=fitting + sum(tasks),
        memory=max(cost.memory for cost in costs),
        longest=max(tasks, default=0.0),
        first=SECONDS_A_ROW * (shape.rows or 0) * is_probe,
    )
