"""Inferring what a table's columns hold and mean."""
