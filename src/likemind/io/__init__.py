"""Files, tables and databases become a Dataset."""
