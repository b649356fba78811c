"""Makes `{% csrf_token %}` also write the marker by which a form that is sent twice is known.

Every form that changes anything has that tag, the admin's included, so none can forget its marker.
"""

import secrets

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html

MARKER = "submission"

register = template.Library()


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context) -> str:
    token_field = CsrfTokenNode().render(context)
    marker = secrets.token_urlsafe(18)
    return format_html('{}<input type="hidden" name="{}" value="{}">', token_field, MARKER, marker)
