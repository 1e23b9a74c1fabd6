//! Gives the working copies what the dry pass has assumed: an environment, placeholders, and replaced expressions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use applyrace_model::placeholder::{DEFAULT_REGION, Maker, ValueOrigin, has_token};
use applyrace_model::resource_types::Mode;
use applyrace_model::shape::Sort;
use hcl_edit::Span;
use hcl_edit::expr::Expression;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::variables::{GivenValue, file_argument};
use super::{Sandbox, WorkingCopy, replace_file, stubs};
use crate::analysis::{BlockKind, BlockTree, RealResults, Shapes};
use crate::error::{FolderError, unwritable};
use crate::files::encryption::SOPS_VALUE;
use crate::hcl::variables::values_in;
use crate::hcl::{Splice, literal, spliced};
use crate::plan::RealPlan;

const PLACEHOLDERS_FILE: &str = "placeholders.tfvars.json";

/// One way in which a root may be applied.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Environment {
    /// A variable file that the root does not load by itself, by its path from the root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub var_file: Option<PathBuf>,
    /// The workspace, unless it is `default`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    /// Values for variables whose real ones are not at hand. Each is a literal that the configuration compares the
    /// variable with.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, Value>,
}

impl fmt::Display for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.var_file.iter().map(|file| file.display().to_string());
        let workspace = self.workspace.iter().map(|name| format!("the workspace {name}"));
        let values = self.values.iter().map(|(name, value)| format!("var.{name} = {value}"));
        f.write_str(&file.chain(workspace).chain(values).collect::<Vec<_>>().join(", "))
    }
}

/// All that stands in for what is not at hand.
#[derive(Clone, Debug, Default)]
pub struct Assumptions {
    /// Which of the root's environments it is.
    pub environment: Environment,
    /// What the placeholders have to fit.
    pub shapes: Shapes,
    /// The types that the providers at hand lack.
    pub stub_types: BTreeSet<(Mode, String)>,
    pub(crate) workarounds: Vec<Workaround>,
    pub(crate) stub_modules: BTreeSet<String>,
    /// The stub modules whose outputs do not wait for their inputs, as that has made a cycle.
    pub(crate) loose_modules: BTreeSet<String>,
}

/// A part of a block that is taken out, or that gets a placeholder. It holds for both sides, where they have that part.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Workaround {
    /// The address of the block or the value.
    pub(crate) address: String,
    pub(crate) path: Vec<String>,
    pub(crate) target: WorkaroundTarget,
    /// Whether only the dry pass needs it, as a race has the real values.
    pub(crate) is_dry_only: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum WorkaroundTarget {
    /// Every nested block at the path, or with an empty path, the block itself.
    Block,
    /// The argument whose expression has this digest. With no value, it is taken out.
    Argument { digest: u64, value: Option<Value> },
    /// The entries of `ignore_changes` that lead through an attribute of this name, which the provider at hand lacks.
    IgnoredAttribute(String),
}

impl Assumptions {
    /// Returns the assumptions that a race needs. A race has real values where the dry pass needed some workarounds.
    #[must_use]
    pub fn for_a_race(&self) -> Self {
        Self {
            workarounds: self.workarounds.iter().filter(|workaround| !workaround.is_dry_only).cloned().collect(),
            ..self.clone()
        }
    }
}

/// What a variable of the root has in place of its real value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum StandIn {
    Placeholder(Value),
    /// What Terragrunt makes of a mock or a default, as it is written.
    Guess(String),
}

/// What one working copy was given.
#[derive(Clone, Debug, Default)]
pub struct Assumed {
    pub(crate) variables: BTreeMap<String, StandIn>,
    /// Every value that it has been given by someone else, as it is written.
    pub(crate) given: BTreeMap<String, GivenValue>,
    /// The outputs of the copy's stub modules.
    pub(crate) outputs: Vec<Value>,
    /// Known only once the copy has been planned.
    pub(crate) real_results: RealResults,
}

/// Gives the working copies these assumptions, in the place of any earlier ones. Each of `trees` was read from its copy
/// before any of this.
pub fn assume(
    sandbox: &mut Sandbox,
    copies: &mut [WorkingCopy],
    trees: &[BlockTree],
    assumptions: &Assumptions,
) -> Result<Vec<Assumed>, FolderError> {
    let Environment { var_file, workspace, .. } = &assumptions.environment;
    sandbox.layout.state_file = sandbox.layout.state_of(workspace.as_deref());
    let folder = sandbox.layout.state_file.parent().unwrap_or(&sandbox.layout.state_file);
    fs::create_dir_all(folder).map_err(unwritable(folder))?;
    // A file that only one side has serves for both.
    let any_file =
        var_file.as_ref().and_then(|file| copies.iter().rev().map(|it| it.dir.join(file)).find(|it| it.is_file()));
    let mut var_files = Vec::new();
    for copy in copies.iter() {
        let own_file = var_file.as_ref().map(|file| copy.dir.join(file)).filter(|file| file.is_file());
        var_files.push(own_file.or(any_file.clone()));
    }
    let given: Vec<_> = copies.iter().zip(&var_files).map(|(copy, file)| given_values(copy, file.as_deref())).collect();
    let real_values = |side| sandbox.real_plan().map(|plan| real_values(plan, copies, trees, &given, side));
    let real: Vec<_> = (0..trees.len()).map(|side| real_values(side).unwrap_or_default()).collect();
    let mut all = Vec::new();
    for (side, ((copy, var_file), real)) in copies.iter_mut().zip(var_files).zip(real).enumerate() {
        copy.workspace = workspace.clone();
        let assumed = Assumed { given: given[side].clone(), ..Assumed::default() };
        all.push(assume_in(sandbox, copy, &trees[side], var_file, real, assumed, assumptions)?);
    }
    Ok(all)
}

fn given_values(copy: &WorkingCopy, var_file: Option<&Path>) -> BTreeMap<String, GivenValue> {
    let mut given = copy.variables.given(&copy.dir);
    let values = var_file.into_iter().flat_map(values_in);
    given.extend(values.map(|(name, text)| (name, GivenValue { text, is_guessed: false })));
    given
}

/// The real plan's values for one side's variables. The plan has them as they are after the change, so an earlier side
/// gets only those whose declaration is unchanged. A value that the change edits in a file is left to that file, which
/// may be another environment's than the plan's.
fn real_values(
    plan: &RealPlan,
    copies: &[WorkingCopy],
    trees: &[BlockTree],
    given: &[BTreeMap<String, GivenValue>],
    side: usize,
) -> Map<String, Value> {
    let last = trees.len() - 1;
    let declared = |side: usize, name: &str| {
        let node = trees[side].nodes.get(&format!("var.{name}"))?;
        let BlockKind::Variable { declared, .. } = &node.kind else { return None };
        Some((declared.sort, node.arguments.iter().find(|argument| argument.is("value")).map(|it| &it.value)))
    };
    let written = |side: usize, name: &str| given[side].get(name).map(|it| copies[side].scrub(&it.text));
    let is_edited = |name: &str| {
        given[side].get(name).is_some_and(|it| !it.is_guessed) && written(0, name) != written(last, name)
            || side != last && written(side, name) != written(last, name)
    };
    // Terragrunt may give a path in the unit's folder, and only the working copy's leads anywhere here.
    let is_a_path = |name: &str| given[side].get(name).is_some_and(|it| copies[side].is_named_in(&it.text));
    let is_its = |name: &str| {
        !is_a_path(name)
            && !is_edited(name)
            && declared(side, name).is_some_and(|own| Some(own) == declared(last, name))
    };
    plan.variables.iter().filter(|(name, _)| is_its(name)).map(|(name, value)| (name.clone(), value.clone())).collect()
}

pub(crate) fn placeholder_maker(sandbox: &Sandbox, seed: &str) -> Maker {
    Maker::new(ValueOrigin::Unknown, seed).within(sandbox.account(), DEFAULT_REGION)
}

/// `values` are those of the real plan. They go in the file of the placeholders, which comes last and so wins.
fn assume_in(
    sandbox: &Sandbox,
    copy: &mut WorkingCopy,
    tree: &BlockTree,
    var_file: Option<PathBuf>,
    mut values: Map<String, Value>,
    mut assumed: Assumed,
    assumptions: &Assumptions,
) -> Result<Assumed, FolderError> {
    assumed.variables = stand_ins_of(sandbox, tree, &assumed.given, assumptions);
    assumed.variables.retain(|name, _| !values.contains_key(name));
    for (name, stand_in) in &assumed.variables {
        if let StandIn::Placeholder(value) = stand_in {
            values.insert(name.clone(), value.clone());
        }
    }
    let file = copy.data_dir().join(PLACEHOLDERS_FILE);
    replace_file(&file, &Value::from(values).to_string())?;
    copy.assumed_arguments = var_file.iter().chain([&file]).map(|file| file_argument(file)).collect();

    for (address, node) in &tree.nodes {
        let BlockKind::Call { stub, .. } = &node.kind else { continue };
        if let Some(dir) = stub {
            if !assumptions.stub_modules.contains(address) {
                return Err(FolderError::ModuleVaries { module: address.clone() });
            }
            // Another call of the module that has this one shares its stub.
            let sharing = tree
                .nodes
                .iter()
                .filter(|(_, it)| matches!(&it.kind, BlockKind::Call { stub: Some(own), .. } if own == dir));
            let mut used = applyrace_model::shape::Shape::default();
            let mut waits = true;
            for (address, _) in sharing {
                used.merge(&assumptions.shapes.at(address));
                waits &= !assumptions.loose_modules.contains(address);
            }
            assumed.outputs.push(stubs::write_outputs(dir, &used, &placeholder_maker(sandbox, address), waits)?);
        }
    }
    if copy.facts.guesses.has_blank_files {
        stubs::write_aliases(&copy.dir, tree)?;
    }
    apply_workarounds(tree, &assumptions.workarounds)?;
    Ok(assumed)
}

fn stand_ins_of(
    sandbox: &Sandbox,
    tree: &BlockTree,
    given: &BTreeMap<String, GivenValue>,
    assumptions: &Assumptions,
) -> BTreeMap<String, StandIn> {
    let mut stand_ins = BTreeMap::new();
    for (name, node) in tree.variables() {
        let BlockKind::Variable { has_default, .. } = node.kind else { continue };
        let shape = assumptions.shapes.at(&format!("var.{name}"));
        let guess = match given.get(name) {
            Some(GivenValue { is_guessed: false, .. }) => continue,
            None if has_default => continue,
            Some(GivenValue { text, .. }) => {
                let is_blank = ["", "null", "[]", "{}"].contains(&text.as_str()) || text.contains(SOPS_VALUE);
                let is_whole_token = applyrace_model::placeholder::leading_token(text) == Some(text.len());
                (!is_blank && !is_whole_token && (shape.sort <= Sort::Text || !has_token(text))).then_some(text)
            }
            None => None,
        };
        let stand_in = match (assumptions.environment.values.get(name), guess) {
            (Some(literal), _) => StandIn::Placeholder(literal.clone()),
            (None, Some(text)) => StandIn::Guess(text.clone()),
            (None, None) => {
                // An input that the change takes from another output gets another placeholder.
                let token =
                    given.get(name).map(|it| it.text.as_str()).filter(|text| has_token(text)).unwrap_or_default();
                StandIn::Placeholder(placeholder_maker(sandbox, &format!("var.{name}{token}")).value(name, &shape))
            }
        };
        stand_ins.insert(name.to_owned(), stand_in);
    }
    stand_ins
}

/// A list of `ignore_changes` on one line, without the entries that lead through an attribute that `is_lacking`.
fn without_entries(list: &str, is_lacking: impl Fn(&str) -> bool) -> String {
    let Ok(Expression::Array(entries)) = list.parse() else { return list.to_owned() };
    let written = entries.iter().filter_map(|entry| list.get(entry.span()?));
    let kept = written.filter(|entry| !entry.split(['.', '[']).any(|step| is_lacking(step.trim_matches('"'))));
    format!("[{}]", kept.collect::<Vec<_>>().join(", "))
}

/// Writes each file as it was read, with these workarounds. Every line stays where it was.
fn apply_workarounds(tree: &BlockTree, workarounds: &[Workaround]) -> Result<(), FolderError> {
    let mut splices: BTreeMap<_, Vec<Splice>> = BTreeMap::new();
    for Workaround { address, path, target, .. } in workarounds {
        let Some(node) = tree.nodes.get(address) else { continue };
        match target {
            WorkaroundTarget::Block => {
                for place in node.blocks.iter().filter(|(own, _)| own == path).flat_map(|(_, place)| place) {
                    splices.entry(&place.file).or_default().push((place.whole.clone(), String::new()));
                }
            }
            WorkaroundTarget::Argument { digest, value } => {
                let arguments = node.arguments.iter().filter(|it| it.path == *path && it.value.digest() == *digest);
                for place in arguments.flat_map(|argument| &argument.place) {
                    let splice = match value {
                        Some(value) => (place.value.clone(), literal(value)),
                        None => (place.whole.clone(), String::new()),
                    };
                    splices.entry(&place.file).or_default().push(splice);
                }
            }
            WorkaroundTarget::IgnoredAttribute(_) => {
                let is_lacking = |name: &str| {
                    let target = WorkaroundTarget::IgnoredAttribute(name.to_owned());
                    workarounds.iter().any(|other| other.address == *address && other.target == target)
                };
                for place in node.arguments.iter().filter(|it| it.path == *path).flat_map(|argument| &argument.place) {
                    let list = tree.files.get(&place.file).and_then(|text| text.get(place.value.clone()));
                    let kept = without_entries(list.unwrap_or_default(), is_lacking);
                    splices.entry(&place.file).or_default().push((place.value.clone(), kept));
                }
            }
        }
    }
    for (file, text) in &tree.files {
        let rewritten = spliced(text, splices.remove(file).unwrap_or_default());
        if rewritten != *text || fs::read(file).is_ok_and(|now| now != text.as_bytes()) {
            fs::write(file, rewritten).map_err(unwritable(file))?;
        }
    }
    Ok(())
}
