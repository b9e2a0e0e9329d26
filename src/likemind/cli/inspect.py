"""The command that shows how a file was understood."""

import json
from collections.abc import Iterator
from typing import Any

lazy import polars as pl

import likemind as lm
from likemind.cli import options as o
from likemind.files import check_writable
lazy from likemind.cli.output import aligned, bars, cell, format_of, write, write_text

Report = dict[str, Any]
Fact = tuple[str, str]


@o.reads_data
def inspect(data: o.Data, form: o.Format = None, output: o.Output = None, *, reading: dict[str, Any]) -> None:
    """Show how a file was understood.

    That is the columns' roles, the counts, the values, and the rows set aside.
    """
    chosen = format_of(form, output)
    check_writable(output, sources=[*data, reading.get("items")])
    report = lm.inspect(o.source(data), **reading)
    if chosen == "json":
        write_text([json.dumps(report, indent=2, ensure_ascii=False), "\n"], output)
    elif chosen == "table":
        write_text(_sections(report), output)
    else:
        write([pl.DataFrame(list(_flattened(report)), ["fact", "value"], orient="row")], chosen, output)


def _flattened(report: Report, prefix: str = "") -> Iterator[Fact]:
    """Every fact of a report under its path, as "scale: low" and "set_aside 1: reason"."""
    for name, value in report.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}: ")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            for number, part in enumerate(value, 1):
                yield from _flattened(part, f"{prefix}{name} {number}: ")
        elif value not in (None, [], ""):
            yield f"{prefix}{name}", cell(value)


def _sections(report: Report) -> Iterator[str]:
    """The report as a person reads it."""
    yield _section(report["name"], _counts(report)).lstrip("\n")
    yield _section("Columns", [*report["roles"].items(), ("unused", ", ".join(report["unused_columns"]))])
    yield _section("Rows set aside", _set_aside(report["set_aside"]))
    for match in report["catalog"]:
        yield _section(f"Items from {match['source']}", _match(match, report))
    yield _histogram(report)


def _section(heading: str, facts: list[Fact]) -> str:
    """A heading and its facts in two columns. Empty facts are left out, and so is an empty section."""
    facts = [(name, value) for name, value in facts if value]
    width = max((len(name) for name, _ in facts), default=0)
    lines = [f"  {cell(name):<{width}}  {cell(value)}\n" for name, value in facts]
    return f"\n{cell(heading)}\n{''.join(lines)}" if lines else ""


def _counts(report: Report) -> list[Fact]:
    def count(name: str, meaning: str = "") -> str:
        return f"{report[name]:,}{meaning}" if report.get(name) else ""

    placeholders = report.get("placeholders", {})
    times = report.get("times", {})
    return [
        ("rows", count("rows")),
        ("users", count("users", f", with a median of {report['median_per_user']:g} items")),
        ("items", count("items")),
        ("further items", count("catalog_only_items", ", which no user has")),
        ("interactions", count("interactions", " pairs of a user and an item")),
        (
            "other rows",
            count("repeats_merged_or_canceled", ", which are repeats, returns or only impressions"),
        ),
        ("baskets", count("baskets")),
        ("sparsity", f"{report['sparsity']:.2%}"),
        ("values", _values(report)),
        ("owned but unused", count("owned_but_unused")),
        ("not rated", count("unrated")),
        ("times", " to ".join(time.replace("T", " ") for time in times.values())),
        ("anonymous rows", _anonymous(report["anonymous"]) if "anonymous" in report else ""),
        ("placeholders", ", ".join(f"{role} {id}" for role, ids in placeholders.items() for id in ids)),
        ("charges", ", ".join(report.get("charges", []))),
    ]


def _values(report: Report) -> str:
    scale = report["scale"]
    if report["feedback"] != "events":
        return f"{report['feedback']} from {scale['low']:g} to {scale['high']:g} {scale['unit']}".strip()
    weights = ", ".join(f"{event}={weight:g}" for event, weight in report.get("event_weights", {}).items())
    return f"events weighted {weights}" if weights else "plain events"


def _anonymous(anonymous: Report) -> str:
    left_out = f"; {anonymous['not_counted']:,} of them count for nothing" if anonymous["not_counted"] else ""
    return _on_lines(anonymous, shown=3) + left_out


def _set_aside(groups: list[Report]) -> list[Fact]:
    return [(group["reason"], f"{_on_lines(group)} of {group['file']}") for group in groups]


def _on_lines(group: Report, shown: int | None = None) -> str:
    lines = group["lines"][:shown]
    more = ", ..." if group["rows"] > len(lines) else ""
    return f"{group['rows']:,}, on line{'s' if len(lines) > 1 else ''} {', '.join(map(str, lines))}{more}"


def _match(match: Report, report: Report) -> list[Fact]:
    matched = (
        f"{match['items']:,} by {match['joined_on']}: {match['share_of_interactions']:.0%} of interactions"
    )
    if "share_of_amounts" in match:
        matched += f", {match['share_of_amounts']:.0%} of {report['scale']['unit'] or 'amounts'}"
    properties = ", ".join(f"{name} ({kind})" for name, kind in match.get("properties", {}).items())
    return [
        ("matched", matched),
        *match.get("columns", {}).items(),
        ("properties", properties),
        *[("set aside", f"{group['reason']}: {_on_lines(group)}") for group in match.get("set_aside", [])],
    ]


def _histogram(report: Report) -> str:
    table = pl.DataFrame(report["histogram"])
    lines = aligned(table.with_columns(bars(table["count"]))).splitlines()[1:]
    return "\nValues\n" + "".join(f"  {line}\n" for line in lines)
