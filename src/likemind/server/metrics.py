"""Prometheus metrics. No label holds an id."""

import os
from collections.abc import Iterable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.multiprocess import MultiProcessCollector

from likemind.server.comparison.report import Report
from likemind.server.feedback.store import StoreError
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
    """Count some lists, and those among them with a row that is not this model's."""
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
    with suppress(StoreError):
        metrics += _comparison(service.live_report())
    everything: Any = SimpleNamespace(collect=lambda: metrics)
    return generate_latest(everything)


def _comparison(report: Report) -> list[Gauge]:
    """Gauges, since the counts fall when a user is deleted."""
    variant = ["model", "role"]
    lists = Gauge("likemind_model_lists", "Lists that each model has served.", labels=variant)
    users = Gauge("likemind_model_users", "Users whom each model has served.", labels=variant)
    rates = Gauge(
        "likemind_model_rate",
        "The share of lists that led to a click or a purchase, and its 95% interval.",
        labels=[*variant, "outcome", "bound"],
    )
    verdicts = Gauge(
        "likemind_model_verdict", "1 for the verdict on a challenger.", labels=["model", "outcome", "verdict"]
    )
    for model in report.models:
        labels = [model.model, "main" if model.main else "challenger"]
        lists.add_metric(labels, model.lists)
        users.add_metric(labels, model.users)
        for outcome, rate in {"click": model.click, "purchase": model.purchase}.items():
            for bound, figure in {"value": rate.rate, "low": rate.low, "high": rate.high}.items():
                if figure is not None:
                    rates.add_metric([*labels, outcome, bound], figure)
    for finding in report.verdicts:
        verdicts.add_metric([finding.model, finding.outcome, finding.verdict], 1)
    return [lists, users, rates, verdicts]
