//! What a verdict does not cover.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{FindingId, Time};

/// A part of a scenario that acts only if a trial comes to it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ScenarioPart {
    /// A fault, by its name.
    Fault(String),
    /// An operation with a `when`.
    Operation(String),
    /// A rule.
    Rule(String),
}

/// Something that a verdict does not cover. Its wording may change in any release, and its [code](Self::code) may not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
#[allow(missing_docs, reason = "each is explained by its wording")]
pub enum Caveat {
    /// Each range is what takes time, with its shortest and longest duration.
    AssumedDurations {
        ranges: Vec<(String, Time, Time)>,
        only_ends: bool,
    },
    Sampled {
        budget: u64,
    },
    StoppedEarly,
    Decided,
    RestByTimer,
    IdenticalReads,
    QuotasIgnored,
    WebhooksIgnored,
    /// The finalizer.
    OperatorAssumed(String),
    EmptyFolder(String),
    EmptyAtCommit(String),
    NotInCommit(PathBuf),
    FileUnread(PathBuf),
    FilesNotCopied(PathBuf),
    /// What was not at hand, with the flag or the setting that supplies it.
    Assumed(String),
    /// A version that was asked for and cannot be had, and the one that ran.
    OtherVersion {
        program: String,
        wanted: String,
        used: String,
    },
    /// The resources that no server saw.
    Modelled(String),
    ConnectionReplaced {
        providers: Vec<String>,
    },
    AwsEmulated,
    /// Such as `the IAM role worker`.
    Supplied(String),
    AwsAuthSupplied,
    AwsAuthUnknown,
    NothingToApply,
    /// The resources that hold data and have left the configuration.
    Removed(String),
    UnusedAccept(FindingId),
    /// The verdict on two roots was worked out from their plans.
    AppliesNotRaced,
    PerpetualDiff(String),
    LeftOut(String),
    MadeUp(String),
    Unused(ScenarioPart),
    /// Why the trials could not have vouched for a strategy that was found wrong anyway.
    Doubt(String),
    ScheduleMissing,
    /// A root's verdict under each of the two settings of a review.
    SettingsChanged {
        under_base: String,
        under_own: String,
    },
    /// One that was read back from a schedule, which holds only the words.
    Saved(String),
}

impl Caveat {
    /// What reports give in `caveat_codes`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::AssumedDurations { .. } => "assumed-durations",
            Self::Sampled { .. } => "sampled",
            Self::StoppedEarly => "stopped-early",
            Self::Decided => "decided",
            Self::RestByTimer => "rest-by-timer",
            Self::IdenticalReads => "identical-reads",
            Self::QuotasIgnored => "quotas-ignored",
            Self::WebhooksIgnored => "webhooks-ignored",
            Self::OperatorAssumed(_) => "operator-assumed",
            Self::EmptyFolder(_) => "empty-folder",
            Self::EmptyAtCommit(_) => "empty-at-commit",
            Self::NotInCommit(_) => "not-in-commit",
            Self::FileUnread(_) => "file-unread",
            Self::FilesNotCopied(_) => "files-not-copied",
            Self::Assumed(_) => "assumed",
            Self::OtherVersion { .. } => "other-version",
            Self::Modelled(_) => "modelled",
            Self::ConnectionReplaced { .. } => "connection-replaced",
            Self::AwsEmulated => "aws-emulated",
            Self::Supplied(_) => "supplied",
            Self::AwsAuthSupplied => "aws-auth-supplied",
            Self::AwsAuthUnknown => "aws-auth-unknown",
            Self::NothingToApply => "nothing-to-apply",
            Self::Removed(_) => "removed",
            Self::UnusedAccept(_) => "unused-accept",
            Self::AppliesNotRaced => "applies-not-raced",
            Self::PerpetualDiff(_) => "perpetual-diff",
            Self::LeftOut(_) => "left-out",
            Self::MadeUp(_) => "made-up",
            Self::Unused(ScenarioPart::Fault(_)) => "unused-fault",
            Self::Unused(ScenarioPart::Operation(_)) => "unused-operation",
            Self::Unused(ScenarioPart::Rule(_)) => "unused-rule",
            Self::Doubt(_) => "doubt",
            Self::ScheduleMissing => "schedule-missing",
            Self::SettingsChanged { .. } => "settings-changed",
            Self::Saved(_) => "saved",
        }
    }

    /// Whether a search that ran to its end is still not exhaustive.
    pub fn limits_search(&self) -> bool {
        matches!(self, Self::RestByTimer)
    }
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AssumedDurations { ranges, only_ends } => {
                let ranges: Vec<_> =
                    ranges.iter().map(|(what, min, max)| format!("{what} takes {min} to {max}")).collect();
                let ends = if *only_ends { "; only the ends of each range were exhausted" } else { "" };
                write!(f, "assumes that {}{ends}", ranges.join(", and "))
            }
            Self::Sampled { budget } => {
                write!(f, "the orders do not fit the budget of {budget} trials, so they were sampled")
            }
            Self::Decided => f.write_str(
                "the verdict was known, so some orders were not tried, and they may end worse; --search exhaustive tries them all",
            ),
            Self::StoppedEarly => {
                f.write_str("the search stopped at the first failure, so other orders may end better or worse")
            }
            Self::RestByTimer => f.write_str("this system does not tell when a program is idle, so a timer judged it"),
            Self::IdenticalReads => f.write_str("identical reads that were sent at once were released together"),
            Self::QuotasIgnored => f.write_str("a workload makes no pods here, so a ResourceQuota does not count them"),
            Self::WebhooksIgnored => f.write_str(
                "no admission webhook is called: one that is ready, or may be ignored, lets a request through unchanged",
            ),
            Self::OperatorAssumed(finalizer) => {
                write!(f, "the operator that clears {finalizer} is not in the change, and is taken to keep running")
            }
            Self::EmptyFolder(dir) => write!(f, "{dir} is empty"),
            Self::EmptyAtCommit(dir) => write!(f, "{dir} held no configuration at that commit"),
            Self::NotInCommit(path) => write!(f, "{} is not in the commit, and was used as it is now", path.display()),
            Self::FileUnread(file) => write!(f, "{} was not read: it is only for OpenTofu", file.display()),
            Self::FilesNotCopied(file) => {
                write!(f, "{} climbs with dirname(): files that it finds so may not have been copied", file.display())
            }
            Self::Assumed(what) => write!(f, "assumed: {what}"),
            Self::OtherVersion { program, wanted, used } => write!(f, "{program} {wanted} cannot be had here, so {used} ran in its place"),
            Self::Modelled(what) => write!(f, "no server saw {what}: the verdict rests on a model, which knows only the rules in the table of types"),
            Self::ConnectionReplaced { providers } => write!(
                f,
                "the connection settings of {} were replaced: there is one cluster and one identity, \
                 and no order follows from what the settings refer to",
                providers.join(", ")
            ),
            Self::AwsEmulated => f.write_str("AWS is an emulator here, with no quotas and only the refusals that the manual lists"),
            Self::Supplied(what) => write!(f, "{what} is only named, so an empty one was supplied"),
            Self::AwsAuthSupplied => {
                f.write_str("an empty kube-system/aws-auth was supplied, as the configuration presupposes one")
            }
            Self::AwsAuthUnknown => f.write_str(
                "aws-auth's new data is unknown in the plan, so a principal dropped on purpose counts as an outage",
            ),
            Self::NothingToApply => {
                f.write_str("the plan creates, updates and destroys nothing, so there was no order to try")
            }
            Self::Removed(what) => write!(f, "removed from the configuration, and deleted with its data: {what}"),
            Self::UnusedAccept(id) => write!(f, "the accepted id {id} names no loss"),
            Self::AppliesNotRaced => {
                f.write_str("the two applies were not raced on a server: the two orders follow from their plans")
            }
            Self::PerpetualDiff(diff) => {
                write!(f, "the configuration alone keeps the next plan from being empty ({diff})")
            }
            Self::LeftOut(what) => write!(f, "left out: {what}"),
            Self::MadeUp(what) => write!(f, "made up: {what}"),
            Self::Unused(ScenarioPart::Fault(name)) => write!(f, "the fault \"{name}\" never came into play"),
            Self::Unused(ScenarioPart::Operation(name)) => write!(f, "the operation \"{name}\" never came into play"),
            Self::Unused(ScenarioPart::Rule(name)) => write!(f, "the rule \"{name}\" never came into play"),
            Self::ScheduleMissing => {
                f.write_str("its schedule was not beside its report; run it again with its seed for one")
            }
            Self::SettingsChanged { under_base, under_own } => write!(
                f,
                "the change has settings of its own, and the worse verdict counts: {under_base} under the base's, \
                 and {under_own} under its own"
            ),
            Self::Doubt(words) | Self::Saved(words) => f.write_str(words),
        }
    }
}

impl From<String> for Caveat {
    fn from(words: String) -> Self {
        Self::Saved(words)
    }
}

impl From<Caveat> for String {
    fn from(caveat: Caveat) -> Self {
        caveat.to_string()
    }
}
