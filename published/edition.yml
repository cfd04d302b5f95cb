book:
  page-footer: 'Published edition: the `full` profile on the real data, run at commit
    `6b38b51d4ca5`. Each chapter ends with its parameters.'
