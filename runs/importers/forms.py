from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from runs.importers.names import LABELS
from runs.importers.rescoring import CHOICES
from runs.importers.uploads import Sent
from runs.kit.json_field import BoundedJSONField


class UploadForm(forms.Form):
    """The page's script sends a whole folder as one file, with `contents` listing each path and size."""

    project = forms.SlugField()
    format = forms.ChoiceField(choices=LABELS, required=False)
    contents = BoundedJSONField(required=False)

    def clean(self) -> dict[str, Any]:
        files = self.files.getlist("file")
        if not files:
            raise forms.ValidationError("Choose at least one file.")
        contents = self.cleaned_data.get("contents")
        sent = _split(files[0], contents) if contents else list(map(whole, files))
        return {**self.cleaned_data, "files": sent}


class RescoreForm(forms.Form):
    extractor = forms.ChoiceField(choices=[(name, name) for name in CHOICES])
    whole_file = forms.BooleanField(required=False)


def whole(file: "UploadedFile[bytes]") -> Sent:
    return Sent(file.name or "", file.size or 0, file)


def _split(joined: "UploadedFile[bytes]", contents: object) -> list[Sent]:
    sent = []
    for entry in contents if isinstance(contents, list) else [None]:
        match entry:
            case [str(path), int(size)] if size >= 0:
                sent.append(Sent(path, size, joined))
            case _:
                raise forms.ValidationError("`contents` must list each file as [path, size].")
    if sum(file.size for file in sent) != joined.size:
        raise forms.ValidationError("A file changed while it was being sent. Send it again.")
    return sent
