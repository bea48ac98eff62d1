from django import template
from django.urls import reverse
from django.utils.html import format_html

register = template.Library()


@register.simple_tag(takes_context=True)
def nav_link(
    context: template.RequestContext,
    text: str,
    name: str,
    *arguments: int,
    exact: bool = False,
    also: str = "",
) -> str:
    """Render a link that is marked current on its own page and on the pages below it.

    `also` lists the first parts of other paths that belong to it, such as "cases files".
    """
    url, path = reverse(name, args=arguments), context.request.path
    below = path.startswith(url) and url != "/" and not exact
    if path == url or below or path.split("/")[1] in also.split():
        return format_html('<a href="{}" aria-current="page">{}</a>', url, text)
    return format_html('<a href="{}">{}</a>', url, text)
