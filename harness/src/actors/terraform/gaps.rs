//! Errors that are the emulator's and not the change's. What they stop is not judged, and the rest still is.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use applyrace_engine::actor::ActorContext;
use applyrace_engine::gate::inbox::Message;
use applyrace_engine::history::{ErrorClass, FailedOperation, Note};
use applyrace_model::{InconclusiveReason, ReasonKind};
use applyrace_terraform::{Plan, address};

use super::{Errors, diagnostics};
use crate::runner::Exited;

pub(crate) const WAY_OUT: &str = "race the rest by itself, from a plan made with -target";

#[derive(Default)]
pub(super) struct EmulatorGaps {
    /// Why the state before the change is not whole.
    pub(super) earlier: RefCell<Vec<InconclusiveReason>>,
    /// The addresses that this trial's apply did not get through.
    stopped: RefCell<HashSet<String>>,
    /// The addresses that the emulator has got wrong in any trial.
    pub(super) found: RefCell<BTreeSet<String>>,
}

/// Whether the error carries the emulator's own code for what it lacks.
pub(crate) fn is_named(failed: &FailedOperation) -> bool {
    matches!(failed.class, ErrorClass::EmulatorGap(_))
}

/// Whether it is the error of an AWS block, and if so, whether that is a data source.
pub(crate) fn is_of_data_source(failed: &FailedOperation) -> Option<bool> {
    let block = address::block(&failed.operation);
    let mut parts = block.rsplit('.').skip(1);
    parts.next().filter(|kind| applyrace_model::providers::is_in_aws(kind)).map(|_| parts.next() == Some("data"))
}

/// Says that a resource was not judged, as the emulator has caused its error.
pub(crate) fn reason(failed: &FailedOperation) -> InconclusiveReason {
    let why = match &failed.class {
        ErrorClass::EmulatorGap(why) => why.clone(),
        _ => {
            let said = failed.failure.to_string();
            format!("it fails against the emulator, in any order: {}", said.lines().next().unwrap_or_default())
        }
    };
    ReasonKind::EmulatorGap.because(format!("{} was not judged, nor what depends on it: {why}", failed.operation))
}

fn with_way_out(failed: &FailedOperation) -> InconclusiveReason {
    reason(failed).reworded(|words| format!("{words}; {WAY_OUT}"))
}

impl EmulatorGaps {
    pub(super) fn reset(&self) {
        self.stopped.take();
    }

    pub(super) fn has_stopped(&self, address: &str) -> bool {
        self.stopped.borrow().contains(address)
    }

    /// Returns the errors that are the change's own.
    pub(super) fn take_from_apply(
        &self,
        errors: Errors,
        exited: &Exited,
        plan: &Plan,
        context: &ActorContext,
    ) -> Errors {
        let is_gap = |failed: &FailedOperation| is_named(failed) || exited.unexplained.contains(&failed.operation);
        let (gaps, own): (Errors, Errors) = errors.into_iter().partition(is_gap);
        self.found.borrow_mut().extend(gaps.iter().map(|gap| gap.operation.clone()));
        if let Some(gap) = gaps.first() {
            context.tell(Message::Note(Note::Doubt(with_way_out(gap))));
            let mut left: HashMap<&str, usize> =
                plan.changes().iter().map(|it| (&*it.address, it.phases().count())).collect();
            for address in diagnostics::completed(exited) {
                if let Some(count) = left.get_mut(&*address) {
                    *count = count.saturating_sub(1);
                }
            }
            self.stopped
                .replace(left.into_iter().filter(|(_, count)| *count > 0).map(|(address, _)| address.into()).collect());
        }
        own
    }

    /// The state before the change is a real one, so an AWS resource that cannot be made is the emulator's fault.
    /// True if all of the errors are such.
    pub(super) fn take_from_earlier(&self, errors: &Errors, has_started: bool) -> bool {
        let is_gap =
            |failed: &FailedOperation| has_started && (is_named(failed) || is_of_data_source(failed) == Some(false));
        let are_gaps = errors.iter().all(is_gap);
        if are_gaps {
            self.earlier.borrow_mut().extend(errors.first().map(with_way_out));
        }
        are_gaps
    }
}
