//! The objects that are there at one moment, and what each operation does to them.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};

use super::refusals::require_valid;
use super::{
    Catalogue, CloudClaims, CloudEntry, CloudKey, CloudResource, Era, IdentitySchemas, KeyMatch, OwnedList, Tie,
};
use crate::type_table::{self, CloudVerb, SecondCreate, meets};

/// One call to the model.
#[derive(Clone, Debug)]
pub enum CloudOperation {
    /// Creates the resource.
    Create(CloudResource),
    /// Updates the first version to the second.
    Update(CloudResource, CloudResource),
    /// Destroys the resource.
    Destroy(CloudResource),
    /// Refreshes the resource.
    Read(CloudResource),
    /// Reads a data source.
    LookUp(CloudResource),
    /// Ends what a destroy has left to the service.
    CleanUp(CloudResource),
}

/// Why the cloud would refuse an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CloudRefusal {
    /// The HTTP status.
    pub status: u16,
    /// The error.
    pub message: String,
    /// The rule, and how the change breaks it.
    pub rule: String,
}

/// What comes of an operation that is accepted.
#[derive(Clone, Debug, Default)]
pub struct CloudAnswer {
    /// For a read: whether the object has gone.
    pub is_gone: bool,
    /// For a read: the lists that no longer are as the resource has set them.
    pub drifted: Vec<String>,
    /// Each object that the operation has written, as it was and as it is.
    pub changed: Vec<(Option<CloudEntry>, Option<CloudEntry>)>,
    /// Whether the service has yet to clean up.
    pub is_unfinished: bool,
}

#[derive(Clone)]
struct HeldEntry {
    entry: CloudEntry,
    /// Two resources with equal settings get one made-up id, so one key may stand for several objects.
    copies: usize,
}

/// A cloud, as far as one change goes.
#[derive(Clone, Default)]
pub struct ModelledCloud {
    pub(super) catalogue: Catalogue,
    held: BTreeMap<CloudKey, HeldEntry>,
    /// The objects that have been deleted. One that was never heard of is taken to be there.
    pub(super) deleted: BTreeSet<CloudKey>,
    /// The objects that have been destroyed, and that the service has not cleaned up after.
    pub(super) leaving: BTreeMap<CloudKey, CloudEntry>,
    /// The entries that a list had at the start though its owner lacks them. The change is not to blame for those.
    strays: BTreeSet<(CloudKey, CloudKey)>,
    /// What the objects that the present operation has written were before it.
    written: BTreeMap<CloudKey, Option<CloudEntry>>,
    /// Why the real cloud may have answered otherwise.
    pub doubts: BTreeSet<String>,
}

impl CloudOperation {
    /// The resource, as it is to be or as it was.
    pub fn resource(&self) -> &CloudResource {
        match self {
            Self::Create(it)
            | Self::Update(_, it)
            | Self::Destroy(it)
            | Self::Read(it)
            | Self::LookUp(it)
            | Self::CleanUp(it) => it,
        }
    }

    pub(super) fn verb(&self) -> CloudVerb {
        match self {
            Self::Create(_) => CloudVerb::Create,
            Self::Update(..) => CloudVerb::Update,
            Self::Destroy(_) => CloudVerb::Destroy,
            Self::Read(_) | Self::LookUp(_) => CloudVerb::Read,
            Self::CleanUp(_) => CloudVerb::CleanUp,
        }
    }
}

pub(super) fn refusal<T>(status: u16, message: String, rule: String) -> Result<T, CloudRefusal> {
    Err(CloudRefusal { status, message, rule })
}

/// Equal for two clouds that no plan could tell apart.
impl Hash for ModelledCloud {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for (key, held) in &self.held {
            (key, held.entry.resource.attributes.to_string()).hash(state);
        }
        (Vec::from_iter(self.leaving.keys()), &self.deleted).hash(state);
    }
}

impl ModelledCloud {
    /// The cloud before the apply. `declared` has each resource once for each side of the change that it is on.
    pub fn new(declared: &[(CloudResource, Era)], identities: IdentitySchemas) -> Self {
        let mut cloud = Self { catalogue: Catalogue::new(declared, identities), ..Self::default() };
        let earlier = declared.iter().filter(|(_, era)| *era == Era::Before);
        let claims: Vec<CloudClaims> = earlier.map(|(resource, _)| cloud.catalogue.claims(resource)).collect();
        for entry in claims.iter().flat_map(CloudClaims::entries) {
            cloud.add(entry);
        }
        for list in claims.iter().flat_map(|it| &it.lists) {
            let strays: Vec<CloudKey> = cloud.in_list(list).filter(|key| !list.gives(key)).cloned().collect();
            cloud.strays.extend(strays.into_iter().map(|key| (list.set.clone(), key)));
        }
        cloud
    }

    /// Returns all that the change declares.
    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    /// Whether the object is there.
    pub fn has(&self, key: &CloudKey) -> bool {
        self.held.contains_key(key)
    }

    pub(super) fn held(&self, key: &CloudKey) -> Option<&CloudEntry> {
        self.held.get(key).map(|held| &held.entry)
    }

    /// Returns the objects that are there.
    pub fn present(&self) -> impl Iterator<Item = &CloudEntry> {
        self.held.values().map(|held| &held.entry)
    }

    /// Carries an operation out, unless the cloud would refuse it.
    pub fn carry_out(&mut self, operation: &CloudOperation) -> Result<CloudAnswer, CloudRefusal> {
        if let CloudOperation::Create(new) | CloudOperation::Update(_, new) = operation {
            self.catalogue.learn(new);
        }
        let claims = self.catalogue.claims(operation.resource());
        self.written.clear();
        let mut answer = match operation {
            CloudOperation::Create(new) => self.create(new, &claims),
            CloudOperation::Update(old, new) => self.update(old, new, &claims),
            CloudOperation::Destroy(old) => self.destroy(old, &claims),
            CloudOperation::Read(resource) => self.read(resource, &claims),
            CloudOperation::LookUp(_) => self.look_up(&claims),
            CloudOperation::CleanUp(old) => {
                self.require_provisions(old, CloudVerb::CleanUp)?;
                claims.own.and_then(|own| self.leaving.remove(&own.key));
                Ok(CloudAnswer::default())
            }
        }?;
        for (key, before) in std::mem::take(&mut self.written) {
            answer.changed.push((before, self.held.get(&key).map(|held| held.entry.clone())));
        }
        Ok(answer)
    }

    fn create(&mut self, new: &CloudResource, claims: &CloudClaims) -> Result<CloudAnswer, CloudRefusal> {
        require_valid(new)?;
        self.require_targets(new, claims, None)?;
        self.require_provisions(new, CloudVerb::Create)?;
        if let Some(own) = claims.own.as_ref().filter(|own| own.again == SecondCreate::Fails) {
            let title = own.title();
            if let Some(HeldEntry { entry: other, .. }) = self.held.get(&own.key) {
                let cause = match &other.resource.address {
                    address if *address == new.address => {
                        "under `create_before_destroy` the old one is still there".to_owned()
                    }
                    address => format!("{} is the same object as {address}", new.address),
                };
                return refusal(
                    409,
                    format!("{title} already exists"),
                    format!("Only one {} can have this name: {cause}.", own.resource.noun()),
                );
            } else if self.deleted.contains(&own.key) && new.row().is_some_and(|row| row.stays_reserved) {
                let rule =
                    format!("The name of a deleted {} cannot be used again for a long time.", own.resource.noun());
                return refusal(409, format!("{title} already exists"), rule);
            }
        }
        self.require_unique(claims, None)?;
        if let Some(own) = &claims.own {
            self.add(own);
        }
        for list in &claims.lists {
            self.set_list(list, &list.members);
        }
        Ok(CloudAnswer::default())
    }

    fn update(
        &mut self,
        old: &CloudResource,
        new: &CloudResource,
        claims: &CloudClaims,
    ) -> Result<CloudAnswer, CloudRefusal> {
        let earlier = self.catalogue.claims(old);
        if let Some(own) = earlier.own.as_ref().filter(|own| self.is_gone(own) && own.again != SecondCreate::Overwrites)
        {
            let rule = format!("{} is updated after another operation has deleted its object.", new.address);
            return refusal(404, format!("{} was not found", own.title()), rule);
        }
        if require_valid(old).is_ok() {
            require_valid(new)?;
        }
        self.require_targets(new, claims, Some(old))?;
        self.require_provisions(new, CloudVerb::Update)?;
        self.require_unique(claims, Some(&earlier))?;
        self.require_updatable(old, new)?;
        for dropped in earlier
            .members()
            .filter(|it| self.has(&it.key) && claims.members().all(|kept| kept.key != it.key))
            .collect::<Vec<_>>()
        {
            self.require_unused(&dropped.resource, &[dropped.key.clone()].into())?;
        }
        if let Some((before, after)) = earlier.own.as_ref().zip(claims.own.as_ref()) {
            self.take(&before.key);
            self.add(after);
        }
        // A list that is left as it was is sent as the last refresh has found it.
        let is_edited = |list: &&OwnedList| old.attributes[&list.attribute] != new.attributes[&list.attribute];
        for list in earlier.lists.iter().filter(|list| claims.lists.iter().all(|it| it.set != list.set)) {
            self.set_list(list, &[]);
        }
        for list in
            claims.lists.iter().filter(|list| is_edited(list) || earlier.lists.iter().all(|it| it.set != list.set))
        {
            self.set_list(list, &list.members);
        }
        Ok(CloudAnswer::default())
    }

    fn destroy(&mut self, old: &CloudResource, claims: &CloudClaims) -> Result<CloudAnswer, CloudRefusal> {
        let mut answer = CloudAnswer::default();
        if let Some(guard) = type_table::guards_of(&old.resource_type).find(|it| meets(&old.attributes, it)) {
            let rule = format!(
                "{} is destroyed while its state has `{guard}`; turn that off in an earlier apply.",
                old.address
            );
            return refusal(400, format!("the {} is protected from deletion", old.noun()), rule);
        } else if old.is_spared() || claims.own.as_ref().is_some_and(|own| self.is_gone(own)) {
            return Ok(answer);
        }
        self.require_provisions(old, CloudVerb::Destroy)?;
        self.require_unlocked(old)?;
        if let Some(own) = claims.own.as_ref().filter(|own| self.held.get(&own.key).is_none_or(|it| it.copies == 1)) {
            let going = self.with_contents(&own.key);
            self.require_unused(old, &going)?;
            for key in going.iter().filter(|key| **key != own.key) {
                self.remove(key);
            }
        }
        if let Some(own) = &claims.own {
            self.take(&own.key);
            answer.is_unfinished = old.row().is_some_and(|row| row.cleans_up_later);
            self.leaving.extend(answer.is_unfinished.then(|| (own.key.clone(), own.clone())));
        }
        for list in &claims.lists {
            self.set_list(list, &[]);
        }
        Ok(answer)
    }

    fn read(&mut self, resource: &CloudResource, claims: &CloudClaims) -> Result<CloudAnswer, CloudRefusal> {
        if claims.own.as_ref().is_some_and(|own| self.is_gone(own)) {
            return Ok(CloudAnswer { is_gone: true, ..CloudAnswer::default() });
        }
        self.require_provisions(resource, CloudVerb::Read)?;
        let has_drifted = |list: &&OwnedList| {
            let is_new = |key: &CloudKey| !list.gives(key) && !self.strays.contains(&(list.set.clone(), key.clone()));
            list.members.iter().any(|member| self.is_gone(member)) || self.in_list(list).any(is_new)
        };
        let drifted = claims.lists.iter().filter(has_drifted).map(|list| list.attribute.clone()).collect();
        Ok(CloudAnswer { drifted, ..CloudAnswer::default() })
    }

    fn look_up(&self, claims: &CloudClaims) -> Result<CloudAnswer, CloudRefusal> {
        let sought = claims.own.as_ref().filter(|own| own.again == SecondCreate::Fails && !self.has(&own.key));
        match sought.and_then(|own| self.catalogue.with_key(&own.key).next()) {
            Some(declared) => {
                let rule =
                    format!("A data source looks for {} while that is not there.", declared.entry.resource.address);
                refusal(404, format!("{} was not found", declared.entry.title()), rule)
            }
            None => Ok(CloudAnswer::default()),
        }
    }

    fn is_gone(&self, entry: &CloudEntry) -> bool {
        self.deleted.contains(&entry.key) && !self.has(&entry.key)
    }

    fn note_write(&mut self, key: &CloudKey) {
        self.written.entry(key.clone()).or_insert_with(|| self.held.get(key).map(|held| held.entry.clone()));
    }

    fn add(&mut self, entry: &CloudEntry) {
        self.note_write(&entry.key);
        let held = self.held.entry(entry.key.clone()).or_insert(HeldEntry { entry: entry.clone(), copies: 0 });
        held.copies = if entry.again == SecondCreate::Another { held.copies + 1 } else { 1 };
        held.entry = entry.clone();
    }

    /// Adds an entry of a list, or gives it its new settings.
    fn take_over(&mut self, member: &CloudEntry) {
        match self.held.get_mut(&member.key) {
            Some(held) => held.entry = member.clone(),
            None => self.add(member),
        }
    }

    /// Removes one of the objects with this key.
    fn take(&mut self, key: &CloudKey) {
        match self.held.get_mut(key) {
            Some(held) if held.copies > 1 => held.copies -= 1,
            _ => self.remove(key),
        }
    }

    fn remove(&mut self, key: &CloudKey) {
        self.note_write(key);
        self.held.remove(key);
        self.deleted.insert(key.clone());
    }

    pub(super) fn in_list<'c>(&'c self, list: &'c OwnedList) -> impl Iterator<Item = &'c CloudKey> {
        let of_class = self.held.range(list.set.without_parts()..).take_while(|(key, _)| key.class == list.set.class);
        of_class.map(|(key, _)| key).filter(|key| list.place_of(key) == KeyMatch::Same)
    }

    fn set_list(&mut self, list: &OwnedList, members: &[CloudEntry]) {
        let kept: BTreeSet<&CloudKey> = members.iter().map(|member| &member.key).collect();
        for key in self.in_list(list).filter(|key| !kept.contains(key)).cloned().collect::<Vec<_>>() {
            self.remove(&key);
        }
        for member in members {
            if self.held(&member.key).is_none_or(|it| it.resource.address == member.resource.address) {
                self.take_over(member);
            }
        }
    }

    /// Returns an object with all that is deleted with it.
    pub(super) fn with_contents(&self, key: &CloudKey) -> BTreeSet<CloudKey> {
        let (mut going, mut waiting) = (BTreeSet::from([key.clone()]), vec![key.clone()]);
        while let Some(container) = waiting.pop() {
            for user in self.catalogue.users_of(&container, Tie::Within).filter(|user| self.has(user)) {
                let still_is =
                    self.refers(&self.held[user].entry, Tie::Within, &container).is_some_and(|it| it == KeyMatch::Same);
                if still_is && going.insert(user.clone()) {
                    waiting.push(user.clone());
                }
            }
        }
        going
    }

    /// Whether an object has such a reference to the target, and if so, whether it can mean no other.
    pub(super) fn refers(&self, user: &CloudEntry, tie: Tie, target: &CloudKey) -> Option<KeyMatch> {
        let references = self.catalogue.references(&user.resource).into_iter();
        let fitting = references.filter(|it| it.tie == tie && it.targets.contains(target));
        fitting.map(|it| if it.targets.len() == 1 { KeyMatch::Same } else { KeyMatch::Near }).min()
    }
}
