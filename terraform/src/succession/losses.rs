//! The data and the identities that a plan deletes, although the configuration goes on asking for them.

use std::collections::{HashMap, HashSet};
use std::fmt;

use applyrace_model::providers::is_in_cluster;
use applyrace_model::type_table::{self, Holding};
use applyrace_model::words::some_of;
use applyrace_model::{ObjectId, known};

use super::{
    Kinship, Successions, goes, holds_data, is_spared, is_unknown, own_object, row_of, settings, title, title_of,
    volumes,
};
use crate::object::body::{Body, Path};
use crate::object::{self};
use crate::plan::{Action, Change, Extent, Plan, Side, VolumeFate};

const RECLAIM_POLICY: Path = Path::new("spec.persistent_volume_reclaim_policy", "spec.persistentVolumeReclaimPolicy");
const VOLUME_NAME: Path = Path::new("spec.volume_name", "spec.volumeName");

/// How an object comes to be lost.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LossCause {
    /// Its resource is replaced, because of these arguments if any.
    Replaced(Vec<String>),
    /// Its resource is destroyed, and the one at this address is created in its place.
    Succeeded(String),
    /// It goes with the object of the resource at this address.
    GoesWith(String),
    /// Its chart or its StatefulSet gives it another name, and deletes it.
    Dropped,
    /// Its StatefulSet comes to use a claim of another name.
    Abandoned,
    /// It is destroyed beside too many creates of its type to tell whether one of them takes its place.
    Undecided,
}

/// One object that is lost.
#[derive(Clone, Debug)]
pub struct PlannedLoss<'p> {
    /// The resource that holds the object.
    pub change: &'p Change,
    /// The resource that takes its place at another address, and why it is taken to.
    pub successor: Option<(&'p Change, Kinship)>,
    /// What the object is called. It has no sensitive name in it.
    pub title: String,
    /// The object, if it is in a cluster.
    pub object: Option<ObjectId>,
    /// What goes with it, or `None` if it is not known whether anything does.
    pub holding: Option<Holding>,
    /// How it comes to be lost.
    pub cause: LossCause,
}

/// All that a plan deletes of what holds data.
#[derive(Debug, Default)]
pub struct PlannedLosses<'p> {
    /// What the configuration goes on asking for.
    pub lost: Vec<PlannedLoss<'p>>,
    /// What has simply left the configuration, each with its title.
    pub removed: Vec<(&'p Change, String)>,
}

impl fmt::Display for LossCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Replaced(arguments) if arguments.is_empty() => f.write_str("is replaced"),
            Self::Replaced(arguments) => write!(f, "is replaced because of {}", some_of(arguments)),
            Self::Succeeded(successor) => write!(f, "is destroyed, and {successor} is created in its place"),
            Self::GoesWith(container) => write!(f, "is deleted with {container}"),
            Self::Dropped => f.write_str("deletes its claim, and starts with a new one"),
            Self::Abandoned => f.write_str("leaves its claim behind, and starts with a new one"),
            Self::Undecided => f.write_str("is destroyed beside too many creates of its type to tell if it is renamed"),
        }
    }
}

impl LossCause {
    fn of(old: &Change, new: &Change) -> Self {
        if old.address != new.address {
            return Self::Succeeded(new.address.clone());
        }
        // Only the argument is named, since a key within it may be sensitive.
        let mut arguments: Vec<String> =
            old.replace_paths.iter().filter_map(|path| path[0].as_str()).map(str::to_owned).collect();
        arguments.sort();
        arguments.dedup();
        Self::Replaced(arguments)
    }
}

/// The objects that go, and may take others with them.
struct Containers<'p> {
    plan: &'p Plan,
    namespaces: HashMap<String, Vec<&'p Change>>,
    /// By type, and by each text that another resource may name them with.
    others: HashMap<(&'p str, &'p str), &'p Change>,
}

impl<'p> Containers<'p> {
    fn of(plan: &'p Plan) -> Self {
        let mut containers = Self { plan, namespaces: HashMap::new(), others: HashMap::new() };
        for change in plan.changes().iter().filter(|it| it.deposed.is_none() && goes(it) && !is_spared(it)) {
            for claim in object::claims(change, Side::Before) {
                if claim.object.is(&known::NAMESPACE) && claim.extent == Extent::Whole {
                    containers.namespaces.entry(claim.object.name().to_owned()).or_default().push(change);
                }
            }
            let own_name = type_table::row(&change.resource_type).and_then(|row| row.key.last());
            for handle in ["id", "arn"].into_iter().chain(own_name.map(String::as_str)) {
                let text = change.before[handle].as_str();
                containers.others.extend(text.map(|text| ((change.resource_type.as_str(), text), change)));
            }
        }
        containers
    }

    /// Returns the resource that deletes the namespace which `object` of `tenant` is in.
    fn namespace_of(&self, object: &ObjectId, tenant: &Change) -> Option<&'p Change> {
        let candidates = self.namespaces.get(object.namespace.as_deref()?)?;
        candidates.iter().copied().find(|namespace| self.share_a_cluster(namespace, tenant))
    }

    /// Each cluster has providers with an alias of its own. A resource that has left the configuration has none.
    fn share_a_cluster(&self, namespace: &Change, tenant: &Change) -> bool {
        let configuration = self.plan.configuration();
        let alias = |it: &Change| Some(&configuration.provider_of(configuration.resource(&it.block())?)?.alias);
        match alias(namespace).zip(alias(tenant)) {
            _ if self.plan.stored_dependencies(&tenant.address).contains(&namespace.block()) => true,
            Some((one, other)) => one == other,
            None => configuration.providers().all(|it| it.alias.is_none() || !is_in_cluster(&it.provider_type)),
        }
    }

    fn around(&self, change: &'p Change) -> Option<&'p Change> {
        if is_in_cluster(&change.resource_type) {
            return self.namespace_of(&own_object(change, Side::Before)?, change);
        }
        let mut containers = type_table::containers_of(&change.resource_type).filter_map(|(argument, container)| {
            self.others.get(&(container.as_str(), change.before[argument].as_str()?)).copied()
        });
        containers.find(|container| container.address != change.address)
    }
}

struct LossSearch<'p> {
    containers: Containers<'p>,
    /// The volumes whose disks outlive their claims.
    retained: HashMap<String, &'p Change>,
    /// The claims that some resource holds after the apply.
    claimed: HashSet<ObjectId>,
    losses: PlannedLosses<'p>,
}

/// A volume that somebody has made by hand is kept unless it says otherwise.
fn is_retained(volume: &Change) -> bool {
    !matches!(Body::of(volume, Side::Before).text(RECLAIM_POLICY), Some("Delete" | "Recycle"))
}

impl<'p> PlannedLosses<'p> {
    /// `successions` are those of `plan`.
    pub fn of(plan: &'p Plan, successions: &Successions<'p>) -> Self {
        let existing = || plan.all().filter(|change| change.deposed.is_none() && change.action != Action::Create);
        if !existing().any(|change| change.action.destroys() || change.action == Action::Update) {
            return Self::default();
        }
        let (retained, claimed, losses) = Default::default();
        let mut search = LossSearch { containers: Containers::of(plan), retained, claimed, losses };
        for change in plan.all().filter(|change| is_in_cluster(&change.resource_type)) {
            let volume = own_object(change, Side::Before).filter(|it| it.is(&known::VOLUME) && is_retained(change));
            search.retained.extend(volume.map(|volume| (volume.name().to_owned(), change)));
            search.claimed.extend(volumes::of(change, Side::After).into_iter().map(|volume| volume.claim));
            search.claimed.extend(own_object(change, Side::After).filter(|object| object.is(&known::VOLUME_CLAIM)));
        }
        let pairs: HashMap<&String, _> = successions.pairs.iter().map(|pair| (&pair.old.address, pair)).collect();
        let undecided: HashSet<&String> = successions.undecided.iter().map(|change| &change.address).collect();
        for change in existing() {
            let successor = match pairs.get(&change.address) {
                Some(pair) if goes(change) => Some((pair.new, pair.kinship)),
                _ if goes(change) => None,
                _ => Some((change, Kinship::SameObject)),
            };
            if undecided.contains(&change.address) && super::may_hold_data(change) {
                search.losses.lost.push(PlannedLoss { holding: None, ..loss(change, None, LossCause::Undecided) });
            } else {
                search.judge_own_object(change, successor);
                search.judge_volumes(change, successor);
            }
        }
        search.losses
    }
}

fn loss<'p>(change: &'p Change, successor: Option<(&'p Change, Kinship)>, cause: LossCause) -> PlannedLoss<'p> {
    PlannedLoss {
        change,
        successor: successor.filter(|(new, _)| new.address != change.address),
        title: title(change),
        object: if is_in_cluster(&change.resource_type) { own_object(change, Side::Before) } else { None },
        holding: super::holding(change),
        cause,
    }
}

impl<'p> LossSearch<'p> {
    /// `successor` is the resource itself if its object is meant to stay.
    fn judge_own_object(&mut self, change: &'p Change, successor: Option<(&'p Change, Kinship)>) {
        let holds_data = holds_data(change);
        if !(holds_data || goes(change) && is_unknown(change)) || self.has_its_data_elsewhere(change, successor) {
            return;
        }
        let is_claimed_again = || own_object(change, Side::Before).is_some_and(|it| self.claimed.contains(&it));
        let cause = match (successor, self.containers.around(change)) {
            (_, Some(container)) if !goes(change) || is_spared(change) => {
                LossCause::GoesWith(container.address.clone())
            }
            _ if !goes(change) || is_spared(change) => return,
            (Some((new, _)), _) => LossCause::of(change, new),
            (None, _) if is_claimed_again() => LossCause::Dropped,
            (None, _) => return self.losses.removed.extend(holds_data.then(|| (change, title(change)))),
        };
        self.losses.lost.push(loss(change, successor, cause));
    }

    /// Whether it is a replica on both sides, a volume whose disk stays, or a claim that is bound to such a volume again.
    fn has_its_data_elsewhere(&self, change: &Change, successor: Option<(&Change, Kinship)>) -> bool {
        match own_object(change, Side::Before) {
            Some(object) if object.is(&known::VOLUME) => is_retained(change),
            Some(object) if object.is(&known::VOLUME_CLAIM) => {
                let body = Body::of(change, Side::Before);
                let volume = body.text(VOLUME_NAME).and_then(|name| self.retained.get_key_value(name));
                // A volume that goes too may come back under another name, over the same disk.
                let is_bound_again = |(new, _)| {
                    let body = Body::of(new, Side::After);
                    let named = body.text(VOLUME_NAME).filter(|name| !name.is_empty());
                    named.zip(volume).is_some_and(|(name, (old, volume))| name == old || goes(volume))
                };
                volume.is_some() && successor.is_none_or(is_bound_again)
            }
            _ => row_of(change).into_iter().flat_map(|row| &row.copies).any(|condition| {
                let argument = condition.split('=').next().unwrap_or_default();
                let is_one_too = |(new, _): (&Change, _)| {
                    settings::meets(&new.after, condition)
                        || new.after_unknown[argument] == true && self.sets(new, argument)
                };
                settings::meets(&change.before, condition) && successor.is_none_or(is_one_too)
            }),
        }
    }

    fn sets(&self, change: &Change, argument: &str) -> bool {
        let block = self.containers.plan.configuration().resource(&change.block());
        block.is_some_and(|block| block.expressions.get(argument).is_some())
    }

    fn judge_volumes(&mut self, change: &'p Change, successor: Option<(&'p Change, Kinship)>) {
        let before = volumes::of(change, Side::Before);
        if before.is_empty() {
            return;
        }
        let after = successor.map(|(new, _)| volumes::of(new, Side::After)).unwrap_or_default();
        let starts_anew = after.iter().any(|new| before.iter().all(|old| old.claim != new.claim));
        // With no chart for the new release, nothing says that a claim has left it.
        let is_unclear =
            successor.is_some_and(|(new, _)| new.charts.is_some() && new.trusted_chart(Side::After).is_none());
        let is_sensitive = object::claims(change, Side::Before).iter().any(|claim| claim.sensitive);
        for volume in &before {
            let is_kept = after.iter().any(|new| new.claim == volume.claim) || is_unclear && !goes(change);
            let is_wanted = is_kept || starts_anew || self.claimed.contains(&volume.claim);
            let is_deleted = volume.fate == VolumeFate::Deleted && (goes(change) || !is_kept) && !is_spared(change);
            let (title, namespace) =
                (title_of(&volume.claim, is_sensitive), self.containers.namespace_of(&volume.claim, change));
            let cause = match (successor, namespace) {
                (Some((new, _)), _) if is_deleted && goes(change) => LossCause::of(change, new),
                (Some(_), Some(namespace)) => LossCause::GoesWith(namespace.address.clone()),
                _ if is_deleted && is_wanted => LossCause::Dropped,
                _ if volume.fate == VolumeFate::Abandoned && !is_kept && starts_anew => LossCause::Abandoned,
                _ if is_deleted || namespace.is_some() => {
                    self.losses.removed.push((change, title));
                    continue;
                }
                _ => continue,
            };
            let (object, holding) = (Some(volume.claim.clone()), Some(Holding::Data));
            self.losses.lost.push(PlannedLoss { title, object, holding, ..loss(change, successor, cause) });
        }
    }
}
