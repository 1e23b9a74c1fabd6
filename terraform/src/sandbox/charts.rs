//! Leads Helm releases to the charts that the user gives, and keeps the others from being fetched where they cannot be.

use std::path::{Path, PathBuf};

use applyrace_programs::Programs;

use super::condition::{self, VALUE};
use super::layout::Layout;
use super::module::{ModuleFiles, ProviderUse};
use super::module_tree::ModuleTree;
use crate::error::FolderError;
use crate::files::Boundary;
use crate::files::boundary::repository_of;
use crate::hcl::{Splice, quoted};
use crate::source::GivenChart;
use crate::source::mirror::FileMirror;
use crate::source::origin::FileOrigin;

const LOOP_VARIABLE: &str = "applyrace_chart";

/// The chart repositories that a provider is let ask.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repositories {
    /// The relay keeps a release from asking where it may not.
    Any,
    /// With `--offline`.
    OnLoopback,
    /// The sandbox has no network.
    None,
}

pub(super) struct GivenCharts {
    /// With the paths of their copies. The first that fits a release is its chart.
    given: Vec<GivenChart>,
    repositories: Repositories,
}

impl GivenCharts {
    pub(super) async fn copy(
        given: &[GivenChart],
        repositories: Repositories,
        layout: &Layout,
        programs: &Programs,
    ) -> Result<Self, FolderError> {
        let mut boundary = Boundary::default();
        for chart in given {
            boundary.extend(Boundary::around(&chart.path, programs));
            boundary.add(&chart.path);
        }
        let (mut mirror, mut given) = (FileMirror::new(&layout.charts(), FileOrigin::Disk, boundary), given.to_vec());
        for chart in &mut given {
            let original = mirror.include(&chart.path).await?;
            chart.path = mirror.copy_of(&original);
        }
        given.reverse();
        given.sort_by_key(|chart| chart.version.is_none());
        Ok(Self { given, repositories })
    }

    /// By file. A release's name and version are often computed, so it is the tool that picks the chart.
    pub(super) fn splices(&self, module: &ModuleFiles) -> Vec<(PathBuf, Splice)> {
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
                if self.repositories != Repositories::Any && setting.literal().is_none_or(|text| text.contains("://")) {
                    let obstacle = if self.repositories == Repositories::None { "the sandbox" } else { "--offline" };
                    let why = format!(
                        "{address} takes its chart from a repository, and {obstacle} forbids that. \
                         Give the chart with --chart RELEASE=PATH, or RELEASE@VERSION=PATH for each version"
                    );
                    wrappings.push(condition::require(document, expression, &may_be_asked(self.repositories), &why));
                }
                let (openings, closings): (Vec<_>, Vec<_>) = wrappings.into_iter().map(|[a, b]| (a, b)).unzip();
                let nested = openings.into_iter().chain(closings.into_iter().rev());
                all.extend(nested.map(|splice| (document.copy.clone(), splice)));
            }
        }
        all
    }

    /// An expression for the path of the release's given chart, or for null.
    fn choice(&self, address: &str, used: &ProviderUse<'_>) -> Option<String> {
        if self.given.is_empty() {
            return None;
        }
        let setting = |name| used.body.child(name).and_then(|item| used.document.bracketed(item));
        let (name, version) = (setting("name")?, setting("version"));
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

/// The charts that a configuration names by their absolute paths, each with the repository that its links may lead
/// into.
pub(super) fn named_in(module_tree: &ModuleTree) -> Vec<PathBuf> {
    let uses = module_tree.modules.iter().flat_map(ModuleFiles::uses);
    let charts = uses.filter_map(|used| Some(Path::new(used.body.child("chart")?.literal()?)));
    let mut paths = Vec::new();
    for chart in charts.filter(|path| path.is_absolute()) {
        if chart.join("Chart.yaml").is_file() {
            paths.push(repository_of(chart).unwrap_or(chart).to_owned());
        } else if chart.is_file() && chart.extension().is_some_and(|extension| extension == "tgz") {
            paths.push(chart.to_owned());
        }
    }
    paths
}

fn may_be_asked(repositories: Repositories) -> String {
    let matches = |pattern| format!("can(regex(\"{pattern}\", {VALUE}))");
    let allowed = match repositories {
        Repositories::None => "^file://",
        Repositories::Any | Repositories::OnLoopback => "^(file://|[a-z]+://(127[.]0[.]0[.]1|localhost)[:/])",
    };
    format!("!{} || {}", matches("^[a-z0-9]+://"), matches(allowed))
}
