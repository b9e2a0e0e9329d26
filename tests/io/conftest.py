"""Writing a file, and seeing what was read from it."""

import pytest


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def entries():
    def entries(data, field="values"):
        """Each (user, item) pair with its value or time."""
        histories = data.histories
        pairs = zip(
            data.users.text.gather(histories.rows), data.items.text.gather(histories.items), strict=True
        )
        return dict(zip(pairs, getattr(histories, field).tolist(), strict=True))

    return entries
