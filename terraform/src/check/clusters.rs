//! Which cluster or account a resource is in. Equal names in different ones are different objects.

use std::collections::HashMap;

use applyrace_model::providers::{self, ProviderRole};
use indexmap::IndexSet;

use super::location::{self, ConnectionSettings, DECISIVE, ProviderLocator, ProviderSetting};
use crate::graph::Graph;
use crate::plan::{Change, Configuration, GraphPhase, Plan, ProviderBlock, Side};

/// One cluster, one account, or one region of an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ClusterOrAccount {
    location: usize,
    region: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sameness {
    Same,
    Different,
    /// The configurations differ, but may lead to one place.
    Possible,
    /// One resource has left the configuration, and its provider is not known.
    Untraced,
}

/// The span within which a name is unique.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NameScope {
    Cluster,
    Account,
    Region,
}

/// A provider configuration's module, type and alias.
type ProviderKey<'a> = (&'a str, &'a str, Option<&'a str>);

/// Returns each provider whose objects the check can tell apart, with each span within which their names are unique.
fn name_scopes() -> impl Iterator<Item = (NameScope, &'static str)> {
    let in_cluster = providers::with_role(ProviderRole::Cluster).map(|provider| (NameScope::Cluster, provider.name));
    let in_aws = providers::with_role(ProviderRole::Aws)
        .flat_map(|provider| [(NameScope::Account, provider.name), (NameScope::Region, provider.name)]);
    in_cluster.chain(in_aws)
}

pub(crate) struct ClustersAndAccounts<'a> {
    configuration: &'a Configuration,
    graph: Option<&'a Graph>,
    locations: IndexSet<ConnectionSettings>,
    regions: IndexSet<ProviderSetting>,
    by_provider: HashMap<(NameScope, ProviderKey<'a>), ClusterOrAccount>,
    /// Where all configurations of a provider lead, if that is one place.
    only: HashMap<(NameScope, &'a str), ClusterOrAccount>,
    /// For the other providers, the configuration that each node of the graph uses.
    traced: HashMap<&'a str, Vec<TracedProvider<'a>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum TracedProvider<'a> {
    None,
    One(ProviderKey<'a>),
    Several,
}

impl<'a> ClustersAndAccounts<'a> {
    pub(crate) fn new(plan: &'a Plan, graph: Option<&'a Graph>) -> Self {
        let configuration = plan.configuration();
        let (locations, regions, by_provider, only, traced) = Default::default();
        let mut index = Self { configuration, graph, locations, regions, by_provider, only, traced };
        for change in plan.all().chain(plan.reads()) {
            index.regions.extend([Side::Before, Side::After].into_iter().filter_map(|side| own_region(change, side)));
        }
        let locator = ProviderLocator::new(configuration);
        let mut default_cluster: Option<ClusterOrAccount> = None;
        for (scope, provider_type) in name_scopes() {
            let mut distinct = IndexSet::new();
            for (key, location, region) in index.places(&locator, scope, provider_type) {
                let region = if scope == NameScope::Region { Some(region) } else { None };
                if location.values().chain(&region).any(ProviderSetting::varies) {
                    distinct.insert(None);
                    continue;
                }
                let region = region.map(|region| index.regions.insert_full(region).0);
                let mut cluster_or_account =
                    ClusterOrAccount { location: index.locations.insert_full(location).0, region };
                // The default configurations of all the cluster providers are taken for one cluster.
                if scope == NameScope::Cluster && matches!(key, ("", _, None)) {
                    let default = *default_cluster.get_or_insert(cluster_or_account);
                    if index.compare(Some(cluster_or_account), Some(default)) != Sameness::Different {
                        cluster_or_account = default;
                    }
                }
                index.by_provider.insert((scope, key), cluster_or_account);
                distinct.insert(Some(cluster_or_account));
            }
            match (distinct.first(), graph) {
                (Some(&Some(cluster_or_account)), _) if distinct.len() == 1 => {
                    index.only.insert((scope, provider_type), cluster_or_account);
                }
                (_, Some(graph)) => {
                    index.traced.insert(provider_type, trace(graph, provider_type));
                }
                _ => {}
            }
        }
        index
    }

    /// Each configuration of a provider that the plan declares or the graph implies, with its region.
    fn places(
        &self,
        locator: &ProviderLocator,
        scope: NameScope,
        provider_type: &'a str,
    ) -> Vec<(ProviderKey<'a>, ConnectionSettings, ProviderSetting)> {
        let locate = |block| if scope == NameScope::Cluster { locator.cluster(block) } else { locator.account(block) };
        let blocks = self.configuration.providers().filter(|block| block.provider_type == provider_type);
        let mut places: Vec<_> = blocks.map(|block| (key(block), locate(block), location::region(block))).collect();
        let in_graph =
            self.graph.into_iter().flat_map(|graph| graph.nodes().filter_map(|node| provider_node(graph.name(node))));
        let declared: IndexSet<ProviderKey> = places.iter().map(|(key, ..)| *key).collect();
        let implied = in_graph.chain(places.is_empty().then_some(("", provider_type, None)));
        for key in implied.filter(|key| key.1 == provider_type && !declared.contains(key)) {
            // Nothing is known of an alias that the plan does not describe.
            let unknown = key.2.map(|alias| ("host", ProviderSetting::Computed(format!("{}{alias}", key.0))));
            places.push((key, unknown.into_iter().collect(), location::default_region()));
        }
        places
    }

    pub(crate) fn of(&self, change: &Change, side: Side) -> Option<ClusterOrAccount> {
        if providers::is_in_cluster(&change.resource_type) {
            return self.of_provider(NameScope::Cluster, change, side);
        }
        if change.resource_type.starts_with("aws_iam_") {
            return self.of_provider(NameScope::Account, change, side);
        }
        let Some(region) = own_region(change, side) else { return self.of_provider(NameScope::Region, change, side) };
        Some(ClusterOrAccount {
            region: self.regions.get_index_of(&region),
            ..self.of_provider(NameScope::Account, change, side)?
        })
    }

    fn of_provider(&self, scope: NameScope, change: &Change, side: Side) -> Option<ClusterOrAccount> {
        let provider_type = providers::name_in(&change.resource_type);
        if let Some(&cluster_or_account) = self.only.get(&(scope, provider_type)) {
            return Some(cluster_or_account);
        }
        let declared = || self.configuration.provider_of(self.configuration.resource(&change.block())?).map(key);
        let traced = || {
            let graph = self.graph?;
            let phase = if side == Side::Before { GraphPhase::Destroy } else { GraphPhase::Apply };
            let node = graph.node(change, phase).or_else(|| graph.forget_node(change))?;
            if let TracedProvider::One(key) = self.traced.get(provider_type)?[node.0] { Some(key) } else { None }
        };
        let key = if side == Side::Before { traced().or_else(declared) } else { declared().or_else(traced) };
        self.by_provider.get(&(scope, key?)).copied()
    }

    /// What has no region, such as an IAM role, is in every region of its account.
    pub(crate) fn compare(&self, one: Option<ClusterOrAccount>, other: Option<ClusterOrAccount>) -> Sameness {
        let Some((one, other)) = one.zip(other) else { return Sameness::Untraced };
        let differs = |argument: &&str| {
            let settings = self.locations[one.location].get(argument).zip(self.locations[other.location].get(argument));
            settings.is_some_and(|(one, other)| one.contradicts(other))
        };
        let regions = one.region.zip(other.region).filter(|(one, other)| one != other);
        match regions {
            None if one.location == other.location => Sameness::Same,
            Some((one, other)) if self.regions[one].contradicts(&self.regions[other]) => Sameness::Different,
            _ if DECISIVE.iter().any(differs) => Sameness::Different,
            _ => Sameness::Possible,
        }
    }
}

/// From version 6 of the AWS provider, each resource has a region, which overrides the provider's.
fn own_region(change: &Change, side: Side) -> Option<ProviderSetting> {
    let region = change.value(side)["region"].as_str().filter(|region| !region.is_empty())?;
    Some(ProviderSetting::Constant(region.to_owned()))
}

fn key(block: &ProviderBlock) -> ProviderKey<'_> {
    (&block.module, &block.provider_type, block.alias.as_deref())
}

/// Reads `module.a.provider["host/namespace/type"].alias`.
fn provider_node(name: &str) -> Option<ProviderKey<'_>> {
    let (module, rest) =
        name.split_once("provider[\"").filter(|(module, _)| module.is_empty() || module.ends_with('.'))?;
    let (source, alias) = rest.split_once("\"]").filter(|(_, alias)| !alias.contains(' '))?;
    Some((module, source.rsplit_once('/')?.1, alias.strip_prefix('.')))
}

/// An operation's edge to its provider is left out when a longer path implies it.
fn trace<'a>(graph: &'a Graph, provider_type: &str) -> Vec<TracedProvider<'a>> {
    let providers: HashMap<_, _> = (graph.nodes())
        .filter_map(|node| Some((node, provider_node(graph.name(node)).filter(|key| key.1 == provider_type)?)))
        .collect();
    let mut reached = vec![TracedProvider::None; graph.nodes().count()];
    let mut used = reached.clone();
    for node in graph.nodes() {
        let own = providers.get(&node).map_or(TracedProvider::None, |&key| TracedProvider::One(key));
        reached[node.0] = graph.waits_for(node).fold(own, |found, next| match (found, reached[next.0]) {
            (TracedProvider::None, other) | (other, TracedProvider::None) => other,
            (one, other) if one == other => one,
            _ => TracedProvider::Several,
        });
        let direct = graph.waits_for(node).find_map(|next| providers.get(&next));
        used[node.0] = direct.map_or(reached[node.0], |&key| TracedProvider::One(key));
    }
    used
}
