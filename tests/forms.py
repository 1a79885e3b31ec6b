"""Read the workbench's pages and forms as a browser would."""

import lxml.html


def shown(answer):
    assert answer.status_code == 200, answer.text
    return " ".join(lxml.html.fromstring(answer.text).text_content().split())


def fields_of(answer, action):
    """Give what a browser would send of a form that was left as it came."""
    assert answer.status_code == 200, answer.text
    page = lxml.html.fromstring(answer.text)
    for unsent in page.xpath(
        "//template | //input[@type='radio' and @value='']"
    ):  # lxml sends "on" for those
        unsent.drop_tree()
    form = next(form for form in page.forms if form.action == action)
    fields = {}
    for name, value in form.form_values():
        fields.setdefault(name, []).append(value)
    return fields
