//! The commands that the change would run, and that are not run here.

use applyrace_model::providers::stays_here;
use applyrace_model::resource_types::{Mode, is_a_command};
use applyrace_model::{Caveat, ReasonKind};

use super::objects::{PlannedObject, PlannedObjects};
use super::written_file::WrittenFile;
use super::{DryRun, VerdictBlocker};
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
pub(super) fn skipped_provisioner(run: &DryRun<'_>, object: &PlannedObject<'_>) -> Option<&'static str> {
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
