"""Why a run ended before its work did."""


class RunError(RuntimeError):
    """The run could not go on, for a cause outside its config."""


class RunCancelledError(RunError):
    """A cancel request stopped the run."""


class ResultsLostError(RunError):
    """The run's folder no longer holds all that the run had stored there."""
