"""The words that weigh most for each code, found the same way for every system."""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from newscoder.core.context import Context
from newscoder.core.prediction import Prediction
from newscoder.dataset.study import Study
from newscoder.systems import system_class
from newscoder.systems.part import Part
from newscoder.text.text import Text
from newscoder.text.words import words

_SHORTLIST = 40
_SHOWN = 12
_MIN_DOCUMENTS = 3


def top_features(
    study: Study, parts: Sequence[Part], predictions: Mapping[str, Prediction], context: Context
) -> dict[str, dict[str, list[str]]]:
    """Shortlist the words typical of the texts that got a code, and rank each by the answer to it alone."""
    counter = CountVectorizer(analyzer=lambda text: {word for word in words(text.lower()) if word.isalpha()})
    texts = [document.with_headline for document in study.documents]
    present = counter.fit_transform([*texts, "a"])[:-1]  # an empty vocabulary would be an error
    vocabulary, totals = counter.get_feature_names_out(), np.asarray(present.sum(axis=0)).ravel()
    found: dict[str, dict[str, list[str]]] = {}
    for part in (part for part in parts if texts and system_class(part.recipe.system).learns):
        shortlists = {}
        for variable in (variable for variable in part.variables if variable.name in predictions):
            for code in (
                range(len(variable.codes)) if variable.positive is None else [variable.positive_index]
            ):
                given = predictions[variable.name].codes == code
                hits = present.T @ given.astype(float)
                typical = (hits - totals * given.mean()) / np.sqrt(totals + 2) * (hits >= _MIN_DOCUMENTS)
                best = np.argsort(-typical, kind="stable")[:_SHORTLIST]
                shortlists[variable.name, code, variable.codes[code or 0]] = best[typical[best] > 1e-9]
        asked = sorted({word for shortlist in shortlists.values() for word in shortlist})
        if not asked:
            continue
        answers = part.predict([Text(vocabulary[word], part.recipe.cleaning) for word in asked], context)
        for (name, code, spelled), shortlist in shortlists.items():
            weight = answers[name].probabilities[np.searchsorted(asked, shortlist), code]
            ranked = shortlist[np.argsort(-weight, kind="stable")][:_SHOWN]
            found.setdefault(name, {})[spelled] = vocabulary[ranked].tolist()
    return found
