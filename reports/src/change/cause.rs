//! Which operations cause a failure, and where they are written.

use applyrace_model::{Verb, Verdict};

use super::{Passage, PassageBody};
use crate::story::is_same_failure;
use crate::{Explanation, RacingPair, Row, StepPart, StepRecord};

/// How many steps are shown of an order that has no racing pair. The page has them all.
const MAX_STEPS: usize = 12;

/// One operation, as a line of a table.
pub(crate) struct OperationLine {
    /// Such as `create aws_iam_role.worker`.
    pub(crate) label: String,
    /// What it does, if that is the point.
    pub(crate) detail: String,
    /// The file and the line of its resource. It is empty if they are not known.
    pub(crate) place: String,
}

impl OperationLine {
    fn of(step: &StepRecord, row: &Row) -> Self {
        // An address may have spaces in its key, and a sender's name may come before the action.
        let addresses = step.operation.match_indices(' ').map(|(at, _)| &step.operation[at + 1..]);
        let place = { addresses }.find_map(|address| row.declarations.get(address));
        let (object, effect) = (&step.object, &step.effect);
        let detail = match (&step.failure, step.verb) {
            (None, Verb::Get) => format!("reads {object}"),
            (Some(_), Verb::Get) => format!("cannot read {object}"),
            (None, verb) if effect.is_empty() => format!("{verb} {object}"),
            (None, _) => format!("{object}: {effect}"),
            (Some(_), _) if effect.is_empty() => format!("is refused on {object}"),
            (Some(failure), _) => format!("{object}: {effect}; {}", first_words(failure)),
        };
        Self { label: step.operation.clone(), detail, place: place.map(ToString::to_string).unwrap_or_default() }
    }
}

/// The whole of an error that ends the apply is given further down.
fn first_words(failure: &str) -> String {
    const MOST_CHARACTERS: usize = 60;
    match failure.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}…", &failure[..end]),
        None => failure.to_owned(),
    }
}

/// Each racing pair, with its steps in the order that goes wrong.
pub(super) fn racing_steps(explanation: &Explanation) -> impl Iterator<Item = (&RacingPair, [&StepRecord; 2])> {
    let step = |number: usize| explanation.steps.iter().find(|step| step.number == number);
    explanation.pairs.iter().filter_map(move |pair| Some((pair, [step(pair.steps[0])?, step(pair.steps[1])?])))
}

pub(super) fn passages(row: &Row) -> Vec<Passage> {
    let Some(explanation) = &row.explanation else { return Vec::new() };
    let (mut passages, mut told) = (Vec::new(), Vec::new());
    for (pair, steps) in racing_steps(explanation) {
        // To the search, a write that is refused has only read its object. That is not how its author thinks of it.
        let are_writes = steps.iter().all(|step| step.verb != Verb::Get) && steps[0].object == steps[1].object;
        let conflict = if are_writes { &format!("both write {}", steps[0].object) } else { &pair.conflict };
        let lead = format!("These two run in no fixed order, and {conflict}. This is the order that goes wrong:");
        let all = steps.map(|step| OperationLine::of(step, row)).into();
        passages.push(Passage { lead, body: PassageBody::Operations { all, are_in_order: true } });
        told.push(pair.cause);
    }
    let others = explanation.causes.iter().enumerate().filter(|(position, _)| !told.contains(position));
    let lead = if told.is_empty() { "It goes wrong when:" } else { "It also needs this:" };
    passages.extend(Passage::list(lead, others.map(|(_, cause)| cause)));
    if told.is_empty() {
        passages.extend(steps_that_matter(row, explanation));
    }
    passages
}

fn steps_that_matter(row: &Row, explanation: &Explanation) -> Option<Passage> {
    let mut steps: Vec<&StepRecord> = explanation.steps.iter().filter(|step| step.part != StepPart::Other).collect();
    steps.dedup_by(|later, earlier| is_same_failure(earlier, later));
    if steps.is_empty() {
        let declared =
            explanation.resources.iter().filter_map(|it| Some(format!("{it}, at {}", row.declarations.get(it)?)));
        return Passage::list("The resources that cause it:", declared);
    }
    let lead = match steps.len() {
        length if length > MAX_STEPS => {
            format!("These are the first {MAX_STEPS} of the {length} steps that lead to it:")
        }
        _ if row.verdict == Verdict::Fails && row.exhaustive => {
            "No order avoids it. These steps lead to it:".to_owned()
        }
        _ => "These steps lead to it:".to_owned(),
    };
    let all = steps.iter().take(MAX_STEPS).map(|step| OperationLine::of(step, row)).collect();
    Some(Passage { lead, body: PassageBody::Operations { all, are_in_order: true } })
}

/// What the picture of a race shows.
pub(crate) struct RaceDiagram {
    /// In the order that goes wrong. The missing edge would make the first wait for the second.
    pub(crate) operations: [OperationLine; 2],
    pub(crate) wrong_end: &'static str,
}

impl RaceDiagram {
    pub(crate) const MISSING_EDGE: &str = "missing edge: nothing enforces this";
    /// The search has seen the pair the other way round, and this failure did not come. Another one may.
    pub(crate) const RIGHT_END: &str = "This failure does not happen";

    /// Draws the pair with the step that fails, or else the last. A change with no right order has no picture.
    pub(super) fn of(row: &Row) -> Option<Self> {
        if row.verdict == Verdict::Fails {
            return None;
        }
        let explanation = row.explanation.as_ref()?;
        let pairs = racing_steps(explanation).map(|(_, steps)| steps);
        let steps =
            pairs.max_by_key(|[first, second]| (first.failure.is_some(), second.failure.is_some(), second.number))?;
        let wrong_end = match row.verdict {
            Verdict::Degraded => "Something is down or lost on the way",
            _ if explanation.errors.is_empty() => "It ends wrong, and reports success",
            _ => "The apply fails",
        };
        Some(Self { operations: steps.map(|step| OperationLine::of(step, row)), wrong_end })
    }
}
