"""How many digits each library gets right. The exhaustive sweeps of our own are C."""
