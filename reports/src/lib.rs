//! The results of applyrace, and their formats.
