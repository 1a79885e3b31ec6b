site_name: newscoder
site_description: Content analysis of news, from the download to the paper's appendix.
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
extra_css:
  - site.css
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Get started:
      - index.md
      - tutorial.md
      - workbench.md
      - coders.md
  - Guides:
      - texts.md
      - codebook.md
      - sheets.md
      - coding.md
      - systems.md
      - events.md
      - findings.md
      - regression.md
      - appendix.md
      - checking.md
  - Methods:
      - methods.md
      - benchmarks.md
  - Reference:
      - commands.md
      - python.md
      - architecture.md
