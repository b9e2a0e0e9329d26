"""The JSON API, with one file a resource."""

from starlette.convertors import PathConvertor, register_url_convertor


class _AnyId(PathConvertor):
    regex = "(?s:.*)"  # an id may hold slashes and line breaks


register_url_convertor("id", _AnyId())
