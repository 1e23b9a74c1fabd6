//! The lines of `.applyrace.yaml` that would settle a root's verdict.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::MissingSetting;

use crate::escape::plain;

/// What the settings give a root already. A root's key replaces that of `defaults`, so new lines have to repeat these.
/// Paths are from the top of the repository.
#[derive(Clone, Debug, Default)]
pub struct SettingsEntry {
    /// The root's folder. The entry may have another name.
    pub folder: String,
    /// Each value of `varFiles`, `accept`, `setup`, `operators` and `types`, with its key.
    pub values: Vec<(&'static str, String)>,
}

/// The keys that take one value.
const SINGLE: [&str; 4] = ["setup", "operators", "types", "engine"];
const LISTS: [&str; 2] = ["varFiles", "accept"];
const ONLY_THESE_FILES: &str =
    "Only the files of this list are tried. For each other environment, add an entry with `after` and its own list.";

/// The lines under one key.
#[derive(Default)]
struct SettingLines {
    comments: Vec<String>,
    values: Vec<String>,
}

/// A string in JSON is one in YAML too, whatever it holds.
fn quoted(text: &str) -> String {
    serde_json::Value::from(plain(text)).to_string()
}

/// `root` is its key under `roots`.
pub(super) fn lines(root: &str, entry: Option<&SettingsEntry>, settings: &BTreeSet<MissingSetting>) -> Vec<String> {
    let folder = entry.map_or(root, |entry| &entry.folder);
    let beside = |file: &str| {
        let mut parts = Vec::new();
        for part in folder.split('/').chain(file.split('/')).filter(|part| *part != ".") {
            if part != ".." || parts.pop().is_none() {
                parts.push(part);
            }
        }
        parts.join("/")
    };
    let mut keys: BTreeMap<&str, SettingLines> = BTreeMap::new();
    // The file of the real values comes last, so that it wins.
    let is_a_value = |it: &&MissingSetting| matches!(it, MissingSetting::Variable(_) | MissingSetting::Variables);
    let (values, others): (Vec<_>, Vec<_>) = settings.iter().partition(is_a_value);
    for setting in others.into_iter().chain(values) {
        let (key, value, comment): (_, String, String) = match setting {
            MissingSetting::UseOfFolder(folder) => return of_an_unused_folder(folder),
            MissingSetting::RootOfVarFile(file) => return of_an_unused_file(file),
            MissingSetting::Variable(name) => (
                "varFiles",
                beside("applyrace.tfvars"),
                format!("In the last file, set {name} as it is really set. Leave secrets out."),
            ),
            MissingSetting::Variables => (
                "varFiles",
                beside("applyrace.tfvars"),
                "In the last file, set the variables as they are really set. Leave secrets out.".into(),
            ),
            MissingSetting::RacedVarFile(file) => ("varFiles", beside(file), ONLY_THESE_FILES.into()),
            MissingSetting::VarFile(file) => (
                "varFiles",
                file.clone(),
                format!("If the root is not applied with {file}, list that under `ignore` instead."),
            ),
            MissingSetting::Module(name) => {
                ("modules", name.clone(), "PATH is a copy of the module in the repository.".into())
            }
            MissingSetting::Chart(release) => {
                ("charts", release.clone(), "PATH is a copy of the chart in the repository.".into())
            }
            MissingSetting::Setup => (
                "setup",
                beside("applyrace-setup.yaml"),
                "In this file, put the manifests of the objects that exist beforehand.".into(),
            ),
            MissingSetting::Operators => (
                "operators",
                beside("applyrace-operators.yaml"),
                "In this file, put the line that is given above.".into(),
            ),
            MissingSetting::Types => {
                ("types", beside("applyrace-types.yaml"), "In this file, put the rows that are given above.".into())
            }
            MissingSetting::Engine => ("engine", "tofu".into(), "Or terraform, if that applies the root.".into()),
            MissingSetting::Accept(id) => ("accept", id.to_string(), String::new()),
        };
        let kept = entry.iter().flat_map(|entry| &entry.values).filter(|(own, _)| *own == key).map(|it| it.1.clone());
        let lines = keys.entry(key).or_insert_with(|| SettingLines { values: kept.collect(), comments: Vec::new() });
        if !comment.is_empty() && !lines.comments.contains(&comment) {
            lines.comments.push(comment);
        }
        if !lines.values.contains(&value) {
            lines.values.push(value);
        }
    }
    let mut lines = vec!["roots:".to_owned(), format!("  {}:", quoted(root))];
    for (key, SettingLines { comments, values }) in keys {
        lines.extend(comments.iter().map(|comment| format!("    # {}", plain(comment))));
        let values: Vec<String> = values.iter().map(|value| quoted(value)).collect();
        if SINGLE.contains(&key) {
            lines.push(format!("    {key}: {}", values[0]));
        } else if LISTS.contains(&key) {
            lines.push(format!("    {key}: [{}]", values.join(", ")));
        } else {
            lines.push(format!("    {key}:"));
            lines.extend(values.iter().map(|name| format!("      {name}: PATH")));
        }
    }
    lines
}

/// A pattern that matches this path alone.
fn pattern(path: &str) -> String {
    let escaped = path.chars().flat_map(|c| "*?[\\".contains(c).then_some('\\').into_iter().chain([c]));
    quoted(&format!("/{}", escaped.collect::<String>()))
}

fn of_an_unused_folder(folder: &str) -> Vec<String> {
    let other = format!("# If it is a root, write `roots: {{{}: {{}}}}` instead.", quoted(folder));
    vec![other, "ignore:".to_owned(), format!("  - {}", pattern(folder))]
}

fn of_an_unused_file(file: &str) -> Vec<String> {
    vec![
        format!(
            "# ROOT is the folder that is applied with it. If none is, write `ignore: [{}]` instead.",
            pattern(file)
        ),
        "roots:".to_owned(),
        "  ROOT:".to_owned(),
        format!("    varFiles: [{}]", quoted(file)),
    ]
}
