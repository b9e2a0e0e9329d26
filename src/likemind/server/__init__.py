"""The JSON API, the pages and the feedback store."""
