"""Everything that is fitted. Its source keys the fit cache, so it imports only from itself."""
