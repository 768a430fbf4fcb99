"""Everything that is not Qt. Each package imports only those below it in `.importlinter`."""
