"""Bringing a fitted model from an earlier version of the model file up to the present one."""

from typing import Any

import numpy as np

from likemind.models.base import Arrays

PARTS_RENAMED = {"rater": "predictor"}  # the parts of a recommender, by their names in version 1

Spec = dict[str, Any]  # a model's name, under "model", and its settings

# For each model, the arrays that version 1 called something else.
_RENAMED_SINCE_1: dict[str, dict[str, str]] = {
    "als": {"items": "item_factors", "diagonal": "gram_diagonal"},
    "bayes-mf": {
        "features": "item_regressors",
        "penalties": "prior_precisions",
        "pulls": "prior_coefficients",
        "scale": "mean_and_deviation",
    },
    "content-ridge": {"features": "profiles", "profile": "item_profiles"},
    "popular": {"fans": "like_counts", "means": "item_means"},
    "spectral": {"items": "item_factors", "thinning": "inverse_degrees"},
    "user-knn": {"unit": "inverse_norms", "audiences": "item_users"},
}

_NETWORK_ARRAYS_IN_1 = {
    "center": "feature_means",
    "spread": "feature_scales",
    "first": "hidden_weights",
    "second": "output_weights",
    "direct": "linear_weights",
}
_LINKING_MODELS_IN_1 = ("ease", "graph", "item-knn", "sequence")
_ITEM_FEATURES_IN_1 = ("log_popularity", "mean_position", "user_activity", "log_idle_owners", "late_share")
_USER_FEATURES_IN_1 = (
    "mean_log_popularity",
    "mean_item_position",
    "mean_user_activity",
    "popularity_deviation",
    "mean_position",
    "latest_share",
    "log_length",
)


def migrate(version: int, spec: Spec, arrays: Arrays) -> tuple[Spec, Arrays]:
    """One model's settings and arrays, as this release would have written them."""
    return _from_version_1(spec, arrays) if version == 1 else (spec, arrays)


def _from_version_1(spec: Spec, arrays: Arrays) -> tuple[Spec, Arrays]:
    if spec["model"] == "blend":
        return _blend_from_version_1(spec, arrays)
    renamed = _RENAMED_SINCE_1.get(spec["model"], {})
    return spec, {renamed.get(name, name): array for name, array in arrays.items()}


def _blend_from_version_1(spec: Spec, arrays: Arrays) -> tuple[Spec, Arrays]:
    """Version 1 knew its features by position, and had one network, for discoveries."""
    members = [
        _from_version_1(member, arrays["members"][str(place)]) for place, member in enumerate(spec["members"])
    ]
    networks = {}
    if arrays["network"]:
        network = {new: arrays["network"][old] for old, new in _NETWORK_ARRAYS_IN_1.items()}
        networks["discoveries"] = network | {"features": _feature_names_in_1(spec["members"])}
    item_features = zip(_ITEM_FEATURES_IN_1, arrays["traits"].T, strict=True)
    return spec | {"members": [member for member, _ in members]}, {
        "members": {str(place): fitted for place, (_, fitted) in enumerate(members)},
        "generators": np.array([[0, 80], [min(1, len(members) - 1), 100]]),
        "item_features": {f"item.{name}": column.copy() for name, column in item_features},
        "networks": networks,
    }


def _feature_names_in_1(members: list[Spec]) -> list[str]:
    names = [member["model"] for member in members]
    scorers = [f"member.{place}" for place in range(len(members))]
    scorers += [f"consensus.{name}" for name in dict.fromkeys(names) if name in _LINKING_MODELS_IN_1]
    return [
        *(f"{scorer}.relative" for scorer in scorers),
        *(f"{scorer}.standardized" for scorer in scorers),
        *(f"item.{name}" for name in _ITEM_FEATURES_IN_1),
        *(f"user.{name}" for name in _USER_FEATURES_IN_1),
        *(f"{scorer}.log_size" for scorer in scorers),
    ]
