# The budgets of this profile are in src/kickbook/params.py.
book:
  page-footer: Rendered with the quick profile, from small samples and tiny budgets.
