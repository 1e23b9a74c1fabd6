//! Phrases that several parts of a report need.

/// The start of the name of the check that aws-auth locks nobody out.
pub const AWS_AUTH_ACCESS: &str = "everyone in aws-auth keeps access";
/// The start of the name of the check that one principal keeps its access to a cluster. The principal follows, and
/// schedules hold the whole name.
pub const PRINCIPAL_ACCESS: &str = "the cluster still lets in ";

/// How many names a sentence spells out.
const MAX_NAMES: usize = 8;

/// `a, b and c`, or for a long list, `a, b and 7 more`.
pub fn some_of(names: impl IntoIterator<Item = impl ToString>) -> String {
    let mut names: Vec<String> = names.into_iter().map(|name| name.to_string()).collect();
    if names.len() > MAX_NAMES + 1 {
        let more = names.split_off(MAX_NAMES).len();
        names.push(format!("{more} more"));
    }
    match names.pop() {
        Some(last) if !names.is_empty() => format!("{} and {last}", names.join(", ")),
        last => last.unwrap_or_default(),
    }
}
