//! Leads Helm releases to the charts that the user gives, and keeps the others from being fetched offline.

use std::path::PathBuf;

use applyrace_programs::Network;

use super::{
    Error,
    condition::{self, VALUE},
    mirror::Mirror,
    module::{Module, Use},
    origin::Origin,
    syntax::{Splice, quoted},
    working_copy::Layout,
};
use crate::chart::GivenChart;

const LOOP_VARIABLE: &str = "applyrace_chart";

pub(super) struct Charts {
    /// With the paths of their copies. The first that fits a release is its chart.
    given: Vec<GivenChart>,
    network: Network,
}

impl Charts {
    pub(super) async fn copy(given: &[GivenChart], network: Network, layout: &Layout) -> Result<Self, Error> {
        let (mut mirror, mut given) = (Mirror::new(&layout.charts(), Origin::Disk), given.to_vec());
        for chart in &mut given {
            let original = mirror.include(&chart.path).await?;
            chart.path = mirror.copy_of(&original);
        }
        given.reverse();
        given.sort_by_key(|chart| chart.version.is_none());
        Ok(Self { given, network })
    }

    /// By file. A release's name and version are often computed, so it is the tool that picks the chart.
    pub(super) fn splices(&self, module: &Module) -> Vec<(PathBuf, Splice)> {
        let mut all = Vec::new();
        for used in module.uses().iter().filter(|used| matches!(used.kind, "helm_release" | "helm_template")) {
            let (address, document) = (format!("{}{}", module.prefix, used.address), used.document);
            let given = self.choice(&address, used);
            for (name, in_its_place) in [("chart", given.as_deref()), ("repository", given.as_ref().map(|_| "null"))] {
                let Some(setting) = used.body.child(name) else { continue };
                let Some(expression) = &setting.expression else { continue };
                let mut wrappings = Vec::new();
                if let Some((given, value)) = given.as_ref().zip(in_its_place) {
                    wrappings.push(document.wrapping(expression, &format!("({given} != null ? {value} : "), ")"));
                }
                if self.network == Network::Offline && setting.literal().is_none_or(|text| text.contains("://")) {
                    let why = format!(
                        "{address} takes its chart from a repository, and --offline forbids that. \
                         Give the chart with --chart RELEASE=PATH, or RELEASE@VERSION=PATH for each version"
                    );
                    wrappings.push(condition::require(document, expression, &is_on_this_machine(), &why));
                }
                let (openings, closings): (Vec<_>, Vec<_>) = wrappings.into_iter().map(|[a, b]| (a, b)).unzip();
                let nested = openings.into_iter().chain(closings.into_iter().rev());
                all.extend(nested.map(|splice| (document.copy.clone(), splice)));
            }
        }
        all
    }

    /// An expression for the path of the release's given chart, or for null.
    fn choice(&self, address: &str, used: &Use<'_>) -> Option<String> {
        let setting = |name| used.body.child(name).and_then(|item| used.document.bracketed(item));
        let (name, version) = (setting("name").filter(|_| !self.given.is_empty())?, setting("version"));
        let entry = |chart: &GivenChart| {
            let is_of =
                if chart.release == address { "true".into() } else { format!("{name} == {}", quoted(&chart.release)) };
            let has_version = chart.version.as_deref().map_or("true".into(), |wanted| {
                let (version, wanted) = (version.as_deref().unwrap_or("null"), quoted(wanted.trim_start_matches('v')));
                format!("try(trimprefix({version}, \"v\"), null) == {wanted}")
            });
            format!("[{is_of} && {has_version}, {}]", quoted(&chart.path.to_string_lossy()))
        };
        let entries: Vec<String> = self.given.iter().map(entry).collect();
        let it = LOOP_VARIABLE;
        Some(format!("concat([for {it} in [{}] : {it}[1] if {it}[0]], [null])[0]", entries.join(", ")))
    }
}

fn is_on_this_machine() -> String {
    let matches = |pattern| format!("can(regex(\"{pattern}\", {VALUE}))");
    format!("!{} || {}", matches("^[a-z0-9]+://"), matches("^(file://|[a-z]+://(127[.]0[.]0[.]1|localhost)[:/])"))
}
