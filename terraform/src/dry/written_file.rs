//! What a file that the change would write can race with.

use applyrace_model::json::{entries, items};
use applyrace_model::providers::stays_here;
use applyrace_model::resource_types::{ARCHIVE_OUTPUT, Mode, is_a_command, only_computes, path_argument};
use serde_json::Value;

use super::DryRun;
use super::commands::skipped_provisioner;
use super::objects::{PlannedObject, PlannedObjects};
use crate::analysis::expression::Expr;

/// A file that a resource writes, and that no expression reads. Unlike a command, it bears only on what opens it.
pub(super) struct WrittenFile {
    /// The parts of its path, in lower case. Whatever names the file or a folder above it has one of them.
    parts: Vec<String>,
    /// The absolute path of the root module, which is a folder above it too.
    root: String,
}

impl WrittenFile {
    pub(super) fn of(run: &DryRun<'_>, objects: &PlannedObjects<'_>, object: &PlannedObject<'_>) -> Option<Self> {
        let argument = path_argument(&object.change.resource_type)?;
        if skipped_provisioner(run, object).is_some() {
            return None;
        }
        let copy = &run.analysed.copies[object.side as usize];
        let path = object.change.value(object.side)[argument].as_str()?;
        let path = path.strip_prefix(&*copy.dir().to_string_lossy()).unwrap_or(path).to_lowercase();
        let parts: Vec<String> =
            path.split('/').filter(|it| !["", ".", ".."].contains(it)).map(str::to_owned).collect();
        let name = parts.last()?;
        let mut expressions = run.analysed.trees[1].nodes.values().flat_map(|node| &node.arguments);
        // An archive takes in a whole folder, and a data source may open the file during the apply.
        let opens_files = |kind: &str| stays_here(kind) && only_computes(kind);
        let is_read = expressions.any(|argument| argument.value.walk().any(|part| may_read(part, name)))
            || run.analysed.copies[1].facts.provider_files.iter().any(|file| file.may_be(name))
            || objects.plan.reads().iter().any(|read| opens_files(&read.resource_type))
            || objects.acted_on().any(|it| it.change.resource_type == ARCHIVE_OUTPUT.0);
        (!is_read).then(|| Self { parts, root: copy.dir().to_string_lossy().into_owned() })
    }

    /// A cluster's provider may take its kubeconfig or a chart from any file.
    pub(super) fn may_be_used_by(&self, run: &DryRun<'_>, other: &PlannedObject<'_>) -> bool {
        let kind = &other.change.resource_type;
        if other.is_in_cluster() || skipped_provisioner(run, other).is_some() {
            return true;
        } else if let Some(argument) = path_argument(kind) {
            let path = other.change.value(other.side)[argument].as_str().map(str::to_lowercase);
            return path.is_none_or(|path| self.parts.last().is_none_or(|name| path.ends_with(name)));
        }
        let is_written = |argument: &str| other.node.is_none_or(|node| node.sets(argument));
        let mut arguments = entries(other.change.value(other.side)).filter(|(argument, _)| is_written(argument));
        is_a_command(kind, Mode::Managed) || arguments.any(|(_, value)| self.is_named_in(value))
    }

    fn is_named_in(&self, value: &Value) -> bool {
        let Some(path) = value.as_str().map(|text| text.trim_end_matches('/')) else {
            return entries(value).map(|(_, inner)| inner).chain(items(value)).any(|inner| self.is_named_in(inner));
        };
        let last = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        [".", ".."].contains(&last.as_str()) || path == self.root || self.parts.contains(&last)
    }
}

/// Whether an expression is a call that may read a file of this name. Only a path that ends in another name cannot.
fn may_read(expression: &Expr, name: &str) -> bool {
    let Expr::Call(function, arguments) = expression else { return false };
    let ending = match arguments.first() {
        _ if !function.starts_with("file") && function != "templatefile" => return false,
        _ if function == "fileset" => None,
        Some(Expr::Template(parts)) => parts.last().and_then(Expr::as_text),
        other => other.and_then(Expr::as_text),
    };
    ending.is_none_or(|ending| name.ends_with(&ending.rsplit('/').next().unwrap_or(ending).to_lowercase()))
}
