"""Pure rules, which do no I/O."""
