"""JSON in and out, for DRF."""

from collections.abc import Mapping
from typing import IO, Any

import orjson
from rest_framework.exceptions import ParseError
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.utils.encoders import JSONEncoder

from boards.text import storable_json
from runs.formats.typed_float import TypedFloat
from runs.kit.api.errors import too_large
from runs.kit.api.json_input import MAX_BODY_BYTES, JsonError, read_json


class JsonParser(BaseParser):
    media_type = "application/json"
    decimals: type[float] = float

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        body = stream.read(MAX_BODY_BYTES + 1)
        if len(body) > MAX_BODY_BYTES:
            raise too_large(MAX_BODY_BYTES)
        try:
            return read_json(body, self.decimals)
        except JsonError as error:
            raise ParseError(str(error)) from None


class SpecParser(JsonParser):
    decimals = TypedFloat


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        return b"" if data is None else to_json(data)


def to_json(data: Any) -> bytes:
    try:
        return orjson.dumps(data, JSONEncoder().default, orjson.OPT_NON_STR_KEYS)
    except orjson.JSONEncodeError:
        # An error message can echo a lone surrogate from the request.
        return orjson.dumps(storable_json(data), JSONEncoder().default, orjson.OPT_NON_STR_KEYS)
