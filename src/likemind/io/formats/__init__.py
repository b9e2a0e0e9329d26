"""File formats and table layouts: bytes become a Table."""
