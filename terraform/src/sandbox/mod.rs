//! Runs a copy of a user's configuration where it cannot reach their cluster or their cloud.
