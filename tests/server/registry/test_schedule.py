"""Refits run when enough is new, and keep to their share of the processor."""

import pytest

from likemind.kernels.pool import threads
from likemind.server.registry.outcome import FILE, FILE_BYTES, Outcome
from likemind.server.registry.schedule import Backlog, Schedule

MUCH = Backlog(rows=10**6, model_size=10**6)


def first_due(schedule, backlog, last=None):
    """The first second of a day at which a refit is due."""
    return next((now for now in range(86_400) if schedule.is_due(backlog, last or Outcome(), now)), None)


@pytest.mark.parametrize(
    ("backlog", "due"),
    [
        (Backlog(0, 10_000), None),
        (Backlog(99, 10_000), 3600),
        (Backlog(100, 10_000), 5),
        (Backlog(9, 0), 3600),
        (Backlog(10, 0), 5),
        (Backlog(0, 10_000, files_changed=True), 5),
        (Backlog(0, 10_000, changes_unseen=True), 600),
    ],
)
def test_a_refit_waits_until_enough_is_new(backlog, due):
    assert first_due(Schedule(), backlog) == due


@pytest.mark.parametrize("share", [0.05, 0.2])
def test_a_busy_site_refits_with_just_its_share_of_the_processor(share):
    last = Outcome(seconds=40, cpu_seconds=30 * threads())
    period = last.seconds + first_due(Schedule(share), MUCH, last)
    assert last.cpu_seconds / (period * threads()) == pytest.approx(share, rel=0.01)


def test_a_share_of_zero_never_refits_and_an_interval_needs_only_one_new_row():
    assert first_due(Schedule(0), MUCH) is None
    assert first_due(Schedule(1, every=60), Backlog(1, 10**6)) == 60
    assert first_due(Schedule(1, every=60), Backlog(0, 10**6)) is None


def test_each_failure_doubles_the_wait_up_to_an_hour():
    waits = [first_due(Schedule(), MUCH, Outcome(failures=failures)) for failures in (1, 2, 3, 5000)]
    assert waits == [15, 30, 60, 3600]


def test_recording_an_outcome_never_makes_its_file_grow(tmp_path):
    for text in (None, "\N{ROCKET}" * 5000, "short"):
        Outcome(error=text, warning=text).write(tmp_path)
        assert (tmp_path / FILE).stat().st_size == FILE_BYTES
    assert Outcome.read(tmp_path).error == "short"
