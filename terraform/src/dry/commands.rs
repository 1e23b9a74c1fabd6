//! The commands that the change would run, and that are not run here.

use applyrace_model::providers::stays_here;
use applyrace_model::resource_types::{Mode, is_a_command, only_computes, path_argument};
use applyrace_model::{Caveat, ReasonKind};

use super::edits::reads_files;
use super::objects::{Depth, PlannedObject, PlannedObjects};
use super::{DryRun, VerdictBlocker};
use crate::analysis::expression::Expr;
use crate::plan::Side;

const ALLOW: &str = "pass --allow-exec if it may run on this machine";

/// If an operation would run a command that is skipped here, returns how the user can have it run.
fn way_to_run(run: &DryRun<'_>, object: &PlannedObject<'_>) -> Option<&'static str> {
    if is_a_command(&object.change.resource_type, Mode::Managed) && !run.analysed.inputs.allow_exec {
        return Some(ALLOW);
    }
    skipped_provisioner(run, object)
}

/// The same, for its provisioners alone.
fn skipped_provisioner(run: &DryRun<'_>, object: &PlannedObject<'_>) -> Option<&'static str> {
    let (change, is_allowed) = (object.change, run.analysed.inputs.allow_exec);
    let is_a_destroy = object.side == Side::Before;
    let dir = object.node.and_then(|node| node.resource()).map(|resource| &resource.dir);
    // A destroy runs the provisioners that the configuration has at the time, which is the one after the change.
    let all = run.analysed.copies[1].facts.provisioners.iter();
    let same_module = |own: &std::path::Path| {
        dir.is_none_or(|dir| {
            run.analysed.copies[object.side as usize].scrub(&dir.to_string_lossy())
                == run.analysed.copies[1].scrub(&own.to_string_lossy())
        })
    };
    let own = all
        .filter(|it| object.block.ends_with(&it.block) && same_module(&it.dir) && it.runs_at_destroy == is_a_destroy);
    let skipped = { own }.find(|it| (is_a_destroy || change.action.creates()) && !(it.is_local && is_allowed))?;
    Some(if skipped.is_local { ALLOW } else { "it runs on another machine, so apply that resource by itself" })
}

/// A file that a resource writes, and that no expression reads. Unlike a command, it bears only on what opens it.
struct WrittenFile {
    /// The parts of its path, in lower case. Whatever names the file or a folder above it has one of them.
    parts: Vec<String>,
}

impl WrittenFile {
    fn of(run: &DryRun<'_>, objects: &PlannedObjects<'_>, object: &PlannedObject<'_>) -> Option<Self> {
        let argument =
            path_argument(&object.change.resource_type).filter(|_| skipped_provisioner(run, object).is_none())?;
        let copy = &run.analysed.copies[object.side as usize];
        let path = object.change.value(object.side)[argument].as_str()?;
        let path = path.strip_prefix(&*copy.dir().to_string_lossy()).unwrap_or(path).to_lowercase();
        let parts: Vec<String> =
            path.split('/').filter(|it| !["", ".", ".."].contains(it)).map(str::to_owned).collect();
        // An expression whose path is all computed may read any file.
        let may_read_it = |expression: &Expr| {
            let texts: Vec<String> = expression.walk().filter_map(Expr::as_text).map(str::to_lowercase).collect();
            let names_a_file = texts.iter().any(|text| text.contains(['.', '/']));
            reads_files(expression)
                && (!names_a_file || texts.iter().any(|text| parts.last().is_none_or(|it| text.contains(it))))
        };
        let mut arguments = run.analysed.trees[1].nodes.values().flat_map(|node| &node.arguments);
        let is_read_late = |kind: &str| only_computes(kind) && stays_here(kind);
        let is_read = arguments.any(|argument| may_read_it(&argument.value))
            || objects.plan.reads().iter().any(|read| is_read_late(&read.resource_type));
        (!is_read).then_some(Self { parts })
    }

    /// A cluster's provider may take its kubeconfig or a chart from any file.
    fn may_be_used_by(&self, run: &DryRun<'_>, other: &PlannedObject<'_>) -> bool {
        let kind = &other.change.resource_type;
        if other.is_in_cluster() || skipped_provisioner(run, other).is_some() {
            return true;
        } else if let Some(argument) = path_argument(kind) {
            let path = other.change.value(other.side)[argument].as_str().map(str::to_lowercase);
            return path.is_none_or(|path| self.parts.last().is_none_or(|name| path.ends_with(name)));
        }
        let is_a_part = |part: &str| self.parts.iter().any(|own| own == part);
        let is_its_path = |text: &String| text.trim_end_matches('/').rsplit('/').next().is_some_and(is_a_part);
        is_a_command(kind, Mode::Managed) || other.mentions(Depth::Strings).iter().any(is_its_path)
    }
}

/// Reports the skipped commands. One that anything could race with leaves the verdict open, and any other is only
/// mentioned.
pub(super) fn skipped_commands(run: &DryRun<'_>, objects: &PlannedObjects<'_>) -> (Vec<VerdictBlocker>, Vec<Caveat>) {
    let (mut doubts, mut caveats) = (Vec::new(), Vec::new());
    let has_effects = |it: &&PlannedObject<'_>| !stays_here(&it.change.resource_type) || way_to_run(run, it).is_some();
    let effects: Vec<&PlannedObject<'_>> = objects.acted_on().filter(has_effects).collect();
    for (object, way_out) in effects.iter().filter_map(|object| Some((object, way_to_run(run, object)?))) {
        let address = &object.change.address;
        let file = WrittenFile::of(run, objects, object);
        let may_race = |other: &&&PlannedObject<'_>| {
            other.position != object.position
                && file.as_ref().is_none_or(|file| file.may_be_used_by(run, other))
                && !objects.are_ordered(object, other)
        };
        match effects.iter().find(may_race) {
            Some(other) => doubts.push(VerdictBlocker::hiding(ReasonKind::CommandNotRun.because(format!(
                "the command of {address} was not run, and it could race with {}; {way_out}",
                other.change.address
            )))),
            None => caveats
                .push(Caveat::LeftOut(format!("the command of {address}, which nothing can race with; {way_out}"))),
        }
    }
    // What waits for a command may need what the command makes.
    for (object, way_out) in effects.iter().filter_map(|object| Some((object, way_to_run(run, object)?))) {
        let waiting =
            effects.iter().filter(|other| other.position != object.position && objects.are_ordered(object, other));
        let reason = ReasonKind::CommandNotRun.because(format!(
            "the command of {} was not run, and what follows it may need that; {way_out}",
            object.change.address
        ));
        doubts.push(VerdictBlocker {
            reason,
            may_hide_a_failure: false,
            may_fail: waiting.map(|it| it.change.address.clone()).collect(),
        });
    }
    let read = objects.plan.reads().iter().find(|read| is_a_command(&read.resource_type, Mode::Data));
    if let Some(read) = read
        && !run.analysed.inputs.allow_exec
        && effects.len() > 1
    {
        let reason = ReasonKind::CommandNotRun.because(format!(
            "{} runs a command during the apply, and was not run; pass --allow-exec if it may run on this machine",
            read.address
        ));
        doubts.push(VerdictBlocker::hiding(reason));
    }
    (doubts, caveats)
}
