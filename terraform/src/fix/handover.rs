//! Chooses among `moved`, `removed` and `import`, for both the static check and the search for a fix.

use super::Remedy;
use super::blocks::is_importable;
use crate::object;
use crate::plan::{Action, Change, Claim, OnExisting, Side};

/// A resource, with its claim on the object that changes hands. The claim is `None` if the object is not known.
pub(crate) struct Claimant<'p> {
    pub(crate) change: &'p Change,
    pub(crate) claim: Option<Claim>,
}

/// A destroy, and the resource that is to hold what the destroy removes.
pub(crate) struct ObjectHandover<'p> {
    pub(crate) old: Claimant<'p>,
    pub(crate) successor: Option<Claimant<'p>>,
}

impl<'p> Claimant<'p> {
    /// Takes the resource's own object, which for a Helm release is the release and not one of its chart's objects.
    pub(super) fn of(change: &'p Change, side: Side) -> Self {
        Self { change, claim: object::claims(change, side).pop() }
    }

    fn manager(&self) -> Option<&String> {
        self.claim.as_ref()?.manager.as_ref()
    }
}

impl ObjectHandover<'_> {
    /// Returns the remedies to try first: a `moved` block where one will do, and otherwise those of `by_letting_go`.
    pub(crate) fn remedies(&self) -> Vec<Remedy> {
        let old = self.old.change;
        match &self.successor {
            // To another field manager, a move is an update that leaves the old one owning the fields too.
            Some(successor)
                if successor.change.action == Action::Create
                    && successor.change.resource_type == old.resource_type
                    && successor.manager() == self.old.manager() =>
            {
                vec![Remedy::Move { from: old.address.clone(), to: successor.change.address.clone() }]
            }
            _ => self.by_letting_go(),
        }
    }

    /// Returns a `removed` block for the old resource, and then whatever the successor needs to adopt the object.
    pub(super) fn by_letting_go(&self) -> Vec<Remedy> {
        let mut remedies = vec![Remedy::Forget(self.old.change.address.clone())];
        remedies.extend(self.adoption());
        remedies
    }

    fn adoption(&self) -> Option<Remedy> {
        let Claimant { change: successor, claim } = self.successor.as_ref()?;
        let (own, old) = (claim.as_ref()?, self.old.claim.as_ref()?);
        if own.object != old.object {
            let is_a_written_release = successor.resource_type == "helm_release" && successor.action.writes();
            return is_a_written_release.then(|| Remedy::Enable(successor.address.clone(), "take_ownership"));
        }
        let create_would_fail = successor.action == Action::Create && own.on_existing == OnExisting::Fails;
        (create_would_fail && is_importable(successor)).then(|| Remedy::Import(successor.address.clone()))
    }
}
