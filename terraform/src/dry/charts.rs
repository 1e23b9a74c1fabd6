//! Fetches each chart of the dry pass's plan once, so that no trial needs a repository.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use applyrace_model::json::text;
use applyrace_model::providers::is_in_cluster;
use applyrace_model::resource_types::is_a_remote_chart;
use applyrace_programs::Programs;
use serde_json::Value;

use super::{DryRun, SIDES};
use crate::chart::{ChartSources, read_charts_under};
use crate::error::FolderError;
use crate::files::paths::normalised;
use crate::plan::{Change, Plan, Side};
use crate::source::GivenChart;

const RELEASE: &str = "helm_release";

#[derive(Default)]
pub(super) struct FetchedCharts {
    pub(super) fetched: Vec<GivenChart>,
    /// The addresses of the releases whose charts are in a repository, and could not be had.
    pub(super) missing: BTreeSet<String>,
}

fn has_a_remote_chart(run: &DryRun<'_>, change: &Change, side: Side) -> bool {
    let values = change.value(side);
    is_a_remote_chart(text(&values["repository"]), text(&values["chart"]), run.analysed.copies[side as usize].dir())
}

/// Lets the plan know what its releases hold. A change that leaves the cluster alone needs none of that.
pub(super) async fn fetch_charts(
    run: &DryRun<'_>,
    plan: &mut Plan,
    programs: &Programs,
) -> Result<FetchedCharts, FolderError> {
    let acts_in_cluster = plan.changes().iter().any(|it| {
        it.is_an_operation() && (is_in_cluster(&it.resource_type) || it.resource_type.starts_with("aws_eks_"))
    });
    if !acts_in_cluster && edited_charts(run, plan).is_empty() {
        return Ok(FetchedCharts::default());
    }
    for change in plan.all_mut().filter(|change| change.resource_type == RELEASE) {
        let is_pinned = run
            .analysed
            .trees
            .iter()
            .filter_map(|tree| tree.nodes.get(&change.block()))
            .any(|node| node.sets("version"));
        // The store has made up the version that is installed.
        for values in [&mut change.before, &mut change.after].into_iter().filter(|values| values.is_object()) {
            values["metadata"] = Value::Null;
            if !is_pinned {
                values["version"] = Value::Null;
            }
        }
    }
    let releases =
        |plan: &Plan| plan.changes().iter().filter(|it| it.resource_type == RELEASE).cloned().collect::<Vec<_>>();
    let (mut given, all) = (run.analysed.inputs.charts.clone(), releases(plan));
    given.retain(|chart| all.iter().any(|release| chart.is_of(release)));
    let after = &run.analysed.copies[1];
    for chart in &mut given {
        chart.path = after.copy_of_chart(&chart.path);
    }
    read_charts_under(
        plan,
        &ChartSources { root: Some(after.dir().to_owned()), given: given.clone(), may_fetch: true },
        Some(&run.analysed.copies),
        programs,
    )
    .await?;

    let (mut charts, mut wanted) = (FetchedCharts::default(), Vec::new());
    for release in &releases(plan) {
        for side in SIDES.into_iter().filter(|side| release.value(*side).is_object()) {
            let version = text(&release.value(side)["version"]).trim_start_matches('v');
            let fits =
                |chart: &GivenChart| chart.version.as_ref().is_none_or(|it| it.trim_start_matches('v') == version);
            if given.iter().any(|chart| chart.is_of(release) && fits(chart)) {
                continue;
            }
            let (values, path) =
                (release.value(side), release.chart(side).map(|chart| PathBuf::from(text(&chart.arguments["chart"]))));
            let path = if has_a_remote_chart(run, release, side) { path.ok_or(()) } else { Ok(PathBuf::new()) };
            let version = values["version"].as_str().filter(|version| !version.is_empty()).map(str::to_owned);
            match path {
                Ok(path) => wanted.push((
                    release.address.clone(),
                    GivenChart { release: text(&values["name"]).to_owned(), version, path },
                )),
                Err(()) => drop(charts.missing.insert(release.address.clone())),
            }
        }
    }
    // A release finds its chart by its name and its version, so those have to be enough.
    for (address, chart) in wanted.iter().filter(|(_, chart)| chart.path != Path::new("")) {
        let is_rival = |other: &GivenChart| {
            other.release == chart.release
                && other.path != chart.path
                && (chart.version.is_none() && other.path == Path::new("") || other.version == chart.version)
        };
        if wanted.iter().any(|(_, other)| is_rival(other)) {
            charts.missing.insert(address.clone());
        } else if !charts.fetched.contains(chart) {
            charts.fetched.push(chart.clone());
        }
    }
    Ok(charts)
}

/// The positions of the releases whose local charts have a file that differs.
pub(super) fn edited_charts(run: &DryRun<'_>, plan: &Plan) -> Vec<usize> {
    let root = run.analysed.copies[1].dir();
    let is_edited = |change: &Change| {
        let chart = normalised(&root.join(text(&change.after["repository"])).join(text(&change.after["chart"])));
        change.after["chart"].is_string()
            && run.analysed.changed_files.iter().any(|file| normalised(&root.join(file)).starts_with(&chart))
    };
    let releases = plan.changes().iter().enumerate().filter(|(_, change)| change.resource_type == RELEASE);
    releases.filter(|(_, change)| is_edited(change)).map(|(position, _)| position).collect()
}
