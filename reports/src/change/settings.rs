//! The lines of `.applyrace.yaml` that would settle a root's verdict.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::MissingSetting;

use crate::escape::plain;

/// The entries under one key.
#[derive(Default)]
struct SettingLines {
    comments: Vec<String>,
    values: BTreeSet<String>,
}

/// A string in JSON is one in YAML too, whatever it holds.
fn quoted(text: &str) -> String {
    serde_json::Value::from(plain(text)).to_string()
}

/// `root` is its path, which is also its key under `roots`.
pub(super) fn lines(root: &str, settings: &BTreeSet<MissingSetting>) -> Vec<String> {
    let beside = |file: &str| quoted(&if root == "." { file.to_owned() } else { format!("{root}/{file}") });
    let mut keys: BTreeMap<&str, SettingLines> = BTreeMap::new();
    for setting in settings {
        let own_variables = || format!("- {}", beside("applyrace.tfvars"));
        let (key, value, comment) = match setting {
            MissingSetting::UseOfFolder(folder) => return of_an_unused_folder(folder),
            MissingSetting::RootOfVarFile(file) => return of_an_unused_file(file),
            MissingSetting::Variable(name) => (
                "varFiles",
                own_variables(),
                format!("In this file, set {name} as it is really set. Leave secrets out."),
            ),
            MissingSetting::Variables => (
                "varFiles",
                own_variables(),
                "In this file, set the variables as they are really set. Leave secrets out.".into(),
            ),
            MissingSetting::VarFile(file) => (
                "varFiles",
                format!("- {}", quoted(file)),
                "If the root is not applied with this file, list it under `ignore` instead.".into(),
            ),
            MissingSetting::Module(name) => {
                ("modules", format!("{}: PATH", quoted(name)), "PATH is a copy of the module in the repository.".into())
            }
            MissingSetting::Chart(release) => (
                "charts",
                format!("{}: PATH", quoted(release)),
                "PATH is a copy of the chart in the repository.".into(),
            ),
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
            MissingSetting::Accept(id) => ("accept", format!("- \"{id}\""), String::new()),
        };
        let entry = keys.entry(key).or_default();
        if !comment.is_empty() && !entry.comments.contains(&comment) {
            entry.comments.push(comment);
        }
        entry.values.insert(value);
    }
    let mut lines = vec!["roots:".to_owned(), format!("  {}:", quoted(root))];
    for (key, SettingLines { comments, values }) in keys {
        lines.extend(comments.iter().map(|comment| format!("    # {}", plain(comment))));
        if ["setup", "operators", "types", "engine"].contains(&key) {
            lines.extend(values.iter().map(|value| format!("    {key}: {value}")));
        } else {
            lines.push(format!("    {key}:"));
            lines.extend(values.iter().map(|value| format!("      {value}")));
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
        "    varFiles:".to_owned(),
        format!("      - {}", quoted(file)),
    ]
}
