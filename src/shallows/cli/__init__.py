"""One thin module per command. Heavy imports wait inside each, so ``--help`` is instant."""
