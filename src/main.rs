//! applyrace.
fn main() {}
