"""Everything that users' programs may rely on, as sorted lines."""

import inspect

import typer

import newscoder
from newscoder.appendices.appendix import Appendix
from newscoder.auditing.result import Audit
from newscoder.balancing import BALANCERS, balancer_class
from newscoder.cli import app
from newscoder.coding.result import Coded
from newscoder.comparison.compare import Comparison
from newscoder.core.options import StudyOptions
from newscoder.core.settings import setting_names
from newscoder.core.variable import Variable
from newscoder.corpus.read import Written
from newscoder.dataset.study import Study
from newscoder.estimation.result import Findings
from newscoder.guidelines.check import Adherence
from newscoder.guidelines.checker import Checker
from newscoder.guidelines.pack import read_pack
from newscoder.intercoder.agreement import CoderAgreement
from newscoder.linking.result import Events
from newscoder.merging.result import Merged
from newscoder.regression.result import Regression
from newscoder.systems import SYSTEMS, system_class
from newscoder.training.report import Report
from newscoder.web.drafts.app import make_app

TABLES = ["to_dict", "to_frame"]
RESULTS = {
    "load_study": (Study, ["documents", "summary", "variables"]),
    "Model.variables": (Variable, ["codes", "label", "name", "positive"]),
    "evaluate": (Report, TABLES),
    "code": (Coded, TABLES),
    "read": (Written, ["to_dict"]),
    "audit": (Audit, TABLES),
    "agreement": (CoderAgreement, ["disagreements", *TABLES]),
    "compare": (Comparison, ["model", *TABLES]),
    "estimate": (Findings, ["differences", "items", "trends", *TABLES]),
    "merge": (Merged, TABLES),
    "regress": (Regression, ["effects", *TABLES]),
    "events": (Events, ["reports", *TABLES]),
    "appendix": (Appendix, ["to_dict"]),
    "check": (Adherence, TABLES),
}
"""The members that docs/python.md promises of each result."""


def surface():
    return sorted({*_python(), *_results(), *_commands(), *_settings(), *_routes()})


def _python():
    members = {f"Model.{name}": value for name, value in vars(newscoder.Model).items() if name[0] != "_"}
    for name, value in ({name: getattr(newscoder, name) for name in newscoder.__all__} | members).items():
        yield f"python {name}"
        if inspect.isfunction(value):
            for place, argument in enumerate(inspect.signature(value).parameters.values()):
                if argument.kind is argument.POSITIONAL_OR_KEYWORD:
                    yield f"python {name}({argument.name} at {place})"
                elif argument.kind is argument.KEYWORD_ONLY:
                    yield f"python {name}({argument.name}=)"


def _results():
    for name, (kind, promised) in RESULTS.items():
        members = {*dir(kind), *setting_names(kind)}
        yield from (f"result of {name}: {member}" for member in promised if member in members)


def _commands():
    for name, command in typer.main.get_command(app).commands.items():
        yield f"newscoder {name}"
        for parameter in command.params:
            yield from (
                f"newscoder {name} {flag}"
                for flag in parameter.opts + parameter.secondary_opts
                if flag[0] == "-"
            )


def _settings():
    yield from (f"option {name}" for name in setting_names(StudyOptions))
    for name in SYSTEMS:
        yield from (
            f"system {name} {setting}".strip() for setting in ["", *setting_names(system_class(name))]
        )
    for name in BALANCERS:
        yield from (f"balance {name} {s}".strip() for s in ["", *setting_names(balancer_class(name))])


def _routes():
    for route in make_app(Checker(read_pack("suicide-reporting")), None, None).routes:
        yield from (f"route {method} {route.path}" for method in getattr(route, "methods", ()))
