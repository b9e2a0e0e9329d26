"""The JSON API, with one file a resource."""
