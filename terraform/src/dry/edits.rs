//! What the change edits, and where placeholders come in.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use super::{AnalysedChange, SIDES};
use crate::analysis::expression::Expr;
use crate::analysis::{Argument, BlockNode, ExtraSources, Flow, RealResults, ValueSource, WORKSPACE};
use crate::files::names::{LOCK_FILE, is_configuration};
use crate::files::path_from;
use crate::plan::Side;
use crate::sandbox::{Assumed, Workaround, WorkaroundTarget, WorkingCopy};

/// Which of the root's variables are followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FollowedVariables {
    Placeholders,
    /// Those, and the ones that take their defaults.
    NotGiven,
    All,
}

pub(super) fn changed_files(copies: &[WorkingCopy; 2]) -> BTreeSet<PathBuf> {
    let [before, after] = copies.each_ref().map(|copy| {
        let files = copy.facts.files.iter().filter(|file| !is_configuration(file) && !file.ends_with(LOCK_FILE));
        let files = files.chain(&copy.facts.encrypted);
        files.map(|file| (path_from(copy.dir(), file), file)).collect::<BTreeMap<_, _>>()
    });
    let content = |file: Option<&&PathBuf>| fs::read(file?).ok();
    let paths: BTreeSet<&PathBuf> = before.keys().chain(after.keys()).collect();
    paths.into_iter().filter(|path| content(before.get(*path)) != content(after.get(*path))).cloned().collect()
}

/// Whether an expression calls a function that reads files.
pub(super) fn reads_files(expression: &Expr) -> bool {
    expression
        .walk()
        .any(|part| matches!(part, Expr::Call(name, _) if name.starts_with("file") || name == "templatefile"))
}

struct Marks<'m> {
    analysed: &'m AnalysedChange,
    side: usize,
    assumed: &'m [Assumed],
    workarounds: &'m [Workaround],
    variables: FollowedVariables,
}

impl ExtraSources for Marks<'_> {
    fn of_input(&self, address: &str) -> Vec<ValueSource> {
        if address == WORKSPACE {
            let is_selected = self.analysed.copies[1].variables.workspace.is_some();
            return if is_selected { Vec::new() } else { vec![ValueSource::Workspace] };
        }
        let (name, mut sources) = (address.trim_start_matches("var."), Vec::new());
        let assumed = &self.assumed[self.side];
        let is_followed = match self.variables {
            FollowedVariables::Placeholders => false,
            FollowedVariables::NotGiven => !assumed.given.contains_key(name),
            FollowedVariables::All => true,
        };
        if is_followed || assumed.variables.contains_key(name) {
            sources.push(ValueSource::Variable(name.to_owned()));
        }
        let [before, after] =
            [0, 1].map(|side| self.assumed[side].given.get(name).map(|it| self.analysed.copies[side].scrub(&it.text)));
        if before != after {
            sources.push(ValueSource::Edit);
        }
        sources
    }

    fn of_argument(&self, address: &str, argument: &Argument) -> Vec<ValueSource> {
        let mut sources = Vec::new();
        if is_argument_edited(self.analysed, self.side, address, argument) {
            sources.push(ValueSource::Edit);
        }
        let is_its = |workaround: &&Workaround| {
            workaround.address == address && workaround.path == argument.path && !workaround.is_dry_only
        };
        if self
            .workarounds
            .iter()
            .filter(is_its)
            .any(|workaround| matches!(workaround.target, WorkaroundTarget::Argument { value: Some(_), .. }))
        {
            sources.push(ValueSource::Expression(argument_name(address, argument)));
        }
        sources
    }

    fn real_results(&self) -> RealResults {
        // A result that is real in one environment is no constant for a fix to write down.
        let is_wanted = self.variables == FollowedVariables::Placeholders;
        if is_wanted { self.assumed[self.side].real_results.clone() } else { RealResults::default() }
    }
}

/// Such as `aws_instance.web.ami`, or for a value, `local.name`.
pub(super) fn argument_name(address: &str, argument: &Argument) -> String {
    if argument.is("value") && ["local.", "var.", "output."].iter().any(|kind| address.contains(kind)) {
        address.to_owned()
    } else {
        format!("{address}.{}", argument.path.join("."))
    }
}

pub(super) fn flows_of<'a>(
    analysed: &'a AnalysedChange,
    assumed: &[Assumed],
    workarounds: &[Workaround],
    variables: FollowedVariables,
) -> [Flow<'a>; 2] {
    [0, 1].map(|side| Flow::of(&analysed.trees[side], &Marks { analysed, side, assumed, workarounds, variables }))
}

/// Whether the other side has no such argument, or it names a file that differs.
fn is_argument_edited(analysed: &AnalysedChange, side: usize, address: &str, argument: &Argument) -> bool {
    let others = analysed.trees[1 - side].nodes.get(address).into_iter().flat_map(|node| &node.arguments);
    let is_kept = { others }.any(|other| other.path == argument.path && other.value == argument.value);
    !is_kept || !analysed.changed_files.is_empty() && names_a_changed_file(analysed, &argument.value)
}

/// A path is often computed, so it is enough that a literal could be a part of it.
fn names_a_changed_file(analysed: &AnalysedChange, expression: &Expr) -> bool {
    let is_a_path = reads_files(expression)
        || expression.walk().any(|it| matches!(it, Expr::Call(name, _) if name.starts_with("path.")));
    let parts = expression.walk().filter_map(Expr::as_text).map(|text| text.trim_matches(['.', '/', '*']));
    let mut parts = parts.filter(|part| !part.is_empty());
    is_a_path && parts.any(|part| analysed.changed_files.iter().any(|file| file.to_string_lossy().contains(part)))
}

/// The resource blocks that are added, removed or edited, or that use an edited value. One that both sides have may
/// come twice.
pub(super) fn edited_blocks<'f, 't>(
    flows: &'f [Flow<'t>; 2],
) -> impl Iterator<Item = (Side, &'t String, &'t BlockNode)> + use<'f, 't> {
    SIDES.into_iter().flat_map(move |side| {
        let (flow, other) = (&flows[side as usize], flows[1 - side as usize].tree);
        let is_edited = move |(address, node): &(&String, &BlockNode)| {
            !other.nodes.contains_key(*address)
                || flow.arguments(address).any(|(_, taint)| taint.contains_key(&ValueSource::Edit))
                || flow.of_repetition(address, node).contains_key(&ValueSource::Edit)
        };
        let blocks = flow.tree.nodes.iter().filter(|(_, node)| node.is_managed());
        blocks.filter(is_edited).map(move |(address, node)| (side, address, node))
    })
}
