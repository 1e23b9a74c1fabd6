//! Why the cloud refuses an operation, given the other objects that are there.

use std::collections::BTreeSet;

use super::constraints::{clash, is_refused};
use super::objects::refusal;
use super::prerequisites::Fit;
use super::{
    CloudClaims, CloudEntry, CloudKey, CloudRefusal, CloudResource, Era, KeyBasis, KeyMatch, ModelledCloud, Provision,
    Tie, class_of,
};
use crate::type_table::{CloudVerb, ProvidingType, SecondCreate, meets, refused_value, texts_at};

pub(super) fn require_valid(resource: &CloudResource) -> Result<(), CloudRefusal> {
    match refused_value(&resource.resource_type, &resource.attributes) {
        Some(refused) => refusal(400, format!("the value of `{}` is not valid", refused.of), refused.rule.clone()),
        None => Ok(()),
    }
}

impl ModelledCloud {
    pub(super) fn require_unused(
        &mut self,
        old: &CloudResource,
        going: &BTreeSet<CloudKey>,
    ) -> Result<(), CloudRefusal> {
        let mut doubts = Vec::new();
        for (key, tie) in going.iter().flat_map(|key| [(key, Tie::Keeps), (key, Tie::Within)]) {
            for user in self.catalogue.users_of(key, tie).filter(|user| !going.contains(user)) {
                let Some(entry) = self.held(user).or(self.leaving.get(user)) else {
                    continue;
                };
                let address = &entry.resource.address;
                match self.refers(entry, tie, key) {
                    Some(KeyMatch::Near) => doubts.push(format!(
                        "{} is destroyed while {address} names it or a namesake; refer to that by its id",
                        old.address
                    )),
                    Some(_) if tie == Tie::Keeps => {
                        let cause = if self.has(user) { "uses it" } else { "has not been cleaned up after" };
                        let rule =
                            format!("{} cannot be deleted while it is in use, and {address} {cause}.", old.address);
                        return refusal(
                            400,
                            format!("the {} is already being used by {}", old.noun(), entry.title()),
                            rule,
                        );
                    }
                    _ => {}
                }
            }
        }
        self.doubts.extend(doubts);
        Ok(())
    }

    /// An update sends only the references that have changed since `old`.
    pub(super) fn require_targets(
        &mut self,
        new: &CloudResource,
        claims: &CloudClaims,
        old: Option<&CloudResource>,
    ) -> Result<(), CloudRefusal> {
        let references = claims.entries().flat_map(|entry| self.catalogue.references(&entry.resource));
        for reference in references.filter(|it| it.tie != Tie::Mentions).collect::<Vec<_>>() {
            let is_as_it_was = |old: &CloudResource| {
                texts_at(&old.attributes, &reference.path) == texts_at(&new.attributes, &reference.path)
            };
            let is_its_own = claims.entries().any(|entry| reference.targets.contains(&entry.key));
            let Some(missing) = reference.targets.iter().find(|it| !self.has(it)) else { continue };
            let Some(target) = self.catalogue.with_key(missing).next().map(|it| &it.entry) else { continue };
            // What a create would only take over may have been there all along.
            let may_be_there = target.again == SecondCreate::Overwrites && !self.deleted.contains(missing);
            if is_its_own || may_be_there || old.is_some_and(is_as_it_was) {
                continue;
            }
            let cause = format!("{} names {} in `{}`", new.address, target.resource.address, reference.path);
            if reference.targets.len() > 1
                || target.basis == KeyBasis::Unknown && reference.targets.iter().any(|it| self.has(it))
            {
                if reference.targets.iter().all(|it| !self.has(it)) || self.deleted.contains(missing) {
                    self.doubts
                        .insert(format!("{cause}, or a namesake, while that is not there; refer to it by its id"));
                }
                continue;
            }
            let state = if self.deleted.contains(missing) { "has been destroyed" } else { "has not been created yet" };
            return refusal(404, format!("{} was not found", target.title()), format!("{cause}, which {state}."));
        }
        Ok(())
    }

    /// `earlier` is what the resource held before an update. A clash that was there then is not the change's.
    pub(super) fn require_unique(
        &self,
        claims: &CloudClaims,
        earlier: Option<&CloudClaims>,
    ) -> Result<(), CloudRefusal> {
        let old = || earlier.into_iter().flat_map(CloudClaims::entries);
        let is_replaced = |key: &CloudKey| {
            old().any(|it| it.key == *key) || claims.lists.iter().any(|list| list.place_of(key) == KeyMatch::Same)
        };
        for entry in claims.entries() {
            let rivals: BTreeSet<&CloudKey> = self.catalogue.rivals(entry).map(|it| &it.entry.key).collect();
            for other in rivals.into_iter().filter(|key| !is_replaced(key)).filter_map(|key| self.held(key)) {
                let is_new = || old().all(|it| clash(&self.catalogue, it, other).is_none());
                if let Some(what) = clash(&self.catalogue, entry, other).filter(|_| is_new()) {
                    let cause = match &other.resource.address {
                        address if *address == entry.resource.address => {
                            format!("under `create_before_destroy` the old {address} still has it")
                        }
                        address => format!("{} asks for it while {address} has it", entry.resource.address),
                    };
                    let message = format!("the {what} of {} conflicts with {}", entry.title(), other.title());
                    return refusal(400, message, format!("Only one object can have this {what}: {cause}."));
                }
            }
        }
        Ok(())
    }

    pub(super) fn require_updatable(&self, old: &CloudResource, new: &CloudResource) -> Result<(), CloudRefusal> {
        let key = self.catalogue.key(old).0;
        let uses_it = |user: &CloudEntry| self.refers(user, Tie::Keeps, &key) == Some(KeyMatch::Same);
        let is_in_use = self.catalogue.users_of(&key, Tie::Keeps).filter_map(|user| self.held(user)).any(uses_it);
        match new.row().iter().flat_map(|row| &row.refused_updates).find(|it| is_refused(it, old, new, is_in_use)) {
            Some(update) => refusal(400, format!("`{}` cannot be changed like this", update.of), update.rule.clone()),
            None => Ok(()),
        }
    }

    pub(super) fn require_unlocked(&self, old: &CloudResource) -> Result<(), CloudRefusal> {
        match self.catalogue.locks_on(old).into_iter().find(|lock| self.has(&lock.entry.key)) {
            Some(lock) => {
                let rule = format!("{} cannot be deleted while {} locks it.", old.address, lock.entry.resource.address);
                refusal(409, format!("the {} is locked by {}", old.noun(), lock.entry.title()), rule)
            }
            None => Ok(()),
        }
    }

    /// Whether a type's resources count at this moment. A vault heeds either its access policies or roles.
    fn is_in_force(&self, by: &ProvidingType, user: &CloudResource) -> bool {
        let mut switches = by.only_if.iter().map(|it| (it, true)).chain(by.unless.iter().map(|it| (it, false)));
        switches.all(|((path, conditions), wanted)| {
            let object = self.catalogue.named_by(user, path).first().and_then(|key| self.held(key));
            object.is_none_or(|it| conditions.iter().any(|own| meets(&it.resource.attributes, own)) == wanted)
        })
    }

    /// Whether the object that decides who may do this is made by the apply, so that nothing outside has a right to it.
    fn has_no_other_source(&self, provision: &Provision<'_>) -> bool {
        let in_force = provision.row.by.iter().filter(|by| self.is_in_force(by, &provision.user));
        let mut deciding =
            in_force.flat_map(|by| by.unless.keys()).flat_map(|it| self.catalogue.named_by(&provision.user, it));
        deciding.any(|key| self.catalogue.with_key(&key).all(|it| it.era != Era::Before))
    }

    pub(super) fn require_provisions(&mut self, user: &CloudResource, verb: CloudVerb) -> Result<(), CloudRefusal> {
        let mut doubts = Vec::new();
        for provision in self.catalogue.all_provisions(user, verb) {
            let (row, least) = (provision.row, if provision.is_sure { Fit::Yes } else { Fit::Maybe });
            let in_force: Vec<_> = row.by.iter().filter(|by| self.is_in_force(by, user)).collect();
            let classes: Vec<String> = row.by.iter().map(|by| class_of(&by.resource_type)).collect();
            let provides = |it: &CloudEntry| {
                classes.contains(&it.key.class)
                    && in_force.iter().any(|by| self.catalogue.fit_of(&it.resource, by, &provision.user) >= least)
            };
            if self.catalogue.is_provided_elsewhere(&provision) || self.present().any(provides) {
                continue;
            }
            let providers: Vec<_> = provision.providers.iter().map(|it| &it.entry).filter(|it| provides(it)).collect();
            let cause = match (providers.iter().find(|it| self.deleted.contains(&it.key)), providers.last()) {
                (Some(gone), _) => format!("{} can go while {} needs it", gone.resource.address, user.address),
                (None, Some(coming)) => format!("{} does not wait for {}", user.address, coming.resource.address),
                (None, None) => {
                    let is_suspect = !provision.providers.is_empty() || self.has_no_other_source(&provision);
                    let doubt =
                        format!("nothing here lets {} be created. {}", user.address, row.rule.trim_end_matches('.'));
                    doubts.extend((is_suspect && verb == CloudVerb::Create).then_some(doubt));
                    continue;
                }
            };
            if provision.is_sure {
                let status = row.error.get(..3).and_then(|digits| digits.parse().ok()).unwrap_or(400);
                let message = row.error.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').to_owned();
                return refusal(status, message, format!("{} Here {cause}.", row.rule));
            }
            doubts.push(format!(
                "{cause}, and may have no other source of what that provides; order the two with `depends_on`"
            ));
        }
        self.doubts.extend(doubts);
        Ok(())
    }
}
