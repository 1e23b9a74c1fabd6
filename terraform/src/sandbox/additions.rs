//! What the sandbox adds to a root module: its backend, its providers and perhaps a token's source.

use std::collections::BTreeMap;

use applyrace_model::providers;
use serde_json::{Map, Value, json};

use super::layout::Layout;
use super::module::ModuleFiles;
use super::module_tree::ModuleTree;
use super::providers::Selection;
use super::{replace_file, stubs};
use crate::analysis::{BlockNode, FileSpan};
use crate::error::FolderError;
use crate::hcl::quoted;
use crate::source::provider::{ProviderSource, SandboxRole};

pub(super) const FILE: &str = "applyrace-sandbox.tf";
/// A module may have only one `required_providers`, except in override files.
pub(super) const OVERRIDE_FILE: &str = "applyrace-sandbox_override.tf.json";
const TOKEN_SOURCE: &str = "applyrace_token";

/// Whether a block of the root module is written in the sandbox's own file, and nowhere else.
pub(crate) fn has_added(node: &BlockNode) -> bool {
    let is_ours = |place: &Option<FileSpan>| place.as_ref().is_some_and(|place| place.file.ends_with(FILE));
    let places = node.blocks.iter().map(|(_, place)| place).chain(node.arguments.iter().map(|it| &it.place));
    node.prefix.is_empty() && !node.blocks.is_empty() && { places }.all(is_ours)
}

pub(super) fn write(
    module_tree: &ModuleTree,
    selection: &Selection,
    token_source: Option<&[String]>,
    layout: &Layout,
) -> Result<(), FolderError> {
    let Some(root) = module_tree.modules.first() else { return Ok(()) };
    let mut names: BTreeMap<String, ProviderSource> =
        root.uses().iter().map(|used| (used.local_name.into(), root.source(used.local_name))).collect();
    let mut required = Map::new();
    // The override file of each module that reads a state names that provider itself.
    for source in selection.keys().filter(|source| source.address() != stubs::STATE_PROVIDER) {
        if !names.values().any(|named| named == source) {
            let name = if names.contains_key(source.name()) {
                format!("applyrace-{}", names.len())
            } else {
                source.name().into()
            };
            required.insert(name.clone(), json!({ "source": source.address() }));
            names.insert(name, source.clone());
        }
    }

    let [state_file, workspaces] =
        [&layout.state_file, &layout.workspaces()].map(|path| quoted(&path.to_string_lossy()));
    let mut text = format!(
        "terraform {{\n  backend \"local\" {{\n    path = {state_file}\n    workspace_dir = {workspaces}\n  }}\n}}\n"
    );
    let mut overrides = json!({ "terraform": { "required_providers": required } });
    if let Some(program) = token_source {
        let external = ProviderSource::parse("external", module_tree.tool);
        let provider = names.iter().find(|(_, source)| **source == external).map_or("external", |(name, _)| name);
        let program = program.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(", ");
        text +=
            &format!("data \"external\" \"{TOKEN_SOURCE}\" {{\n  provider = {provider}\n  program = [{program}]\n}}\n");
        let facing = names.iter().filter(|(_, source)| source.role() == SandboxRole::Cluster);
        overrides["provider"] = facing.map(|(name, source)| (name, blocks_with_token(root, name, source))).collect();
    }
    replace_file(&module_tree.root().join(FILE), &text)?;
    replace_file(&module_tree.root().join(OVERRIDE_FILE), &overrides.to_string())
}

fn blocks_with_token(root: &ModuleFiles, local_name: &str, source: &ProviderSource) -> Value {
    let mut settings = json!({ "token": format!("${{data.external.{TOKEN_SOURCE}.result.token}}") });
    if let Some(block) = providers::named(source.name()).and_then(|provider| provider.connection_block) {
        // In JSON, the block of helm 2.x and the attribute of helm 3.x are written alike.
        settings = json!({ block: settings });
    }
    let blocks = root.inside("provider").filter(|(_, block)| block.name == local_name);
    let aliased = blocks.flat_map(|(_, block)| block.named("alias")).map(|alias| {
        let mut settings = settings.clone();
        settings["alias"] = alias.text().into();
        settings
    });
    aliased.chain([settings.clone()]).collect()
}
