"""What a paper's methods section should say of a sample."""

from newscoder.core.draw import Draw
from newscoder.core.errors import count
from newscoder.sampling.options import SampleOptions

_HOW = {
    "pilot": "drawn at random, with at most one copy of each story,",
    "validation": "drawn at random with known probabilities",
    "training": "picked by active learning, as those from which the model would learn most,",
    "review": "picked as those that the model most likely had coded wrongly,",
}


def draw_sentence(draw: Draw, options: SampleOptions) -> str:
    if not draw.size:
        return "No item was picked for review."
    where = f" with {' and '.join(draw.where)}" if draw.where else ""
    passed = draw.scope - draw.population
    drawn = f"{count(draw.size, 'item')} {'was' if draw.size == 1 else 'were'} {_HOW[draw.purpose]}"
    sentence = f"{drawn} from {draw.population:,}{where}"
    if draw.after:
        sentence += " that no earlier sample stood for"
    if options.by:
        sentence += f", stratified by {' and '.join(options.by)}"
    if passed:
        sentence += f", leaving out {passed:,} that had been drawn or coded before"
    if len(options.coders) > 1:
        sentence += f". They were shared among {len(options.coders)} coders"
        if shared := min(options.overlap, draw.size):
            sentence += f", and {shared:,} went to all"
    return sentence + "."
