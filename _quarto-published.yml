# The pre-render step puts the results in published/ in place, so no page is executed.
execute:
  freeze: true
format:
  html:
    include-after-body: published/footer.html
