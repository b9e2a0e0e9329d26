"""Files and tables become a Dataset: reading, column roles, known layouts, ids and the catalog."""
