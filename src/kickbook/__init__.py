"""What the book's notebooks share. Importing the package itself loads nothing heavy."""
