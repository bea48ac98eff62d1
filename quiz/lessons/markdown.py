"""A lesson's Markdown as HTML that runs nothing and loads nothing."""

import re

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

_SAFE_LINK = re.compile(r"https?://|mailto:|/(?![/\\])", re.IGNORECASE)


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_SAFE_LINK.match(url))


def _fit_to_page(state: StateCore) -> None:
    for token in state.tokens:
        if token.type.startswith("heading_"):  # below the page's own
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
        # The content security policy forbids the inline style that aligns a table's column.
        if style := token.attrs.pop("style", None):
            token.attrSet("class", str(style).replace("text-align:", "align-"))
        for child in token.children or ():
            if child.type == "link_open":
                child.attrSet("rel", "noopener noreferrer")
            elif child.type == "image":
                _as_text(child)


def _as_text(image: Token) -> None:
    """Show a picture's description. Even one from this host could be of a reserved case."""
    image.type, image.children = "text", None


_MARKDOWN = _Markdown("commonmark", {"html": False, "breaks": True})
_MARKDOWN.enable(["table", "strikethrough"])
_MARKDOWN.core.ruler.push("fit_to_page", _fit_to_page)


def render_markdown(text: str) -> SafeString:
    return mark_safe(_MARKDOWN.render(text))
