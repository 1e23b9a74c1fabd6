//! The report on a change, for its author: what goes wrong, what causes it, what to do, and what the verdict rests on.
//! This module has the words. The terminal, the comment and the page each only lay them out.

mod basis;
mod cause;
pub(crate) mod comment;
mod headline;
mod mermaid;
mod settings;
pub(crate) mod terminal;

use std::fmt;
use std::path::{Path, PathBuf};

use applyrace_model::{Caveat, MissingSetting, Verdict};

pub(crate) use self::cause::{OperationLine, RaceDiagram};
pub(crate) use self::headline::headline;
pub use self::settings::SettingsEntry;
use crate::review::by_gravity;
use crate::{Explanation, Fix, Loss, Report, Row};

/// How many lines a passage has. `report.json` has them all.
const MAX_LINES: usize = 40;

/// Where a resource is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// As the reader would open it.
    pub file: PathBuf,
    /// From 1.
    pub line: usize,
    /// Whether the change removes the block, so that the line is one of the file before the change.
    pub is_removed: bool,
}

impl fmt::Display for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}{}", self.file.display(), self.line, if self.is_removed { " (old file)" } else { "" })
    }
}

/// A sentence, and what it introduces.
pub(crate) struct Passage {
    pub(crate) lead: String,
    pub(crate) body: PassageBody,
}

pub(crate) enum PassageBody {
    Nothing,
    List(Vec<String>),
    /// They are numbered if their order is the point.
    Operations {
        all: Vec<OperationLine>,
        are_in_order: bool,
    },
    Code {
        language: &'static str,
        lines: Vec<String>,
    },
}

impl Passage {
    fn sentence(lead: impl Into<String>) -> Self {
        Self { lead: lead.into(), body: PassageBody::Nothing }
    }

    /// `None` if there are no items, so that no heading stands alone.
    fn list(lead: &str, items: impl IntoIterator<Item = impl ToString>) -> Option<Self> {
        let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
        if items.len() > MAX_LINES {
            let more = items.split_off(MAX_LINES).len();
            items.push(format!("and {more} more, which are in report.json"));
        }
        (!items.is_empty()).then(|| Self { lead: lead.to_owned(), body: PassageBody::List(items) })
    }
}

/// All that is said of one root, in the order in which it is read.
pub(crate) struct RootSummary<'r> {
    pub(crate) row: &'r Row,
    pub(crate) name: String,
    pub(crate) headline: String,
    pub(crate) causes: Vec<Passage>,
    pub(crate) diagram: Option<RaceDiagram>,
    pub(crate) effects: Vec<Passage>,
    /// What to do, besides the row's fix.
    pub(crate) to_do: Vec<Passage>,
    pub(crate) basis: Vec<Passage>,
}

impl<'r> RootSummary<'r> {
    /// One for each row, the worst first. `folder` is where the report is saved.
    pub(crate) fn all(report: &'r Report, folder: &Path) -> Vec<Self> {
        by_gravity(report).into_iter().map(|row| Self::of(row, report, folder)).collect()
    }

    fn of(row: &'r Row, report: &Report, folder: &Path) -> Self {
        let root = if row.scenario == "." { "root module" } else { &row.scenario };
        let name = if row.strategy == "apply" { root.to_owned() } else { format!("{root} ({})", row.label()) };
        Self {
            row,
            name,
            headline: headline(row),
            causes: cause::passages(row),
            diagram: RaceDiagram::of(row),
            effects: losses(row).chain(row.explanation.iter().flat_map(effects)).collect(),
            to_do: to_do(row, report),
            basis: basis::passages(row, folder),
        }
    }

    /// Whether its headline is all that a reader needs.
    pub(crate) fn is_safe(&self) -> bool {
        self.row.verdict == Verdict::Survives
    }

    /// A fix that has been raced comes before all other advice.
    pub(crate) fn proven_fix(&self) -> Option<&Fix> {
        self.row.fix.as_ref().filter(|fix| fix.offer.is_some())
    }

    /// A search that has proven none comes after it, lest the reader stop there.
    pub(crate) fn failed_search(&self) -> Option<&Fix> {
        self.row.fix.as_ref().filter(|fix| fix.offer.is_none())
    }

    /// The verdict whose colour it has. A loss fails the job as a wrong end does.
    pub(crate) fn tone(&self) -> Verdict {
        if self.row.loses_data() { Verdict::Fails } else { self.row.verdict }
    }
}

/// The sentences about the whole run that come before any root.
pub(crate) fn preamble(report: &Report) -> Vec<String> {
    report.review.iter().flat_map(|review| review.about_settings()).chain(report.alarms()).collect()
}

/// The folders that no apply follows from.
pub(crate) fn not_reviewed(report: &Report) -> Option<Passage> {
    Passage::list("Not reviewed:", report.skipped.iter().map(|it| format!("{}: {}", it.scenario, it.reason)))
}

fn losses(row: &Row) -> impl Iterator<Item = Passage> {
    const HEADINGS: [&str; 3] =
        ["Lost in every order that gets that far:", "Lost in the order shown:", "Lost, and accepted:"];
    let line = |loss: &Loss| {
        let place = row.declarations.get(&loss.address).map(|place| format!("{place}, ")).unwrap_or_default();
        format!("{} ({place}id {})", loss.sentence(), loss.id)
    };
    let heading = |loss: &Loss| match loss {
        _ if loss.accepted => Some(HEADINGS[2]),
        _ if !loss.blocks() => None,
        _ => Some(HEADINGS[usize::from(loss.is_of_one_order())]),
    };
    let under = |lead| Passage::list(lead, row.losses.iter().filter(|it| heading(it) == Some(lead)).map(line));
    HEADINGS.map(under).into_iter().flatten()
}

fn effects(explanation: &Explanation) -> Vec<Passage> {
    let mut passages = Vec::from_iter(Passage::list("The apply then stops with:", &explanation.errors));
    passages.extend(Passage::list("Down on the way:", &explanation.outages));
    for (heading, lines) in
        explanation.aftermath().filter(|(_, lines)| !std::ptr::eq(*lines, &explanation.missing_edges))
    {
        passages.extend(Passage::list(heading, lines));
    }
    passages
}

fn obstacles(reason: &str) -> Option<Passage> {
    const LEAD: &str = "What stands in the way, and what to do about it:";
    // Each line is a reason of its own, unless they are a tool's error, whose layout says what belongs to what.
    if !reason.lines().any(|line| line.is_empty() || line.starts_with(' ') || line.starts_with("help: ")) {
        return Passage::list(LEAD, reason.lines());
    }
    let lines = reason.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect();
    Some(Passage { lead: LEAD.to_owned(), body: PassageBody::Code { language: "text", lines } })
}

fn to_do(row: &Row, report: &Report) -> Vec<Passage> {
    let (mut passages, has_fix) = (Vec::new(), row.fix.as_ref().is_some_and(|fix| fix.offer.is_some()));
    passages.extend(row.reason.as_deref().and_then(obstacles));
    if !has_fix && let Some(explanation) = &row.explanation {
        passages.extend(Passage::list("Likely fix, which has not been proven:", &explanation.missing_edges));
    }
    let mut settings = row.missing_settings.clone();
    let mut lead = "To settle it, add these lines to";
    if let Some(first) = row.losses.iter().find(|loss| loss.blocks()) {
        let fix = if has_fix { "take the fix above" } else { "undo the edit that causes it" };
        passages.push(Passage::sentence(format!("Unless the loss is meant, {fix}.")));
        lead = "If it is meant, add these lines to";
        settings.extend(row.losses.iter().filter(|loss| loss.blocks()).map(|loss| MissingSetting::Accept(loss.id)));
        if report.review.is_none() {
            passages.push(Passage::sentence(format!(
                "If a loss is meant, let it through by its id: --accept {}",
                first.id
            )));
        }
    }
    if report.review.is_some() && !settings.is_empty() {
        let is_new = row.caveat_codes.iter().flatten().any(|code| code == Caveat::EmptyAtCommit(String::new()).code());
        let when = if is_new {
            "The root is new, so add them in this pull request. It is also judged under the settings of its base, so this \
             verdict may stay until it is merged."
        } else {
            "Merge them first, in a pull request of their own. Adding them to this one does not clear it."
        };
        let lead = format!("{lead} .applyrace.yaml, at the top of the repository. {when}");
        let lines = settings::lines(row.roots.first().unwrap_or(&row.scenario), row.entry.as_ref(), &settings);
        passages.push(Passage { lead, body: PassageBody::Code { language: "yaml", lines } });
    }
    if matches!(row.verdict, Verdict::Flaky | Verdict::Fails) && row.fix.is_none() {
        let how = if report.review.is_some() { "Leave out --no-fix" } else { "Add --fix" };
        passages.push(Passage::sentence(format!("{how} to have candidate fixes raced.")));
    }
    passages
}
