"""The page of an audit."""

from newscoder.auditing.result import SHORT_TEXT, Audit, CorpusProfile
from newscoder.pages.charts import drawing, embed
from newscoder.pages.page import render

_MOST_CHARTS = 13


def audit_page(audit: Audit) -> str:
    largest = sorted(audit.corpora, key=lambda named: -named[1].documents)[:_MOST_CHARTS]
    charts = {name: _histogram(name, corpus) for name, corpus in largest}
    return render("auditing/templates/audit.html", audit=audit, charts=charts, short_text=SHORT_TEXT)


def _histogram(name: str, corpus: CorpusProfile) -> str:
    edges = corpus.histogram_edges
    with drawing(3.0, 2.1) as figure:
        axes = figure.subplots()
        axes.bar(edges[:-1], corpus.histogram, 0.9 * (edges[1] - edges[0]), align="edge")
        axes.set(title=name[:40], xlabel="words", ylabel="documents", xlim=(0, edges[-1]))
        axes.locator_params(integer=True, nbins=5)
        return embed(figure)
