"""Filling in a page's form without a browser."""

from html.parser import HTMLParser

from django.http import QueryDict


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self._select, self._textarea = [{}], None, None

    def handle_starttag(self, tag, attrs):
        attrs, form = dict(attrs), self.forms[-1]
        name, value = attrs.get("name"), attrs.get("value")
        if tag == "form":
            self.forms.append({})
        elif tag == "input" and attrs.get("type") in ("checkbox", "radio"):
            form.setdefault(name, []).extend([value or "on"] * ("checked" in attrs))
        elif tag == "input":
            form.setdefault(name, []).append(value or "")
        elif tag == "textarea":
            self._textarea = form[name] = [""]
        elif tag == "select":
            self._select = form.setdefault(name, []), "multiple" in attrs
        elif tag == "option" and self._select:
            chosen, multiple = self._select
            if multiple:
                chosen.extend([value] * ("selected" in attrs))
            elif "selected" in attrs or not chosen:
                chosen[:] = [value]

    def handle_data(self, data):
        if self._textarea:
            self._textarea[0] = data.removeprefix("\n")

    def handle_endtag(self, tag):
        self._textarea = None
        if tag == "select":
            self._select = None


def form_data(html, having, /, **typed):
    """Return what a browser would send from the form that has the field `having`."""
    parser, data = _Forms(), QueryDict(mutable=True)
    parser.feed(html.replace("\r\n", "\n"))
    for name, values in next(form for form in parser.forms if having in form).items():
        if values:
            data.setlist(name, [value.replace("\n", "\r\n") for value in values])
    for name, value in typed.items():
        data[name] = value
    return data
