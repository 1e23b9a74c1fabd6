//! The verdict on one strategy, and the phrases in which every format gives it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use applyrace_model::{Caveat, InconclusiveReason, MissingSetting, Settings, Verdict};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::model::{ClusterInfo, Cost, Engine, Explanation, Groups, Rate, Recovery};
use crate::words::count;
use crate::{Declaration, Fix, Loss, Lost, OutageRecord, Raced, SourceLine};

/// The verdict on one strategy, and how it was reached.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Row {
    /// The scenario's name.
    pub scenario: String,
    /// The strategy's name.
    pub strategy: String,
    /// What sent the requests.
    pub engine: Engine,
    /// What the orders tried say.
    pub verdict: Verdict,
    /// What the file says that it should be.
    pub expected: Verdict,
    /// Whether the search ran to its end with nothing in doubt.
    pub exhaustive: bool,
    /// What the verdict does not cover.
    pub caveats: Vec<String>,
    /// A code for each of those, which no release rewords. The first release saved none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caveat_codes: Option<Vec<String>>,
    /// Distinct orders tried.
    pub orders: u64,
    /// Those that end wrong.
    pub failing_orders: u64,
    /// If the search was exhaustive, and ran independent groups side by side.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub groups: Option<Groups>,
    /// Trials run, without the replays.
    pub trials: u64,
    /// Those that ended wrong.
    pub failures: u64,
    /// Whether an order ends wrong with no error reported.
    pub silent: bool,
    /// Of the worst order.
    pub recovery: Option<Recovery>,
    /// The schedule of the worst order, relative to the report.
    pub counterexample: Option<String>,
    /// The wall time of the trials.
    pub seconds: f64,
    /// The scenario's title.
    #[serde(default)]
    pub title: String,
    /// What the strategy does.
    #[serde(default)]
    pub summary: String,
    /// The parameters that were set.
    #[serde(default)]
    pub settings: Settings,
    /// Why it is inconclusive.
    #[serde(default)]
    pub reason: Option<String>,
    /// The code of each kind of reason in `reason`. The first release gave none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reason_codes: Vec<String>,
    /// The trials that the exhaustive search ran.
    #[serde(default)]
    pub searched: u64,
    /// The replays that shrinking took.
    #[serde(default)]
    pub replays: u64,
    /// One for each sampler used.
    #[serde(default)]
    pub rates: Vec<Rate>,
    /// Under the sampler of the first of `rates`.
    #[serde(default)]
    pub cost: Option<Cost>,
    /// How the worst order goes wrong.
    #[serde(default)]
    pub explanation: Option<Explanation>,
    /// For a Terraform change: the data that it loses, whatever the order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub losses: Vec<Loss>,
    /// For a Terraform change: which of its resources were raced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raced: Option<Raced>,
    /// If one was looked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<Fix>,
    /// What it ran on, in a report that merges several clusters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<ClusterInfo>,
    /// The seed of its run, in a report that merges several seeds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// The k3s image that it ran on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The release of Kubernetes that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kubernetes: Option<String>,
    /// The versions of programs that were asked for, each as `NAME@VERSION`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<String>,
    /// In a review, for a row that is of two roots: the one that destroys an object, and the one that creates it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub roots: Vec<String>,
    /// In a review: the block that has most to do with the verdict, or else a file that has changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<SourceLine>,
    /// For a Terraform change: where each resource is written, by its address. It is not saved.
    #[serde(skip)]
    pub declarations: BTreeMap<String, Declaration>,
    /// What would settle it, if it is inconclusive. It is not saved.
    #[serde(skip)]
    pub missing_settings: BTreeSet<MissingSetting>,
    /// In a review: what its root has in the settings already. It is not saved.
    #[serde(skip)]
    pub entry: Option<crate::SettingsEntry>,
}

impl Row {
    /// Says why the row is inconclusive, or that it is not.
    pub fn set_reason(&mut self, reason: Option<InconclusiveReason>) {
        self.reason_codes = reason.iter().flat_map(InconclusiveReason::codes).map(str::to_owned).collect();
        self.missing_settings = reason.iter().flat_map(InconclusiveReason::missing_settings).cloned().collect();
        self.reason = reason.map(|reason| reason.to_string());
    }

    /// Adds to the reason why the row is inconclusive.
    pub fn add_reason(&mut self, reason: &InconclusiveReason) {
        self.reason = Some(self.reason.iter().fold(reason.to_string(), |added, earlier| format!("{earlier}\n{added}")));
        self.missing_settings.extend(reason.missing_settings().iter().cloned());
        for code in reason.codes() {
            if !self.reason_codes.iter().any(|known| known == code) {
                self.reason_codes.push(code.to_owned());
            }
        }
    }

    /// Whether the change loses data, and the user has not accepted that.
    pub fn loses_data(&self) -> bool {
        self.losses.iter().any(Loss::blocks)
    }

    /// Whether something is down on the way, in the worst order.
    pub fn has_an_outage(&self) -> bool {
        self.explanation.as_ref().is_some_and(|explanation| !explanation.outages.is_empty())
    }

    /// The worse of two rows has the greater. A loss outranks what could not be judged, as a wrong end does.
    pub fn gravity(&self) -> (u8, bool) {
        let floor = if self.loses_data() { Verdict::Inconclusive.gravity() } else { 0 };
        (self.verdict.gravity().max(floor), self.loses_data())
    }

    /// The row, made inconclusive for this reason.
    pub fn with_reason(mut self, reason: InconclusiveReason) -> Self {
        self.verdict = Verdict::Inconclusive;
        self.set_reason(Some(reason));
        self
    }

    /// Adds a caveat's words, as `clean` leaves them, and its code.
    pub fn add_caveat(&mut self, caveat: &Caveat, clean: impl Fn(&str) -> String) {
        self.caveats.push(clean(&caveat.to_string()));
        if let Some(codes) = &mut self.caveat_codes {
            codes.push(caveat.code().to_owned());
        }
    }

    /// Where its schedule is saved, relative to the report.
    pub fn schedule_path(&self) -> String {
        format!("schedules/{}.json", self.file_stem())
    }

    /// Where its patch is saved, in a report that may have several.
    pub fn patch_path(&self) -> String {
        format!("fixes/{}.patch", self.file_stem())
    }

    /// Settings are any text, so a digest stands for them.
    fn file_stem(&self) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        let name: String = self.scenario.chars().take(100).map(|c| if is_plain(c) { c } else { '-' }).collect();
        let mut stem = format!("{name}.{}", self.strategy);
        // A change's name may be any text, such as a path.
        if name != self.scenario {
            stem += &format!(".{}", hex::encode(&Sha256::digest(&self.scenario)[..4]));
        }
        if self.engine != Engine::Native {
            stem += &format!(".{}", self.engine);
        }
        if !self.settings.is_empty() {
            stem += &format!(
                ".{}",
                hex::encode(&Sha256::digest(serde_json::to_vec(&self.settings).unwrap_or_default())[..4])
            );
        }
        stem
    }

    /// Whether the verdict is the one that its file expects. An inconclusive one never is.
    pub fn is_as_expected(&self) -> bool {
        self.verdict == self.expected && self.verdict != Verdict::Inconclusive
    }

    /// The strategy, with its settings.
    pub fn label(&self) -> String {
        self.settings.iter().fold(self.strategy.clone(), |label, (key, value)| format!("{label} {key}={value}"))
    }

    /// The engine unless it is native, and the cluster if the report has several.
    pub(crate) fn venue(&self) -> String {
        let engine = (self.engine != Engine::Native).then(|| self.engine.to_string());
        let parts: Vec<String> = engine.into_iter().chain(self.cluster.as_ref().map(ClusterInfo::to_string)).collect();
        if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
    }

    /// What tells it from the other rows of its scenario.
    pub(crate) fn name(&self) -> String {
        self.label() + &self.venue()
    }

    /// Whether it has a verdict, and not the one that its file expects.
    pub(crate) fn is_surprise(&self) -> bool {
        !self.is_as_expected() && self.verdict != Verdict::Inconclusive
    }

    /// Whether the search left orders untried because they could not have changed the verdict.
    pub fn has_untried_orders(&self) -> bool {
        self.caveat_codes.iter().flatten().any(|code| code == Caveat::Decided.code())
    }

    /// How the verdict was reached.
    pub fn evidence(&self) -> String {
        if self.trials == 0 && self.raced.as_ref().is_some_and(|raced| raced.operations.is_empty()) {
            return "no operations".to_owned();
        }
        let orders = count(self.orders, "order");
        let busiest = self.rates.iter().max_by_key(|rate| (rate.failures > 0, rate.trials));
        if let Some(groups) = self.groups
            && self.verdict != Verdict::Inconclusive
        {
            return match self.verdict {
                Verdict::Flaky => format!("{} of {orders} tried, which stand for {groups}", self.failing_orders),
                _ => format!("all {groups}, in {}", count(self.searched, "trial")),
            };
        }
        match (self.exhaustive, busiest) {
            _ if self.verdict == Verdict::Inconclusive => count(self.trials, "trial"),
            (false, _) if self.trials == 0 && self.loses_data() => "not raced".to_owned(),
            (false, _) if self.has_untried_orders() => {
                format!("at least {}, of {} tried", count(self.failing_orders, "order"), self.orders)
            }
            (true, _) if self.verdict == Verdict::Flaky => format!("{} of {orders}", self.failing_orders),
            (true, _) if self.orders == 1 => orders,
            (true, _) => format!("all {orders}"),
            (false, Some(rate)) if (rate.failures > 0) == (self.failures > 0) => rate.to_string(),
            (false, _) if self.failing_orders == 0 => format!("{orders} tried"),
            (false, _) => format!("{} of {orders} tried", self.failing_orders),
        }
    }

    /// The lines of its reason, if it has several.
    pub(crate) fn reasons(&self) -> Vec<&str> {
        let lines: Vec<&str> = self.reason.iter().flat_map(|reason| reason.lines()).collect();
        if lines.len() > 1 { lines } else { Vec::new() }
    }

    /// What the worst order is like.
    pub fn consequence(&self) -> String {
        let noise = if self.silent { "silent" } else { "loud" };
        match (self.verdict, self.recovery) {
            (Verdict::Inconclusive, _) => {
                self.reason.iter().flat_map(|it| it.lines()).map(str::trim).collect::<Vec<_>>().join(" ")
            }
            (Verdict::Degraded, _) => {
                let outage = |e: &Explanation| e.outages.first().map(OutageRecord::to_string);
                let data_loss = self.data_loss().or_else(|| self.explanation.as_ref()?.data_loss());
                data_loss.into_iter().chain(self.explanation.iter().flat_map(outage)).collect::<Vec<_>>().join("; ")
            }
            (_, Some(Recovery::Reapply)) => format!("{noise}, a second apply mends it"),
            (_, Some(Recovery::Stuck)) => format!("{noise}, stuck: a second apply does not mend it"),
            (_, None) => String::new(),
        }
    }

    fn data_loss(&self) -> Option<String> {
        let certain: Vec<&Loss> = self.losses.iter().filter(|loss| loss.lost != Lost::Unknown).collect();
        let first = certain.iter().find(|loss| loss.blocks()).or(certain.first())?;
        let more = if certain.len() > 1 { format!(", and {} more", certain.len() - 1) } else { String::new() };
        Some(format!("{}{more}{}", first.sentence(), if first.accepted { " (accepted)" } else { "" }))
    }

    /// The command that replays the worst order, for a report saved in `folder`.
    pub fn replay_command(&self, folder: &Path) -> Option<String> {
        let path = folder.join(self.counterexample.as_ref()?);
        let path = path.to_string_lossy();
        let dash = if path.starts_with('-') { "./" } else { "" };
        let path = format!("{dash}{path}");
        let flags = self.image.iter().map(|image| ["--image", image]);
        let flags = flags.chain(self.kubernetes.iter().map(|release| ["--kubernetes", release]));
        let flags = flags.chain(self.uses.iter().map(|build| ["--use", build])).flatten();
        shlex::Quoter::new().allow_nul(true).join(["applyrace", "replay", &path].into_iter().chain(flags)).ok()
    }
}
