//! The gate, the search and the trial loop of applyrace.
