"""The served model's held-out scores: as its fit recorded them, or measured once in the background."""

from concurrent.futures import Future, wait
from threading import Lock, Thread
from typing import Any
from weakref import WeakKeyDictionary

from likemind.api import compare
from likemind.errors import InputError
from likemind.models.fitted import FittedModel
from likemind.recommender import Recommender
from likemind.server.pages.site import for_visitor

PATIENCE = 2  # seconds that a visit waits before it is asked to come back

_measured: WeakKeyDictionary[FittedModel, Future[dict[str, Any]]] = WeakKeyDictionary()
_starting = Lock()


def quality(recommender: Recommender) -> dict[str, Any] | None:
    """Scores in the shape of `Recommender.quality`, or a `problem`, or None while they are being measured."""
    if recommender.quality:
        return recommender.quality
    with _starting:
        if (future := _measured.get(recommender.ranker)) is None:
            future = _measured[recommender.ranker] = Future()
            # A daemon, so that stopping the server does not wait for a long fit.
            Thread(target=_measure, args=(recommender, future), daemon=True).start()
    return future.result() if wait([future], PATIENCE).done else None


def _measure(recommender: Recommender, future: Future[dict[str, Any]]) -> None:
    try:
        comparison = compare(recommender.data, [recommender.model])
        table = comparison.table
        scores = {
            measure: {
                model.partition("(")[0]: score for model, score in table["model", measure].drop_nulls().rows()
            }
            for measure in ("ndcg", "hit_rate", "rmse")
            if measure in table
        }
        future.set_result(
            scores | {"users": comparison.census["users measured"], "held_out": comparison.protocol}
        )
    except InputError as error:
        future.set_result({"problem": for_visitor(error)})
    except Exception as error:
        future.set_exception(error)
