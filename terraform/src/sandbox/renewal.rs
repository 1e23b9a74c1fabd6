//! Which of a configuration's providers outlive a token, going by the settings that the sandbox removes.

use std::collections::BTreeMap;

use applyrace_model::providers;

use super::module_tree::ModuleTree;
use crate::hcl::Item;
use crate::plan::address;
use crate::source::provider::SandboxRole;

/// Records for each provider whether each of its blocks signs in with `exec` or a certificate, and none with a token.
#[derive(Clone, Debug, Default)]
pub struct TokenRenewal(BTreeMap<String, bool>);

/// The helm provider has its settings a level down, and a block may be dynamic.
fn has(block: &Item, name: &str) -> bool {
    block.children.iter().any(|item| match item.name.as_str() {
        "dynamic" | "content" => has(item, name),
        own if providers::connection_blocks().any(|block| block == own) => has(item, name),
        own => own == name && item.literal() != Some("null"),
    })
}

impl TokenRenewal {
    pub(super) fn of(module_tree: &ModuleTree) -> Self {
        let mut providers = BTreeMap::new();
        for module in &module_tree.modules {
            for (_, block) in module.inside("provider") {
                let source = module.source(&block.name);
                // An empty block in a child module only passes its parent's on.
                let is_own = module.prefix.is_empty() || block.children.iter().any(|item| item.name != "alias");
                if source.role() == SandboxRole::Cluster && is_own {
                    let lasts = has(block, "client_certificate") || has(block, "exec") && !has(block, "token");
                    *providers.entry(source.name().to_owned()).or_insert(true) &= lasts;
                }
            }
        }
        Self(providers)
    }

    /// Whether the provider of the resource at this address outlives a token. The empty address asks about all
    /// providers.
    pub fn covers(&self, resource: &str) -> bool {
        match address::block(resource).rsplit('.').nth(1) {
            Some(resource_type) => self.0.get(providers::name_in(resource_type)) == Some(&true),
            None => !self.0.is_empty() && self.0.values().all(|lasts| *lasts),
        }
    }
}
