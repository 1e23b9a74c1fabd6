//! Finds the charts of a plan's Helm releases, and renders them to learn which objects each release holds.

mod helm;
mod locate;
mod logins;
mod objects;
mod render;
mod values;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use applyrace_model::ObjectId;
use applyrace_programs::{Confinement, Programs};
use serde_json::Value;

use self::helm::Helm;
use self::locate::ChartLocator;
use crate::error::FolderError;
use crate::files::boundary::repository_of;
use crate::object::body::Body;
use crate::object::{self, release_object};
use crate::plan::{Action, Change, Fidelity, Plan, ReleaseCharts, Side, sides};
use crate::sandbox::WorkingCopy;
use crate::source::GivenChart;

const RELEASE: &str = "helm_release";

/// Where charts may come from.
#[derive(Clone, Debug, Default)]
pub struct ChartSources {
    /// The folder that local charts are relative to.
    pub root: Option<PathBuf>,
    /// These outrank what the plan says.
    pub given: Vec<GivenChart>,
    /// Whether a chart may be taken from the repository or the registry that the plan names.
    pub may_fetch: bool,
}

impl ChartSources {
    /// The repositories of the folders that the user has named, or with none, the working directory.
    fn surroundings(&self) -> Vec<PathBuf> {
        let named = self.root.iter().chain(self.given.iter().map(|chart| &chart.path)).flat_map(|it| it.canonicalize());
        named.filter_map(|path| repository_of(&path).map(PathBuf::from).or(std::env::current_dir().ok())).collect()
    }
}

/// Renders the chart of every release that can be found. Helm is run only if there is one.
///
/// # Errors
///
/// If a given chart is of no release, or Helm cannot be run. A chart that cannot be had is no error.
pub async fn read_charts(plan: &mut Plan, sources: &ChartSources, programs: &Programs) -> Result<(), FolderError> {
    read_charts_under(plan, sources, None, programs).await
}

/// Does what [`read_charts`] does, where each side's local charts are in a working copy of its own.
pub(crate) async fn read_charts_under(
    plan: &mut Plan,
    sources: &ChartSources,
    copies: Option<&[WorkingCopy; 2]>,
    programs: &Programs,
) -> Result<(), FolderError> {
    let releases: Vec<&Change> = plan.all().filter(|change| change.resource_type == RELEASE).collect();
    let locator = ChartLocator::new(sources, copies, &releases, programs)?;
    let mut helm = match copies {
        Some([copy, _]) => {
            let confinement = Confinement::new(copy.confinement().protection().clone());
            Helm::new(programs, Some(confinement), vec![copy.sandbox_root().to_owned()])
        }
        None => Helm::new(programs, None, sources.surroundings()),
    };
    let marked = marked_for_adoption(plan);
    let mut all = Vec::new();
    for change in releases {
        let mut charts = ReleaseCharts::default();
        for side in sides(change) {
            let chart = match &charts.before {
                Some(same) if change.action == Action::NoOp && copies.is_none() => same.clone(),
                _ => match locator.find(change, side, &mut helm).await? {
                    Ok(found) => render::chart(change, side, found, &marked, &mut helm).await?.map(Arc::new),
                    Err(why) => Err(why),
                },
            };
            *if side == Side::Before { &mut charts.before } else { &mut charts.after } = Some(chart);
        }
        all.push(charts);
    }
    let releases = plan.all_mut().filter(|change| change.resource_type == RELEASE);
    for (change, charts) in releases.zip(all) {
        change.charts = Some(Box::new(charts));
    }
    Ok(())
}

/// A line for each release whose objects are not all known, with the way out.
pub fn unread_charts(plan: &Plan) -> Vec<String> {
    let why = |change: &Change| {
        let doubt = sides(change).find_map(|side| match &change.chart(side)?.fidelity {
            Fidelity::Exact | Fidelity::MadeUpValues => None,
            Fidelity::OtherVersion(why) => Some(why.as_str()),
            Fidelity::Doubtful(why) => Some(*why),
        });
        Some(format!("{}: {}", change.address, change.missing_chart().or(doubt)?))
    };
    plan.all().filter_map(why).collect()
}

/// The objects of other resources whose annotations name a release, which may then take them over.
fn marked_for_adoption(plan: &Plan) -> HashMap<ObjectId, ObjectId> {
    let mut marked = HashMap::new();
    for (change, side) in plan.all().flat_map(|change| sides(change).map(move |side| (change, side))) {
        let body = Body::of(change, side);
        let annotation = |key| body.entry("metadata.annotations", key).and_then(Value::as_str);
        if let Some(name) = annotation("meta.helm.sh/release-name") {
            let release = release_object(annotation("meta.helm.sh/release-namespace"), name);
            marked.extend(object::claims(change, side).into_iter().map(|claim| (claim.object, release.clone())));
        }
    }
    marked
}
