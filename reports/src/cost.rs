//! What strategies cost, and which survivor costs least.

use std::cmp::Ordering;

use applyrace_model::{Time, Verdict};

use crate::{Cost, Rate, Row};

pub(crate) const RATE_HEADING: &str = "failure rate (95% interval)";
pub(crate) const HEADINGS: [&str; 5] = ["applies", "requests", "median", "worst", "outage"];
pub(crate) const LEGEND: &str = "Applies and requests are means over the sampled trials. Median and worst are \
    durations in virtual time. The cheapest survivor has the fewest applies, then the shortest median, then the \
    shortest worst duration, then the fewest requests.";

impl Rate {
    /// The 95% Wilson score interval, which stays honest at no failures and at all.
    pub(crate) fn interval(&self) -> (f64, f64) {
        const Z: f64 = 1.959_964;
        if self.trials == 0 {
            return (0.0, 1.0);
        }
        let (trials, share) = (self.trials as f64, self.share());
        let centre = share + Z * Z / (2.0 * trials);
        let spread = Z * (share * (1.0 - share) / trials + Z * Z / (4.0 * trials * trials)).sqrt();
        let scale = 1.0 + Z * Z / trials;
        let low = if self.failures == 0 { 0.0 } else { (centre - spread) / scale };
        (low, if self.failures >= self.trials { 1.0 } else { (centre + spread) / scale })
    }

    pub(crate) fn share(&self) -> f64 {
        (self.failures as f64 / self.trials.max(1) as f64).min(1.0)
    }

    /// `8/20 random: 40% (21-62%)`. The interval is rounded outwards.
    pub(crate) fn with_interval(&self) -> String {
        let (low, high) = self.interval();
        // Enough decimals that one trial shows: a rare failure must not read as 0%.
        let decimals = self.trials.saturating_sub(1).max(10).ilog10() as usize - 1;
        let unit = 10_f64.powi(decimals as i32);
        let (low, high) = ((100.0 * low * unit).floor() / unit, (100.0 * high * unit).ceil() / unit);
        let share = (100.0 * self.share() * unit).round() / unit;
        format!("{}/{} {}: {share}% ({low}-{high}%)", self.failures, self.trials, self.sampler)
    }
}

/// One for each of [`HEADINGS`]; empty if nothing was sampled.
pub(crate) fn cells(row: &Row) -> [String; 5] {
    let Some(cost) = row.cost else { return Default::default() };
    // The sampler may have missed the worst order, and requests take no virtual time.
    let outages = || row.explanation.iter().flat_map(|explanation| &explanation.outages);
    let outage = match outages().filter_map(|outage| outage.length).fold(cost.worst_outage, Time::max) {
        _ if outages().any(|outage| outage.length.is_none()) => "to the end".to_owned(),
        Time::ZERO if outages().next().is_some() => "momentary".to_owned(),
        Time::ZERO => "none".to_owned(),
        longest => longest.to_string(),
    };
    let Cost { applies, requests, median_duration, worst_duration, .. } = cost;
    [applies.to_string(), requests.to_string(), median_duration.to_string(), worst_duration.to_string(), outage]
}

/// The survivors that cost least among rows that can be compared.
pub(crate) struct Cheapest<'a> {
    /// Several if they tie; never none.
    pub(crate) rows: Vec<&'a Row>,
    /// What decided it.
    pub(crate) by: &'static str,
}

/// Each measure in turn, with its verdict on two costs.
fn measures(a: &Cost, b: &Cost) -> [(&'static str, Ordering); 4] {
    [
        ("fewest applies", a.applies.total_cmp(&b.applies)),
        ("shortest median duration", a.median_duration.cmp(&b.median_duration)),
        ("shortest worst duration", a.worst_duration.cmp(&b.worst_duration)),
        ("fewest requests", a.requests.total_cmp(&b.requests)),
    ]
}

fn difference(a: &Cost, b: &Cost) -> Option<(&'static str, Ordering)> {
    measures(a, b).into_iter().find(|(_, order)| order.is_ne())
}

/// For one scenario: an answer for each set of rows with the same settings, engine and cluster.
pub(crate) fn cheapest(rows: &[Row]) -> Vec<Cheapest<'_>> {
    let mut groups: Vec<Vec<&Row>> = Vec::new();
    for row in rows {
        let is_like =
            |other: &Row| (&other.settings, other.engine, &other.cluster) == (&row.settings, row.engine, &row.cluster);
        match groups.iter_mut().find(|group| is_like(group[0])) {
            Some(group) => group.push(row),
            None => groups.push(vec![row]),
        }
    }
    groups.iter().filter(|group| group.len() > 1).filter_map(|group| cheapest_of(group)).collect()
}

fn cheapest_of<'a>(rows: &[&'a Row]) -> Option<Cheapest<'a>> {
    let survivors: Vec<&Row> = rows.iter().copied().filter(|row| row.verdict == Verdict::Survives).collect();
    let sampling = |row: &Row| (row.rates.first().map(|rate| rate.sampler), row.cost.map(|cost| cost.trials));
    if rows.iter().any(|row| row.verdict == Verdict::Inconclusive) {
        // It may be a survivor, and a cheaper one.
        return None;
    } else if survivors.len() == 1 {
        return Some(Cheapest { rows: survivors, by: "the only one" });
    }
    // With a survivor unmeasured, or measured on other trials, none can be called the cheapest.
    if survivors.iter().any(|row| sampling(row) != sampling(survivors[0])) {
        return None;
    }
    let measured = survivors.iter().map(|row| Some((*row, row.cost?)));
    let mut ranked: Vec<(&Row, Cost)> = measured.collect::<Option<_>>()?;
    ranked.sort_by(|(_, a), (_, b)| difference(a, b).map_or(Ordering::Equal, |(_, order)| order));
    let (_, least) = *ranked.first()?;
    Some(Cheapest {
        rows: ranked.iter().filter(|(_, cost)| difference(&least, cost).is_none()).map(|(row, _)| *row).collect(),
        by: ranked
            .iter()
            .find_map(|(_, cost)| difference(&least, cost))
            .map_or("equal in cost", |(measure, _)| measure),
    })
}

/// `Cheapest survivor: moved (fewest requests).`
pub(crate) fn sentences(rows: &[Row]) -> Vec<String> {
    let sentence = |Cheapest { rows, by }: Cheapest<'_>| {
        let names: Vec<&str> = rows.iter().map(|row| row.strategy.as_str()).collect();
        let settings: String = rows[0].settings.iter().map(|(key, value)| format!(" {key}={value}")).collect();
        let with = if settings.is_empty() { "" } else { " with" };
        format!("Cheapest survivor{with}{settings}{}: {} ({by}).", rows[0].venue(), names.join(" and "))
    };
    cheapest(rows).into_iter().map(sentence).collect()
}
