"""The replication folder's script gives R the data as they are."""

import shutil
import subprocess
from importlib.resources import files

import pandas as pd
from support import need

from newscoder.files.tables import write_table

TABLE = {
    "id": ["007", "7", "12345678901234567890"],
    "post": ["1234567890123456781", "1234567890123456782", "1"],
    "topic": ["1.1", "1.10", "2"],
    "region": ["01", "1", ""],
    "label": ["=up", "- none", "NA"],
    "date": ["2021-03-04", "2021-03", ""],
    "tone": ["-1", "0", ""],
    "share": ["0.25", "1e-05", "0.30000000000000004"],
}
CHECKS = """
source("load.R")
x <- study$codes
stopifnot(
  identical(x$id, c("007", "7", "12345678901234567890")), length(unique(x$post)) == 3,
  identical(x$topic, c("1.1", "1.10", "2")), identical(x$region, c("01", "1", NA)),
  identical(x$label, c("=up", "- none", "NA")), identical(x$date, c("2021-03-04", "2021-03", NA)),
  identical(x$tone, c(-1, 0, NA)), isTRUE(all.equal(x$share, c(0.25, 1e-5, 0.3))),
  identical(study$days$date, as.Date(c("2021-03-04", NA)))
)
"""


def test_r_gets_every_code_id_and_number_unchanged(tmp_path):
    need(shutil.which("Rscript"), "R is not installed")
    (tmp_path / "data").mkdir()
    write_table(tmp_path / "data" / "codes.csv", [pd.DataFrame(TABLE)])
    write_table(
        tmp_path / "data" / "days.csv", [pd.DataFrame({"id": ["a", "b"], "date": ["2021-03-04", ""]})]
    )
    (tmp_path / "load.R").write_bytes((files("newscoder.appendices") / "templates" / "load.R").read_bytes())
    (tmp_path / "checks.R").write_text(CHECKS)
    done = subprocess.run(["Rscript", "checks.R"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
