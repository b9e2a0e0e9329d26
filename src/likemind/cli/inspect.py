"""The command that shows how a file was understood."""

import json
from typing import Any

import likemind as lm
from likemind.cli import options as o
from likemind.files import check_writable


@o.reads_data
def inspect(data: o.Data, form: o.Format = None, output: o.Output = None, *, reading: dict[str, Any]) -> None:
    """Show how a file was understood: roles, counts, values, and rows set aside."""
    import polars as pl

    from likemind.cli.output import aligned, bars, cell, format_of, write, write_text

    chosen = format_of(form, output)
    check_writable(output, sources=[*data, reading.get("items")])
    report = lm.inspect(o.source(data), **reading)
    if chosen == "json":
        return write_text([json.dumps(report, indent=2, ensure_ascii=False), "\n"], output)
    facts, tables = [], {}
    for name, value in report.items():
        if isinstance(value, dict):
            facts += [(f"{name}: {key}", cell(part)) for key, part in value.items() if part is not None]
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            tables[name] = pl.DataFrame(value)
        elif value not in (None, [], ""):
            facts.append((name, cell(value)))
    table = pl.DataFrame(facts, ["fact", "value"], orient="row")
    if chosen != "table":
        return write([table], chosen, output)
    tables["histogram"] = tables["histogram"].with_columns(bars(tables["histogram"]["count"]))
    sections = (f"\n{name.replace('_', ' ')}\n{aligned(rows)}" for name, rows in tables.items())
    return write_text([aligned(table).partition("\n")[2], *sections], output)
