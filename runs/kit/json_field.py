"""A form field for JSON, under the same limits as the API's."""

import json
from typing import Any

from django import forms

from runs.kit.api.json_input import JsonError, read_json


class BoundedJSONField(forms.JSONField):
    def __init__(self, **options: Any) -> None:
        super().__init__(decoder=_BoundedDecoder, **options)
        self.error_messages["invalid"] = "This is not JSON, or it is too large or nested too deeply."


class _BoundedDecoder(json.JSONDecoder):
    def decode(self, text: str, *args: Any) -> Any:
        try:
            return read_json(text.encode(errors="replace"))
        except JsonError as error:
            # The only error that Django's field expects.
            raise json.JSONDecodeError(str(error), "", 0) from None
