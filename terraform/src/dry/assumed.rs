//! Says what stood in for the real values of a race, and how to supply those.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::Caveat;
use applyrace_model::providers::{is_in_aws, is_in_cluster};
use applyrace_model::resource_types::{Mode, is_a_command};
use applyrace_model::words::some_of;

use super::{DryRun, RaceScope};
use crate::analysis::{Flow, ValueSource};
use crate::sandbox::WorkaroundTarget;

/// The words before a list of names, and those after it.
type Sentence = (&'static str, &'static str);

fn sentence(source: &ValueSource, flow: &Flow<'_>) -> Option<Sentence> {
    Some(match source {
        ValueSource::Variable(_) => ("placeholders for", "give the real values with --var-file"),
        ValueSource::Module(_) => ("placeholders for the outputs of", "give the source with --module"),
        ValueSource::Stub(_) => ("placeholders for the results of", "`change --plan --graph` has the real ones"),
        ValueSource::Expression(_) => {
            ("placeholders for what cannot be evaluated here:", "`change --plan --graph` has the real values")
        }
        ValueSource::LookUp(address) => match flow.tree.nodes.get(address)?.resource()? {
            it if is_a_command(&it.type_name, Mode::Data) => {
                ("placeholders, unless it is run, for", "--allow-exec runs it")
            }
            it if !it.is_stub && is_in_aws(&it.type_name) => {
                ("a made-up match, where nothing is found, for", "make the real objects with --seed-from")
            }
            it if !it.is_stub && is_in_cluster(&it.type_name) => {
                ("a made-up match, where nothing is found, for", "give the real objects with --setup")
            }
            _ => ("placeholders for the results of", "--plan gives those that are not sensitive"),
        },
        ValueSource::Workspace | ValueSource::Generated | ValueSource::Edit => return None,
    })
}

/// Returns a caveat for each kind of placeholder that reaches the scope.
pub(super) fn assumption_caveats(run: &DryRun<'_>, scope: &RaceScope) -> Vec<Caveat> {
    let (mut names, mut uses_workspace): (BTreeMap<Sentence, BTreeSet<String>>, _) = (BTreeMap::new(), false);
    for (flow, nodes) in run.flows.iter().zip(&scope.nodes) {
        for address in
            nodes.iter().filter(|address| flow.tree.nodes.get(*address).is_some_and(|node| node.resource().is_some()))
        {
            let mut taint = flow.of_arguments(address, |_| true);
            taint.extend(flow.of_repetition(address, &flow.tree.nodes[address]));
            uses_workspace |= taint.contains_key(&ValueSource::Workspace);
            for source in taint.keys() {
                if let Some(sentence) = sentence(source, flow) {
                    names.entry(sentence).or_default().insert(source.to_string());
                }
            }
        }
    }
    for workaround in run.assumptions.workarounds.iter().filter(|workaround| {
        !workaround.is_dry_only && scope.nodes.iter().any(|nodes| nodes.contains(&workaround.address))
    }) {
        if !matches!(workaround.target, WorkaroundTarget::Argument { value: Some(_), .. }) {
            let place = [std::slice::from_ref(&workaround.address), &workaround.path].concat().join(".");
            names
                .entry(("that the race can do without", "`change --plan --graph` needs no guess"))
                .or_default()
                .insert(place);
        }
    }
    let mut assumed: Vec<String> =
        names.iter().map(|((what, way_out), names)| format!("{what} {}; {way_out}", some_of(names))).collect();
    let environment = &run.assumptions.environment;
    if let Some(file) = &environment.var_file {
        assumed.push(format!("the root is applied with {}; name the file with --var-file", file.display()));
    }
    if uses_workspace {
        assumed.push(format!(
            "the workspace {}; select another with TF_WORKSPACE",
            environment.workspace.as_deref().unwrap_or("default")
        ));
    }
    assumed.extend(
        environment
            .values
            .iter()
            .map(|(name, value)| format!("var.{name} = {value}; give the real value with --var-file")),
    );
    assumed.into_iter().map(Caveat::Assumed).collect()
}
