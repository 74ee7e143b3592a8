# The servers that mcpdrift checks. Their contracts are in contracts/.
version: 1
servers:
  notes:
    command: go
    args: [run, ./examples/notes]
