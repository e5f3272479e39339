"""Where samples come from: Gaussian models, and pools of real data behind a feature map."""

from rl_tui.engine.data.cache.folder import CacheEntry, clear_cache, list_cache
from rl_tui.engine.data.case import Case, content_key, too_few_rows
from rl_tui.engine.data.datasets import DATASETS, DatasetStatus, fetch, list_datasets
from rl_tui.engine.data.facts import data_facts
from rl_tui.engine.data.features import FEATURES, check_features
from rl_tui.engine.data.loading import describe, load, load_prepared
from rl_tui.engine.data.models import MODELS, GaussianClusters, Sample
from rl_tui.engine.data.names import check_data, is_model, is_path, short_name, takes_dim
from rl_tui.engine.data.pool import Pool
from rl_tui.engine.data.prepare.preprocess import PREPROCESSING
from rl_tui.engine.data.prepare.recipe import why_changed
from rl_tui.engine.data.spec import Callbacks, DataSpec, Folders, Shape

__all__ = [
    "DATASETS",
    "FEATURES",
    "MODELS",
    "PREPROCESSING",
    "CacheEntry",
    "Callbacks",
    "Case",
    "DataSpec",
    "DatasetStatus",
    "Folders",
    "GaussianClusters",
    "Pool",
    "Sample",
    "Shape",
    "check_data",
    "check_features",
    "clear_cache",
    "content_key",
    "data_facts",
    "describe",
    "fetch",
    "is_model",
    "is_path",
    "list_cache",
    "list_datasets",
    "load",
    "load_prepared",
    "short_name",
    "takes_dim",
    "too_few_rows",
    "why_changed",
]
