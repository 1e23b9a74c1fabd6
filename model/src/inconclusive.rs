//! Why a verdict is `inconclusive`.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::MissingSetting;

/// How many reasons are spelled out. The rest are only counted.
const MAX_LINES: usize = 12;

/// The kinds of reason. A script can tell them apart by their [codes](Self::code), which no release may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ReasonKind {
    /// A placeholder stands in for a real value, and may decide the result.
    Placeholder,
    /// An edited block has no instance here, or cannot be evaluated.
    EditNotExercised,
    /// Not every environment of the root was tried.
    EnvironmentsLeftOut,
    /// The apply runs a command, a hook or an action that the trials did not.
    CommandNotRun,
    /// No provider here can tell whether an update is a replacement.
    MayBeReplacement,
    /// An object is replaced or renamed, and it cannot be told whether data goes with it.
    MayLoseData,
    /// The order of a resource can matter, and no server here can take it.
    NoServer,
    /// A Helm chart cannot be had, read or installed.
    ChartUnavailable,
    /// Files that bear on the change cannot be read, or were not copied.
    FilesUnavailable,
    /// The apply may start from another state, as the backend or the root has moved.
    StateMoves,
    /// The apply of the configuration before the change cannot have gone through, so its state is not known.
    BaseNotApplied,
    /// A file has changed that no root is known to load.
    FileNotLoaded,
    /// It is not known which tool applies the root.
    UnknownTool,
    /// The configuration presupposes something that is not here.
    MissingPrerequisite,
    /// The resources may be in several clusters or accounts, and only one runs here.
    SeveralClusters,
    /// A part of the given plan could not be raced.
    PlanPartlyRaced,
    /// The user's real plan has other operations than those that were raced.
    PlanDiffers,
    /// The AWS emulator lacks something, or may differ from AWS.
    EmulatorGap,
    /// It cannot be told whether a role's policies allow a call.
    IamUndecided,
    /// An object is deleted while another names it, and the table of types does not say what comes of that.
    UnknownUse,
    /// The result depends on a controller, an operator or a webhook that does not run here.
    NeedsController,
    /// A condition of the scenario cannot be evaluated, or one of its stand-ins has failed.
    ScenarioFailed,
    /// An actor never ends.
    NeverEnds,
    /// A program sent nothing for so long that some orders were not tried.
    ProgramSilent,
    /// One order did not go the same way twice.
    NotRepeatable,
    /// The budget of trials ended before the search did.
    OutOfBudget,
    /// The run ended before the trials did.
    Interrupted,
    /// A file, a setting or an argument is wrong.
    InvalidInput,
    /// applyrace, a program that it runs, or the machine has failed.
    HarnessError,
}

impl ReasonKind {
    /// What reports give in `reason_codes`.
    pub fn code(self) -> &'static str {
        match self {
            Self::Placeholder => "placeholder",
            Self::EditNotExercised => "edit-not-exercised",
            Self::EnvironmentsLeftOut => "environments-left-out",
            Self::CommandNotRun => "command-not-run",
            Self::MayBeReplacement => "may-be-replacement",
            Self::MayLoseData => "may-lose-data",
            Self::NoServer => "no-server",
            Self::ChartUnavailable => "chart-unavailable",
            Self::FilesUnavailable => "files-unavailable",
            Self::StateMoves => "state-moves",
            Self::BaseNotApplied => "base-not-applied",
            Self::FileNotLoaded => "file-not-loaded",
            Self::UnknownTool => "unknown-tool",
            Self::MissingPrerequisite => "missing-prerequisite",
            Self::SeveralClusters => "several-clusters",
            Self::PlanPartlyRaced => "plan-partly-raced",
            Self::PlanDiffers => "plan-differs",
            Self::EmulatorGap => "emulator-gap",
            Self::IamUndecided => "iam-undecided",
            Self::UnknownUse => "unknown-use",
            Self::NeedsController => "needs-controller",
            Self::ScenarioFailed => "scenario-failed",
            Self::NeverEnds => "never-ends",
            Self::ProgramSilent => "program-silent",
            Self::NotRepeatable => "not-repeatable",
            Self::OutOfBudget => "out-of-budget",
            Self::Interrupted => "interrupted",
            Self::InvalidInput => "invalid-input",
            Self::HarnessError => "harness-error",
        }
    }

    /// A reason of this kind. The words name the cause and the way out.
    pub fn because(self, words: impl Into<String>) -> InconclusiveReason {
        InconclusiveReason { kinds: BTreeSet::from([self]), words: words.into(), settings: BTreeSet::new() }
    }
}

/// Why the trials cannot vouch for a change or a strategy. Its words may change in any release.
///
/// A schedule saves only the words, since a replay gives no verdict.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct InconclusiveReason {
    words: String,
    #[serde(skip)]
    kinds: BTreeSet<ReasonKind>,
    #[serde(skip)]
    settings: BTreeSet<MissingSetting>,
}

impl InconclusiveReason {
    /// Several reasons as one, with a line for each. `None` if there are none.
    pub fn all_of<'a>(reasons: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let (mut lines, mut kinds, mut settings) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        for reason in reasons {
            lines.push(reason.words.clone());
            kinds.extend(&reason.kinds);
            settings.extend(reason.settings.iter().cloned());
        }
        if lines.len() > MAX_LINES {
            let more = lines.split_off(MAX_LINES).len();
            lines.push(format!("and {more} more"));
        }
        if lines.is_empty() { None } else { Some(Self { words: lines.join("\n"), kinds, settings }) }
    }

    /// The same reason, with the settings that would settle it.
    #[must_use]
    pub fn settled_by(mut self, settings: impl IntoIterator<Item = MissingSetting>) -> Self {
        self.settings.extend(settings);
        self
    }

    /// The settings that would settle it. Many reasons have none.
    pub fn missing_settings(&self) -> &BTreeSet<MissingSetting> {
        &self.settings
    }

    /// The code of each kind of reason that it has.
    pub fn codes(&self) -> impl Iterator<Item = &'static str> {
        self.kinds.iter().map(|kind| kind.code())
    }

    /// The same kinds in other words, such as with the place in front or with secrets hidden.
    pub fn reworded(&self, reword: impl FnOnce(&str) -> String) -> Self {
        Self { words: reword(&self.words), ..self.clone() }
    }
}

impl fmt::Display for InconclusiveReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_that_is_only_counted_still_gives_its_code() {
        let mut reasons = vec![ReasonKind::Placeholder.because("a"); MAX_LINES];
        reasons.push(ReasonKind::NoServer.because("b"));
        let all = InconclusiveReason::all_of(&reasons).unwrap();
        assert_eq!(all.to_string(), "a\n".repeat(MAX_LINES) + "and 1 more");
        assert_eq!(Vec::from_iter(all.codes()), ["placeholder", "no-server"]);
        assert_eq!(InconclusiveReason::all_of(&[]), None);
    }
}
