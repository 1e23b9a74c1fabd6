//! The sentences that every format shares.

use std::fmt;
use std::path::Path;

use applyrace_model::Tool;
use applyrace_model::{Time, Verdict};

use crate::{
    ChangeKind, ClusterInfo, Engine, Explanation, Groups, OutageRecord, Rate, Recovery, Report, Row, Sampler, Skipped,
    StepRecord,
};

pub(crate) const RATE_WARNING: &str =
    "A rate belongs to its sampler. It is not a probability of failure in production.";

pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl fmt::Display for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Random => "random",
            Self::Pct => "PCT",
            Self::Rotation => "rotating samplers",
        })
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.tool().map_or("native", Tool::name))
    }
}

impl fmt::Display for ClusterInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(format!("{} {}", self.kind, self.version).trim_end())
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ({}): {}", self.scenario, self.strategy, self.engine, self.reason)
    }
}

impl fmt::Display for Groups {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.orders {
            f64::MAX => f.write_str("over 1e308")?,
            orders if orders < 1e12 => write!(f, "{orders}")?,
            orders => write!(f, "{orders:.1e}")?,
        }
        write!(f, " orders of {} independent groups", self.count)
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} sampled ({})", self.failures, self.trials, self.sampler)?;
        if self.failures == 0 {
            // The largest rate that would give no failure one time in twenty.
            let bound = 100.0 * (1.0 - 0.05_f64.powf(1.0 / self.trials as f64));
            write!(f, ", under {:.1}% at 95%", (bound * 10.0).ceil() / 10.0)?;
        }
        Ok(())
    }
}

impl Row {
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

    /// How the verdict was reached.
    pub fn evidence(&self) -> String {
        if self.trials == 0 && self.raced.as_ref().is_some_and(|raced| raced.operations.is_empty()) {
            return "no operations".to_owned();
        }
        let orders = count(self.orders, "order");
        let busiest = self.rates.iter().max_by_key(|rate| (rate.failures > 0, rate.trials));
        if let Some(groups) = self.groups.filter(|_| self.verdict != Verdict::Inconclusive) {
            return match self.verdict {
                Verdict::Flaky => format!("{} of {orders} tried, which stand for {groups}", self.failing_orders),
                _ => format!("all {groups}, in {}", count(self.searched, "trial")),
            };
        }
        match (self.exhaustive, busiest) {
            _ if self.verdict == Verdict::Inconclusive => count(self.trials, "trial"),
            (true, _) if self.verdict == Verdict::Flaky => format!("{} of {orders}", self.failing_orders),
            (true, _) if self.orders == 1 => orders,
            (true, _) => format!("all {orders}"),
            (false, Some(rate)) if (rate.failures > 0) == (self.failures > 0) => rate.to_string(),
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
                let parts = self.explanation.iter().flat_map(|e| e.data_loss().into_iter().chain(outage(e)));
                parts.collect::<Vec<_>>().join("; ")
            }
            (_, Some(Recovery::Reapply)) => format!("{noise}, a second apply mends it"),
            (_, Some(Recovery::Stuck)) => format!("{noise}, stuck: a second apply does not mend it"),
            (_, None) => String::new(),
        }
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

impl Report {
    /// The rows of each scenario.
    pub(crate) fn scenarios(&self) -> impl Iterator<Item = &[Row]> {
        self.results.chunk_by(|a, b| a.scenario == b.scenario)
    }

    /// The verdicts that occur, each with its number of rows.
    pub(crate) fn tallies(&self) -> Vec<(Verdict, usize)> {
        [Verdict::Survives, Verdict::Degraded, Verdict::Flaky, Verdict::Fails, Verdict::Inconclusive]
            .map(|verdict| (verdict, self.results.iter().filter(|row| row.verdict == verdict).count()))
            .into_iter()
            .filter(|(_, rows)| *rows > 0)
            .collect()
    }

    /// `4 verdicts: 1 survives, 3 flaky. All are as expected.`
    pub(crate) fn headline(&self) -> String {
        if let Some(review) = &self.review {
            return review.headline(self);
        } else if self.results.is_empty() {
            return "No strategy was run.".to_owned();
        }
        let tallies: Vec<String> = self.tallies().iter().map(|(verdict, rows)| format!("{rows} {verdict}")).collect();
        let has = |kind| self.comparison().is_some_and(|comparison| comparison.has(kind));
        let has_slipped = has(ChangeKind::Worse) || has(ChangeKind::Missing);
        let is_fine = self.error.is_none() && !has_slipped && self.results.iter().all(Row::is_as_expected);
        let ending = if is_fine { " All are as expected." } else { "" };
        format!("{}: {}.{ending}", count(self.results.len() as u64, "verdict"), tallies.join(", "))
    }

    /// What a reader must know before any table.
    pub(crate) fn alarms(&self) -> Vec<String> {
        let surprises = self.results.iter().filter(|row| row.is_surprise() && self.review.is_none()).map(|row| {
            format!("Not as expected: {} {} is {}, not {}.", row.scenario, row.name(), row.verdict, row.expected)
        });
        self.error.iter().map(|error| format!("Incomplete: {error}")).chain(surprises).collect()
    }

    /// The seed and the cluster of each run.
    pub(crate) fn provenance(&self) -> String {
        let mut runs: Vec<String> = Vec::new();
        for source in self.merged.iter().flat_map(|merged| &merged.sources) {
            let run = format!("seed {} on {}", source.seed, source.cluster);
            runs.extend(Some(run).filter(|run| !runs.contains(run)));
        }
        match &self.shard {
            _ if !runs.is_empty() => runs.join("; "),
            Some(shard) => format!("seed {} on {}, shard {} of {}", self.seed, self.cluster, shard.index, shard.count),
            None => format!("seed {} on {}", self.seed, self.cluster),
        }
    }
}

/// The caveats of one scenario, each once.
pub(crate) struct Footnotes<'a>(Vec<&'a String>);

impl<'a> Footnotes<'a> {
    pub(crate) fn of(rows: &'a [Row]) -> Self {
        let mut notes = Vec::new();
        for caveat in rows.iter().flat_map(|row| &row.caveats) {
            notes.extend(Some(caveat).filter(|caveat| !notes.contains(caveat)));
        }
        Self(notes)
    }

    /// ` [1] [3]`
    pub(crate) fn marks(&self, row: &Row) -> String {
        let own = self.0.iter().zip(1..).filter(|(note, _)| row.caveats.contains(note));
        own.map(|(_, number)| format!(" [{number}]")).collect()
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().zip(1..).map(|(note, number)| format!("[{number}] {note}"))
    }
}

impl fmt::Display for OutageRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\" is false ", self.invariant)?;
        match self.length {
            None => write!(f, "to the end"),
            Some(Time::ZERO) => write!(f, "between two requests"),
            Some(length) => write!(f, "for {length}"),
        }
    }
}

impl Explanation {
    /// What goes wrong: `breaks "admins keep access"`.
    pub(crate) fn harm(&self) -> String {
        let quoted =
            |names: Vec<&String>| names.iter().map(|name| format!("\"{name}\"")).collect::<Vec<_>>().join(" and ");
        let mut outages: Vec<&String> = self.outages.iter().map(|outage| &outage.invariant).collect();
        outages.dedup();
        match self {
            _ if !self.broken.is_empty() => format!("breaks {}", quoted(self.broken.iter().collect())),
            _ if !self.errors.is_empty() => "fails".to_owned(),
            _ if !self.drift.is_empty() => "leaves changes for the next plan".to_owned(),
            _ if outages.is_empty() && !self.data_lost.is_empty() => "loses data".to_owned(),
            _ => format!("breaks {} on the way", quoted(outages)),
        }
    }

    fn data_loss(&self) -> Option<String> {
        let more = (self.data_lost.len() > 1).then(|| format!(", and so do {} more", self.data_lost.len() - 1));
        Some(format!("{} is made anew and loses its data{}", self.data_lost.first()?, more.unwrap_or_default()))
    }

    /// What is wrong with the end and what would mend it, each part with its heading.
    pub(crate) fn aftermath(&self) -> impl Iterator<Item = (&'static str, &Vec<String>)> {
        let parts = [
            ("The next plan is not empty:", &self.drift),
            ("Missing at the end:", &self.missing),
            ("The end depends on the order:", &self.differences),
            ("Deleted and made again, with the data lost:", &self.data_lost),
            ("Being deleted, and never gone:", &self.stuck),
            ("To rule this order out:", &self.missing_edges),
        ];
        parts.into_iter().filter(|(_, lines)| !lines.is_empty())
    }

    /// What whoever ran the apply sees.
    pub(crate) fn reported(&self) -> String {
        match self.errors.len() {
            0 => "and the apply reports success.".to_owned(),
            _ => "and the apply reports:".to_owned(),
        }
    }
}

impl StepRecord {
    /// What came of it.
    pub(crate) fn result(&self) -> String {
        let repeats = (self.repeats > 0).then(|| format!("and {} like it", count(self.repeats as u64, "more poll")));
        let parts = [Some(self.effect.clone()).filter(|effect| !effect.is_empty()), self.failure.clone(), repeats];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}
