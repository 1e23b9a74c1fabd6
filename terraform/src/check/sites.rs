//! Which cluster or account a resource is in. Equal names in different ones are different objects.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexSet;
use serde_json::Value;

use crate::object::table::{self, CLUSTER_PROVIDERS};
use crate::{Change, Configuration, Graph, Phase, Plan, ProviderBlock, Side};

/// Provider configurations that lead to one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Site(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sameness {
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

#[derive(Clone, PartialEq, Eq, Hash)]
enum Setting {
    Constant(String),
    Computed(String),
}

/// The arguments that say where a provider goes.
type Location = BTreeMap<&'static str, Setting>;

/// A provider configuration's module, type and alias.
type Key<'a> = (&'a str, &'a str, Option<&'a str>);

/// Two constants that differ here mean two places. Two profiles or files may still name one.
const DECISIVE: [&str; 5] = ["host", "config_context", "config_context_cluster", "region", "allowed_account_ids"];

const REALMS: [(Realm, &str); 5] = [
    (Realm::Cluster, "kubernetes"),
    (Realm::Cluster, "kubectl"),
    (Realm::Cluster, "helm"),
    (Realm::Account, "aws"),
    (Realm::Region, "aws"),
];

pub(super) struct Sites<'a> {
    configuration: &'a Configuration,
    graph: Option<&'a Graph>,
    locations: IndexSet<Location>,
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
    pub(super) fn new(plan: &'a Plan, graph: Option<&'a Graph>) -> Self {
        let configuration = plan.configuration();
        let (by_provider, only, traced) = Default::default();
        let mut sites = Self { configuration, graph, locations: IndexSet::new(), by_provider, only, traced };
        let mut default_cluster: Option<Site> = None;
        for (realm, provider_type) in REALMS {
            let blocks = configuration.providers().filter(|block| block.provider_type == provider_type);
            let mut places: Vec<(Key, Location)> =
                blocks.map(|block| (key(block), locate(configuration, block, realm))).collect();
            let in_graph =
                graph.into_iter().flat_map(|graph| graph.nodes().filter_map(|node| provider_node(graph.name(node))));
            let declared: IndexSet<Key> = places.iter().map(|(key, _)| *key).collect();
            let implied = in_graph.chain(places.is_empty().then_some(("", provider_type, None)));
            for key in implied.filter(|key| key.1 == provider_type && !declared.contains(key)) {
                // Nothing is known of an alias that the plan does not describe.
                let unknown = key.2.map(|alias| ("host", Setting::Computed(format!("{}{alias}", key.0))));
                places.push((key, unknown.into_iter().collect()));
            }

            let mut distinct = IndexSet::new();
            for (key, location) in places {
                // OpenTofu's `for_each` makes many configurations of one block, and a plan does not say who uses which.
                if location
                    .values()
                    .any(|setting| matches!(setting, Setting::Computed(text) if text.contains("\"each.")))
                {
                    distinct.insert(None);
                    continue;
                }
                let mut site = Site(sites.locations.insert_full(location).0);
                // The default configurations of the kubernetes, kubectl and helm providers are taken for one cluster.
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

    pub(super) fn of(&self, change: &Change, side: Side) -> Option<Site> {
        let provider_type = table::provider_type(&change.resource_type);
        let realm = match provider_type {
            _ if CLUSTER_PROVIDERS.contains(&provider_type) => Realm::Cluster,
            _ if change.resource_type.starts_with("aws_iam_") => Realm::Account,
            _ => Realm::Region,
        };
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

    pub(super) fn compare(&self, one: Option<Site>, other: Option<Site>) -> Sameness {
        let Some((one, other)) = one.zip(other) else { return Sameness::Untraced };
        let differs = |argument: &&str| {
            let settings = (self.locations[one.0].get(argument), self.locations[other.0].get(argument));
            matches!(settings, (Some(Setting::Constant(one)), Some(Setting::Constant(other))) if one != other)
        };
        match () {
            () if one == other => Sameness::Same,
            () if DECISIVE.iter().any(differs) => Sameness::Different,
            () => Sameness::Possible,
        }
    }
}

fn key(block: &ProviderBlock) -> Key<'_> {
    (&block.module, &block.provider_type, block.alias.as_deref())
}

fn locate(configuration: &Configuration, block: &ProviderBlock, realm: Realm) -> Location {
    // Helm has its arguments in a `kubernetes` block, or from version 3 in an attribute.
    let arguments = block.expressions["kubernetes"].get(0).unwrap_or(&block.expressions);
    let names: &[&'static str] = match realm {
        Realm::Cluster if arguments.get("host").is_some() => &["host"],
        Realm::Cluster => &["config_path", "config_paths", "config_context", "config_context_cluster", "kubernetes"],
        Realm::Account => &["profile", "assume_role", "access_key", "allowed_account_ids"],
        Realm::Region => &["profile", "assume_role", "access_key", "allowed_account_ids", "region"],
    };
    let setting = |expression: &Value| match expression.get("constant_value") {
        Some(Value::String(text)) => Setting::Constant(text.trim_end_matches('/').to_owned()),
        Some(constant) => Setting::Constant(constant.to_string()),
        None => {
            // A variable may be only a part of the expression, but hardly when it holds a whole URL.
            let variable = match expression["references"].as_array().map(Vec::as_slice) {
                Some([Value::String(only)]) if block.module.is_empty() => only.strip_prefix("var."),
                _ => None,
            };
            match variable.and_then(|name| configuration.variable(name)?.as_str()) {
                Some(value) if value.starts_with("https://") => {
                    Setting::Constant(value.trim_end_matches('/').to_owned())
                }
                _ => Setting::Computed(format!("{}{expression}", block.module)),
            }
        }
    };
    names.iter().filter_map(|&name| Some((name, setting(arguments.get(name)?)))).collect()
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
