//! Writes edited files as a unified diff that shows no secret.

use std::path::Path;

use similar::{ChangeTag, DiffOp, TextDiff};

use super::files::EditedFile;
use super::{Edited, FixObstacle};

/// What stands for `/dev/null` where a header has to have a name. Both programs take it for a file that is not there.
const NO_FILE: &str = "\t1970-01-01 00:00:00.000000000 +0000";

/// What is known of a change's secrets.
pub trait KnownSecrets {
    /// Whether a whole secret is in the text.
    fn is_in(&self, text: &str) -> bool;
    /// Whether the text is a part of one.
    fn has_part(&self, text: &str) -> bool;
}

/// Where `patch -p1` takes a patch. `git apply` takes each at the top of the repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatchPlace {
    /// In the root's folder.
    Root,
    /// At the top of the repository.
    Top,
}

/// Writes the edits as a diff.
///
/// `git apply` goes by a file's new name, and `patch` by its old one if that is there. So the new name is the path from
/// the top of the repository, and the old one is the path from `place`.
pub fn to_patch(edited: &Edited, place: PatchPlace, secrets: &dyn KnownSecrets) -> Result<String, FixObstacle> {
    let mut patch = String::new();
    for (path, EditedFile { old, new }) in &edited.files {
        let from_top = path.strip_prefix(&edited.top).unwrap_or(path);
        let from_place =
            if place == PatchPlace::Root { path.strip_prefix(&edited.root).unwrap_or(from_top) } else { from_top };
        let old_name = match old {
            Some(_) => file_name("a", from_place),
            None if from_place == from_top => "/dev/null".to_owned(),
            None => file_name("a", from_place) + NO_FILE,
        };
        patch += &format!("--- {old_name}\n+++ {}\n", file_name("b", from_top));
        let diff = TextDiff::from_lines(old.as_deref().unwrap_or_default(), new);
        for group in diff.grouped_ops(1) {
            let lines = group.iter().flat_map(|op| diff.iter_changes(op)).map(|line| (line.tag(), line.value()));
            patch += &hunk(&group, lines.collect(), secrets)?;
        }
    }
    Ok(patch)
}

/// A hunk has one line of context on each side. `git apply` needs the one after it, and the one before it is left out if
/// it could be a secret's.
fn hunk(
    group: &[DiffOp],
    mut lines: Vec<(ChangeTag, &str)>,
    secrets: &dyn KnownSecrets,
) -> Result<String, FixObstacle> {
    let mut starts = group.first().map_or([0; 2], |op| [op.old_range().start, op.new_range().start]);
    // A comment may hold a secret that nothing else does.
    let is_doubtful =
        |line: &str| shows_a_secret(line, secrets) || ["#", "//", "*/"].iter().any(|it| line.contains(it));
    if lines.first().is_some_and(|(tag, line)| *tag == ChangeTag::Equal && is_doubtful(line)) {
        lines.remove(0);
        starts = starts.map(|start| start + 1);
    }
    let shows_one = |(tag, line): &(ChangeTag, &str)| match tag {
        ChangeTag::Equal => shows_a_secret(line, secrets),
        ChangeTag::Delete => secrets.is_in(line),
        ChangeTag::Insert => false,
    };
    if lines.iter().any(shows_one) {
        return Err(FixObstacle::ShowsSecret);
    }
    let range = |start: usize, other: ChangeTag| {
        let length = lines.iter().filter(|(tag, _)| *tag != other).count();
        format!("{},{length}", start + usize::from(length > 0))
    };
    let mut hunk = format!("@@ -{} +{} @@\n", range(starts[0], ChangeTag::Insert), range(starts[1], ChangeTag::Delete));
    for (tag, line) in &lines {
        hunk += &format!("{tag}{line}{}", if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" });
    }
    Ok(hunk)
}

/// A secret may be written with escapes, or in parts.
fn shows_a_secret(line: &str, secrets: &dyn KnownSecrets) -> bool {
    line.contains('\\') || secrets.is_in(line) || line.split('"').skip(1).step_by(2).any(|text| secrets.has_part(text))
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
