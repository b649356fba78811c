"""Looks for a secret everywhere. Routes come from the URLconf, so a new one is covered by itself."""

import io
import json
import re
import zipfile
from itertools import product

import httpx
from django.apps import apps
from django.contrib import admin
from django.db.models import Max, Min, Q
from django.urls import URLResolver, get_resolver, reverse
from websockets.sync.client import connect

from boards.models import Entry, Post
from boards.posts import post_id
from runs.experiments.models import Experiment
from runs.record.frozen_spec import without_scripts
from tests.support.api import Api

SECRET = "4f9a8b7c6d5e4f3a2b"


def routes(patterns=None, prefix="/"):
    for pattern in patterns or get_resolver().url_patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        elif not route.startswith(("/admin/", "/^", "/api/v1/schema")):
            yield route


def paths_about(run):
    """One post of each author stands for the rest, as does one entry of each type that held the secret."""
    holding = run.board.entries.filter(
        Q(texts__contains=SECRET) | Q(body__contains=SECRET) | Q(type="turn_started")
    )
    entries = run.board.entries.filter(
        seq__in=holding.values("type").annotate(last=Max("seq")).values("last")
    )
    posts = run.board.posts.filter(
        pk__in=run.board.posts.values("author").annotate(first=Min("pk")).values("first")
    )
    values = {
        "run_id": [run.id],
        "post_id": [post_id(post.number) for post in posts],
        "seq": list(entries.values_list("seq", flat=True)),
        "experiment_id": list(Experiment.objects.values_list("pk", flat=True)),
    }
    for route in routes():
        names = re.findall(r"<(?:\w+:)?(\w+)>", route)
        for chosen in product(*(values.get(name, ()) for name in names)):
            yield re.sub("<.*?>", "{}", route).format(*chosen)
    yield from ("/search/?q=marzipan", "/api/v1/search?q=marzipan", "/admin/boards/post/?q=marzipan")
    for model in admin.site._registry:
        listing = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        yield listing
        rows = {Entry: entries, Post: posts}.get(model, model.objects)
        if model._meta.app_label in ("boards", "runs", "audit"):
            yield from (f"{listing}{pk}/change/" for pk in rows.values_list("pk", flat=True))


def body_of(response):
    body = b"".join(response) if response.streaming else response.content
    if not zipfile.is_zipfile(io.BytesIO(body)):
        return body
    archive = zipfile.ZipFile(io.BytesIO(body))
    return b"".join(map(archive.read, archive.namelist()))


def leaking(client, paths):
    return {path for path in paths if SECRET.encode() in body_of(client.get(path))}


def live_answers(server, run, token, member_token):
    """What the sockets and MCP hand over."""
    for secret, query in ((token, "view=page"), (token, ""), (member_token, "")):
        url, headers = f"{server.ws_url}/ws/runs/{run.id}?{query}", {"Authorization": f"Bearer {secret}"}
        with connect(url, additional_headers=headers, proxy=None, open_timeout=60) as socket:
            yield next(frame for frame in socket if json.loads(frame).get("posts"))
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "read", "arguments": {}}}
    headers = {"Authorization": f"Bearer {member_token}", "Accept": "application/json, text/event-stream"}
    yield httpx.post(f"{server.url}/mcp", json=call, headers=headers, timeout=60).text
    yield Api(member_token).get(f"/runs/{run.id}/posts").text


def rows_with_the_secret():
    """Tables that repeat it. Only the record itself, which is never shown as it is stored, may."""
    found = set()
    for model in set(apps.get_models()) - {Entry, Post}:
        for row in model.objects.values():
            row.pop("withheld_design", None)
            # Scripts go on being played from the row, as a replay needs them.
            if "spec_data" in row:
                row["spec_data"] = without_scripts(row["spec_data"])
            found |= {f"{model.__name__}.{name}" for name, value in row.items() if SECRET in str(value)}
    return found
