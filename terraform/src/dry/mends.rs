//! Gets past an error that a placeholder, a stub or another version has caused. An expression that fails gets a
//! placeholder of its own. An error that none of ours can have caused is the user's, and stays.

use std::path::Path;

use applyrace_model::json::text;
use serde_json::Value;

use super::DryRun;
use super::edits::{argument_name, reads_files};
use crate::analysis::expression::Expr;
use crate::analysis::{self, Argument, Kind, Node, Schemas, Source, Taint};
use crate::plan::{Side, address};
use crate::sandbox::{Assumptions, Mend, Sandbox, Target};

/// How both tools say that a value is not known yet. Another round of applying ends that, and no placeholder should.
const NOT_KNOWN_YET: [&str; 2] = ["cannot be determined until apply", "known only after apply"];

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
        if let Some(cycle) = text(&diagnostic["summary"]).strip_prefix("Cycle: ") {
            // In a real module, an output waits for only some of the inputs.
            let Assumptions { stub_modules, loose_modules, .. } = &mut self.assumptions;
            let known = loose_modules.len();
            loose_modules.extend(stub_modules.iter().filter(|module| cycle.contains(&format!("{module}."))).cloned());
            return loose_modules.len() > known;
        }
        let (copy, range) = (&self.study.copies[side as usize], &diagnostic["range"]);
        let (Ok(file), Some(line)) =
            (copy.dir().join(text(&range["filename"])).canonicalize(), range["start"]["line"].as_u64())
        else {
            return false;
        };
        if NOT_KNOWN_YET.iter().any(|words| text(&diagnostic["detail"]).contains(words)) {
            return false;
        }
        let (file, line) = self.place_of_passed_value(side, diagnostic).unwrap_or((&file, line as usize));
        let mends = self.mends_at(side, file, line, text(&diagnostic["summary"]), sandbox, schemas);
        mends.into_iter().fold(false, |has_any, mend| self.add(mend) | has_any)
    }

    /// OpenTofu may report a value of the wrong type at the variable's declaration, though the module's call gives it.
    fn place_of_passed_value(&self, side: Side, diagnostic: &Value) -> Option<(&Path, usize)> {
        let (_, rest) = text(&diagnostic["detail"]).split_once("is not suitable for ")?;
        let (variable, _) = rest.split_once(" declared at ")?;
        let node = self.study.trees[side as usize].nodes.get(&address::block(variable))?;
        let place = node.arguments.iter().find(|argument| argument.is("value"))?.place.as_ref()?;
        Some((&place.file, *place.lines.start()))
    }

    fn mends_at(
        &self,
        side: Side,
        file: &Path,
        line: usize,
        summary: &str,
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
                        || summary == "Unsupported argument";
                    let may_go = is_inexact && argument.is_for_provider();
                    mends.push(if has_been_tried && may_go {
                        mend(&argument.path, Target::Argument { digest, value: None })
                    } else {
                        replacement
                    });
                }
            }
            if is_inexact && summary == "Unsupported block type" {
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
