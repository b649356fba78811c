"""A server whose operator has defined a model, a command and a check."""

OPERATOR = """
[models.small]
model = "tiny"
base_url = "http://127.0.0.1:9/v1"

[commands.coder]
command = "echo DONE"

[checks.tests]
command = "true"
"""
