"""From typed rows to what a model reads."""

from typing import TYPE_CHECKING

from kickbook import _lazily

if TYPE_CHECKING:
    from kickbook.learn.features.binning import DRIFTED, Bins, predict_from_column, stability_index
    from kickbook.learn.features.crosses import telling_pairs
    from kickbook.learn.features.encoder import LevelEncoder
    from kickbook.learn.features.excess_risk import excess_by_level
    from kickbook.learn.features.extremes import LARGEST, Squash
    from kickbook.learn.features.levels import Features, numbers_of
    from kickbook.learn.features.preprocess import inputs_of, scaled_numbers, table_preprocessors
    from kickbook.learn.features.target_encoding import HierarchicalTargetEncoder

__getattr__, __all__ = _lazily(__file__)
