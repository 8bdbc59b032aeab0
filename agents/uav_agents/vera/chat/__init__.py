"""Any chat model as VERA's proposer: what it is shown, and how its answer becomes a TaskIR that cites its words."""
