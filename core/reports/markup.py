"""HTML and SVG built as a tree, so that a user's text can only ever be text."""

from xml.etree.ElementTree import Element, tostring


def tag(name: str, /, *children: Element | str, **attributes: object) -> Element:
    """`class_="x"` sets `class`, and `text_anchor` sets `text-anchor`."""
    element = Element(
        name,
        {
            key.rstrip("_").replace("_", "-"): f"{value:.5g}"
            if isinstance(value, float)
            else str(value)
            for key, value in attributes.items()
        },
    )
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + child
        else:
            element.text = (element.text or "") + child
    return element


def page(title: str, style: str, *body: Element) -> str:
    """A document that loads nothing and runs nothing."""
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", style),
    )
    document = tag("html", head, tag("body", *body), lang="en")
    return "<!doctype html>\n" + tostring(document, "unicode", method="html")
