"""Read a formula in R's notation. Nothing in it is ever run: `expressions` works out the few known functions.

Names and quoted texts are swapped for plain stand-ins first, so that a column may be called anything.
"""

import ast
import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass

import formulaic
from formulaic.errors import FormulaicError

from newscoder.core.errors import NewscoderError

_MAX_LENGTH = 10_000
_MAX_CROSSINGS = 8
"""Each * can double the number of terms."""
_EXAMPLE = 'A formula looks like "protest ~ outlet + year".'
_WORD = r"\w[\w.]*"
_TOKEN = re.compile(
    rf"""\s*(?: `(?P<name>[^`]+)` | ["“„”](?P<text>[^"“”]*)["“”] | ['‘](?P<single>[^'’]*)['’]
    | (?P<number>(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)(?![\w.]|\ +\w) | (?P<function>{_WORD})\s*\(
    | (?P<keyword>{_WORD})\s*=(?!=) | (?P<words>{_WORD}(?:\ +{_WORD})*)
    | (?P<sign>%in%|[=!<>]=|\*\*|&&?|\|\|?|[-+*/:^~(),<>!]) | (?P<other>\S) )""",
    re.VERBOSE,
)
_AS_PYTHON = {
    "^": "**",
    "&": " and ",
    "&&": " and ",
    "|": " or ",
    "||": " or ",
    "!": " not ",
    "%in%": " in ",
    ":": "%",
}
_AS_R = {" ** ": "^", " and ": " & ", " or ": " | ", "not ": "!", " % ": ":", " in ": " %in% "}
_TRUTHS = {"TRUE": "1", "FALSE": "0"}
_STAND_IN = re.compile(r"\b_\d+\b")


@dataclass(frozen=True)
class Expression:
    """The outcome, or one factor of a term: a column, or a function of columns."""

    label: str
    tree: ast.expr
    """Its names are those of columns and functions."""

    @property
    def columns(self) -> list[str]:
        nodes = list(ast.walk(self.tree))
        functions = [node.func for node in nodes if isinstance(node, ast.Call)]
        return list(dict.fromkeys(n.id for n in nodes if isinstance(n, ast.Name) and n not in functions))

    @property
    def functions(self) -> list[str]:
        """The outermost comes first."""
        return [ast.unparse(node.func) for node in ast.walk(self.tree) if isinstance(node, ast.Call)]


@dataclass(frozen=True)
class Formula:
    text: str
    outcome: Expression
    terms: Sequence[tuple[Expression, ...]]
    """The intercept has no factors."""
    offsets: Sequence[Expression]
    fixed_effects: Sequence[str]

    @property
    def factors(self) -> list[Expression]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    @property
    def expressions(self) -> list[Expression]:
        return [self.outcome, *self.factors, *self.offsets]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.expressions for name in each.columns))


def parse_formula(text: str) -> Formula:
    """Take `outcome ~ terms`, or `outcome ~ terms | fixed effects`."""
    if len(text) > _MAX_LENGTH:
        raise NewscoderError(f"The formula has {len(text):,} characters, and the limit is {_MAX_LENGTH:,}.")
    parts, meanings = _parts(text)
    try:
        terms = formulaic.Formula(parts[1])
        sources = {factor.expr for term in terms for factor in term.factors} - {"1"}
        factors = {source: _expression(source, meanings) for source in sources}
        outcome = _expression(parts[0], meanings)
        effects = [_expression(name, meanings) for part in parts[2:] for name in part.split("+")]
    except (FormulaicError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise NewscoderError(f'The formula "{text}" cannot be read. {_EXAMPLE}') from error
    if constant := [each.label for each in (outcome, *factors.values()) if not each.columns]:
        raise NewscoderError(f"In the formula, {constant[0]} names no column. Put arithmetic inside I(...).")
    if any(not isinstance(each.tree, ast.Name) for each in effects):
        raise NewscoderError(
            'After the | of a formula come columns with + between them, as in "| state + year".'
        )
    products = [tuple(factors[f.expr] for f in term.factors if f.expr != "1") for term in terms]
    offsets = [term[0] for term in products if len(term) == 1 and term[0].functions[:1] == ["offset"]]
    products = [term for term in products if len(term) != 1 or term[0] not in offsets]
    if not any(products) and (effects or not products):
        raise NewscoderError(f'The formula "{text}" leaves nothing to estimate. {_EXAMPLE}')
    return Formula(text.strip(), outcome, products, offsets, [each.label for each in effects])


def _parts(text: str) -> tuple[list[str], dict[str, ast.expr]]:
    """Split at ~ and |, and say what each stand-in means."""
    parts, signs, crossings = [""], "", 0.0
    stand_ins: dict[tuple[bool, str], str] = {}
    within: list[bool] = []  # for each open bracket, whether it is a function's

    def stand_in(word: str, is_text: bool = False) -> str:
        return stand_ins.setdefault((is_text, word), f"_{len(stand_ins)}")

    for token in _TOKEN.finditer(text):
        kind = str(token.lastgroup)
        word, is_arithmetic = token[kind], len(parts) == 1 or any(within)
        if kind == "other" or (word == "|" and within and not is_arithmetic):
            advice = 'For groups, write fixed effects as "y ~ x | state".' if word == "|" else _EXAMPLE
            quoting = "A name with such a sign goes between `backticks`."
            raise NewscoderError(f'The formula cannot hold "{word}". {quoting} {advice}')
        if kind == "sign" and not within and (word == "~" or (word == "|" and not is_arithmetic)):
            parts, signs = [*parts, ""], signs + word
            continue
        if kind == "function" or (kind, word) == ("sign", "("):
            within.append(kind == "function")
        elif (kind, word) == ("sign", ")"):
            within = within[:-1]
        if not is_arithmetic:
            is_power = kind == "number" and parts[-1].rstrip().endswith(("^", "**"))
            crossings += 2 * float(word) if is_power else (kind, word) == ("sign", "*")
        is_text = kind in ("text", "single") and bool(is_arithmetic and parts[-1].strip())
        parts[-1] += " " + {
            "number": word,
            "sign": _AS_PYTHON.get(word, word) if is_arithmetic else word,
            "function": f"{stand_in(word)}(",
            "keyword": f"{stand_in(word)}=",
            "words": _TRUTHS.get(word) or stand_in(word),
        }.get(kind, stand_in(word, is_text))
    if signs not in ("~", "~|") or not all(parts):
        raise NewscoderError(f'The formula "{text}" needs an outcome, one ~ and then terms. {_EXAMPLE}')
    if crossings > _MAX_CROSSINGS:
        raise NewscoderError("The formula crosses too many terms with * or ^. Name its interactions as a:b.")
    meanings: dict[str, ast.expr] = {
        key: ast.Constant(word) if is_text else ast.Name(word, ast.Load())
        for (is_text, word), key in stand_ins.items()
    }
    return parts, meanings


def _expression(source: str, meanings: Mapping[str, ast.expr]) -> Expression:
    class Restore(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return type(meanings[node.id])(**vars(meanings[node.id]))

        def visit_keyword(self, node: ast.keyword) -> ast.keyword:
            return ast.keyword(ast.unparse(meanings[str(node.arg)]), self.visit(node.value))

    tree = Restore().visit(ast.parse(source.strip(), mode="eval").body)
    return Expression(written(tree), tree)


def written(tree: ast.expr) -> str:
    """Spell an expression as R would. Names and texts are set aside meanwhile, as they may hold anything."""
    words: list[str] = []

    class SetAside(ast.NodeTransformer):
        def visit_Name(self, node: ast.expr) -> ast.expr:
            words.append(ast.unparse(node))
            return ast.Name(f"_{len(words) - 1}", ast.Load())

        visit_Constant = visit_Name

    label = ast.unparse(SetAside().visit(deepcopy(tree)))
    for python, r in _AS_R.items():
        label = label.replace(python, r)
    return _STAND_IN.sub(lambda found: words[int(found[0][1:])], label)
