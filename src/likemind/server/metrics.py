"""Prometheus metrics. No label holds an id."""

import os
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.multiprocess import MultiProcessCollector

from likemind.server.service import Service

_own = CollectorRegistry()
REQUESTS = Histogram(
    "likemind_request_seconds",
    "Time taken to answer, by route and status.",
    ["route", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
    registry=_own,
)
FEEDBACK = Counter("likemind_feedback", "Rows of feedback acknowledged.", registry=_own)
_LISTS = Counter("likemind_lists", "Lists that the API gave.", registry=_own)
_FALLBACKS = Counter("likemind_fallback_lists", "Lists with a row from a fall-back.", registry=_own)


def count_lists(lists: list[list[dict[str, Any]]], model: str) -> None:
    _LISTS.inc(len(lists))
    _FALLBACKS.inc(sum(any(row["source"] != model for row in rows) for rows in lists))


def report(service: Service) -> bytes:
    """The counts of all workers together, and the state of this one."""
    shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
    counted: Iterable[Metric] = (MultiProcessCollector(None) if shared else _own).collect()  # type: ignore[no-untyped-call]
    metrics = list(counted)
    totals = {sample.name: sample.value for metric in metrics for sample in metric.samples}
    share = totals.get("likemind_fallback_lists_total", 0) / max(totals.get("likemind_lists_total", 0), 1)
    metrics += [
        Gauge("likemind_fallback_share", "The share of lists with a row from a fall-back.", share),
        Gauge("likemind_store_up", "Whether the store can be read.", not service.store_fault),
        Gauge("likemind_model_fitted_seconds", "When the model was made.", service.version.fitted),
        Gauge("likemind_live_users", "Users heard from since the last fit.", len(service.follower.users)),
    ]
    everything: Any = SimpleNamespace(collect=lambda: metrics)
    return generate_latest(everything)
