//! The plan's copy of the configuration, flattened. It has no locals, dynamic blocks or `lifecycle`.

use std::collections::HashMap;

use applyrace_model::providers;
use indexmap::IndexMap;
use serde_json::Value;

use super::address;
use super::document::{ConfigurationJson, ModuleJson, VariableJson};

/// The blocks of a configuration, by their full addresses.
#[derive(Debug, Default)]
pub struct Configuration {
    providers: IndexMap<String, ProviderBlock>,
    resources: HashMap<String, ResourceBlock>,
    /// What each block, module call, module input and output names.
    references: IndexMap<String, Vec<String>>,
    variables: HashMap<String, Value>,
}

/// One configuration of a provider.
#[derive(Debug)]
pub struct ProviderBlock {
    /// The name that the module gives the provider.
    pub name: String,
    /// The last part of its source address, such as `kubernetes`.
    pub provider_type: String,
    /// The block's `alias`, unless it is the default configuration.
    pub alias: Option<String>,
    /// The module that declares it, with a final dot, or nothing for the root.
    pub module: String,
    /// The block's arguments, each a `constant_value` or `references`. Constants may be secrets.
    pub expressions: Value,
}

/// A `resource` or `data` block.
#[derive(Debug)]
pub struct ResourceBlock {
    /// The block's arguments, each a `constant_value` or `references`. Constants may be secrets.
    pub expressions: Value,
    pub(crate) has_provisioners: bool,
    provider_key: String,
}

impl Configuration {
    pub(super) fn new(root: ConfigurationJson, variables: HashMap<String, VariableJson>) -> Self {
        let mut configuration = Self::default();
        configuration.variables.extend(variables.into_iter().map(|(name, variable)| (name, variable.value)));
        for (key, provider) in root.provider_config {
            let source = provider.full_name.as_deref().unwrap_or(&provider.name);
            let block = ProviderBlock {
                provider_type: source.rsplit('/').next().unwrap_or(source).to_owned(),
                name: provider.name,
                alias: provider.alias,
                module: provider.module_address.map(|module| module + ".").unwrap_or_default(),
                expressions: provider.expressions,
            };
            configuration.providers.insert(key, block);
        }
        configuration.add("", root.root_module);
        configuration
    }

    fn add(&mut self, prefix: &str, module: ModuleJson) {
        let call = prefix.strip_suffix('.').map(|call| format!("{call} (call)"));
        let mut members = Vec::new();
        for resource in module.resources {
            let address = format!("{prefix}{}", resource.address);
            let expressions = [&resource.expressions, &resource.count_expression, &resource.for_each_expression];
            let mut named = targets(prefix, &expressions, &resource.depends_on);
            named.extend(call.clone());
            self.references.insert(address.clone(), named);
            members.push(address.clone());
            let block = ResourceBlock {
                expressions: resource.expressions,
                has_provisioners: !resource.provisioners.is_empty(),
                provider_key: resource.provider_config_key,
            };
            self.resources.insert(address, block);
        }
        for (name, output) in module.outputs {
            let named = targets(prefix, &[&output.expression], &output.depends_on);
            self.references.insert(format!("{prefix}output.{name}"), named);
        }
        for (name, child) in module.module_calls {
            let address = format!("{prefix}module.{name}");
            let mut named = targets(prefix, &[&child.count_expression, &child.for_each_expression], &child.depends_on);
            named.extend(call.clone());
            self.references.insert(format!("{address} (call)"), named);
            for (input, expression) in child.expressions.as_object().into_iter().flatten() {
                self.references.insert(format!("{address}.var.{input}"), targets(prefix, &[expression], &[]));
            }
            self.add(&format!("{address}."), child.module);
            members.push(address);
        }
        if let Some(address) = prefix.strip_suffix('.') {
            self.references.insert(address.to_owned(), members);
        }
    }

    /// Every provider configuration. A module's entry that only inherits its parent's is left out.
    pub fn providers(&self) -> impl Iterator<Item = &ProviderBlock> {
        self.providers.values().filter(|provider| !provider.inherits())
    }

    /// The block at an address with no instance keys, unless it has left the configuration.
    pub fn resource(&self, block: &str) -> Option<&ResourceBlock> {
        self.resources.get(block)
    }

    /// The provider configuration that a block uses. There may be none, when the environment gives it all.
    pub fn provider_of(&self, resource: &ResourceBlock) -> Option<&ProviderBlock> {
        let (mut module, name) = resource.provider_key.rsplit_once(':').unwrap_or(("", &resource.provider_key));
        while !module.is_empty() {
            if let Some(own) = self.providers.get(&format!("{module}:{name}")).filter(|provider| !provider.inherits()) {
                return Some(own);
            }
            module = module.rsplit_once(".module.").map_or("", |(parent, _)| parent);
        }
        self.providers.get(name)
    }

    /// Each block, module, module input and output, with those that it names.
    pub fn references(&self) -> &IndexMap<String, Vec<String>> {
        &self.references
    }

    /// Every root variable, with its value.
    pub(super) fn variables(&self) -> &HashMap<String, Value> {
        &self.variables
    }

    /// The value of a root variable, which may be a secret.
    pub fn variable(&self, name: &str) -> Option<&Value> {
        self.variables.get(name)
    }
}

impl ProviderBlock {
    /// Returns the expression that holds the connection of a provider that nests it, as helm does, or else null.
    /// The expression is a list of one block, or from version 3 of helm an attribute.
    pub(crate) fn nested_connection(&self) -> &Value {
        providers::connection_blocks().find_map(|name| self.expressions.get(name)).unwrap_or(&Value::Null)
    }

    fn inherits(&self) -> bool {
        !self.module.is_empty() && self.expressions.as_object().is_none_or(|arguments| arguments.is_empty())
    }
}

/// The full addresses of what some expressions in the module at `prefix` name.
pub(crate) fn targets(prefix: &str, expressions: &[&Value], depends_on: &[String]) -> Vec<String> {
    let mut named: Vec<String> = depends_on.iter().filter_map(|reference| target(prefix, reference)).collect();
    let mut pending = expressions.to_vec();
    while let Some(expression) = pending.pop() {
        if let Some(references) = expression["references"].as_array().filter(|list| list.iter().all(Value::is_string)) {
            // Each reference is followed by its own prefixes, and `module.a` would stand for all that is in it.
            let mut previous = "";
            for reference in references.iter().filter_map(Value::as_str) {
                if !previous.strip_prefix(reference).is_some_and(|rest| rest.starts_with(['.', '['])) {
                    named.extend(target(prefix, reference));
                }
                previous = reference;
            }
        } else if let Some(blocks) = expression.as_array() {
            pending.extend(blocks);
        } else if let Some(arguments) = expression.as_object().filter(|map| !map.contains_key("constant_value")) {
            pending.extend(arguments.values());
        }
    }
    named
}

fn target(prefix: &str, reference: &str) -> Option<String> {
    match address::block(reference).split('.').collect::<Vec<_>>()[..] {
        ["each" | "count" | "path" | "self" | "terraform", ..] => None,
        ["module", name, output, ..] => Some(format!("{prefix}module.{name}.output.{output}")),
        [mode @ ("data" | "ephemeral"), kind, name, ..] => Some(format!("{prefix}{mode}.{kind}.{name}")),
        [kind, name, ..] => Some(format!("{prefix}{kind}.{name}")),
        _ => None,
    }
}
