"""Imports a file as the command does."""

from boards.models import Project
from runs.importers.importing import Import


def bring(path):
    project = Project.objects.get_or_create(slug="default", defaults={"name": "Default"})[0]
    return Import(project).of([(path, path.name)])
