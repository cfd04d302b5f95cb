project:
  type: book
  execute-dir: project
  pre-render:
    - python -m kickbook.prerender
  # Quarto empties this folder first. The post-render step copies a finished site to _book/.
  output-dir: _build
  post-render:
    - python -m kickbook.postrender

kickbook:
  release: 0.3.0
  study: data/used_cars.yml

book:
  title: kickbook
  subtitle: Classifying imbalanced tables, and acting on the result
  chapters:
    - index.qmd
    - part: Used cars
      chapters:
        - chapters/cleaning.qmd
        - chapters/features.qmd
        - chapters/probabilities.qmd
        - chapters/logistic.qmd
        - chapters/svm.qmd
        - chapters/xgboost.qmd
        - chapters/neural-net.qmd
        - chapters/tuning.qmd
        - chapters/ensembles.qmd
        - chapters/testing.qmd
        - chapters/sensitivity.qmd
        - chapters/robustness.qmd
        - chapters/replication.qmd
    - part: Methods
      chapters:
        - chapters/imbalance.qmd
        - chapters/price-model.qmd
        - chapters/encoders.qmd
    - part: Small data
      chapters:
        - chapters/icr-bayes.qmd
        - chapters/icr-networks.qmd
        - chapters/titanic.qmd
    - chapters/lessons.qmd
    - chapters/glossary.qmd
    - chapters/references.qmd

bibliography: chapters/references.bib

jupyter: python3

execute:
  echo: false
  daemon: false

format:
  html:
    theme:
      light: [cosmo, chapters/theme.scss]
      dark: [cosmo, chapters/theme.scss, chapters/dark.scss]
    respect-user-color-scheme: true
    highlight-style: a11y
    # kickbook adds its own, which enlarges a figure on a phone too.
    lightbox: false
    grid: {sidebar-width: 230px, margin-width: 190px, body-width: 850px}
    html-math-method: mathml
    tbl-colwidths: false
    number-depth: 2
    code-overflow: wrap
