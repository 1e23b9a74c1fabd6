//! Finds a folder's secrets before the tool runs, so that its very first error is shown without them.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;

use applyrace_model::{Secrets, is_named_like_a_credential};

use super::module_tree::ModuleTree;
use crate::files::names::is_configuration;
use crate::hcl::{Fragment, Item, strings_in};
use crate::plan::RealPlan;

/// A value that is only suspected is left alone if it is shorter. It could be any word.
const SHORTEST_SUSPECT: usize = 8;

/// A change could take the mark off a variable, so a variable is sensitive if it is so on any side.
pub(super) fn of_variables(module_trees: &[ModuleTree], real_plan: Option<&RealPlan>) -> Secrets {
    let (mut secrets, mut sensitive) = (Secrets::default(), BTreeSet::new());
    for variable in module_trees.iter().flat_map(declared) {
        if ["sensitive", "ephemeral"].iter().any(|mark| variable.child(mark).is_some_and(|it| it.text() != "false")) {
            sensitive.insert(variable.name.as_str());
            add_written(&mut secrets, variable.child("default").map_or("", Item::text));
        }
    }
    for secret in real_plan.iter().flat_map(|plan| &plan.secrets) {
        secrets.add(secret);
    }
    let planned = real_plan.iter().flat_map(|plan| &plan.variables).map(|(name, it)| (name.clone(), it.to_string()));
    for (name, written) in module_trees.iter().flat_map(ModuleTree::written_values).chain(planned) {
        if sensitive.contains(name.as_str()) || is_named_like_a_credential(&name) && written.len() >= SHORTEST_SUSPECT {
            add_written(&mut secrets, &written);
        }
    }
    // A job's environment may hold another root's secrets, and a change need only declare a variable to get one.
    if let [.., earlier, _] = module_trees {
        let known: BTreeSet<&str> = declared(earlier).map(|variable| variable.name.as_str()).collect();
        secrets.extend(&of_the_environment(|name| !known.contains(name)));
    }
    secrets
}

/// The values of this process's `TF_VAR_*`, of the variables that are `wanted`.
pub(super) fn of_the_environment(wanted: impl Fn(&str) -> bool) -> Secrets {
    let mut secrets = Secrets::default();
    for (name, value) in env::vars_os() {
        if name.to_str().and_then(|name| name.strip_prefix("TF_VAR_")).is_some_and(&wanted)
            && value.len() >= SHORTEST_SUSPECT
        {
            add_written(&mut secrets, &value.to_string_lossy());
        }
    }
    secrets
}

/// Takes in each of the strings in an expression that is long enough to be a secret.
pub(super) fn add_suspects(secrets: &mut Secrets, written: &str) {
    for Fragment::Closed(text) | Fragment::Open(text) in strings_in(written) {
        if text.len() >= SHORTEST_SUSPECT {
            secrets.add(&text);
        }
    }
}

fn declared(module_tree: &ModuleTree) -> impl Iterator<Item = &Item> {
    module_tree.modules.iter().take(1).flat_map(|root| root.inside("variable")).map(|(_, variable)| variable)
}

/// `written` is a bare string, JSON, or an expression of the native syntax.
fn add_written(secrets: &mut Secrets, written: &str) {
    if ["null", "true", "false"].contains(&written) {
        return;
    }
    if let Ok(value) = serde_json::from_str(written) {
        return secrets.add_all(&value);
    }
    secrets.add(written);
    for Fragment::Closed(text) | Fragment::Open(text) in strings_in(written) {
        secrets.add(&text);
    }
}

/// A tool's errors without the lines that they quote from any file but a configuration file. The file's name and the
/// line's number stay.
pub(super) fn without_quoted_lines(output: &str) -> String {
    let (mut kept, mut is_in_a_quote) = (String::new(), false);
    for line in output.split_inclusive('\n') {
        let words = line.trim_start_matches(|c: char| c.is_whitespace() || c == '│').trim_end();
        let is_numbered = words.split_once(':').is_some_and(|(number, _)| number.parse::<u32>().is_ok());
        if let Some((file, _)) = words.strip_prefix("on ").and_then(|place| place.split_once(" line ")) {
            is_in_a_quote = !is_configuration(Path::new(file));
        } else if words.is_empty() {
            is_in_a_quote = false;
        } else if is_in_a_quote || words.starts_with("with ") && words.contains(" as ") && !is_numbered {
            continue;
        }
        kept += line;
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_keeps_the_place_of_a_value_and_loses_its_line() {
        let said = "Error: Bad\n\n  on prod.tfvars line 2:\n   2: pw = \"one\n   3: two\n\nwith local.pw as \"one\".\n\nMend it.\n\n  on main.tf line 1:\n   1: a {{\n";
        let kept = "Error: Bad\n\n  on prod.tfvars line 2:\n\n\nMend it.\n\n  on main.tf line 1:\n   1: a {{\n";
        assert_eq!(without_quoted_lines(said), kept);
    }

    #[test]
    fn a_value_is_hidden_however_it_is_written() {
        for written in ["hunter2", "\"hunter2\"", "{ admin = \"hunter2\" }", "[\"hunter2\"]", "<<END\nhunter2\nEND"] {
            let mut secrets = Secrets::default();
            add_written(&mut secrets, written);
            assert!(!secrets.clean("no hunter2 here").contains("hunter2"), "{written}");
        }
    }
}
