from django import template
from django.urls import reverse
from django.utils.html import format_html

register = template.Library()


@register.simple_tag(takes_context=True)
def nav_link(
    context: template.RequestContext, text: str, name: str, *arguments: int, exact: bool = False
) -> str:
    """Render a link that is marked current on its own page and on the pages below it."""
    url, path = reverse(name, args=arguments), context.request.path
    if path == url or (path.startswith(url) and url != "/" and not exact):
        return format_html('<a href="{}" aria-current="page">{}</a>', url, text)
    return format_html('<a href="{}">{}</a>', url, text)
