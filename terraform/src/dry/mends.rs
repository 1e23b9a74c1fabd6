//! Gets past an error that a placeholder, a stub or another version has caused. An expression that fails gets a
//! placeholder of its own. An error that none of ours can have caused is the user's, and stays.

use std::path::Path;

use serde_json::Value;

use super::DryRun;
use super::diagnostic::{RejectionKind, ToolError};
use super::edits::{argument_name, reads_files};
use crate::analysis::expression::Expr;
use crate::analysis::{self, Argument, Kind, Node, Schemas, Source, Taint};
use crate::plan::{Side, address};
use crate::sandbox::{Assumptions, Mend, Sandbox, Target};

/// `None` if nothing of ours is in the value. Otherwise, whether a race has the real value.
fn is_dry_only(taint: &Taint) -> Option<bool> {
    if taint.keys().any(Source::is_a_placeholder) {
        Some(false)
    } else {
        taint.contains_key(&Source::Generated).then_some(true)
    }
}

impl DryRun<'_> {
    fn add(&mut self, mend: Mend) -> bool {
        let is_new = !self.assumptions.mends.contains(&mend);
        if is_new {
            self.assumptions.mends.push(mend);
        }
        is_new
    }

    /// Takes out the conditions that would judge a placeholder, and the imports into stub modules. True if there are any.
    pub(super) fn drop_checks_of_placeholders(&mut self) -> bool {
        let mut mends = Vec::new();
        for flow in &self.flows {
            for (address, node) in &flow.tree.nodes {
                let block = |path: &[String], is_dry_only| Mend {
                    address: address.clone(),
                    path: path.to_vec(),
                    target: Target::Block,
                    is_dry_only,
                };
                if let Kind::Import(target) = &node.kind
                    && self.assumptions.stub_modules.iter().any(|module| target.starts_with(&format!("{module}.")))
                {
                    mends.push(block(&[], false));
                }
                for argument in node.arguments.iter().filter(|argument| argument.name() == "condition") {
                    let Some(path) = argument.check_block() else { continue };
                    // A variable's condition refers to the variable, so it is asked only now that all is known of that.
                    let mut taint = flow.of_expression(&argument.value);
                    if path.last().is_some_and(|name| name == "postcondition") {
                        taint.extend(flow.of_expression(&Expr::Reference(address.clone())));
                    }
                    mends.extend(is_dry_only(&taint).map(|is_dry_only| block(path, is_dry_only)));
                }
            }
        }
        mends.into_iter().fold(false, |has_any, mend| self.add(mend) | has_any)
    }

    /// Takes in one of the tool's errors, as its JSON has it. True if there is something new to try.
    pub fn mend(&mut self, side: Side, diagnostic: &Value, sandbox: &Sandbox, schemas: Schemas<'_>) -> bool {
        let (file, line, kind, unsuitable_variable) = match ToolError::read(diagnostic) {
            ToolError::Cycle(nodes) => return self.loosen_stub_modules(&nodes),
            ToolError::NotKnownYet | ToolError::Unlocated => return false,
            ToolError::Located { file, line, kind, unsuitable_variable } => (file, line, kind, unsuitable_variable),
        };
        let Ok(file) = self.study.copies[side as usize].dir().join(file).canonicalize() else { return false };
        let passed_at = unsuitable_variable.and_then(|variable| self.place_of_passed_value(side, variable));
        let (file, line) = passed_at.unwrap_or((&file, line));
        let mends = self.mends_at(side, file, line, kind, sandbox, schemas);
        mends.into_iter().fold(false, |has_any, mend| self.add(mend) | has_any)
    }

    /// Frees the outputs of each stub module in a cycle from its inputs, since a real module's output waits for only
    /// some of those. Returns whether any module is newly freed.
    fn loosen_stub_modules(&mut self, cycle: &[&str]) -> bool {
        let Assumptions { stub_modules, loose_modules, .. } = &mut self.assumptions;
        let known = loose_modules.len();
        let is_in_cycle = |module: &&String| cycle.iter().any(|node| node.contains(&format!("{module}.")));
        loose_modules.extend(stub_modules.iter().filter(is_in_cycle).cloned());
        loose_modules.len() > known
    }

    /// OpenTofu may report a value of the wrong type at the variable's declaration, though the module's call gives it.
    fn place_of_passed_value(&self, side: Side, variable: &str) -> Option<(&Path, usize)> {
        let node = self.study.trees[side as usize].nodes.get(&address::block(variable))?;
        let place = node.arguments.iter().find(|argument| argument.is("value"))?.place.as_ref()?;
        Some((&place.file, *place.lines.start()))
    }

    fn mends_at(
        &self,
        side: Side,
        file: &Path,
        line: usize,
        kind: RejectionKind,
        sandbox: &Sandbox,
        schemas: Schemas<'_>,
    ) -> Vec<Mend> {
        let (flow, mut mends) = (&self.flows[side as usize], Vec::new());
        let has_other_versions = self.study.copies[side as usize].has_other_versions();
        for (address, node) in &flow.tree.nodes {
            let is_inexact = node.resource().is_some_and(|resource| resource.is_stub || has_other_versions);
            for (argument, taint) in flow.arguments(address) {
                if !argument.place.as_ref().is_some_and(|place| *place.file == *file && place.lines.contains(&line)) {
                    continue;
                }
                let is_beyond_us = is_inexact && argument.is_for_provider()
                    || reads_files(&argument.value)
                    || argument
                        .value
                        .walk()
                        .any(|part| matches!(part, Expr::Call(name, _) if name.starts_with("provider::")));
                let Some(is_dry_only) = (if is_beyond_us { Some(false) } else { is_dry_only(taint) }) else { continue };
                let mend = |path: &[String], target| Mend {
                    address: address.clone(),
                    path: path.to_vec(),
                    target,
                    is_dry_only,
                };
                if let Some(path) = argument.check_block() {
                    mends.push(mend(path, Target::Block));
                } else if matches!(node.kind, Kind::Import(_)) {
                    mends.push(mend(&[], Target::Block));
                } else {
                    let digest = argument.value.digest();
                    let value = Some(self.placeholder(address, node, argument, sandbox, schemas));
                    let replacement = mend(&argument.path, Target::Argument { digest, value });
                    let has_been_tried = self.assumptions.mends[..self.tried].contains(&replacement)
                        || kind == RejectionKind::UnsupportedArgument;
                    let may_go = is_inexact && argument.is_for_provider();
                    mends.push(if has_been_tried && may_go {
                        mend(&argument.path, Target::Argument { digest, value: None })
                    } else {
                        replacement
                    });
                }
            }
            if is_inexact && kind == RejectionKind::UnsupportedBlock {
                let starts_here = |place: &analysis::Place| *place.file == *file && *place.lines.start() == line;
                for (path, _) in node
                    .blocks
                    .iter()
                    .filter(|(path, place)| !path.is_empty() && place.as_ref().is_some_and(starts_here))
                {
                    mends.push(Mend {
                        address: address.clone(),
                        path: path.clone(),
                        target: Target::Block,
                        is_dry_only: false,
                    });
                }
            }
        }
        mends
    }

    fn placeholder(
        &self,
        address: &str,
        node: &Node,
        argument: &Argument,
        sandbox: &Sandbox,
        schemas: Schemas<'_>,
    ) -> Value {
        let (shape, place) =
            (self.study.shapes.of_argument(address, node, argument, schemas), argument_name(address, argument));
        sandbox.maker(&place).value(place.rsplit('.').next().unwrap_or_default(), &shape)
    }
}
