book:
  page-footer: 'Published edition: the `full` profile on the real data, run at commit
    `05bb00f65225`. Each chapter ends with its parameters.'
