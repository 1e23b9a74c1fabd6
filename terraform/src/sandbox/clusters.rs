//! Which of a configuration's providers may lead to different clusters, going by the settings that the sandbox removes.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use applyrace_model::json::{items, text};
use applyrace_model::providers::{connection_blocks, is_in_aws, is_in_cluster, is_modelled, name_in, of_type};
use serde_json::Value;

use super::module_tree::ModuleTree;
use crate::hcl::Item;
use crate::plan::{Change, Plan, address};
use crate::source::provider::SandboxRole;

/// The settings that say where a provider connects, under the names of all the cluster providers.
const PLACE_SETTINGS: [&str; 5] = ["host", "config_context", "config_context_cluster", "config_path", "config_paths"];

/// The settings that say which account the aws provider works in, unless a role's ARN does.
const ACCOUNT_SETTINGS: [&str; 5] =
    ["profile", "access_key", "shared_credentials_files", "allowed_account_ids", "role_arn"];

/// One cluster or AWS account, named after the first provider configuration that leads to it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProviderTarget(String);

impl fmt::Display for ProviderTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Where a provider leads, as far as its settings tell. Unlike a [`ProviderTarget`], it means the same in every root.
#[derive(Clone, Debug, Default)]
pub struct ProviderPlace(TargetSettings);

/// Whether two providers lead to one cluster or account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlaceMatch {
    /// They have the same constants, or both leave it to the environment.
    Same,
    /// Their settings differ or are computed, and may come to the same.
    Unknown,
    /// Their constants differ.
    Different,
}

impl ProviderPlace {
    /// Narrows it down to a resource's region, if that has one.
    pub(crate) fn in_region(mut self, region: Option<&str>) -> Self {
        let region = region.filter(|region| !region.is_empty());
        self.0.settings.extend(region.map(|region| ("region".to_owned(), Ok(region.to_owned()))));
        self
    }

    /// Compares it with the place of another root's provider.
    pub fn compare(&self, other: &Self) -> PlaceMatch {
        // Two profiles, roles or files may well lead to one place.
        let tells_apart =
            |name: &&String| ["host", "config_context", "config_context_cluster", "region"].contains(&name.as_str());
        let differs = |name: &String| matches!((&self.0.settings[name], other.0.settings.get(name)), (Ok(own), Some(Ok(theirs))) if own != theirs);
        let account =
            |place: &Self| Some(place.0.settings.get("role_arn")?.as_ref().ok()?.split(':').nth(4)?.to_owned());
        if self.0.settings.keys().filter(tells_apart).any(differs)
            || account(self).zip(account(other)).is_some_and(|(a, b)| a != b)
        {
            PlaceMatch::Different
        } else if self.0 == other.0 && self.0.settings.values().all(Result::is_ok) && !self.0.is_repeated {
            PlaceMatch::Same
        } else {
            PlaceMatch::Unknown
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
struct TargetSettings {
    /// Each setting's constant, or its module and its expression.
    settings: BTreeMap<String, Result<String, (String, String)>>,
    /// With `for_each`, it is one cluster for each instance.
    is_repeated: bool,
}

impl TargetSettings {
    fn of(provider: &Item, module: &str, role: SandboxRole) -> Self {
        // The helm provider has them a level down, and so has the aws provider its role.
        let all = provider.children.iter().chain(
            connection_blocks()
                .chain(["assume_role"])
                .flat_map(|name| provider.named(name))
                .flat_map(|block| &block.children),
        );
        let value =
            |item: &Item| item.literal().map(str::to_owned).ok_or_else(|| (module.to_owned(), item.text().to_owned()));
        // Any setting of an unknown provider may say where it connects.
        let is_a_place = |item: &&Item| {
            role == SandboxRole::Other && item.name != "alias"
                || PLACE_SETTINGS.iter().chain(&ACCOUNT_SETTINGS).any(|name| *name == item.name)
        };
        let mut settings: BTreeMap<_, _> =
            all.filter(is_a_place).map(|item| (item.name.clone(), value(item))).collect();
        if settings.contains_key("host") {
            settings.retain(|name, _| name == "host");
        }
        Self { settings, is_repeated: provider.child("for_each").is_some() }
    }

    fn contradicts(&self, other: &Self) -> bool {
        self.settings
            .iter()
            .any(|(name, own)| matches!((own, other.settings.get(name)), (Ok(own), Some(Ok(other))) if own != other))
    }
}

/// The provider configurations of a sandbox's folders, such as `module.a.provider.helm.east`.
#[derive(Debug)]
pub struct ProviderTargets {
    places: BTreeMap<String, TargetSettings>,
    /// Whose they are. For any but the cluster providers, each "cluster" is an account.
    role: SandboxRole,
}

impl ProviderTargets {
    /// A later folder's settings replace an earlier one's.
    pub(super) fn of(module_trees: &[ModuleTree], role: SandboxRole) -> Self {
        let mut places = BTreeMap::new();
        for module in module_trees.iter().flat_map(|module_tree| &module_tree.modules) {
            for (_, provider) in module.inside("provider").filter(|(_, it)| module.source(&it.name).role() == role) {
                let place = TargetSettings::of(provider, &module.prefix, role);
                // An empty block in a child module only passes its parent's on.
                if module.prefix.is_empty() || !place.settings.is_empty() {
                    places.insert(name(&module.prefix, &provider.name, provider.child("alias").map(Item::text)), place);
                }
            }
        }
        Self { places, role }
    }

    /// The root's providers with no alias are taken for one cluster, unless constants tell them apart.
    fn cluster(&self, configuration: &str) -> ProviderTarget {
        let is_default = |name: &str| name.matches('.').count() == 1;
        let own = self.places.get(configuration);
        let defaults = || self.places.iter().filter(|(name, _)| is_default(name));
        let is_a_default = is_default(configuration)
            || self.role != SandboxRole::Cluster
                && defaults().next().is_none()
                && own.is_some_and(|own| own.settings.is_empty())
            || defaults().any(|(_, place)| Some(place) == own);
        let agrees = |place: &TargetSettings| own.is_none_or(|own| !own.contradicts(place));
        if is_a_default && defaults().next().is_none_or(|(_, first)| agrees(first)) {
            return ProviderTarget(
                defaults().next().map_or("the default provider".to_owned(), |(name, _)| name.clone()),
            );
        }
        let first = self.places.iter().find(|(_, place)| Some(*place) == own && !place.is_repeated);
        ProviderTarget(first.map_or(configuration, |(name, _)| name).to_owned())
    }

    /// Whether any two of them may lead to different clusters.
    pub fn may_be_several(&self) -> bool {
        let mut clusters = self.places.keys().map(|name| self.cluster(name));
        let first = clusters.next();
        clusters.any(|other| Some(other) != first) || self.places.values().any(|place| place.is_repeated)
    }

    /// The cluster of each of a plan's resources, by its address. Empty if all are in one. `state` is the state before
    /// the plan, which alone knows the provider of a resource that has left the configuration.
    pub fn of_resources(&self, plan: &Plan, state: &Value) -> HashMap<String, ProviderTarget> {
        let mut clusters = HashMap::new();
        for (change, configuration) in self.configurations(plan, state) {
            let cluster = match self.places.get(&configuration).filter(|place| place.is_repeated) {
                Some(_) => ProviderTarget(format!("{configuration}{}", instance_key(&change.address))),
                None => self.cluster(&configuration),
            };
            clusters.insert(change.address.clone(), cluster);
        }
        if clusters.values().min() == clusters.values().max() { HashMap::new() } else { clusters }
    }

    /// Where each of a plan's resources is, by its address.
    pub(crate) fn places(&self, plan: &Plan, state: &Value) -> impl Iterator<Item = (String, ProviderPlace)> {
        let place = |configuration| ProviderPlace(self.places.get(&configuration).cloned().unwrap_or_default());
        self.configurations(plan, state)
            .into_iter()
            .map(move |(change, configuration)| (change.address.clone(), place(configuration)))
    }

    /// Each resource of these providers, with the name of the configuration that it uses.
    fn configurations<'p>(&self, plan: &'p Plan, state: &Value) -> Vec<(&'p Change, String)> {
        let stored: HashMap<String, String> = items(&state["resources"]).iter().filter_map(stored_provider).collect();
        let is_ours = |kind: &str| match self.role {
            SandboxRole::Cluster => is_in_cluster(kind),
            SandboxRole::Aws => is_in_aws(kind),
            _ => is_modelled(kind) && of_type(kind).is_none(),
        };
        let mut all = Vec::new();
        for change in plan.changes().iter().filter(|change| is_ours(&change.resource_type)) {
            let (block, configuration) = (change.block(), plan.configuration());
            let declared = configuration.resource(&block).and_then(|resource| configuration.provider_of(resource));
            let declared = declared.map(|provider| name(&provider.module, &provider.name, provider.alias.as_deref()));
            let implied = || name("", name_in(&change.resource_type), None);
            all.push((change, declared.or_else(|| stored.get(&block).cloned()).unwrap_or_else(implied)));
        }
        all
    }
}

fn name(module: &str, provider: &str, alias: Option<&str>) -> String {
    format!("{module}provider.{provider}{}", alias.map(|alias| format!(".{alias}")).unwrap_or_default())
}

/// The first key in an address, which is what picks an instance of a repeated provider.
fn instance_key(address: &str) -> &str {
    address.find('[').zip(address.find(']')).and_then(|(start, end)| address.get(start..=end)).unwrap_or_default()
}

/// A resource's block, and its provider, which a state writes like `module.a.provider["HOST/hashicorp/helm"].east`.
fn stored_provider(resource: &Value) -> Option<(String, String)> {
    let (module, rest) = text(&resource["provider"]).split_once("provider[\"")?;
    let (source, alias) = rest.split_once("\"]")?;
    let within = resource["module"].as_str().map(|module| format!("{module}.")).unwrap_or_default();
    let block = address::block(&format!("{within}{}.{}", text(&resource["type"]), text(&resource["name"])));
    let alias = alias.strip_prefix('.').and_then(|alias| alias.split('[').next());
    Some((block, name(module, source.rsplit('/').next()?, alias)))
}
