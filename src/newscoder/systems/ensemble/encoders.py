"""Which encoders `auto` and `best` take, and how they read them."""

from collections.abc import Sequence
from dataclasses import dataclass

from newscoder.core.context import Context
from newscoder.core.training_set import TextLike
from newscoder.features.device import chosen_device
from newscoder.features.encoder import LAST_LAYER, MULTILINGUAL_ENCODER, STATIC, Encoder, load_encoder

SMALL_ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
SMALL_MULTILINGUAL = MULTILINGUAL_ENCODER
LARGE_ENGLISH = "sentence-transformers/all-mpnet-base-v2"
LARGE_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"

THREE_LAYERS = (0.5, 0.75, 1.0)
"""The last layer keeps a sentence's topic. The middle ones keep more of who did what, and how it is told."""
MIDDLE_LAYER = (0.5,)
_ARTICLE = 800
"""Characters. Pooled over so much text, an encoder's middle layer tells as much as its last."""

_TUNED = {
    SMALL_ENGLISH: LAST_LAYER,
    SMALL_MULTILINGUAL: (0.75, 1.0),
    LARGE_ENGLISH: THREE_LAYERS,
    LARGE_MULTILINGUAL: THREE_LAYERS,
}
"""The layers to read in short texts. Only these encoders are known to bear 8 bits and half their depth."""


@dataclass(frozen=True)
class EncoderChoice:
    name: str
    large: bool = False
    in_articles: tuple[float, ...] = MIDDLE_LAYER
    """The layers to read there."""

    def load(self, context: Context, articles: bool, quantize: bool) -> Encoder:
        if self.name not in _TUNED:
            return load_encoder(self.name, context, THREE_LAYERS if self.large else LAST_LAYER)
        depths = self.in_articles if articles else _TUNED[self.name]
        quantized = quantize and depths != STATIC and chosen_device(context) == "cpu"
        return load_encoder(self.name, context, depths, quantized)


def are_articles(texts: Sequence[TextLike]) -> bool:
    return sum(len(text.original) for text in texts) > _ARTICLE * len(texts)
