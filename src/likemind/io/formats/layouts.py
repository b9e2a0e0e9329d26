"""Any layout becomes the long one, in which a row is one interaction."""

from likemind.io.formats import lines, wide
from likemind.io.options import ReadOptions
from likemind.io.table import Table


def to_long(table: Table, options: ReadOptions, one_of_several: bool = False) -> Table:
    """The table with one row an interaction.

    Args:
        table: In the layout that the caller stated, or else in one that is plain to see.
        options: The caller's word on the layout and the columns.
        one_of_several: Whether other files are read with it, whose line numbers would be the same.
    """
    if options.layout == "long":
        return table
    if options.layout == "wide":
        return wide.unpivot(table, options)
    column = lines.list_column(table, options)
    if column:
        return lines.explode(table, column)
    layout = options.layout or lines.recognize(table, options)
    if layout == "baskets":
        return lines.from_baskets(table, options, one_of_several)
    if layout == "user-lines":
        return lines.from_user_lines(table, options)
    return wide.unpivot(table, options) if wide.is_wide(table, options) else table
