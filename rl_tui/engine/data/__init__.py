"""Where samples come from: Gaussian models, and pools of real data behind a feature map."""

from rl_tui.engine.data.account import Account, account_of
from rl_tui.engine.data.cache.folder import CacheEntry, clear_cache, list_cache
from rl_tui.engine.data.case import Case, content_key, too_few_rows
from rl_tui.engine.data.datasets import DATASETS, DatasetStatus, fetch, list_datasets
from rl_tui.engine.data.facts import data_facts
from rl_tui.engine.data.features import FEATURES, check_features, feature_key, feature_map
from rl_tui.engine.data.loading import (
    classes_of,
    describe,
    is_quick_to_read,
    load,
    load_prepared,
    locate,
)
from rl_tui.engine.data.models import MODELS, GaussianClusters, Sample
from rl_tui.engine.data.names import (
    as_path,
    check_data,
    check_test,
    is_model,
    is_path,
    short_name,
    takes_dim,
)
from rl_tui.engine.data.pool import Pool
from rl_tui.engine.data.prepare.preprocess import PREPROCESSING
from rl_tui.engine.data.prepare.recipe import why_changed
from rl_tui.engine.data.readers import ALL_ENDINGS
from rl_tui.engine.data.spec import Callbacks, DataSpec, Folders, Shape
from rl_tui.engine.data.test_file.rows import TestRows

__all__ = [
    "ALL_ENDINGS",
    "DATASETS",
    "FEATURES",
    "MODELS",
    "PREPROCESSING",
    "Account",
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
    "TestRows",
    "account_of",
    "as_path",
    "check_data",
    "check_features",
    "check_test",
    "classes_of",
    "clear_cache",
    "content_key",
    "data_facts",
    "describe",
    "feature_key",
    "feature_map",
    "fetch",
    "is_model",
    "is_path",
    "is_quick_to_read",
    "list_cache",
    "list_datasets",
    "load",
    "load_prepared",
    "locate",
    "short_name",
    "takes_dim",
    "too_few_rows",
    "why_changed",
]
