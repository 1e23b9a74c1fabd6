//! The ways in which a root may be applied: with each of its variable files, and with each literal that the
//! configuration compares an unset variable or the workspace with. Only those that can bear on the change are kept.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use applyrace_model::ReasonKind;
use applyrace_model::shape::{Shape, Sort};
use serde_json::Value;

use super::edits::{FollowedVariables, edited_blocks, flows_of};
use super::{AnalysedChange, DryRun, EditCoverage};
use crate::analysis::{BlockKind, Influence, ValueSource, WORKSPACE};
use crate::error::FolderError;
use crate::files::names::files_in_order;
use crate::files::{is_named_variables_file, path_from};
use crate::hcl::variables::values_in;
use crate::sandbox::{Environment, Sandbox, StandIn, WorkingCopy};

/// Each environment costs a dry pass, so a root gets as many as plan this many resource blocks in all.
const BLOCKS_TO_PLAN: usize = 4000;
const FEWEST_ENVIRONMENTS: usize = 12;
const MOST_ENVIRONMENTS: usize = 64;

/// A file with one of these in its name shows how to write the real ones.
const SAMPLES: [&str; 3] = ["example", "sample", "template"];

/// What the dry pass is to plan.
pub struct Environments {
    /// The environments to plan, of which there is at least one.
    pub all: Vec<Environment>,
    /// Records which placeholders take each of their values in those environments.
    pub coverage: EditCoverage,
}

/// Lists the environments that can bear on the change. The working copies are left set up for one of them.
pub fn list_environments(
    analysed: &AnalysedChange,
    sandbox: &mut Sandbox,
    copies: &mut [WorkingCopy],
) -> Result<Environments, FolderError> {
    let plain = analysed.assume(sandbox, copies, analysed.assumptions(environment_with(analysed, None)))?;
    let (mut bases, mut variants, mut coverage) = (Vec::new(), Vec::new(), EditCoverage::default());
    for file in distinct_variable_files(&plain) {
        let environment = environment_with(analysed, file);
        let sets_nothing = environment.var_file.is_none();
        let own = if sets_nothing {
            None
        } else {
            Some(analysed.assume(sandbox, copies, analysed.assumptions(environment.clone()))?)
        };
        variants.extend(variants_of(own.as_ref().unwrap_or(&plain), &environment, &mut coverage));
        if let Some(file) = environment.var_file.as_ref().filter(|file| is_new(analysed, file)) {
            let reason = ReasonKind::StateMoves.because(format!(
                "{} is new, and its state may be too; race its first apply with `change --after --var-file`",
                file.display()
            ));
            coverage.doubts.push(reason);
        }
        bases.push(environment);
    }
    let mut all = [bases, variants].concat();
    let blocks = analysed.trees[1].nodes.values().filter(|node| node.resource().is_some()).count();
    let limit = (BLOCKS_TO_PLAN / blocks.max(1)).clamp(FEWEST_ENVIRONMENTS, MOST_ENVIRONMENTS);
    if all.len() > limit {
        let count = all.len();
        coverage.doubts.push(ReasonKind::EnvironmentsLeftOut.because(format!(
            "only {limit} of the root's {count} environments were tried; name the one that is applied with --var-file"
        )).settled_by([applyrace_model::MissingSetting::Variables]));
        all.truncate(limit);
    }
    Ok(Environments { all, coverage })
}

fn is_new(analysed: &AnalysedChange, file: &Path) -> bool {
    analysed.has_before() && !analysed.copies[0].dir().join(file).is_file()
}

/// A file that is named after a workspace goes with that.
fn environment_with(analysed: &AnalysedChange, var_file: Option<PathBuf>) -> Environment {
    let shape = analysed.shapes.at(WORKSPACE);
    let stem = var_file.as_ref().and_then(|file| file.file_name()?.to_str()?.split('.').next());
    let named = stem.filter(|stem| shape.allowed.iter().chain(&shape.compared).any(|literal| literal == stem));
    let valid =
        shape.allowed.iter().find(|literal| *literal == "default").or(shape.allowed.first()).and_then(Value::as_str);
    let workspace = analysed.copies[1].variables.workspace.as_deref().or(named).or(valid).and_then(workspace);
    Environment { var_file, workspace, values: BTreeMap::new() }
}

/// The variable files that the root does not load by itself, unless it is given some.
fn variable_files(analysed: &AnalysedChange) -> BTreeSet<PathBuf> {
    let copy = &analysed.copies[1];
    if copy.variables.arguments.iter().any(|argument| argument.to_string_lossy().contains("-var-file")) {
        return BTreeSet::new();
    }
    let is_own = |file: &&PathBuf| {
        let mut folders = file.ancestors().skip(1).take_while(|above| *above != copy.dir());
        file.starts_with(copy.dir()) && folders.all(|above| files_in_order(above, copy.tool()).is_empty())
    };
    let own = copy.facts.files.iter().filter(|file| is_named_variables_file(file)).filter(is_own);
    let is_a_sample = |file: &PathBuf| SAMPLES.iter().any(|word| file.to_string_lossy().contains(word));
    let sets_a_variable = |file: &PathBuf| {
        values_in(&copy.dir().join(file))
            .keys()
            .any(|name| analysed.trees[1].nodes.contains_key(&format!("var.{name}")))
    };
    let all = own.map(|file| path_from(copy.dir(), file)).chain(analysed.inputs.environment_files.iter().cloned());
    all.filter(|file| analysed.changed_files.contains(file) || !is_a_sample(file)).filter(sets_a_variable).collect()
}

/// `None` for `default`, and for a name that no workspace can have.
fn workspace(name: &str) -> Option<String> {
    let is_plain =
        name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    (is_plain && name != "default").then(|| name.to_owned())
}

/// The values that make a difference. With no list of valid ones, the placeholder itself stands for all the others.
fn literals(shape: &Shape) -> Vec<Value> {
    if shape.sort == Sort::Bool {
        vec![true.into(), false.into()]
    } else if shape.allowed.is_empty() {
        shape.compared.clone()
    } else {
        shape.allowed.clone()
    }
}

/// One file for each way in which the files set the variables that the edited blocks use. `None` is no file.
fn distinct_variable_files(run: &DryRun<'_>) -> Vec<Option<PathBuf>> {
    let (analysed, files) = (run.analysed, variable_files(run.analysed));
    if files.is_empty() {
        return vec![None];
    }
    let (flows, mut used) = (flows_of(analysed, &run.assumed, &[], FollowedVariables::All), BTreeSet::new());
    for (side, address, node) in edited_blocks(&flows) {
        let flow = &flows[side as usize];
        used.extend(
            flow.of_arguments(address, |_| true).into_keys().chain(flow.of_repetition(address, node).into_keys()),
        );
    }
    let (mut telling, mut seen, mut is_one_needed) = (Vec::new(), BTreeSet::new(), false);
    for file in files {
        let mut values = values_in(&analysed.copies[1].dir().join(&file));
        is_one_needed |= values.keys().any(|name| run.assumed[1].variables.contains_key(name));
        values.retain(|name, _| used.contains(&ValueSource::Variable(name.clone())));
        if seen.insert((values, environment_with(analysed, Some(file.clone())).workspace))
            | analysed.changed_files.contains(&file)
        {
            telling.push(Some(file));
        }
    }
    // The changed files come first, as the list may be cut short.
    telling.sort_by_key(|file| !file.as_ref().is_some_and(|file| analysed.changed_files.contains(file)));
    if !is_one_needed {
        telling.push(None);
    }
    telling
}

/// `base` with one other value, for each value of each placeholder that decides something in an edited block.
fn variants_of(run: &DryRun<'_>, base: &Environment, coverage: &mut EditCoverage) -> Vec<Environment> {
    let mut choosers = BTreeSet::new();
    for (side, address, node) in edited_blocks(&run.flows) {
        let flow = &run.flows[side as usize];
        choosers.extend(flow.of_repetition(address, node).into_keys());
        for (_, taint) in flow.arguments(address).filter(|(_, taint)| taint.contains_key(&ValueSource::Edit)) {
            choosers.extend(
                taint.iter().filter(|(_, reach)| **reach == Influence::Choice).map(|(source, _)| source.clone()),
            );
        }
    }
    let mut variants = Vec::new();
    for source in choosers {
        let values = match &source {
            ValueSource::Workspace if base.var_file.is_none() || base.workspace.is_none() => {
                literals(&run.analysed.shapes.at(WORKSPACE))
            }
            ValueSource::Variable(name) if !is_sensitive(run, name) => {
                literals(&run.analysed.shapes.at(&format!("var.{name}")))
            }
            _ => continue,
        };
        for value in &values {
            let mut variant = base.clone();
            match &source {
                ValueSource::Variable(name) if has_placeholder(run, name, value) => {}
                ValueSource::Variable(name) => drop(variant.values.insert(name.clone(), value.clone())),
                _ => variant.workspace = value.as_str().and_then(workspace),
            }
            if variant != *base {
                variants.push(variant);
            }
        }
        if !values.is_empty() {
            coverage.varied.insert(source);
        }
    }
    variants
}

fn has_placeholder(run: &DryRun<'_>, name: &str, value: &Value) -> bool {
    run.assumed.iter().any(|side| side.variables.get(name) == Some(&StandIn::Placeholder(value.clone())))
}

/// Whether a variable is sensitive. Such a one is not varied, since its literals would show in the report.
fn is_sensitive(run: &DryRun<'_>, name: &str) -> bool {
    let mut nodes = run.analysed.trees.iter().filter_map(|tree| tree.nodes.get(&format!("var.{name}")));
    nodes.any(|node| matches!(node.kind, BlockKind::Variable { is_sensitive: true, .. }))
}
