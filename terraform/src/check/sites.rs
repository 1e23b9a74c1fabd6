//! Which cluster or account a resource is in. Equal names in different ones are different objects.

use std::collections::HashMap;

use applyrace_model::providers::{self, ProviderRole};
use indexmap::IndexSet;

use super::location::{self, DECISIVE, Location, Locator, Setting};
use crate::graph::Graph;
use crate::plan::{Change, Configuration, Phase, Plan, ProviderBlock, Side};

/// One cluster, one account, or one region of an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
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
enum Realm {
    Cluster,
    Account,
    Region,
}

/// A provider configuration's module, type and alias.
type Key<'a> = (&'a str, &'a str, Option<&'a str>);

/// Returns each provider whose objects the check can tell apart, with each span within which their names are unique.
fn realms() -> impl Iterator<Item = (Realm, &'static str)> {
    let in_cluster = providers::with_role(ProviderRole::Cluster).map(|provider| (Realm::Cluster, provider.name));
    let in_aws = providers::with_role(ProviderRole::Aws)
        .flat_map(|provider| [(Realm::Account, provider.name), (Realm::Region, provider.name)]);
    in_cluster.chain(in_aws)
}

pub(crate) struct Sites<'a> {
    configuration: &'a Configuration,
    graph: Option<&'a Graph>,
    locations: IndexSet<Location>,
    regions: IndexSet<Setting>,
    by_provider: HashMap<(Realm, Key<'a>), Site>,
    /// Where all configurations of a provider lead, if that is one place.
    only: HashMap<(Realm, &'a str), Site>,
    /// For the other providers, the configuration that each node of the graph uses.
    traced: HashMap<&'a str, Vec<Trace<'a>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Trace<'a> {
    None,
    One(Key<'a>),
    Several,
}

impl<'a> Sites<'a> {
    pub(crate) fn new(plan: &'a Plan, graph: Option<&'a Graph>) -> Self {
        let configuration = plan.configuration();
        let (locations, regions, by_provider, only, traced) = Default::default();
        let mut sites = Self { configuration, graph, locations, regions, by_provider, only, traced };
        for change in plan.all().chain(plan.reads()) {
            sites.regions.extend([Side::Before, Side::After].into_iter().filter_map(|side| own_region(change, side)));
        }
        let locator = Locator::new(configuration);
        let mut default_cluster: Option<Site> = None;
        for (realm, provider_type) in realms() {
            let mut distinct = IndexSet::new();
            for (key, location, region) in sites.places(&locator, realm, provider_type) {
                let region = if realm == Realm::Region { Some(region) } else { None };
                if location.values().chain(&region).any(Setting::varies) {
                    distinct.insert(None);
                    continue;
                }
                let region = region.map(|region| sites.regions.insert_full(region).0);
                let mut site = Site { location: sites.locations.insert_full(location).0, region };
                // The default configurations of all the cluster providers are taken for one cluster.
                if realm == Realm::Cluster && matches!(key, ("", _, None)) {
                    let default = *default_cluster.get_or_insert(site);
                    if sites.compare(Some(site), Some(default)) != Sameness::Different {
                        site = default;
                    }
                }
                sites.by_provider.insert((realm, key), site);
                distinct.insert(Some(site));
            }
            match (distinct.first(), graph) {
                (Some(&Some(site)), _) if distinct.len() == 1 => drop(sites.only.insert((realm, provider_type), site)),
                (_, Some(graph)) => drop(sites.traced.insert(provider_type, trace(graph, provider_type))),
                _ => {}
            }
        }
        sites
    }

    /// Each configuration of a provider that the plan declares or the graph implies, with its region.
    fn places(&self, locator: &Locator, realm: Realm, provider_type: &'a str) -> Vec<(Key<'a>, Location, Setting)> {
        let locate = |block| if realm == Realm::Cluster { locator.cluster(block) } else { locator.account(block) };
        let blocks = self.configuration.providers().filter(|block| block.provider_type == provider_type);
        let mut places: Vec<_> = blocks.map(|block| (key(block), locate(block), location::region(block))).collect();
        let in_graph =
            self.graph.into_iter().flat_map(|graph| graph.nodes().filter_map(|node| provider_node(graph.name(node))));
        let declared: IndexSet<Key> = places.iter().map(|(key, ..)| *key).collect();
        let implied = in_graph.chain(places.is_empty().then_some(("", provider_type, None)));
        for key in implied.filter(|key| key.1 == provider_type && !declared.contains(key)) {
            // Nothing is known of an alias that the plan does not describe.
            let unknown = key.2.map(|alias| ("host", Setting::Computed(format!("{}{alias}", key.0))));
            places.push((key, unknown.into_iter().collect(), location::default_region()));
        }
        places
    }

    pub(crate) fn of(&self, change: &Change, side: Side) -> Option<Site> {
        if providers::is_in_cluster(&change.resource_type) {
            return self.of_provider(Realm::Cluster, change, side);
        }
        if change.resource_type.starts_with("aws_iam_") {
            return self.of_provider(Realm::Account, change, side);
        }
        let Some(region) = own_region(change, side) else { return self.of_provider(Realm::Region, change, side) };
        Some(Site { region: self.regions.get_index_of(&region), ..self.of_provider(Realm::Account, change, side)? })
    }

    fn of_provider(&self, realm: Realm, change: &Change, side: Side) -> Option<Site> {
        let provider_type = providers::name_in(&change.resource_type);
        if let Some(&site) = self.only.get(&(realm, provider_type)) {
            return Some(site);
        }
        let declared = || self.configuration.provider_of(self.configuration.resource(&change.block())?).map(key);
        let traced = || {
            let graph = self.graph?;
            let phase = if side == Side::Before { Phase::Destroy } else { Phase::Apply };
            let node = graph.node(change, phase).or_else(|| graph.forget_node(change))?;
            if let Trace::One(key) = self.traced.get(provider_type)?[node.0] { Some(key) } else { None }
        };
        let key = if side == Side::Before { traced().or_else(declared) } else { declared().or_else(traced) };
        self.by_provider.get(&(realm, key?)).copied()
    }

    /// What has no region, such as an IAM role, is in every region of its account.
    pub(crate) fn compare(&self, one: Option<Site>, other: Option<Site>) -> Sameness {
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
fn own_region(change: &Change, side: Side) -> Option<Setting> {
    let region = change.value(side)["region"].as_str().filter(|region| !region.is_empty())?;
    Some(Setting::Constant(region.to_owned()))
}

fn key(block: &ProviderBlock) -> Key<'_> {
    (&block.module, &block.provider_type, block.alias.as_deref())
}

/// Reads `module.a.provider["host/namespace/type"].alias`.
fn provider_node(name: &str) -> Option<Key<'_>> {
    let (module, rest) =
        name.split_once("provider[\"").filter(|(module, _)| module.is_empty() || module.ends_with('.'))?;
    let (source, alias) = rest.split_once("\"]").filter(|(_, alias)| !alias.contains(' '))?;
    Some((module, source.rsplit_once('/')?.1, alias.strip_prefix('.')))
}

/// An operation's edge to its provider is left out when a longer path implies it.
fn trace<'a>(graph: &'a Graph, provider_type: &str) -> Vec<Trace<'a>> {
    let providers: HashMap<_, _> = (graph.nodes())
        .filter_map(|node| Some((node, provider_node(graph.name(node)).filter(|key| key.1 == provider_type)?)))
        .collect();
    let mut reached = vec![Trace::None; graph.nodes().count()];
    let mut used = reached.clone();
    for node in graph.nodes() {
        let own = providers.get(&node).map_or(Trace::None, |&key| Trace::One(key));
        reached[node.0] = graph.waits_for(node).fold(own, |found, next| match (found, reached[next.0]) {
            (Trace::None, other) | (other, Trace::None) => other,
            (one, other) if one == other => one,
            _ => Trace::Several,
        });
        let direct = graph.waits_for(node).find_map(|next| providers.get(&next));
        used[node.0] = direct.map_or(reached[node.0], |&key| Trace::One(key));
    }
    used
}
