# Loads each table of data/ and results/ into the list `study`. Run it inside its folder: source("load.R")

# A column becomes numbers only if that changes none of its cells, so the codes 01 and 1.10 stay text.
as_numbers <- function(cells) {
  given <- cells[!is.na(cells)]
  is_plain <- grepl("^-?(0|[1-9][0-9]{0,14})([.][0-9]*[1-9])?(e[-+][0-9]+)?$", given)
  if (all(is_plain)) as.numeric(cells) else cells
}

as_dates <- function(cells) {
  dates <- as.Date(cells, "%Y-%m-%d")
  if (identical(format(dates), cells)) dates else cells
}

# An apostrophe before =, +, - or @ only keeps Excel from seeing a formula.
as_written <- function(cells) sub("^'(?='*[\t\r]*[=+@-])", "", cells, perl = TRUE)

read_codes <- function(path) {
  table <- read.csv(path, colClasses = "character", na.strings = "", check.names = FALSE, encoding = "UTF-8")
  first <- charToRaw(names(table)[1])
  if (first[1] == 0xef) names(table)[1] <- rawToChar(first[-(1:3)])  # the mark that Excel needs
  names(table) <- as_written(names(table))
  table[] <- lapply(table, as_written)
  others <- !grepl("^date$|(^|_)id$", names(table))  # an id stays text
  table[others] <- lapply(table[others], as_numbers)
  if ("date" %in% names(table)) table$date <- as_dates(table$date)
  table
}

paths <- list.files(c("data", "results"), "[.]csv$", full.names = TRUE, recursive = TRUE)
study <- setNames(lapply(paths, read_codes), gsub("^data/|[.]csv$", "", paths))
print(data.frame(rows = vapply(study, nrow, 0L), columns = vapply(study, ncol, 0L)))
