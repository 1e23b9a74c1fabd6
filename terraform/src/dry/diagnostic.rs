//! Reads one of the tool's errors. Its JSON has no error codes, so this is the one place that goes by its wording.

use applyrace_model::json::text;
use serde_json::Value;

/// How both tools say that a value is not known yet.
const NOT_KNOWN_YET: [&str; 2] = ["cannot be determined until apply", "known only after apply"];

/// An error of the tool, as far as the dry pass can act on it.
pub(super) enum ToolError<'d> {
    /// The configuration has a dependency cycle through these nodes of the tool's graph.
    Cycle(Vec<&'d str>),
    /// A value is not known yet. Another round of applying ends that, and no placeholder should.
    NotKnownYet,
    /// The error names no line of any file.
    Unlocated,
    /// The tool rejects what is written on one line.
    Located {
        /// The path starts at the root module.
        file: &'d str,
        line: usize,
        kind: RejectionKind<'d>,
        /// The address of a variable that was given a value of the wrong type, if that is the error.
        unsuitable_variable: Option<&'d str>,
    },
}

/// Why the tool rejects a line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RejectionKind<'d> {
    UnsupportedArgument,
    UnsupportedBlock,
    /// An object has no attribute of this name.
    UnsupportedAttribute(&'d str),
    /// An output of the root has a sensitive value, and is not marked so.
    UnmarkedOutput,
    Other,
}

/// The errors that stop every plan of a configuration, whatever its inputs and its providers' versions, unless a
/// placeholder is a part of what fails.
const FATAL: [&str; 3] = ["Reference to undeclared resource", "Duplicate resource", "Duplicate object key"];

/// The file of such an error, by its path from the root module.
pub fn file_that_cannot_be_planned(diagnostic: &Value) -> Option<&str> {
    let is_fatal = FATAL.iter().any(|start| text(&diagnostic["summary"]).starts_with(start));
    if is_fatal { diagnostic["range"]["filename"].as_str() } else { None }
}

impl<'d> ToolError<'d> {
    /// Reads one `diagnostic` of the tool's JSON output.
    pub(super) fn read(diagnostic: &'d Value) -> Self {
        let (summary, detail, range) =
            (text(&diagnostic["summary"]), text(&diagnostic["detail"]), &diagnostic["range"]);
        if let Some(nodes) = summary.strip_prefix("Cycle: ") {
            return Self::Cycle(nodes.split(", ").collect());
        }
        if NOT_KNOWN_YET.iter().any(|words| detail.contains(words)) {
            return Self::NotKnownYet;
        }
        let Some(line) = range["start"]["line"].as_u64() else { return Self::Unlocated };
        let kind = match summary {
            "Unsupported argument" => RejectionKind::UnsupportedArgument,
            "Unsupported block type" => RejectionKind::UnsupportedBlock,
            "Unsupported attribute" => {
                detail.split('"').nth(1).map_or(RejectionKind::Other, RejectionKind::UnsupportedAttribute)
            }
            "Output refers to sensitive values" => RejectionKind::UnmarkedOutput,
            _ => RejectionKind::Other,
        };
        let unsuitable =
            detail.split_once("is not suitable for ").and_then(|(_, rest)| rest.split_once(" declared at "));
        Self::Located {
            file: text(&range["filename"]),
            line: line as usize,
            kind,
            unsuitable_variable: unsuitable.map(|(variable, _)| variable),
        }
    }
}
