//! Writes edited files as a unified diff that shows no secret.

use std::path::Path;

use similar::{ChangeTag, TextDiff};

use super::files::EditedFile;
use super::{Edited, FixObstacle};

/// What is known of a change's secrets.
pub trait KnownSecrets {
    /// Whether a whole secret is in the text.
    fn is_in(&self, text: &str) -> bool;
    /// Whether the text is a part of one.
    fn has_part(&self, text: &str) -> bool;
}

/// Writes the edits as a diff for `patch -p1` in the folder. A hunk has one line of context, or none if that could be a
/// secret's.
pub fn to_patch(edited: &Edited, secrets: &dyn KnownSecrets) -> Result<String, FixObstacle> {
    let mut patch = String::new();
    for (path, EditedFile { old, new }) in &edited.files {
        let diff = TextDiff::from_lines(old.as_deref().unwrap_or_default(), new);
        let lines = |radius, tag| {
            let changes = diff.grouped_ops(radius).into_iter().flatten().flat_map(|op| diff.iter_changes(&op));
            changes.filter(|change| change.tag() == tag).map(|change| change.value()).collect::<Vec<&str>>()
        };
        if lines(0, ChangeTag::Delete).iter().any(|line| secrets.is_in(line)) {
            return Err(FixObstacle::ShowsSecret);
        }
        let radius = usize::from(lines(1, ChangeTag::Equal).iter().all(|line| is_safe_context(line, secrets)));
        let from = old.as_ref().map_or("/dev/null".to_owned(), |_| file_name("a", path));
        patch += &diff.unified_diff().context_radius(radius).header(&from, &file_name("b", path)).to_string();
    }
    Ok(patch)
}

/// A secret may be written with escapes, or in parts, and a comment may hold one that nothing else does.
fn is_safe_context(line: &str, secrets: &dyn KnownSecrets) -> bool {
    let may_hide_one = ["\\", "#", "//", "*/"].iter().any(|mark| line.contains(mark));
    !may_hide_one && !secrets.is_in(line) && !line.split('"').skip(1).step_by(2).any(|text| secrets.has_part(text))
}

/// As git quotes one, which `patch` reads too.
fn file_name(side: &str, path: &Path) -> String {
    let name = format!("{side}/{}", path.display());
    if !name.contains(|c: char| c.is_whitespace() || c.is_control() || "\"\\".contains(c)) {
        return name;
    }
    let escaped = name.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03o}", u32::from(c)),
        _ => c.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
