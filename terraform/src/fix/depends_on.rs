//! Where a `depends_on` has to go to make one resource wait for another, and how to tell the user.

use crate::plan::address;

/// The advice of a static finding, which lists the needed resource first and the dependent one second.
pub(crate) const ADD_DEPENDS_ON: &str = "Add the first resource to the second's depends_on.";

/// One entry of a `depends_on`. Terraform allows it only between two blocks of one module.
#[derive(Default)]
pub(super) struct DependsOn {
    /// The whole address of the block that gets the entry. That is a module call if the instance is inside one.
    pub(super) block: String,
    /// The needed block, as that module refers to it.
    pub(super) entry: String,
}

impl DependsOn {
    /// Returns `None` for two instances of one block, which no entry can order.
    pub(super) fn between(dependent: &str, needed: &str) -> Option<Self> {
        address::siblings(dependent, needed).map(|(block, entry)| Self { block, entry })
    }

    /// Returns the argument as a message quotes it.
    pub(super) fn quoted(&self) -> String {
        format!("`depends_on = [{}]`", self.entry)
    }
}

/// Says how to make the instance `dependent` wait for the instance `needed`, or returns `None` if no `depends_on` can.
pub fn depends_on_advice(dependent: &str, needed: &str) -> Option<String> {
    let depends_on = DependsOn::between(dependent, needed)?;
    Some(format!("add {} to {}", depends_on.quoted(), depends_on.block))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_advice_names_two_blocks_of_one_module() {
        let advice = super::depends_on_advice("module.m.t.a[0]", "module.m.module.n.t.b");
        assert_eq!(advice.unwrap(), "add `depends_on = [module.n]` to module.m.t.a");
        assert_eq!(super::depends_on_advice("t.a[0]", "t.a[1]"), None);
    }
}
