# The pre-render step puts the results in published/ in place, so no page is executed.
project:
  pre-render:
    - python scripts/edition.py thaw
  # Most are linked from notebooks alone, where Quarto doesn't look.
  resources:
    - results/source-files
execute:
  freeze: true
format:
  html:
    include-after-body: published/footer.html
