"""Reading a page as a person would."""

import html
import re

from markupsafe import escape


def text(response, status=200):
    assert response.status_code == status, response.text
    return _plain(response.text)


def cards(response):
    return [html.unescape(item) for item in re.findall(r'class="card" data-item="(.*?)"', response.text)]


def section(response, id):
    """The text of the section, list or details with this id."""
    found = re.search(rf'(?s)<(section|details|ul|div)[^>]* id="{id}".*?</\1>', response.text)
    return _plain(found[0]) if found else None


def _plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", re.sub(r"(?s)<svg.*?</svg>", "", markup))).split())


def press(client, response, label):
    """Press the library's button that has this label or this text."""
    name = re.escape(str(escape(label)))
    address = re.search(rf'formaction="([^"]*)"[^>]*(?:aria-label="{name}"|>{name}<)', response.text)[1]
    return client.post(html.unescape(address), data={"library": carried(response)})


def carried(response):
    return re.search(r'name="library" value="(.*?)"', response.text)[1]
