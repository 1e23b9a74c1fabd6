//! What the writes so far have shown of each object. A call to delete one gives only its id, and not what it frees.

use std::collections::{BTreeSet, HashMap};

use crate::action::{ActionEffect, AwsAction};
use crate::identifiers::{self, AwsName, EC2_ID, Identifier};
use crate::parameters;

#[derive(Clone, Debug, Default)]
pub(crate) struct LedgerEntry {
    /// The noun of the action that made the object.
    pub(crate) noun: Option<String>,
    /// The name that it was given, if this is its id.
    pub(crate) alias: Option<AwsName>,
    /// The objects that the writes of it have named.
    pub(crate) uses: BTreeSet<AwsName>,
    /// The conflict keys of the places that it takes.
    pub(crate) places: Vec<u64>,
}

/// The objects that calls have named. None is ever forgotten, so one that is missing has never been in the account.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger(HashMap<AwsName, LedgerEntry>);

impl Ledger {
    pub(crate) fn get(&self, object: &AwsName) -> Option<&LedgerEntry> {
        self.0.get(object)
    }

    pub(crate) fn note(&mut self, object: AwsName) {
        self.0.entry(object).or_default();
    }

    /// The object that a call makes or removes, as against those that it only refers to.
    pub(crate) fn subjects<'i, 'a>(&self, action: &AwsAction, named: &'i [Identifier<'a>]) -> Vec<&'i Identifier<'a>> {
        let (noun, verb) = (action.noun(), action.verb());
        let was_made_so =
            |it: &Identifier<'_>| self.get(&it.object).is_some_and(|made| made.noun.as_ref() == Some(&noun));
        let is_subject = |it: &&Identifier<'_>| {
            (["Create", "Delete", "Put", "Schedule"].contains(&verb) && it.is_of(&noun))
                || (action.effect() == ActionEffect::Removes && was_made_so(it))
        };
        named.iter().filter(|it| it.is_top_level()).filter(is_subject).collect()
    }

    /// Takes in a write that has succeeded, and that takes these `places`.
    pub(crate) fn learn(&mut self, action: &AwsAction, reply: &[u8], places: &[u64]) {
        let named = identifiers::among(&action.parameters, action);
        let subjects: Vec<AwsName> = self.subjects(action, &named).into_iter().map(|it| it.object.clone()).collect();
        let uses = || named.iter().map(|it| it.object.clone());
        // A security group keeps whatever its rules name.
        let adds_a_rule = action.verb() == "Authorize";
        if action.effect() == ActionEffect::Changes || adds_a_rule {
            for changed in
                named.iter().filter(|it| it.is_top_level() && (adds_a_rule || action.requires(it.parameter.member())))
            {
                self.0.entry(changed.object.clone()).or_default().uses.extend(uses());
            }
        }
        if action.effect() == ActionEffect::Removes {
            return;
        }
        let fields = parameters::of_document(reply);
        let ids = identifiers::among(&fields, action).into_iter().map(|it| it.object);
        let new: Vec<AwsName> = ids.filter(|id| self.get(id).is_none() && uses().all(|used| used != *id)).collect();
        for object in new.into_iter().chain(subjects.iter().cloned()) {
            let alias = if subjects.contains(&object) { None } else { subjects.first().cloned() };
            let entry = self.0.entry(object).or_default();
            (entry.noun, entry.alias, entry.places) = (Some(action.noun()), alias, places.to_vec());
            entry.uses.extend(uses());
        }
    }

    /// Takes in a reply to a read. An account starts with some things, such as its default VPC.
    pub(crate) fn notice(&mut self, action: &AwsAction, reply: &[u8]) {
        if action.service != "ec2" {
            return;
        }
        let text = String::from_utf8_lossy(reply);
        for id in EC2_ID.iter().flat_map(|id| id.find_iter(&text)) {
            self.note(AwsName::new("ec2", &action.place.region, id.as_str()));
        }
    }
}
