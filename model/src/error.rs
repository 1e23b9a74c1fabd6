//! Errors in what a user wrote, with the place and the way out.

use std::fmt;
use std::sync::Arc;

/// Where a value was written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The file, as the user named it.
    pub file: Arc<str>,
    /// Counted from 1; 0 stands for the whole file.
    pub line: u64,
}

impl Place {
    /// A whole file, or an argument.
    pub fn file(name: &str) -> Self {
        Self { file: name.into(), line: 0 }
    }

    /// An error at this place.
    pub fn error(&self, cause: impl Into<String>, help: impl Into<String>) -> Error {
        Error { place: self.clone(), cause: cause.into(), help: help.into() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => write!(f, "{}", self.file),
            line => write!(f, "{}:{line}", self.file),
        }
    }
}

/// A mistake in a scenario, a manifest or a setting.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}: {cause}\n  help: {help}")]
pub struct Error {
    place: Place,
    cause: String,
    help: String,
}

impl Error {
    /// The place and the cause.
    pub fn problem(&self) -> String {
        format!("{}: {}", self.place, self.cause)
    }

    /// The way out.
    pub fn help(&self) -> &str {
        &self.help
    }
}

/// Suggests the choice nearest to a wrong name, or lists the choices if none is near.
pub fn did_you_mean<S: AsRef<str>>(wrong: &str, choices: impl IntoIterator<Item = S>) -> String {
    const LISTED: usize = 24;
    let choices: Vec<String> = choices.into_iter().map(|c| c.as_ref().to_owned()).collect();
    match nearest(wrong, &choices) {
        Some(choice) => format!("did you mean `{choice}`?"),
        None if choices.is_empty() => "none is defined; define it first".to_owned(),
        None if choices.len() > LISTED => format!("use one of: {}, ...", choices[..LISTED].join(", ")),
        None => format!("use one of: {}", choices.join(", ")),
    }
}

/// The choice most like a wrong name, if any is near.
pub(crate) fn nearest<'c>(wrong: &str, choices: &'c [String]) -> Option<&'c String> {
    let wrong: String = wrong.to_lowercase().chars().take(200).collect();
    let scored = choices.iter().map(|c| (strsim::normalized_damerau_levenshtein(&wrong, &c.to_lowercase()), c));
    scored.filter(|(likeness, _)| *likeness >= 0.6).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, choice)| choice)
}
