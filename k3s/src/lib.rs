//! Throwaway Kubernetes control planes and pinned programs for applyrace.
