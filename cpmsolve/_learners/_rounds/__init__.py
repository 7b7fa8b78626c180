"""GCB, PEGE and `BestSearch`, which explore in whole rounds of one observer set."""
