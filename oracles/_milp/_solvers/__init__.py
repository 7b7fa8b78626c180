"""CP-SAT, HiGHS and SCIP, behind one kind of query and answer. Whoever calls them checks the answer."""
