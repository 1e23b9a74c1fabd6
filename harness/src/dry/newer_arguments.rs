//! Tells an argument that is newer than the provider at hand from a misspelt one, by the schema of the newest pinned build.

use std::collections::BTreeSet;
use std::sync::Arc;

use applyrace_model::providers;
use applyrace_model::resource_types::Mode;
use applyrace_programs::{Program, Programs};
use applyrace_relay::{Launcher, Pool};
use applyrace_terraform::dry::LackingArgument;

use super::tool::DryTool;

/// Returns those of `lacking` that only the newest build has. If that cannot be had, there are none.
pub(super) async fn among(
    mut lacking: BTreeSet<LackingArgument>,
    tool: &DryTool<'_>,
    programs: &Programs,
) -> BTreeSet<LackingArgument> {
    lacking.retain(|it| tool.argument(Mode::Managed, &it.type_name, &it.path).is_none());
    let mut newer = BTreeSet::new();
    for provider in lacking.iter().map(|it| &it.provider).collect::<BTreeSet<_>>() {
        let Some(newest) = newest_build(provider, tool, programs).await else { continue };
        for argument @ LackingArgument { type_name, path, .. } in lacking.iter().filter(|it| it.provider == *provider) {
            if newest.schema().argument(Mode::Managed, type_name, path).is_some() {
                newer.insert(argument.clone());
            }
        }
    }
    newer
}

async fn newest_build(provider: &str, tool: &DryTool<'_>, programs: &Programs) -> Option<Arc<Pool>> {
    // A cloud's provider starts only where it has no network.
    if !tool.runs(provider) {
        return None;
    }
    let executable = programs.path_of(Program::provider(providers::at(provider)?.name)?.into()).await.ok()?;
    let (copy, binary) = (tool.copies.last()?.clone(), executable.clone());
    let launcher =
        Launcher { executable, shortens_waiters: false, command: Box::new(move || copy.provider_command(&binary)) };
    let cache = programs.cache_folder("schemas").ok();
    Pool::open(launcher, tool.sandbox.types(), cache.as_deref(), Arc::default()).await.ok()
}
