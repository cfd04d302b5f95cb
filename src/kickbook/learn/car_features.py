"""The used-car study's features, and the pipeline from a raw car to a model's input."""

import pandas as pd
from feature_engine.creation import CyclicalFeatures
from feature_engine.encoding import OneHotEncoder
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler

from kickbook.learn.car_cleaning import BODY_STYLES, VALUATIONS, CarCleaner
from kickbook.learn.splits import Splitter
from kickbook.learn.target_encoding import HierarchicalTargetEncoder

KEPT = ["VehicleAge", "VehOdo", "VehBCost", "WarrantyCost", "IsOnlineSale", "PriceFilled"]
MODEL_FLAGS = {"I4": "I-?4"} | {
    flag: flag for flag in ["V6", "V8", "4C", "6C", "2WD", "4WD", "AWD", "FWD", "RWD"]
}
ONE_HOT = [
    *["Auction", "VehYear", "Color", "Transmission"],
    *["WheelType", "Nationality", "Size", "PurchaseYear"],
]
PERIODS: dict[str, int | float] = {"PurchaseMonth": 12, "PurchaseDay": 7}
HIERARCHIES = [["Make", "Model", "ModelSubModel"], ["VNST", "VNZIP1"], ["BYRNO"]]


def _mentions(text: pd.Series, patterns: dict[str, str], prefix: str) -> dict[str, pd.Series]:
    # A category is searched once per distinct name, not once per car.
    names = text.astype("category").str
    return {prefix + flag: names.contains(word).astype(int) for flag, word in patterns.items()}


def engineer(cars: pd.DataFrame) -> pd.DataFrame:
    """Features that need nothing but the cleaned car itself."""
    cost, date = cars["VehBCost"], cars["PurchDate"].dt
    return pd.DataFrame(
        {
            **{column: cars[column] for column in KEPT},
            **{f"MMR{name}": cars[column] for column, name in VALUATIONS.items()},
            **_mentions(cars["Model"], MODEL_FLAGS, "Model_"),
            **_mentions(cars["BodyText"], {style: style for style in BODY_STYLES}, "Body_"),
            "MilesPerYear": cars["VehOdo"] / cars["VehicleAge"].clip(lower=1),
            **{f"Premium{name}": cost / cars[column] - 1 for column, name in VALUATIONS.items()},
            "WarrantyRatio": cars["WarrantyCost"] / cost,
            "PRIMEUNIT_YES": (cars["PRIMEUNIT"] == "YES").astype(int),
            "PRIMEUNIT_NO": (cars["PRIMEUNIT"] == "NO").astype(int),
            "AUCGUART_GREEN": (cars["AUCGUART"] == "GREEN").astype(int),
            "AUCGUART_RED": (cars["AUCGUART"] == "RED").astype(int),
            **{column: cars[column] for column in ONE_HOT if column in cars},
            "VehYear": cars["VehYear"].astype(int).astype("str"),
            "PurchaseYear": date.year.astype("str"),
            "PurchaseMonth": date.month,
            "PurchaseDay": date.weekday,
            **{column: cars[column] for column in ["Make", "Model", "VNST", "VNZIP1", "BYRNO"]},
            "ModelSubModel": cars["Model"] + " " + cars["SubModel"],
        }
    )


def car_preprocessor(splitter: Splitter) -> Pipeline:
    return Pipeline(
        [
            ("clean", CarCleaner()),
            ("engineer", FunctionTransformer(engineer)),
            ("one_hot", OneHotEncoder(variables=[*ONE_HOT], drop_last=True)),
            ("cyclic", CyclicalFeatures(list(PERIODS), max_values=PERIODS, drop_original=True)),
            ("target", HierarchicalTargetEncoder(HIERARCHIES, splitter)),
            ("scale", MinMaxScaler(clip=True).set_output(transform="pandas")),
        ]
    )
