"""The commands that start the web app."""


def demo() -> None:
    """Open the web app on a built-in sample of simulated players."""


def serve() -> None:
    """Serve the web app and the JSON API."""
