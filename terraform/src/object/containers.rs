//! Which objects go when another is deleted.

use applyrace_model::{ObjectId, System, known};

use super::aws_object;
use super::table::{
    ACCESS_ENTRY, ACCESS_POLICY, ADD_ON, CLUSTER, FARGATE_PROFILE, NODE_GROUP, ROLE, ROLE_ATTACHMENT, ROLE_POLICY,
};

/// How a container's name follows from the parts of the name of what is in it.
#[derive(Clone, Copy)]
enum Naming {
    /// The container's name is this many of the first parts.
    First(usize),
    /// The second part is its ARN.
    RoleArn,
}

/// A kind, and the kind that it is deleted with.
const IN_AWS: [(&str, &str, Naming); 10] = [
    (ACCESS_POLICY, ACCESS_ENTRY, Naming::First(2)),
    (ACCESS_POLICY, CLUSTER, Naming::First(1)),
    (ACCESS_ENTRY, CLUSTER, Naming::First(1)),
    (ADD_ON, CLUSTER, Naming::First(1)),
    (NODE_GROUP, CLUSTER, Naming::First(1)),
    (FARGATE_PROFILE, CLUSTER, Naming::First(1)),
    // EKS keeps the role's id, so an entry is still listed, but dead, when its ARN is a new role's.
    (ACCESS_ENTRY, ROLE, Naming::RoleArn),
    (ACCESS_POLICY, ROLE, Naming::RoleArn),
    (ROLE_ATTACHMENT, ROLE, Naming::First(1)),
    (ROLE_POLICY, ROLE, Naming::First(1)),
];

/// The objects whose deletion takes this one with it. Some may not exist.
pub(crate) fn of(object: &ObjectId) -> Vec<ObjectId> {
    let kind = &object.kind;
    if kind.system == System::Aws {
        let rows = IN_AWS.iter().filter(|(inner, ..)| *inner == kind.name);
        return rows.filter_map(|&(_, outer, naming)| Some(aws_object(outer, &naming.apply(object.name())?))).collect();
    }
    let mut containers: Vec<ObjectId> = object.namespace.as_deref().map(known::namespace).into_iter().collect();
    if kind.group.contains('.') {
        // A definition is named after the kind's plural.
        let word = kind.name.to_lowercase();
        let plurals = [format!("{word}s"), format!("{word}es"), format!("{}ies", word.trim_end_matches('y')), word];
        let names = plurals.map(|plural| format!("{plural}.{}", kind.group));
        containers.extend(names.map(|name| ObjectId::one(&known::DEFINITION, None, &name)));
    }
    containers
}

impl Naming {
    fn apply(self, name: &str) -> Option<String> {
        let mut parts = name.split(' ');
        match self {
            Self::First(count) => Some(parts.take(count).collect::<Vec<_>>().join(" ")),
            Self::RoleArn => parts.nth(1)?.split_once(":role/")?.1.rsplit('/').next().map(str::to_owned),
        }
    }
}
