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
pub use self::locate::GivenChart;
use self::locate::Locator;
use crate::object::body::Body;
use crate::object::release_object;
use crate::sandbox::boundary::repository_of;
use crate::sandbox::{Error, WorkingCopy};
use crate::{Action, Change, Claim, Plan, Side};

const RELEASE: &str = "helm_release";

/// Where charts may come from.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// The folder that local charts are relative to.
    pub root: Option<PathBuf>,
    /// These outrank what the plan says.
    pub given: Vec<GivenChart>,
    /// Whether a chart may be taken from the repository or the registry that the plan names.
    pub may_fetch: bool,
}

impl Sources {
    /// The repositories of the folders that the user has named, or with none, the working directory.
    fn surroundings(&self) -> Vec<PathBuf> {
        let named = self.root.iter().chain(self.given.iter().map(|chart| &chart.path)).flat_map(|it| it.canonicalize());
        named.filter_map(|path| repository_of(&path).map(PathBuf::from).or(std::env::current_dir().ok())).collect()
    }
}

/// A release on one side of its change, rendered.
#[derive(Debug)]
pub(crate) struct Chart {
    /// What installs it as it was rendered: `chart`, `values`, `set` and `set_list`. None holds a sensitive value.
    pub(crate) arguments: Value,
    /// What an uninstall would delete.
    pub(crate) claims: Vec<Claim>,
    /// Those, with the hooks, the `crds` folder and what is kept.
    pub(crate) objects: Vec<ObjectId>,
    /// What controllers tie those to.
    pub(crate) needs: Vec<ObjectId>,
    /// Its CRDs, marked so that it can adopt them.
    pub(crate) definitions: Vec<Value>,
    pub(crate) fidelity: Fidelity,
}

/// How far a rendered chart is what the user's release has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fidelity {
    Exact,
    /// Some values were made up, and its objects are the same whatever they are.
    MadeUpValues,
    /// The chart that was installed is not at hand, so this is the new one. With the way out.
    OtherVersion(String),
    /// Why it may hold other objects.
    Doubtful(&'static str),
}

/// The chart of each side that a release has, or why it cannot be had.
#[derive(Clone, Debug, Default)]
pub(crate) struct Charts {
    before: Option<Result<Arc<Chart>, String>>,
    after: Option<Result<Arc<Chart>, String>>,
}

impl Change {
    pub(crate) fn chart(&self, side: Side) -> Option<&Chart> {
        let Charts { before, after } = self.charts.as_deref()?;
        if side == Side::Before { before } else { after }.as_ref()?.as_deref().ok()
    }

    /// The same, if its objects can be relied on.
    pub(crate) fn trusted_chart(&self, side: Side) -> Option<&Chart> {
        self.chart(side).filter(|chart| matches!(chart.fidelity, Fidelity::Exact | Fidelity::MadeUpValues))
    }

    /// Whether it is a release whose objects are known on each side that it has.
    pub(crate) fn has_known_contents(&self) -> bool {
        self.charts.is_some() && sides(self).all(|side| self.trusted_chart(side).is_some())
    }

    /// For a release whose chart was looked for in vain: why, and the way out.
    pub(crate) fn missing_chart(&self) -> Option<&str> {
        let Charts { before, after } = self.charts.as_deref()?;
        [after, before].into_iter().flatten().find_map(|chart| chart.as_ref().err().map(String::as_str))
    }
}

fn sides(change: &Change) -> impl Iterator<Item = Side> + use<> {
    let before = (change.action != Action::Create).then_some(Side::Before);
    before.into_iter().chain(change.action.survives().then_some(Side::After))
}

impl Plan {
    /// Renders the chart of every release that can be found. Helm is run only if there is one.
    ///
    /// # Errors
    ///
    /// If a given chart is of no release, or Helm cannot be run. A chart that cannot be had is no error.
    pub async fn read_charts(&mut self, sources: &Sources, programs: &Programs) -> Result<(), Error> {
        self.read_charts_under(sources, None, programs).await
    }

    /// The same, where each side's local charts are in a working copy of its own.
    pub(crate) async fn read_charts_under(
        &mut self,
        sources: &Sources,
        copies: Option<&[WorkingCopy; 2]>,
        programs: &Programs,
    ) -> Result<(), Error> {
        let releases: Vec<&Change> = self.all().filter(|change| change.resource_type == RELEASE).collect();
        let locator = Locator::new(sources, copies, &releases, programs)?;
        let mut helm = match copies {
            Some([copy, _]) => {
                let confinement = Confinement::new(copy.confinement().protection().clone());
                Helm::new(programs, Some(confinement), vec![copy.sandbox_root().to_owned()])
            }
            None => Helm::new(programs, None, sources.surroundings()),
        };
        let marked = self.marked_for_adoption();
        let mut all = Vec::new();
        for change in releases {
            let mut charts = Charts::default();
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
        let releases = self.all_mut().filter(|change| change.resource_type == RELEASE);
        releases.zip(all).for_each(|(change, charts)| change.charts = Some(Box::new(charts)));
        Ok(())
    }

    /// A line for each release whose objects are not all known, with the way out.
    pub fn unread_charts(&self) -> Vec<String> {
        let why = |change: &Change| {
            let doubt = sides(change).find_map(|side| match &change.chart(side)?.fidelity {
                Fidelity::Exact | Fidelity::MadeUpValues => None,
                Fidelity::OtherVersion(why) => Some(why.as_str()),
                Fidelity::Doubtful(why) => Some(*why),
            });
            Some(format!("{}: {}", change.address, change.missing_chart().or(doubt)?))
        };
        self.all().filter_map(why).collect()
    }

    /// The objects of other resources whose annotations name a release, which may then take them over.
    fn marked_for_adoption(&self) -> HashMap<ObjectId, ObjectId> {
        let mut marked = HashMap::new();
        for (change, side) in self.all().flat_map(|change| sides(change).map(move |side| (change, side))) {
            let body = Body::of(change, side);
            let annotation = |key| body.entry("metadata.annotations", key).and_then(Value::as_str);
            if let Some(name) = annotation("meta.helm.sh/release-name") {
                let release = release_object(annotation("meta.helm.sh/release-namespace"), name);
                marked.extend(change.claims(side).into_iter().map(|claim| (claim.object, release.clone())));
            }
        }
        marked
    }
}
