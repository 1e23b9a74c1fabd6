//! Gets past an error that a placeholder, a stub or another version has caused. An expression that fails gets a
//! placeholder of its own. An error that none of ours can have caused is the user's, and stays.

use std::path::Path;

use serde_json::Value;

use super::DryRun;
use super::diagnostic::{RejectionKind, ToolError};
use super::edits::{argument_name, reads_files};
use crate::analysis::expression::Expr;
use crate::analysis::{self, Argument, BlockKind, BlockNode, Schemas, Taint, ValueSource};
use crate::plan::{Side, address};
use crate::sandbox::{Assumptions, Sandbox, Workaround, WorkaroundTarget, placeholder_maker};

/// `None` if nothing of ours is in the value. Otherwise, whether a race has the real value.
fn is_dry_only(taint: &Taint) -> Option<bool> {
    if taint.keys().any(ValueSource::is_a_placeholder) {
        Some(false)
    } else {
        taint.contains_key(&ValueSource::Generated).then_some(true)
    }
}

fn add_if_new(run: &mut DryRun<'_>, workaround: Workaround) -> bool {
    let is_new = !run.assumptions.workarounds.contains(&workaround);
    if is_new {
        run.assumptions.workarounds.push(workaround);
    }
    is_new
}

/// Takes out the conditions that would judge a placeholder, and the imports into stub modules. True if there are any.
pub(super) fn drop_checks_of_placeholders(run: &mut DryRun<'_>) -> bool {
    let mut workarounds = Vec::new();
    for flow in &run.flows {
        for (address, node) in &flow.tree.nodes {
            let block = |path: &[String], is_dry_only| Workaround {
                address: address.clone(),
                path: path.to_vec(),
                target: WorkaroundTarget::Block,
                is_dry_only,
            };
            if let BlockKind::Import(target) = &node.kind
                && run.assumptions.stub_modules.iter().any(|module| target.starts_with(&format!("{module}.")))
            {
                workarounds.push(block(&[], false));
            }
            for argument in node.arguments.iter().filter(|argument| argument.name() == "condition") {
                let Some(path) = argument.check_block() else { continue };
                // A variable's condition refers to the variable, so it is asked only now that all is known of that.
                let mut taint = flow.of_expression(&argument.value);
                if path.last().is_some_and(|name| name == "postcondition") {
                    taint.extend(flow.of_expression(&Expr::Reference(address.clone())));
                }
                workarounds.extend(is_dry_only(&taint).map(|is_dry_only| block(path, is_dry_only)));
            }
        }
    }
    workarounds.into_iter().fold(false, |has_any, workaround| add_if_new(run, workaround) | has_any)
}

/// Adds workarounds for one of the tool's errors, as its JSON has it. Returns whether there is something new to try.
pub fn work_around(
    run: &mut DryRun<'_>,
    side: Side,
    diagnostic: &Value,
    sandbox: &Sandbox,
    schemas: Schemas<'_>,
) -> bool {
    let (file, line, kind, unsuitable_variable) = match ToolError::read(diagnostic) {
        ToolError::Cycle(nodes) => return loosen_stub_modules(run, &nodes),
        ToolError::NotKnownYet | ToolError::Unlocated => return false,
        ToolError::Located { file, line, kind, unsuitable_variable } => (file, line, kind, unsuitable_variable),
    };
    let Ok(file) = run.analysed.copies[side as usize].dir().join(file).canonicalize() else { return false };
    let passed_at = unsuitable_variable.and_then(|variable| place_of_passed_value(run, side, variable));
    let (file, line) = passed_at.unwrap_or((&file, line));
    let workarounds = workarounds_at(run, side, file, line, kind, sandbox, schemas);
    workarounds.into_iter().fold(false, |has_any, workaround| add_if_new(run, workaround) | has_any)
}

/// Frees the outputs of each stub module in a cycle from its inputs, since a real module's output waits for only
/// some of those. Returns whether any module is newly freed.
fn loosen_stub_modules(run: &mut DryRun<'_>, cycle: &[&str]) -> bool {
    let Assumptions { stub_modules, loose_modules, .. } = &mut run.assumptions;
    let known = loose_modules.len();
    let is_in_cycle = |module: &&String| cycle.iter().any(|node| node.contains(&format!("{module}.")));
    loose_modules.extend(stub_modules.iter().filter(is_in_cycle).cloned());
    loose_modules.len() > known
}

/// OpenTofu may report a value of the wrong type at the variable's declaration, though the module's call gives it.
fn place_of_passed_value<'r>(run: &'r DryRun<'_>, side: Side, variable: &str) -> Option<(&'r Path, usize)> {
    let node = run.analysed.trees[side as usize].nodes.get(&address::block(variable))?;
    let place = node.arguments.iter().find(|argument| argument.is("value"))?.place.as_ref()?;
    Some((&place.file, *place.lines.start()))
}

fn workarounds_at(
    run: &DryRun<'_>,
    side: Side,
    file: &Path,
    line: usize,
    kind: RejectionKind<'_>,
    sandbox: &Sandbox,
    schemas: Schemas<'_>,
) -> Vec<Workaround> {
    let (flow, mut workarounds) = (&run.flows[side as usize], Vec::new());
    let has_other_versions = run.analysed.copies[side as usize].has_other_versions();
    for (address, node) in &flow.tree.nodes {
        let is_inexact = node.resource().is_some_and(|resource| resource.is_stub || has_other_versions);
        let starts_here = |place: &analysis::FileSpan| *place.file == *file && *place.lines.start() == line;
        // Newer versions of a provider mark more of its attributes as sensitive. Only an output that has been applied
        // as it stands shows that the user's version does not.
        let earlier = run.analysed.trees[Side::Before as usize].nodes.get(address);
        let is_unmarked_output = kind == RejectionKind::UnmarkedOutput
            && has_other_versions
            && earlier.is_some_and(|it| it.value().map(Expr::digest) == node.value().map(Expr::digest))
            && node.blocks.iter().any(|(path, place)| path.is_empty() && place.as_ref().is_some_and(starts_here));
        // The tools differ in what `for_each` an import takes, and one that the change leaves alone has been applied.
        let is_an_old_import = matches!(node.kind, BlockKind::Import(_))
            && run.flows.iter().all(|flow| {
                flow.tree.nodes.contains_key(address)
                    && !flow.of_arguments(address, |_| true).contains_key(&ValueSource::Edit)
            });
        for (argument, taint) in flow.arguments(address) {
            let is_here = argument.place.as_ref().is_some_and(|it| *it.file == *file && it.lines.contains(&line));
            // No value can stand in `depends_on`, and none of ours can have made it wrong.
            if !(is_here || is_unmarked_output && argument.is("value")) || argument.is("depends_on") {
                continue;
            }
            if let RejectionKind::UnsupportedAttribute(name) = kind
                && is_inexact
                && argument.path == ["lifecycle", "ignore_changes"]
            {
                let (address, path) = (address.clone(), argument.path.clone());
                let target = WorkaroundTarget::IgnoredAttribute(name.to_owned());
                workarounds.push(Workaround { address, path, target, is_dry_only: false });
                continue;
            }
            let is_beyond_us = is_inexact && argument.is_for_provider()
                || is_unmarked_output
                || is_an_old_import
                || reads_files(&argument.value)
                || argument
                    .value
                    .walk()
                    .any(|part| matches!(part, Expr::Call(name, _) if name.starts_with("provider::")));
            let Some(is_dry_only) = (if is_beyond_us { Some(false) } else { is_dry_only(taint) }) else { continue };
            let workaround = |path: &[String], target| Workaround {
                address: address.clone(),
                path: path.to_vec(),
                target,
                is_dry_only,
            };
            if let Some(path) = argument.check_block() {
                workarounds.push(workaround(path, WorkaroundTarget::Block));
            } else if matches!(node.kind, BlockKind::Import(_)) {
                workarounds.push(workaround(&[], WorkaroundTarget::Block));
            } else {
                let digest = argument.value.digest();
                let value = Some(placeholder_for(run, address, node, argument, sandbox, schemas));
                let replacement = workaround(&argument.path, WorkaroundTarget::Argument { digest, value });
                let has_been_tried = run.assumptions.workarounds[..run.tried].contains(&replacement)
                    || kind == RejectionKind::UnsupportedArgument;
                let may_go = is_inexact && argument.is_for_provider();
                workarounds.push(if has_been_tried && may_go {
                    workaround(&argument.path, WorkaroundTarget::Argument { digest, value: None })
                } else {
                    replacement
                });
            }
        }
        if is_inexact && kind == RejectionKind::UnsupportedBlock {
            for (path, _) in
                node.blocks.iter().filter(|(path, place)| !path.is_empty() && place.as_ref().is_some_and(starts_here))
            {
                workarounds.push(Workaround {
                    address: address.clone(),
                    path: path.clone(),
                    target: WorkaroundTarget::Block,
                    is_dry_only: false,
                });
            }
        }
    }
    workarounds
}

fn placeholder_for(
    run: &DryRun<'_>,
    address: &str,
    node: &BlockNode,
    argument: &Argument,
    sandbox: &Sandbox,
    schemas: Schemas<'_>,
) -> Value {
    let (shape, place) =
        (run.analysed.shapes.of_argument(address, node, argument, schemas), argument_name(address, argument));
    placeholder_maker(sandbox, &place).value(place.rsplit('.').next().unwrap_or_default(), &shape)
}
